"""A file of ratings read in one call, for analysis without a study."""

from studies.protocol import Protocol
from studies.tables.contents import read_contents
from studies.tables.guess import guess_mapping
from studies.tables.mapping import Choices
from studies.tables.reader import read_tables
from studies.tables.rows import Contents
from studies.tables.scale import Rubric


def read_ratings(
    data: bytes,
    filename: str,
    protocol: Protocol | None = None,
    *,
    scale: tuple[int, int] | None = None,
    choices: Choices | None = None,
) -> Contents:
    """The ratings in a file of any layout, with what it says of their cases and responses."""
    choices, rubric = choices or Choices(), Rubric(protocol, scale)
    tables = read_tables(data, filename, choices.header_row, choices.dictionary)
    return read_contents(guess_mapping("ratings", tables, rubric, choices), rubric)
