import csv
import io
import json
import zipfile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from studies.tables import limits
from studies.tables.problems import BadFile
from studies.tables.reader import read_tables
from tests.tables.files import workbook

ROWS = [
    ["case", "text", "drug"],
    ["007", "Is 50 µg safe; or 2,5 “tablets”?", "NA"],
    ["7", 'Two lines,\nand a "quote"', "None"],
]


def saved(rows=ROWS, encoding="utf-8", before="", **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return (before + out.getvalue()).encode(encoding)


def grid(data, name="file.csv"):
    [table] = read_tables(data, name)
    return [table.columns, *(cells for _, cells in table.rows)]


RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
WAYS = {
    "plain.csv": saved(),
    "bom.csv": saved(encoding="utf-8-sig"),
    "windows.csv": saved(encoding="cp1252", delimiter=";"),
    "unicode.txt": saved(encoding="utf-16", delimiter="\t"),
    "mac.CSV": saved(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "declared.csv": saved(before="sep=;\r\n", delimiter=";"),
    "titled.csv": saved([["Our study"], ["Exported by", "the clinic"], [], *ROWS]),
    "gaps.csv": saved([ROWS[0], ["", "", ""], ROWS[1], [], ROWS[0], ["---"] * 3, ROWS[2]]),
    "totalled.csv": saved([*ROWS, ["Total", "", "2"], ["Mean:", "", "1,5"], ["```"]]),
    "trailing.csv": saved([[*row, "", ""] for row in ROWS]),
    "book.xlsx": workbook({"Sheet1": ROWS}),
    "offset.xlsx": workbook({"Empty": [], "Data": [["Title"], [], *(["", *row] for row in ROWS)]}),
    "misnamed.csv": workbook({"Sheet1": ROWS}),
    "list.json": json.dumps(RECORDS, indent=2).encode(),
    "wrapped.json": json.dumps({"version": 1, "cases": RECORDS}).encode("utf-8-sig"),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)).encode(),
}


@pytest.mark.parametrize("name", WAYS)
def test_every_way_of_saving_gives_the_same_cells(name):
    assert grid(WAYS[name], name) == ROWS


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    texts=st.lists(
        st.text("ab ,;\t\"'\nµ=1", max_size=30).map(lambda t: f"x{t}x"), min_size=1, max_size=6
    ),
    separator=st.sampled_from(",;\t"),
)
def test_text_survives_whatever_it_holds(texts, separator):
    rows = [["case", "text"], *([str(number), text] for number, text in enumerate(texts))]
    assert grid(saved(rows, delimiter=separator)) == rows


@settings(max_examples=60, derandomize=True, deadline=None)
@given(text=st.text("≥≤µ°±→½βé心a5", min_size=1, max_size=12))
@example(text="≥5")
def test_a_few_signs_in_utf_8_are_not_taken_for_windows_text(text):
    assert grid(f"case,text\n1,{text}".encode())[1] == ["1", text]


def test_commas_in_a_file_of_one_column_are_text():
    lines = ["question", "If febrile, what then?", "Dose, route, and timing?", "Why, though?"]
    assert grid("\n".join(lines).encode()) == [[line] for line in lines]


def test_numbers_keep_the_form_in_which_they_were_seen():
    assert grid(workbook({"S": [["case", "a"], [7, 0.1 + 0.2]]}))[1] == ["7", "0.3"]
    assert grid(b'[{"case": 1.10, "a": null, "b": ["x", "y"]}]', "f.json")[1] == [
        "1.10",
        "",
        "x\ny",
    ]


def test_a_cell_merged_downwards_belongs_to_each_row():
    data = workbook(
        {"S": [["text", "system"], [None, "A"], [None, "B"]]},
        lambda book: book.worksheets()[0].merge_range("A2:A3", "Why?"),
    )
    assert grid(data)[1:] == [["Why?", "A"], ["Why?", "B"]]


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    [table] = read_tables(saved([["Title"], [], *ROWS[:1], ROWS[2], [], ROWS[1]]), "f.csv")
    assert [number for number, _ in table.rows] == [4, 6]


def repacked(data, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return out.getvalue()


def far_corner(book):
    book.worksheets()[0].write(400_000, 1_500, "stray")


BOOK = workbook({"S": ROWS})
BAD = {
    "The file is empty": (b" \n", "f.csv"),
    "Line 2 holds a null character": (b"case,text\n1,a\0b\n", "f.csv"),
    "no rows below": (b"case,text\n", "f.csv"),
    "Row 3: A cell starts with a quotation mark": (b'case,text\n1,a\n2,"b\n3,c\n', "f.csv"),
    "Row 3, column “C”: There are more cells": (b"case,text\n1,a\n2,b, c\n3,d\n4,e\n", "f.csv"),
    "Save it as Excel or as CSV UTF-8": (
        "case,text\n1,Какая доза варфарина нужна?\n".encode("cp1251"),
        "f.csv",
    ),
    "Row 1, column “text”: The text holds a null": (b'[{"text": "a\\u0000"}]', "f.json"),
    "Row 2, column “text”: The text holds a null or broken": (
        b'{"text": "a"}\n{"text": "\\ud800"}',
        "f.jsonl",
    ),
    "longer than 100,000": (b"case,text\n1," + b"word " * 20_001, "f.csv"),
    "line 2, character 10": (b'{"text": "a"}\n{"text": }', "f.jsonl"),
    "nested more than 20": (b"[" * 100_000, "f.json"),
    "nested more than 20 levels": (b'{"a":' * 30 + b"1" + b"}" * 30, "f.json"),
    "Row 2: Each record must be an object": (b'[{"a": 1}, 2]', "f.json"),
    "more than 2,000 columns": (b"a," * 2_001 + b"\n1,2\n", "f.csv"),
    "more than 10,000,000 cells": (workbook({"S": ROWS}, far_corner), "f.xlsx"),
    "not a table": (b"%PDF-1.7", "f.pdf"),
    "damaged": (BOOK[: len(BOOK) // 2], "f.xlsx"),
    "or the file is damaged": (
        repacked(BOOK, lambda _, xml: xml.replace(b"<sst ", b"<!DOCTYPE sst><sst ")),
        "f.xlsx",
    ),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_file_is_refused_with_cause_and_place(message):
    with pytest.raises(BadFile) as refusal:
        read_tables(*BAD[message])
    assert message in str(refusal.value)


@pytest.mark.parametrize("limit, value", [("FILE_BYTES", 50), ("ROWS", 1)])
def test_limits_on_size_and_rows_hold(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    for name in ("plain.csv", "book.xlsx", "list.json"):
        with pytest.raises(BadFile, match="Split"):
            read_tables(WAYS[name], name)


def test_a_small_workbook_cannot_unpack_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MEGABYTE)
    padded = repacked(BOOK, lambda name, xml: xml + b" " * 2_000_000 * ("sheet1" in name))
    understated = bytearray(padded)
    entry = understated.rindex(b"PK\x01\x02", 0, understated.rindex(b"xl/worksheets/sheet1.xml"))
    understated[entry + 24 : entry + 28] = (1000).to_bytes(4, "little")
    one_string_often = workbook({"S": [["text"], *[["word " * 6_000]] * 50]})
    for data in (padded, bytes(understated), one_string_often):
        assert len(data) < 20_000
        with pytest.raises(BadFile, match="unpacks to more than 1 MB"):
            read_tables(data, "f.xlsx")


@pytest.mark.parametrize(
    ("last", "kept"),
    [("SD,5,4", ["AB", "SD"]), ("SD,5,4\nMean,4,4", ["AB", "SD"]), ("Mean,3,4\nSD,0,0", ["AB"])],
)
def test_sd_is_a_raters_initials_unless_it_follows_a_summary(last, kept):
    (table,) = read_tables(f"rater,case 1,case 2\nAB,3,4\n{last}".encode(), "scores.csv")
    assert table.values("rater") == kept
