"""The command-line options that say how to read a file."""

from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from studies.tables.mapping import FIXED_FIELDS, SHEET_MEANINGS, Choices, parse_replacements
from studies.tables.problems import BadFile, quoted
from studies.tables.reader import read_bytes


def add_mapping_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("how to read the file (whatever is not given is guessed)")
    for flag, value, explanation in (
        ("--map", "ROLE=COLUMN", "what a column holds: text=Question, response:GPT-4=Answer, "
         "score:accuracy@first=Evaluation, ignore=Notes"),
        ("--set", "FIELD=VALUE", f"one value for the whole file: {', '.join(FIXED_FIELDS)}"),
        ("--replace", "FIELD:OLD=NEW", "read a value as another: case:1_1=51, score:Good=4"),
        ("--sheet", "NAME", "a sheet to read"),
        ("--judge", "RATER", "a rater that is a model"),
    ):  # fmt: skip
        group.add_argument(flag, action="append", metavar=value, help=f"{explanation} (repeatable)")
    group.add_argument(
        "--sheets-are", choices=SHEET_MEANINGS, help="what a sheet's name stands for"
    )
    group.add_argument("--dictionary", type=Path, metavar="FILE", help="REDCap's data dictionary")
    group.add_argument("--header-row", type=int, metavar="N", help="the row with the headings")
    group.add_argument(
        "--skip-invalid",
        action="store_true",
        help="leave out scores that are not on the scale, and accept sheets whose ids differ",
    )


def choices_from(options: Mapping[str, Any]) -> Choices:
    fixed = {}
    for entry in options.get("set") or []:
        name, _, value = map(str.strip, entry.partition("="))
        if name not in FIXED_FIELDS or not value:
            fields = ", ".join(FIXED_FIELDS)
            raise BadFile(f"{quoted(entry)} is not FIELD=VALUE, where FIELD is one of {fields}.")
        fixed[name] = value
    return Choices(
        entries=options.get("map") or [],
        sheets=options.get("sheet") or [],
        sheets_are=options.get("sheets_are") or "",
        header_row=options.get("header_row"),
        fixed=fixed,
        replace=parse_replacements(options.get("replace") or []),
        judges=options.get("judge") or [],
        dictionary=read_bytes(options["dictionary"]) if options.get("dictionary") else b"",
        skip_invalid=bool(options.get("skip_invalid")),
    )
