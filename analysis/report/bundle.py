"""Reads a replication bundle back, so that its numbers can be computed with no study or server."""

import csv
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ValidationError

from analysis.exports.codebook import CLINICAL, COLUMNS, DataTable, Row
from analysis.report.assembling import FILES, assemble
from analysis.report.data import COLUMNS as DATASET_COLUMNS
from analysis.report.data import RESPONSE, Dataset, StudyRecord
from analysis.report.phrases import response_name
from studies.errors import Refused
from studies.protocol import NA
from studies.protocol.files import read_protocol
from studies.tables import table
from studies.tables.delimited import each_row
from studies.tables.formulas import unguarded
from studies.tables.header import ROWS_SEARCHED, is_summary
from studies.tables.problems import BadFile, Problem, quoted
from studies.tables.scale import number
from studies.tables.text import decoded
from studies.tables.vocabulary import OUTCOMES

VERSION = 1
MOST_BYTES = 2 * 1024**3
LONGEST_CELL = 20_000_000
NO_TEXT = "The bundle holds no clinical text, so nothing is quoted and readability is not scored."
OTHER_PROTOCOL = "The bundle's protocol.yaml differs from the protocol that the study recorded."


class About(BaseModel):
    version: int
    seed: int
    clinical_text: bool
    record: StudyRecord


def read_bundle(path: str | Path) -> Dataset:
    name = Path(path).name
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise Refused(f"{name} is not a zip file that can be read ({error}).") from None
    except Refused as error:
        raise Refused(
            f"{name} cannot be used as a bundle from `clineval export`. {error}"
        ) from None


def _read(archive: zipfile.ZipFile) -> Dataset:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise Refused("It holds more than 2 GB when unpacked.")
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise Refused("It is protected by a password.")
    # Unpacking a bundle and packing it again usually puts its files in a folder.
    found = (name for name in archive.namelist() if Path(name).name == "study.json")
    if (first := next(found, None)) is None:
        raise Refused("It has no study.json.")
    folder = zipfile.Path(archive, first.removesuffix("study.json"))
    about = _about(archive.read(first))
    source = _file(folder, "protocol.yaml").read_bytes()
    try:
        protocol = read_protocol(source)
    except Refused as refusal:
        raise Refused(f"protocol.yaml: {refusal}") from None
    dataset = assemble(partial(_table, folder), protocol, about.seed, about.record)
    _check_scores(dataset)
    _check_rows(dataset)
    _check_responses(dataset)
    notes = [] if about.clinical_text else [NO_TEXT]
    if about.record.protocol_hash not in ("", protocol.hash()):
        notes.append(OTHER_PROTOCOL)
    return replace(dataset, notes=notes) if notes else dataset


def _about(content: bytes) -> About:
    try:
        about = About.model_validate_json(content)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise Refused(f"study.json is damaged: {place} {problem['msg']}.") from None
    if about.version > VERSION:
        raise Refused("A newer version of ClinEval wrote it.")
    return about


def _file(folder: zipfile.Path, name: str) -> zipfile.Path:
    if not (folder / name).exists():
        raise Refused(f"It has no {name}.")
    return folder / name


def _table(folder: zipfile.Path, name: str) -> DataTable:
    """A table as ClinEval wrote it, or as a spreadsheet has saved it again."""
    rows = _rows(_file(folder, f"{name}.csv"))
    rows = (row for row in rows if not _is_total(folder, row[1]))
    needed = [column for column in COLUMNS[name] if column not in CLINICAL]
    columns = _headings(name, rows, needed)
    types = DATASET_COLUMNS[next(key for key, file in FILES.items() if file == name)]
    numbers = [
        (index, types[column])
        for index, column in enumerate(columns)
        if not isinstance(types.get(column, ""), str)
    ]
    return DataTable(name, dict.fromkeys(columns, ""), _checked(name, rows, columns, numbers))


def _rows(file: zipfile.Path) -> Iterator[table.Row]:
    csv.field_size_limit(LONGEST_CELL)
    if (text := decoded(file.read_bytes())) is None:
        raise Refused(f"The text encoding of {file.name} is not known. Save it as CSV UTF-8.")
    try:
        yield from each_row(text) if text.strip() else ()
    except BadFile as bad:
        raise Refused(f"{file.name}: {bad}") from None


def _is_total(folder: zipfile.Path, cells: list[str]) -> bool:
    """The row of a rater called "SD" looks like one too, but other tables name that rater."""
    if not is_summary(cells):
        return False
    files = (folder / f"{name}.csv" for name in ("responses", "ratings", "ticks", "preferences"))
    rows = (other for file in files if file.is_file() for _, other in _rows(file))
    return not any(cells[0] in other and not is_summary(other) for other in rows)


def _headings(name: str, rows: Iterator[table.Row], needed: list[str]) -> list[str]:
    spelt, missing = {table.plain(column): column for column in COLUMNS[name]}, needed
    for _, cells in islice(rows, ROWS_SEARCHED):
        # Metadata may be called "Text", beside the table's own "text".
        own = {key: column for key, column in spelt.items() if column not in cells}
        columns = [own.get(table.plain(cell[:100]), unguarded(cell)) for cell in cells]
        missing = min(missing, [column for column in needed if column not in columns], key=len)
        if not missing:
            return columns[: max(index for index, name in enumerate(columns, 1) if name)]
    raise Refused(f"{name}.csv has no column “{missing[0]}”.")


def _checked(
    name: str, rows: Iterator[table.Row], columns: list[str], numbers: list[tuple[int, object]]
) -> Iterator[Row]:
    for row, cells in rows:
        if len(cells) < len(columns) or any(cells[len(columns) :]):
            raise Refused(f"Row {row} of {name}.csv has {len(cells)} cells, not {len(columns)}.")
        values: list[Any] = list(map(unguarded, cells[: len(columns)]))
        for index, like in numbers:
            value = values[index] = _number(values[index])
            if value is None and isinstance(like, float) and cells[index] in ("", NA):
                continue
            if not isinstance(value, int | type(like)):
                place = Problem("", row=row, column=columns[index]).place
                raise Refused(f"{name}.csv: {place}: {quoted(cells[index])} is not a number.")
        yield values


_number = lru_cache(maxsize=4096)(number)


def _check_scores(dataset: Dataset) -> None:
    scales = {dimension.key: dimension.values for dimension in dataset.protocol.scales}
    protocol = dataset.protocol
    ticked = {d.key: [0, 1] for d in protocol.dimensions if d.is_ticked}
    won = {d.key: [0, 0.5, 1] for d in protocol.preferences}
    checks: dict[tuple[str, str], Mapping[str, Sequence[float]]] = {
        **{
            (name, "score"): scales
            for name in ("ratings", "finals", "retests", "judge_scores", "flagged_ratings")
        },
        **{(name, "ticked"): ticked for name in ("ticks", "judge_ticks")},
        **{(name, "won"): won for name in ("preferences", "judge_preferences")},
    }
    worked_out = {
        (name, d.key) for name in ("ratings", "judge_scores") for d in protocol.of_kind("checklist")
    }
    for (name, column), allowed in checks.items():
        scores = getattr(dataset, name)[["dimension", column]].drop_duplicates()
        for key, score in scores.itertuples(index=False):
            if (name, key) in worked_out:
                continue
            if key not in allowed or not (pd.isna(score) or score in allowed[key]):
                raise Refused(
                    f"{FILES[name]}.csv gives “{key}” {score:g}, which the protocol lacks."
                )


def _check_responses(dataset: Dataset) -> None:
    """Any outcome but "answered" counts as a failure, so a misspelt one would change the result."""
    outcomes = {outcome.replace("_", " ") for outcome in OUTCOMES.values()}
    if unknown := set(dataset.responses["outcome"]) - outcomes:
        known = ", ".join(sorted(outcomes))
        raise Refused(f"responses.csv has the outcome {quoted(min(unknown))}. It takes {known}.")
    unknown = set(dataset.responses["case"]) - set(dataset.cases["case"])
    if unknown and not (dataset.record and dataset.record.interim):
        raise Refused(f"responses.csv has case {quoted(min(unknown))}, but cases.csv lacks it.")


def _check_rows(dataset: Dataset) -> None:
    keys = {"responses": [], "ratings": ["rater", "dimension"], "finals": ["dimension"]}
    keys |= {"ticks": ["rater", "dimension", "item"], "guesses": ["rater"]}
    keys["preferences"] = ["versus", "rater", "dimension"]
    keys["judge_scores"] = ["judge", "run", "dimension"]
    for name, more in keys.items():
        given = getattr(dataset, name)
        found = given.merge(dataset.responses[RESPONSE].drop_duplicates(), "left", indicator=True)
        faults = {
            "twice": given.duplicated(RESPONSE + more),
            "but responses.csv lacks it": found["_merge"] != "both",
        }
        for fault, rows in faults.items():
            if rows.any():
                response = response_name(given[rows].iloc[0])
                raise Refused(f"{FILES[name]}.csv has “{response}” {fault}.")
