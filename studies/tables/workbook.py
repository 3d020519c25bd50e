"""Excel workbooks."""

import datetime
import io
from typing import TYPE_CHECKING
from xml.parsers.expat import ExpatError

from studies.tables import limits, unpacking
from studies.tables.padding import Formats, padded, padded_cells
from studies.tables.problems import BadFile
from studies.tables.table import Row, check_size, tidy

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

NOT_A_TABLE = (
    "This is not a table that can be read, or the file is damaged. "
    "Save it as Excel (.xlsx), CSV, TSV, JSON or JSON Lines."
)
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def read_sheets(data: bytes) -> list[tuple[str, list[Row]]]:
    """The name and filled rows of each visible sheet."""
    import python_calamine as calamine

    if data.startswith(_ZIP) and not unpacking.is_safe_workbook(data):
        raise BadFile(NOT_A_TABLE)
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        if len(names) > limits.SHEETS:
            raise BadFile(f"The workbook has more than {limits.SHEETS} sheets.")
        formats = padded_cells(data) if data.startswith(_ZIP) else {}
        sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in names)
        return [(sheet.name, _rows(sheet, formats.get(sheet.name, {}))) for sheet in sheets]
    except calamine.PasswordError as error:
        raise BadFile("The workbook has a password. Save a copy without one.") from error
    except (calamine.CalamineError, ExpatError) as error:
        raise BadFile(NOT_A_TABLE) from error


def _rows(sheet: "CalamineSheet", formats: Formats) -> list[Row]:
    if sheet.end is None:
        return []
    check_size(sheet.end[0], sheet.end[1] + 1, sheet.name)
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = [[_text(value) for value in row] for row in values]
    for (row, column), format in formats.items():
        is_inside = 0 < row <= len(values) and 0 < column <= len(values[0])
        if is_inside and type(values[row - 1][column - 1]) in (int, float):
            cell = grid[row - 1][column - 1]
            grid[row - 1][column - 1] = padded(int(cell), format) if cell.isdigit() else cell
    _fill_merged(grid, sheet)
    return [(number, cells) for number, cells in enumerate(grid, 1) if any(cells)]


def _fill_merged(grid: list[list[str]], sheet: "CalamineSheet") -> None:
    """A question merged down beside its answers belongs to each of those rows."""
    room = sheet.total_height * sheet.total_width + len(grid) + sheet.total_width + 1
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if top >= len(grid) or left >= len(grid[top]):
            continue
        below = grid[top + 1 : bottom + 1]
        if (room := room - len(below)) < 0:  # Only ranges that overlap can cover so much.
            raise BadFile(NOT_A_TABLE)
        for cells in below:
            cells[left] = grid[top][left]


def _text(value: object) -> str:
    match value:
        case str():
            return tidy(value)
        case bool():
            return str(value).upper()
        case float():
            # Excel shows 15 digits, so 7.0 is "7" and 0.1 + 0.2 is "0.3".
            return str(int(value)) if value.is_integer() else f"{value:.15g}"
        case int() | datetime.date() | datetime.time() | datetime.timedelta():
            return str(value)
    return str(getattr(value, "value", value))  # An error cell, such as #REF!.
