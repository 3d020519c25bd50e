"""Where a command's report or export goes."""

import sys
from collections.abc import Iterable
from pathlib import Path

from analysis.render import FORMATS
from clineval.base.files import written_whole
from studies.errors import Refused


def format_for(out: Path | None, asked: str | None) -> str | None:
    """The format asked for, or else the one that the file's name promises. They must agree."""
    suffix = out.suffix.lower() if out else ""
    promised = next((name for name, each in FORMATS.items() if suffix == f".{each.suffix}"), None)
    if asked and promised not in (None, asked):
        raise Refused(f"The format {asked} does not go in a {suffix} file. Change one of the two.")
    if suffix and not (asked or promised):
        known = ", ".join(f".{each.suffix}" for each in FORMATS.values())
        raise Refused(f"No format ends in {suffix}. End --out in one of {known}, or add --format.")
    return asked or promised


def report_path(out: Path | None, format: str | None, stem: str) -> Path | None:
    """A format that a terminal cannot show goes to a file, even if none was named."""
    if format and not out and not FORMATS[format].is_text:
        out = Path(f"{stem}-report.{FORMATS[format].suffix}")
    require_place_for(out)
    return out


def require_place_for(out: Path | None) -> None:
    """Say so before the work is done, not after."""
    if out and out.is_dir():
        raise Refused(f"{out} is a folder. Give the name of a file.")
    if out and not out.parent.is_dir():
        raise Refused(f"There is no folder {out.parent} to write {out.name} in.")


def write_out(chunks: Iterable[bytes], out: Path | None) -> None:
    """To standard output, or to a file that appears only once it is whole."""
    if out is None:
        sys.stdout.buffer.writelines(chunks)
        return
    if out.exists() and not out.is_file():  # A pipe or a device cannot be replaced.
        with out.open("wb") as file:
            file.writelines(chunks)
        return
    with written_whole(out.resolve()) as whole:
        whole.writelines(chunks)
    print(f"Wrote {out}", file=sys.stderr)
