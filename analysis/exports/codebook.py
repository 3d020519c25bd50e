"""The tables that can be downloaded, with what each column means. Plain Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from analysis.exports import columns as analysed
from analysis.exports import history_columns
from studies.protocol import Dimension, Protocol

Row = Sequence[Any]

HISTORY = history_columns.TITLES
TITLES = analysed.TITLES | HISTORY
COLUMNS = analysed.COLUMNS | history_columns.COLUMNS
# These say who someone is, so they come only with raters' names.
PERSONAL = {"participants", "interests"}
CLINICAL = {"text", "original", "citations", "reference", "criteria", "note"}


def titles_for(protocol: Protocol) -> dict[str, str]:
    """The tables of a study. Those of a method that its protocol does not use are left out."""
    used = {
        "ticks": any(dimension.is_ticked for dimension in protocol.dimensions),
        "preferences": bool(protocol.preferences),
    }
    return {
        name: title for name, title in TITLES.items() if used.get(name.removeprefix("judge-"), True)
    }


@dataclass(frozen=True)
class DataTable:
    """`rows` is read once, and lazily: a table of any size passes through in little memory."""

    name: str
    columns: Mapping[str, str]
    rows: Iterable[Row]

    def without(self, names: Iterable[str]) -> "DataTable":
        dropped = set(names)
        kept = [index for index, name in enumerate(self.columns) if name not in dropped]
        if len(kept) == len(self.columns):
            return self
        columns = {name: text for name, text in self.columns.items() if name not in dropped}
        return DataTable(self.name, columns, ([row[i] for i in kept] for row in self.rows))

    def with_names(self, names: Mapping[str, str]) -> "DataTable":
        """With a last column that gives the name behind each code."""
        coded = next((name for name in ("rater", "actor") if name in self.columns), None)
        if coded is None or self.name == "cases":
            return self
        index = list(self.columns).index(coded)
        columns = with_columns(self.columns, {f"{coded}_name": "The person's name."})
        return DataTable(self.name, columns, ([*r, names.get(r[index], "")] for r in self.rows))


def with_columns(columns: Mapping[str, str], more: Mapping[str, str]) -> dict[str, str]:
    """Add columns that users named. One whose name is taken gets an underscore after it."""
    joined = dict(columns)
    for name, text in more.items():
        while name in joined:
            name += "_"
        joined[name] = text
    return joined


def describe(dimension: Dimension) -> str:
    direction = f"{dimension.better.capitalize()} is better." if dimension.ordered else ""
    return " ".join(filter(None, [f"{dimension.name}.", dimension.question, direction]))


def codebook(tables: Iterable[DataTable], protocol: Protocol) -> DataTable:
    def rows() -> Iterator[Row]:
        for table in tables:
            yield table.name, "", "", f"{TITLES[table.name]}."
            yield from ((table.name, name, "", text) for name, text in table.columns.items())
        for dimension in protocol.dimensions:
            yield "dimensions", dimension.key, "", describe(dimension)
            for level in sorted(dimension.levels, key=lambda level: level.value):
                meaning = ": ".join(filter(None, [level.label, level.description]))
                yield "dimensions", dimension.key, level.value, meaning

    return DataTable("codebook", dict.fromkeys(["table", "column", "value", "meaning"], ""), rows())
