"""The Word document: built-in styles, real tables, and captions that Word can renumber."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from xml.sax.saxutils import escape

from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

from analysis.render.characters import printable, reads_right_to_left
from analysis.render.figures import Pen, draw_pages
from analysis.render.images import png
from analysis.render.tables import Part, page_parts
from analysis.report.tree import (
    Block,
    Bullets,
    Figure,
    Paragraph,
    Quotation,
    Report,
    Section,
    Table,
    walk,
)

TEXT_WIDTH = Mm(170)
INK, MUTED, TEAL = "1C1B19", "5C5850", "0B5750"
# Name: font, size, colour, bold, space before, space after.
STYLES = {
    "Normal": ("Cambria", 11, INK, False, 0, 6),
    "Title": ("Calibri", 22, INK, True, 0, 4),
    "Heading 1": ("Calibri", 16, TEAL, True, 18, 6),
    "Heading 2": ("Calibri", 13, INK, True, 14, 4),
    "Heading 3": ("Calibri", 11, INK, True, 12, 4),
    "Caption": ("Calibri", 10, INK, False, 12, 4),
    "Footer": ("Calibri", 8, MUTED, False, 0, 0),
    "Lead": ("Cambria", 11, INK, True, 0, 6),
    "Note": ("Calibri", 9, MUTED, False, 3, 3),
    "Warning": ("Cambria", 11, "7A4900", False, 4, 6),
    "Label": ("Calibri", 9, INK, True, 8, 2),
    "Quotation": ("Calibri", 9, INK, False, 0, 0),
    "Code": ("Consolas", 7, INK, False, 0, 0),
    "Cell": ("Calibri", 9, INK, False, 1.5, 1.5),
}
ROLES = {"body": "Normal", "lead": "Lead", "note": "Note", "warning": "Warning"}


def write(report: Report) -> bytes:
    writer = Writer(report)
    writer.paragraph(report.title, "Title")
    writer.paragraph(report.subtitle, "Note")
    for notice in report.notices:
        writer.paragraph(notice, "Warning")
    writer.sections(report.sections)
    output = io.BytesIO()
    writer.document.save(output)
    return output.getvalue()


def _run(text: str, properties: str = "") -> str:
    lines = (escape(line.expandtabs(4)) for line in printable(text).splitlines())
    content = "<w:br/>".join(f'<w:t xml:space="preserve">{line}</w:t>' for line in lines)
    return f"<w:r><w:rPr>{properties}</w:rPr>{content}</w:r>"


def _field(instruction: str, shown: str, properties: str = "") -> str:
    return f'<w:fldSimple w:instr="{instruction}">{_run(shown, properties)}</w:fldSimple>'


def _contents(sections: Sequence[Section]) -> list[str]:
    """Word's own table of contents, as links: only Word can know the page numbers."""
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    lines = [
        f'<w:hyperlink w:anchor="_Toc{number}">{_run(section.title)}</w:hyperlink>'
        for number, section in enumerate(sections)
    ]
    instruction = r'<w:r><w:instrText>TOC \o "1-1" \h</w:instrText></w:r>'
    lines[0] = begin + instruction + separate + lines[0]
    lines[-1] += end
    return [_paragraph(line, "Cell") for line in lines]


def _bookmarked(runs: str, number: int) -> str:
    start = f'<w:bookmarkStart w:id="{number}" w:name="_Toc{number}"/>'
    return f'{start}{runs}<w:bookmarkEnd w:id="{number}"/>'


def _paragraph(runs: str, style: str, properties: str = "") -> str:
    style_id = style.replace(" ", "")
    return (
        f'<w:p {nsdecls("w")}><w:pPr><w:pStyle w:val="{style_id}"/>{properties}</w:pPr>{runs}</w:p>'
    )


def _rule(side: str, eighths: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:color="{INK}"/>'


def _table(part: Part) -> str:
    """Written as XML in one piece, since python-docx takes quadratic time to fill a table."""
    widths = [round(share * TEXT_WIDTH.twips) for share in part.widths]
    short = len(part.rows) <= 18
    rows = [_row(part.columns, part, widths, heading=True, keep=True)]
    rows += [
        _row(row, part, widths, heading=False, keep=short and row is not part.rows[-1])
        for row in part.rows
    ]
    grid = "".join(f'<w:gridCol w:w="{each}"/>' for each in widths)
    margins = '<w:left w:w="70" w:type="dxa"/><w:right w:w="70" w:type="dxa"/>'
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{_rule('top', 8)}{_rule('bottom', 8)}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _row(texts: Sequence[str], part: Part, widths: list[int], *, heading: bool, keep: bool) -> str:
    spans = len(texts) < len(widths)
    cells = []
    for text, width, numeric in zip(texts, widths, part.numeric, strict=False):
        cell = f'<w:tcW w:w="{sum(widths) if spans else width}" w:type="dxa"/>'
        if spans:
            cell += f'<w:gridSpan w:val="{len(widths)}"/>'
        if heading:
            cell += f'<w:tcBorders>{_rule("bottom", 4)}</w:tcBorders><w:vAlign w:val="bottom"/>'
        layout = "<w:keepNext/>" if keep or spans else ""
        layout += '<w:jc w:val="right"/>' if numeric and not spans else ""
        content = _paragraph(_run(text, "<w:b/>" if heading or spans else ""), "Cell", layout)
        cells.append(f"<w:tc><w:tcPr>{cell}</w:tcPr>{content}</w:tc>")
    # A row that cannot split is cut off if it is taller than the page.
    row = "<w:cantSplit/>" if max(map(len, texts)) < 400 else ""
    row += "<w:tblHeader/>" if heading else ""
    return f"<w:tr><w:trPr>{row}</w:trPr>{''.join(cells)}</w:tr>"


class Writer:
    def __init__(self, report: Report) -> None:
        self.document = Document()
        self.labels = report.labels()
        pen = Pen(report.systems)
        figures = [block for block in walk(report.sections) if isinstance(block, Figure)]
        with ThreadPoolExecutor(2) as pool:  # Typst works without the interpreter's lock.
            panels = pool.map(lambda figure: list(map(png, draw_pages(figure, pen))), figures)
            self.images = dict(zip(map(id, figures), panels, strict=True))
        self.set_styles()
        self.set_page(report)

    def set_styles(self) -> None:
        styles = self.document.styles
        for name, (font, size, colour, bold, before, after) in STYLES.items():
            style = (
                styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            )
            for themed in style.element.xpath(".//w:rFonts | .//w:pBdr"):
                themed.getparent().remove(themed)
            style.font.name, style.font.size, style.font.bold = font, Pt(size), bold
            style.font.color.rgb = RGBColor.from_string(colour)
            layout = style.paragraph_format
            layout.space_before, layout.space_after, layout.line_spacing = (
                Pt(before),
                Pt(after),
                1.05,
            )
            if name in ("Caption", "Label"):
                layout.keep_with_next = True
            if name in ("Quotation", "Code"):
                layout.left_indent = Mm(4)

    def set_page(self, report: Report) -> None:
        page = self.document.sections[0]
        page.page_width, page.page_height = Mm(210), Mm(297)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
        footer = _paragraph(_run(f"{report.subtitle} · Page ") + _field("PAGE", "1"), "Footer")
        blank = page.footer.paragraphs[0]._p
        blank.getparent().replace(blank, parse_xml(footer))
        properties = self.document.core_properties
        properties.title = printable(report.title)[:255]
        properties.author = properties.comments = ""

    def add(self, xml: str) -> None:
        self.document.element.body[-1].addprevious(parse_xml(xml))  # The page's settings are last.

    def paragraph(self, text: str, style: str, properties: str = "") -> None:
        self.add(_paragraph(_run(text), style, properties))

    def caption(self, block: Table | Figure, continued: bool) -> None:
        kind, number = self.labels[id(block)].split()
        counter = _run(number, "<w:b/>") if continued else _field(f"SEQ {kind}", number, "<w:b/>")
        text = _run(" (continued)" if continued else f" {block.caption}")
        label = _run(f"{kind} ", "<w:b/>") + counter + _run(".", "<w:b/>")
        self.add(_paragraph(label + text, "Caption"))

    def sections(self, sections: Sequence[Section]) -> None:
        new_page = ""
        for number, section in enumerate(sections):
            self.add(_paragraph(_bookmarked(_run(section.title), number), "Heading 1", new_page))
            self.blocks(section.blocks, level=2)
            new_page = "<w:pageBreakBefore/>" * (section.key == "summary")
            if new_page:
                self.paragraph("Contents", "Label")
                for line in _contents(sections):
                    self.add(line)

    def blocks(self, blocks: Sequence[Block], level: int) -> None:
        for block in blocks:
            match block:
                case Section():
                    self.paragraph(block.title, f"Heading {min(level, 3)}")
                    self.blocks(block.blocks, level + 1)
                case Paragraph():
                    follows = block.role == "lead" and block is not blocks[0]
                    self.paragraph(block.text, ROLES["body" if follows else block.role])
                case Bullets():
                    for item in block.items:
                        self.paragraph(item, "List Bullet")
                case Quotation():
                    self.quotation(block)
                case Table():
                    self.table(block)
                case Figure():
                    self.figure(block)

    def quotation(self, block: Quotation) -> None:
        self.paragraph(block.label, "Label")
        for line in printable(block.text).splitlines():
            direction = "<w:bidi/>" if reads_right_to_left(line) else ""
            self.paragraph(line, "Code" if block.code else "Quotation", direction)
        self.gap()

    def table(self, table: Table) -> None:
        for index, part in enumerate(page_parts(table)):
            self.caption(table, continued=index > 0)
            self.add(_table(part))
        for note in table.footnotes():
            self.paragraph(note, "Note")
        self.gap()

    def gap(self) -> None:
        self.add(_paragraph("", "Note", '<w:spacing w:line="20" w:lineRule="exact"/>'))

    def figure(self, figure: Figure) -> None:
        for index, image in enumerate(self.images[id(figure)]):
            self.caption(figure, continued=index > 0)
            picture = self.document.add_picture(io.BytesIO(image), width=Mm(160))
            picture._inline.find(qn("wp:docPr")).set("descr", printable(figure.alt))
