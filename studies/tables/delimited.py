"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator

from studies.tables import limits
from studies.tables.problems import BadFile, Problem
from studies.tables.table import Row, check_size, plain, tidy
from studies.tables.vocabulary import KNOWN_HEADINGS

SAMPLE_CHARACTERS = 20_000
SEPARATORS = [",", ";", "\t"]
#: Stands in as the separator of a file with one column, whose commas are all text.
NO_SEPARATOR = "\x1f"
#: Excel's own way to name the separator. It does not show the line as a row.
_DECLARED = re.compile(r'"?sep=(.)"?[\r\n]+', re.IGNORECASE)


def read_rows(text: str) -> list[Row]:
    rows: list[Row] = []
    width = 0
    for row in each_row(text):
        if len(row[1]) > width or len(rows) % 1000 == 0:
            width = max(width, len(row[1]))
            check_size(len(rows), width)
        rows.append(row)
    return rows


def each_row(text: str) -> Iterator[Row]:
    """The rows that hold anything, numbered as a spreadsheet would show them."""
    if (null := text.find("\0")) >= 0:
        line = text.count("\n", 0, null) + 1
        raise BadFile(
            f"Line {line} holds a null character. Save the file as Excel or as CSV UTF-8."
        )
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text)
    # Not StringIO, which would hold four bytes for every character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if len(cells) > limits.COLUMNS:
                check_size(0, len(cells))
            if any(cells := [tidy(cell) for cell in cells]):
                yield number, cells
    except csv.Error as error:
        raise BadFile(Problem(_explain(error), row=number + 1)) from error


def _separator(text: str) -> str:
    sample = text[:SAMPLE_CHARACTERS]
    first = sample.splitlines()[0]
    if first.casefold() in KNOWN_HEADINGS:
        return NO_SEPARATOR
    found = [each for each in SEPARATORS if each in first]
    if len(found) == 1 and sum(plain(cell) in KNOWN_HEADINGS for cell in first.split(found[0])) > 1:
        return found[0]
    from clevercsv import Sniffer  # Loading it takes a quarter of a second.

    dialect = Sniffer().sniff(sample, delimiters=SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else NO_SEPARATOR


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return (
            f"A cell is longer than {limits.CELL_CHARACTERS:,} characters, "
            "or its quotation mark is never closed."
        )
    return (
        "A cell starts with a quotation mark and does not end with one. Quotation marks inside "
        "a cell must be doubled; saving the file from a spreadsheet does that."
    )
