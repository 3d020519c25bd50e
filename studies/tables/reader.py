"""The one way in: any supported file becomes tables of text."""

from pathlib import Path, PurePath
from typing import IO

from studies.tables import delimited, exports, limits, records, workbook
from studies.tables.dictionary import describe, is_dictionary
from studies.tables.header import find_table
from studies.tables.problems import BadFile
from studies.tables.table import Table, check_cells, check_size
from studies.tables.text import decoded

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", *JSON_SUFFIXES)


def read_tables(
    data: bytes, filename: str, header_row: int | None = None, dictionary: bytes = b""
) -> list[Table]:
    """Every sheet that holds rows. `header_row` overrules the search for the headings.

    `dictionary` is the file in which REDCap describes the export that `data` is.
    """
    tables = _checked(data, filename, header_row)
    if is_dictionary(tables[0]):
        raise BadFile(
            "This is REDCap's data dictionary. Import the data export, and give this file with it."
        )
    if dictionary:
        try:
            described = _checked(dictionary, "", None)[0]
        except BadFile as bad:
            raise BadFile(f"The data dictionary cannot be read. {bad}") from bad
        describe(tables, described)
    return tables


def _checked(data: bytes, filename: str, header_row: int | None) -> list[Table]:
    check_file_size(len(data))
    tables = [exports.recognise(table) for table in _tables(data, filename, header_row)]
    tables = [table for table in tables if table.rows]
    if not tables:
        raise BadFile("The file has no rows below its headings.")
    check_size(sum(len(table.rows) for table in tables), 1)
    for table in tables:
        check_cells(table)
    return tables


def read_bytes(path: Path) -> bytes:
    """A file's content, without loading more than a file may hold."""
    try:
        with path.open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise BadFile(f"Cannot read {path}: {error.strerror}.") from error


def read_upload(file: IO[bytes]) -> bytes:
    data = file.read(limits.FILE_BYTES + 1)
    check_file_size(len(data))
    return data


def check_file_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise BadFile(f"The file is over {limits.FILE_BYTES // limits.MEGABYTE} MB. Split it.")


def _tables(data: bytes, filename: str, header_row: int | None) -> list[Table]:
    suffix = PurePath(filename).suffix.lower()
    if workbook.is_workbook(data):
        sheets = workbook.read_sheets(data)
        return [find_table(name, rows, header_row) for name, rows in sheets if rows]
    if data.startswith((b"%PDF", b"\x1f\x8b")) or suffix in (".xlsx", ".xlsm"):
        raise BadFile(workbook.NOT_A_TABLE)
    text = decoded(data)
    if text is None:
        raise BadFile("The file's text encoding is not known. Save it as Excel or as CSV UTF-8.")
    if not text.strip():
        raise BadFile("The file is empty.")
    if suffix in JSON_SUFFIXES or (suffix not in SUFFIXES and text.lstrip()[0] in "[{"):
        return records.read_json(text)
    rows = delimited.read_rows(text)
    return [find_table("", rows, header_row)] if rows else []
