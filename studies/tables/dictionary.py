"""REDCap's data dictionary, which says what an export's field names and codes stand for."""

import html
import re
from collections import defaultdict
from typing import NamedTuple

from studies.tables.exports import REDCAP
from studies.tables.problems import BadFile
from studies.tables.scale import number
from studies.tables.table import Table, plain
from studies.tables.vocabulary import DICTIONARY_HEADINGS

_BUILT_IN = {"yesno": "1, Yes | 0, No", "truefalse": "1, True | 0, False"}
#: These keep a formula, a query or the ends of a slider where the others keep their choices.
_NO_CHOICES = ("calc", "slider", "sql", "text", "file")
_COMPLETE = 2


class Field(NamedTuple):
    form: str
    label: str
    codes: dict[str, str]
    is_identifier: bool


def is_dictionary(table: Table) -> bool:
    headings = set(map(plain, table.columns))
    return all(headings & set(names) for names in DICTIONARY_HEADINGS[:5])


def describe(tables: list[Table], dictionary: Table) -> None:
    """Give an export's columns their labels and codes, and each set of tick boxes one column."""
    if not is_dictionary(dictionary):
        raise BadFile("This is not REDCap's data dictionary. Download that under Project Setup.")
    fields = _fields(dictionary)
    for table in tables:
        _join_boxes(table, fields)
        known = {name: fields[name.lower()] for name in table.columns if name.lower() in fields}
        if not known:
            raise BadFile(
                "The data dictionary describes none of this file's columns. It goes with an "
                "export of raw data from the same project; one with labels needs none."
            )
        table.source = REDCAP
        table.titles = {name: field.label for name, field in known.items() if field.label}
        table.codes = {name: field.codes for name, field in known.items() if field.codes}
        table.identifying = {name for name, field in known.items() if field.is_identifier}
        for name, codes in table.codes.items():
            _spell_codes(table, table.columns.index(name), codes)


def _spell_codes(table: Table, index: int, codes: dict[str, str]) -> None:
    """Other programs write the code 1 as 1.0."""
    for _, cells in table.rows:
        if cells[index] not in codes and (whole := str(number(cells[index]))) in codes:
            cells[index] = whole


def _fields(dictionary: Table) -> dict[str, Field]:
    fields = {}
    headings = list(map(plain, dictionary.columns))
    for _, cells in dictionary.rows:
        row = dict(zip(headings, cells, strict=True))
        name, form, kind, label, choices, identifier = (
            next((row[each] for each in names if each in row), "") for names in DICTIONARY_HEADINGS
        )
        choices = "" if plain(kind) in _NO_CHOICES else _BUILT_IN.get(plain(kind), choices)
        pairs = (each.partition(",") for each in re.split(r"[|\n]", choices))
        codes = {code.strip(): _words(text) for code, _, text in pairs if _words(text)}
        fields[name.lower()] = Field(form, _words(label), codes, identifier.lower() == "y")
    return fields


def _words(label: str) -> str:
    """REDCap's editor writes labels in HTML."""
    return " ".join(html.unescape(re.sub(r"</?[A-Za-z][^<>]*>", " ", label)).split())


def _join_boxes(table: Table, fields: dict[str, Field]) -> None:
    """`errors___1` and `errors___2` become `errors`, which holds the codes ticked, as in "1; 2"."""
    boxes: dict[str, dict[int, str]] = defaultdict(dict)
    for index, heading in enumerate(table.columns):
        name, _, box = heading.lower().partition("___")
        for code in fields[name].codes if box and name in fields else ():
            if re.sub(r"\W", "_", code.lower()) == box:
                boxes[name][index] = code
    if not boxes:
        return
    ticked = {name: _ticked(table, own, fields[name].form) for name, own in boxes.items()}
    gone = {index for own in boxes.values() for index in own}
    kept = [index for index in range(len(table.columns)) if index not in gone]
    table.columns = [table.columns[index] for index in kept] + list(ticked)
    for (_, cells), *joined in zip(table.rows, *ticked.values(), strict=True):
        cells[:] = [cells[index] for index in kept] + joined


def _ticked(table: Table, boxes: dict[int, str], form: str) -> list[str]:
    """REDCap writes 0 in every box of a form that nobody opened. Only a complete one means none."""
    status = f"{form}_complete"
    done = table.columns.index(status) if status in table.columns else None
    return [
        "; ".join(code for index, code in boxes.items() if number(cells[index]) == 1)
        or ("None" if done is not None and number(cells[done]) == _COMPLETE else "")
        for _, cells in table.rows
    ]
