"""From statistics to table cells. What cannot be computed becomes a dash with its reason."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.report import tree
from analysis.report.results.outcomes import Outcome
from analysis.report.tree import Block, Cell, Intervals, Table, Value
from analysis.stats import reliability
from analysis.stats.base import Undefined
from analysis.stats.classical import Row
from analysis.stats.comparison import Difference, Level
from studies import words

Rows = list[Sequence[Cell]]
ALL_SYSTEMS = "All systems"


def missing(reason: object) -> Value:
    return tree.undefined(f"Not computed, because {reason}.")


def no_interval(reason: object) -> str:
    return f"Where there is no interval, {reason}." if str(reason) else ""


def degrees(*values: float) -> Value:
    text = ", ".join(f"{v:,.0f}" if v == round(v) else f"{v:,.1f}" for v in values)
    extra = {"df1": values[0], "df2": values[1]} if len(values) == 2 else {}
    return Value(text, float(values[-1]), extra=extra)


def computed(columns: str, statistic: Callable[..., Row], *arguments: Any) -> list[Cell]:
    """A cell for each name in `columns`. The first also carries every number of the result.

    `name*` is shown with its interval and `df1,df2` as degrees of freedom.
    """
    names = columns.split()
    try:
        row = statistic(*arguments)
    except Undefined as reason:
        return [missing(reason)] * len(names)
    first, *others = (_cell(name, row) for name in names)
    return [replace(first, extra=row), *others]


def _cell(name: str, row: Row) -> Value:
    keys = name.rstrip("*").split(",")
    if not all(key in row for key in keys):
        return missing("there are too few scores, or they vary too little")
    if name.endswith("*"):
        reason = no_interval("the scores are too few or vary too little")
        return tree.number(row[keys[0]], row.get("low"), row.get("high"), reason=reason)
    if "df" in name:
        return degrees(*(row[key] for key in keys))
    if name == "p" or name.endswith("_p"):
        return tree.p_value(row[name])
    return tree.count(int(row[name])) if name == "n" else tree.number(row[name])


def level_value(outcome: Outcome, level: Level, shares: bool) -> Value:
    if shares:
        return tree.percent(level.value, level.low, level.high)
    level = outcome.clipped(level)
    if level.low is None or level.high is None:
        return tree.number(level.value, reason=no_interval(level.reason))
    # A mean cannot lie off the scale, so cutting the interval there loses no coverage.
    low = max(level.low, min(outcome.low, level.value))
    high = min(level.high, max(outcome.high, level.value))
    return replace(tree.number(level.value, low, high), extra={"se": level.se, "df": level.df})


def difference_value(pair: Difference, shares: bool) -> Value:
    reason = no_interval(pair.reason)
    if shares:
        return tree.percent(pair.value, pair.low, pair.high, reason=reason)
    value = tree.number(pair.value, pair.low, pair.high, reason=reason)
    return replace(value, extra={"se": pair.se, "df": pair.df})


def banded(row: list[Cell]) -> list[Cell]:
    """The cells of an ICC, with Koo and Li's band after its value."""
    value = row[0].value if isinstance(row[0], Value) else None
    return [row[0], "" if value is None else reliability.koo_li(value), *row[1:]]


def with_interval(value: Value, percent: bool = False) -> str:
    """For a sentence: `4.12 (95% CI 3.90 to 4.31)`."""

    def shown(number: float) -> str:
        return f"{tree.fixed(100 * number, 1)}%" if percent else tree.fixed(number)

    if value.value is None or value.low is None or value.high is None:
        return value.text
    return f"{shown(value.value)} (95% CI {shown(value.low)} to {shown(value.high)})"


def describe(plot: Intervals) -> str:
    """A text alternative that gives the numbers."""
    marks = [f"{' '.join(filter(None, [e.group, e.label]))}: {e.value}" for e in plot.estimates]
    more = [f"and {len(marks) - 12} more in the table"] * (len(marks) > 12)
    return f"{plot.axis}. {'; '.join(marks[:12] + more)}."


def by_system(scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each system's rows, and all of them together if there are several."""
    parts = dict(list(scores.groupby("system", observed=True)))
    return parts | {ALL_SYSTEMS: scores} if len(parts) > 1 else parts


def pair_name(first: str, second: str) -> str:
    return f"{first} − {second}"


def grouped(
    groups: Mapping[str, Sequence[Sequence[Cell]]] | Iterable[tuple[str, Sequence[Sequence[Cell]]]],
) -> Rows:
    """Each group's rows under its subheading; an empty group is left out."""
    items = groups.items() if isinstance(groups, Mapping) else groups
    return [row for heading, rows in items if rows for row in ([heading], *rows)]


def table(key: str, caption: str, columns: Sequence[str], rows: Rows, *notes: str) -> list[Block]:
    """The table in a list, or no table if it has no rows."""
    return [Table(key, caption, columns, rows, [note for note in notes if note])] if rows else []


def listed(names: Iterable[str], most: int = 8) -> str:
    return words.listed(names, most)
