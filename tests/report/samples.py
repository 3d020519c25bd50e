"""A small report with one of everything, and ways to read each format's text back."""

import csv
import io
import json
import re
import zipfile
from html.parser import HTMLParser

import docx
import pypdfium2
from python_calamine import CalamineWorkbook

from analysis.report import tree
from analysis.report.tree import number, p_value, percent, share, undefined

FILE_FORMATS = ["json", "html", "pdf", "docx", "xlsx"]


def report_of(*blocks):
    section = tree.Section("results", "Results", blocks)
    return tree.Report("A study", [section], "Report", systems=["Alpha", "Beta"])


def everything():
    rows = [
        ["Accuracy"],
        ["Alpha", number(4.123456, 3.9, 4.31), share(27, 426), p_value(0.00002), number(1 / 3)],
        ["Beta", undefined("All agreed."), percent(0.125, 0.09, 0.17), p_value(0.0314), ""],
    ]
    levels = ["1 Poor", "2 Fair", "3 Good", "4 Very good", "5 Excellent"]
    drills = [{"system": "Alpha", "score": score} for score in range(1, 6)]
    bars = [tree.Bar("Alpha", [1, 4, 9, 20, 6], "Accuracy", drills), tree.Bar("Beta", [0] * 5)]
    estimates = [
        tree.Estimate("Alpha", number(0.4, 0.1, 0.7), "Accuracy", "Alpha"),
        tree.Estimate("Beta", undefined("One case.")),
    ]
    points = [tree.Points("Alpha", [100, 250], [2, 4.5]), tree.Points("Beta", [300], [3])]
    steps = [tree.Step("9 cases", ["2 excluded (duplicate 2)"]), tree.Step("7 responses")]
    return report_of(
        tree.Paragraph("Alpha did better.", "lead"),
        tree.Bullets(["One", "Two"]),
        tree.Table("scores", "Scores", ["System", "Mean (95% CI)", "n (%)", "p", "r"], rows),
        tree.Figure("bars", "Levels", "Bars.", tree.Bars(levels, bars)),
        tree.Figure("means", "Means", "Means.", tree.Intervals("Difference", estimates, 0)),
        tree.Figure(
            "length", "Length", "Dots.", tree.Scatter("Words", "Score", points, [("Bias", 3)])
        ),
        tree.Figure("flow", "Flow", "Boxes.", tree.Flow(steps, ["Agreement: 5", "Mode: 2"])),
    )


class _Text(HTMLParser):
    def __init__(self):
        super().__init__()
        self.parts, self.tags = [], set()

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.parts.append(data)


def parsed_html(content):
    parser = _Text()
    parser.feed(content.decode())
    return parser


def sheets(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }


def _strings(item):
    if isinstance(item, dict):
        item = list(item.values())
    return [s for each in item for s in _strings(each)] if isinstance(item, list) else [str(item)]


def text_of(content, format):
    """All the text in a file, without white space, which each format lays out in its own way."""
    if format == "pdf":
        parts = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content)]
        parts = [part.replace("\ufffe", "-") for part in parts]  # PDFium's hyphen at a line's end.
        parts = [re.sub(r".*\d+ of \d+\s*$", "", part) for part in parts]  # The footer.
    elif format == "docx":
        parts = docx.Document(io.BytesIO(content)).element.xpath("//w:t/text()")
    elif format == "html":
        parts = parsed_html(content).parts
    else:
        parts = _strings(json.loads(content) if format == "json" else sheets(content))
    return squeezed("".join(parts))


def squeezed(text):
    return re.sub(r"\s", "", text)


def prose(report, key):
    """The sentences of one section."""
    blocks = list(tree.walk([report.find(key)]))
    texts = [block.text for block in blocks if isinstance(block, tree.Paragraph | tree.Quotation)]
    return " ".join(texts + [i for b in blocks if isinstance(b, tree.Bullets) for i in b.items])


def rows_of(report, key):
    return [[str(cell) for cell in row] for row in report.find(key).rows]


def values_of(report):
    tables = [block for block in tree.walk(report.sections) if isinstance(block, tree.Table)]
    return {
        table.key: [cell for row in table.rows for cell in row if isinstance(cell, tree.Value)]
        for table in tables
    }


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def unpacked(content):
    """Every file in a download, however deeply it is zipped, as text."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content.decode(errors="replace")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return "".join(name + unpacked(archive.read(name)) for name in archive.namelist())
