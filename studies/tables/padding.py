"""Finds the cells that Excel shows with leading zeros, such as the number 7 formatted as `000`.

The loader gives values without their formats. Ids are often kept this way, and the same sheet
saved as CSV says 007. The workbook must have passed `unpacking` first.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable
from xml.parsers import expat

from studies.tables.unpacking import position_after

#: Under each cell's row and column, counted from 1, its format.
Formats = dict[tuple[int, int], str]

_PIECE = re.compile(r'"[^"]*"|\\.|[0#]|[- ]')
_ONLY_PIECES = re.compile(f"(?:{_PIECE.pattern}){{2,40}}")


def padded(value: int, format: str) -> str:
    """A whole number as a format of digits and fixed text shows it: `"P-"000` gives P-007."""
    pieces, digits, shown = _PIECE.findall(format), str(value), []
    places = sum(piece in ("0", "#") for piece in pieces)
    for piece in reversed(pieces):
        if piece in ("0", "#"):
            places -= 1
            taken, digits = (digits[-1:], digits[:-1]) if places else (digits, "")
            shown.append(taken or piece.strip("#"))
        else:
            shown.append(piece[1:] if piece[0] == "\\" else piece.strip('"'))
    return "".join(reversed(shown)).strip()


def padded_cells(data: bytes) -> dict[str, Formats]:
    """By sheet name. Few workbooks have such a format, and then no sheet is read."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not (styles := _padding_styles(archive)):
            return {}
        links = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
        parts = {each.get("Id"): posixpath.join("/xl", each.get("Target", "")) for each in links}
        return {
            sheet.get("name", ""): _cells(archive, parts.get(sheet.get("id"), "")[1:], styles)
            for sheet in _elements(archive, "xl/workbook.xml", "sheet")
        }


def _padding_styles(archive: zipfile.ZipFile) -> dict[str, str]:
    formats: dict[str | None, str] = {}
    styles, of_cells = [], False

    def element(name: str, attributes: dict[str, str]) -> None:
        nonlocal of_cells
        if name == "numFmt":
            formats.setdefault(attributes.get("numFmtId"), attributes.get("formatCode", ""))
        elif name in ("cellXfs", "cellStyleXfs"):
            of_cells = name == "cellXfs"
        elif name == "xf" and of_cells:
            styles.append(attributes.get("numFmtId"))

    _read(archive, "xl/styles.xml", element)
    codes = {key: code.partition(";")[0] for key, code in formats.items()}
    padding = {key: code for key, code in codes.items() if _pads(code)}
    return {str(index): padding[key] for index, key in enumerate(styles) if key in padding}


def _pads(format: str) -> bool:
    return bool(_ONLY_PIECES.fullmatch(format)) and _PIECE.findall(format).count("0") > 1


def _cells(archive: zipfile.ZipFile, part: str, styles: dict[str, str]) -> Formats:
    found: Formats = {}
    position, style = (0, 0), ""

    def element(name: str, attributes: dict[str, str]) -> None:
        nonlocal position, style
        if name in ("row", "c"):
            position, style = position_after(position, name, attributes), attributes.get("s", "")
        elif name == "v" and style in styles:
            found[position] = styles[style]

    _read(archive, part, element)
    return found


def _elements(archive: zipfile.ZipFile, part: str, wanted: str) -> list[dict[str, str]]:
    found = []

    def element(name: str, attributes: dict[str, str]) -> None:
        if name == wanted:
            found.append({key.rpartition(":")[2]: value for key, value in attributes.items()})

    _read(archive, part, element)
    return found


def _read(
    archive: zipfile.ZipFile, part: str, element: Callable[[str, dict[str, str]], None]
) -> None:
    if part in archive.namelist():
        parser = expat.ParserCreate()
        parser.StartElementHandler = lambda name, given: element(name.rpartition(":")[2], given)
        with archive.open(part) as stream:
            parser.ParseFile(stream)
