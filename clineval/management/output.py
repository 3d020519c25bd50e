"""Where a command's report or export goes."""

import sys
from collections.abc import Iterable
from pathlib import Path

from analysis.render import FORMATS
from clineval.base.files import written_whole
from studies.errors import Refused


def format_of(out: Path | None) -> str | None:
    by_suffix = {f".{each.suffix}": name for name, each in FORMATS.items()}
    return by_suffix.get(out.suffix.lower()) if out else None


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
