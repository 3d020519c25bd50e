"""A table seen through a mapping: fields by role, wherever in the layout they sit."""

import re
from collections.abc import Callable

from studies.tables import limits
from studies.tables.mapping import Mapping, Use
from studies.tables.problems import Problem, quoted
from studies.tables.rows import Place
from studies.tables.scale import number
from studies.tables.table import Table, identity, plain
from studies.tables.vocabulary import ANSWER_ROLES

Cells = list[str]
_EXCEL_ERRORS = {"#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#N/A", "#SPILL!"}
_NUMBERS = ("score", "case", "slot", "round", "run", "repeat")


class BadRow(Exception):
    """This row cannot be used. The rest of the file is still checked."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem


class Spellings:
    """Gives every spelling of a name, in any letter case, the form in which it first appeared."""

    def __init__(self, replacements: dict[str, str]) -> None:
        self.replacements = {identity(old): new for old, new in replacements.items()}
        self.first: dict[str, str] = {}
        self.seen: dict[str, str] = {}

    def replaced(self, value: str) -> str:
        return self.replacements.get(identity(value), value) if self.replacements else value

    def __call__(self, value: str) -> str:
        if value not in self.seen:
            name = " ".join(self.replaced(value).split())
            self.seen[value] = self.first.setdefault(identity(name), name)
        return self.seen[value]


class Sheet:
    def __init__(self, table: Table, mapping: Mapping, names: Callable[[str], Spellings]) -> None:
        self.table, self.names = table, names
        self.uses = [(index, mapping.uses[plain(name)]) for index, name in enumerate(table.columns)]
        self.index = {use.role: index for index, use in self.uses if use == Use(use.role)}
        self.fixed = mapping.fixed | {mapping.sheets_are: table.name}
        self.responses = self.having("response")
        #: For each system's response, the columns that go with it.
        self.beside = {
            response.system: [
                (index, use.role)
                for index, use in self.uses
                if use.role in ANSWER_ROLES[1:] and use.system == response.system
            ]
            for _, response in self.responses
        }
        #: The columns whose codes stand for words. A score's code is read against its scale.
        self.coded = [
            index
            for index, use in self.uses
            if table.columns[index] in table.codes and use.role not in _NUMBERS
        ]
        self.row = 0

    def labelled(self, cells: Cells) -> Cells:
        cells = list(cells) if self.coded else cells
        for index in self.coded:
            cells[index] = self.table.labelled(self.table.columns[index], cells[index])
        return cells

    def having(self, role: str) -> list[tuple[int, Use]]:
        return [(index, use) for index, use in self.uses if use.role == role]

    def place(self, column: int | str | None = None) -> Place:
        """The current row, at a column given by its index or its role."""
        index = self.index.get(column) if isinstance(column, str) else column
        return Place(self.table.name, self.row, "" if index is None else self.table.columns[index])

    def bad(self, column: int | str | None, message: str, *replaceable: str) -> BadRow:
        pair = (replaceable[0], replaceable[1]) if replaceable else None
        return BadRow(self.place(column).problem(message, pair))

    def get(self, cells: Cells, role: str) -> str:
        index = self.index.get(role)
        return self.fixed.get(role, "") if index is None else cells[index]

    def text(self, cells: Cells, index: int | None) -> str:
        if index is None:
            return ""
        if len(cell := cells[index]) < 8 and cell in _EXCEL_ERRORS:
            raise self.bad(
                index,
                f"The cell holds the spreadsheet error {cell}. Text that starts with = or - "
                "is taken for a formula unless the column is formatted as text.",
            )
        return cell

    def name(self, cells: Cells, role: str, given: str = "") -> str:
        """An id or name that the row must have, unless its column's heading has `given` it."""
        name = self.names(role)(given or self.get(cells, role))
        if not name:
            raise self.bad(role, f"The {'case id' if role == 'case' else role} is empty.")
        if len(name) > limits.NAME_CHARACTERS:
            limit = limits.NAME_CHARACTERS
            raise self.bad(role, f"{quoted(name)} is over {limit} characters: too long for a name.")
        if name in _EXCEL_ERRORS:
            raise self.bad(role, f"The cell holds the spreadsheet error {name}.")
        return name

    def count(self, cells: Cells, role: str) -> int | None:
        """A slot, round, run or repeat."""
        text = self.get(cells, role)
        if not text or text in ("NA", "N/A"):
            return None
        value = number(text)
        lowest = 0 if role == "round" else 1  # Round 0 is the independent ratings.
        if not isinstance(value, int) or not lowest <= value <= 1000:
            raise self.bad(role, f"{quoted(text)} is not a whole number from {lowest} to 1000.")
        return value or None


def split_list(text: str) -> list[str]:
    """Several specialties in one cell. Commas stay, since names have them."""
    return list(dict.fromkeys(filter(None, map(str.strip, re.split(r"[;|\n]", text)))))
