"""A sheet of text cells, whatever kind of file it came from."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache

from studies.tables import limits
from studies.tables.problems import BadFile, Problem

#: A row's number as the person sees it in their spreadsheet, and its cells.
Row = tuple[int, list[str]]


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: list[Row]
    #: The tool whose export this is, where it was recognised.
    source: str = ""
    #: A longer title for a column, such as the question that a survey asked.
    titles: dict[str, str] = field(default_factory=dict)
    #: For a column of codes, the label of each; and the columns marked as identifying someone.
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    identifying: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def labelled(self, column: str, cell: str) -> str:
        """A cell with labels in place of its codes."""
        codes = self.codes.get(column)
        return "; ".join(codes.get(code, code) for code in cell.split("; ")) if codes else cell

    def values(self, column: str, most: int | None = None) -> list[str]:
        """The filled cells of a column, among the first `most` rows."""
        index = self.columns.index(column)
        return [cells[index] for _, cells in self.rows[:most] if cells[index]]


@lru_cache(maxsize=4096)
def plain(heading: str) -> str:
    """A heading without its spelling: "Case ID", "caseId" and "case_id" are all "case id"."""
    heading = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)", " ", unicodedata.normalize("NFKC", heading))
    return " ".join(re.findall(r"[^\W_]+", heading.casefold())) or heading.strip()


def identity(name: str) -> str:
    """What two spellings of one id or name share. `007` and `7` stay different."""
    if name.isascii() and name.isalnum():
        return name.lower()
    name = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    # Data frames write a column of whole numbers as 7.0 once any cell in it is empty.
    return name[:-2] if name.endswith(".0") and name[:-2].isdigit() else name


def column_letter(index: int) -> str:
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def check_size(rows: int, columns: int, sheet: str = "") -> None:
    for size, limit, unit in (
        (rows, limits.ROWS, "rows"),
        (columns, limits.COLUMNS, "columns"),
        (rows * columns, limits.CELLS, "cells"),
    ):
        if size > limit:
            advice = "Split the file, or delete anything that lies outside the table."
            raise BadFile(Problem(f"There are more than {limit:,} {unit}. {advice}", sheet))


def check_cells(table: Table) -> None:
    """Refuse text that is too long, or that a database could not hold."""
    for number, cells in [(0, table.columns), *table.rows]:
        joined = "".join(cells)
        if len(joined) <= limits.CELL_CHARACTERS and _storable(joined):
            continue
        for index, cell in enumerate(cells):
            if len(cell) > limits.CELL_CHARACTERS:
                message = f"The text is longer than {limits.CELL_CHARACTERS:,} characters."
            elif not _storable(cell):
                message = "The text holds a null or broken character. Retype it."
            else:
                continue
            column = table.columns[index] if number else column_letter(index)
            raise BadFile(Problem(message, table.name, number, column))


def _storable(text: str) -> bool:
    try:
        return "\0" not in text and (text.isascii() or bool(text.encode()))
    except UnicodeEncodeError:  # Half of a surrogate pair, which JSON can spell.
        return False


def tidy(cell: str) -> str:
    """A cell without the space around it, and with one kind of line end."""
    if "\r" in cell:
        cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    return cell.strip()
