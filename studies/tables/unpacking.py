"""Measures a workbook before it is loaded.

A few kilobytes of zip can stand for gigabytes: by compression, by one cell in a far corner (the
loader fills the rectangle), or by many cells that share one long string. Running out of memory
there would end the whole process, so all three are counted first, as a stream.
"""

import copy
import io
import re
import zipfile
import zlib
from xml.parsers import expat

from studies.tables import limits
from studies.tables.problems import BadFile
from studies.tables.table import check_size

CHUNK = 256 * 1024
MOST_PARTS = 5_000
_REFERENCE = re.compile(r"([A-Za-z]{1,7})(\d{1,10})")


def is_safe_workbook(data: bytes) -> bool:
    """False if this zip is no .xlsx workbook. Raises BadFile if it is one past the limits."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
            if "xl/workbook.xml" not in archive.namelist() or len(parts) > MOST_PARTS:
                return False
            _check_bytes(sum(part.file_size for part in parts))
            gauge = _Gauge()
            # Sheets refer to the shared strings, so those are measured first.
            for part in sorted(parts, key=lambda part: "sharedstr" not in part.filename.lower()):
                gauge.measure(archive, part)
    except (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, RuntimeError, ValueError):
        return False
    return True


def _check_bytes(size: int) -> None:
    if size > limits.UNPACKED_BYTES:
        limit = limits.UNPACKED_BYTES // limits.MEGABYTE
        raise BadFile(f"The workbook unpacks to more than {limit} MB. Split it.")


class _Gauge:
    def __init__(self) -> None:
        self.unpacked = self.cells = self.shared_text = 0
        self.string_lengths: list[int] = []
        self.start_part()

    def start_part(self) -> None:
        self.row = self.column = self.height = self.width = 0
        self.in_string = self.is_shared = False
        self.index = ""

    def measure(self, archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> None:
        self.start_part()
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self.element
        parser.CharacterDataHandler = self.characters
        parser.StartDoctypeDeclHandler = self.doctype
        # The size that a part declares may be false, so read on to its real end.
        part = copy.copy(part)
        part.file_size = limits.UNPACKED_BYTES + CHUNK
        is_xml = None
        with archive.open(part) as stream:
            while chunk := stream.read(CHUNK):
                self.unpacked += len(chunk)
                _check_bytes(self.unpacked)
                if is_xml is None:
                    is_xml = _is_xml(part.filename, chunk)
                if is_xml:
                    parser.Parse(chunk)
        self.count_shared_string()
        self.cells += self.height * self.width
        if self.cells > limits.CELLS:
            raise BadFile(f"The workbook has more than {limits.CELLS:,} cells. Split it.")

    def element(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        if name == "c":
            self.count_shared_string()
            self.row, self.column = position_after((self.row, self.column), name, attributes)
            self.is_shared = attributes.get("t") == "s"
        elif name in ("v", "is"):  # Cells that are only formatted take no room.
            if self.row > self.height or self.column > self.width:
                self.height, self.width = max(self.height, self.row), max(self.width, self.column)
                check_size(self.height - 1, self.width)
        elif name == "row":
            self.row, self.column = position_after((self.row, self.column), name, attributes)
        elif name == "si":
            self.string_lengths.append(0)
            self.in_string = True

    def characters(self, text: str) -> None:
        if self.in_string:
            self.string_lengths[-1] += len(text)
        elif self.is_shared and len(self.index) < 20:
            self.index += text.strip()

    def count_shared_string(self) -> None:
        if self.index.isdecimal() and int(self.index) < len(self.string_lengths):
            self.shared_text += self.string_lengths[int(self.index)]
            _check_bytes(self.shared_text)
        self.index = ""

    def doctype(self, *declaration: object) -> None:
        raise ValueError("no spreadsheet writes a document type, and entities can multiply text")


def position_after(last: tuple[int, int], name: str, attributes: dict[str, str]) -> tuple[int, int]:
    """The row and column of a `row` or `c` element, which may leave them to be counted."""
    if name == "row":
        return int(attributes.get("r", last[0] + 1)), 0
    if not (reference := attributes.get("r")):
        return last[0], last[1] + 1
    match, column = _REFERENCE.fullmatch(reference), 0
    if match is None:
        raise ValueError("not a cell reference")
    for letter in match[1].upper():
        column = column * 26 + ord(letter) - 64
    return int(match[2]), column


def _is_xml(name: str, start: bytes) -> bool:
    """A sheet may have any name. Drawings are left alone: old ones are not well-formed."""
    if name.lower().endswith(".xml"):
        return True
    return b"sheetData" in start or b"worksheet " in start
