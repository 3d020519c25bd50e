"""The report as plain data: sections of paragraphs, tables and figures.

Builders put numbers in through `number`, `count`, `percent`, `share` and `p_value`, so that each
keeps its full precision beside the one display form that every format prints. All text is plain
text: a renderer escapes it and never reads markup in it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

UNDEFINED = "–"
NO_REASON = "It cannot be computed from these data."


@dataclass(frozen=True)
class Value:
    """A number, with its interval if it has one, or the reason why there is no number."""

    text: str
    value: float | int | None
    low: float | None = None
    high: float | None = None
    reason: str = ""  # Why the value, or only its interval, is missing. Printed under the table.
    extra: Mapping[str, float | int | None] = field(default_factory=dict)  # Such as sd, n, of.

    def __str__(self) -> str:
        return self.text


Cell = str | Value


def finite(value: float | None) -> float | None:
    return None if value is None or not math.isfinite(value) else float(value)


def fixed(value: float, digits: int = 2) -> str:
    """Display form with a fixed number of decimals, and never a negative zero."""
    # Rounding off float noise first keeps one number from printing as 2.47 here and 2.48 there.
    return f"{round(float(value), 9):z.{digits}f}"


def undefined(reason: str) -> Value:
    return Value(UNDEFINED, None, reason=reason or NO_REASON)


def number(
    value: float | None,
    low: float | None = None,
    high: float | None = None,
    *,
    digits: int = 2,
    reason: str = "",
) -> Value:
    """`4.12` or `4.12 (3.90 to 4.31)`. `reason` is used if the value or interval is missing."""
    value, low, high = finite(value), finite(low), finite(high)
    if value is None:
        return undefined(reason)
    if low is None or high is None:
        return Value(fixed(value, digits), value, reason=reason)
    text = f"{fixed(value, digits)} ({fixed(low, digits)} to {fixed(high, digits)})"
    return Value(text, value, low, high)


def count(value: int) -> Value:
    return Value(f"{int(value):,}", int(value))


def percent(
    value: float | None, low: float | None = None, high: float | None = None, *, reason: str = ""
) -> Value:
    """A proportion between 0 and 1, shown as `12.5%` or `12.5% (9.1 to 16.8)`."""
    value, low, high = finite(value), finite(low), finite(high)
    if value is None:
        return undefined(reason)
    text = f"{fixed(100 * value, 1)}%"
    if low is None or high is None:
        return Value(text, value, reason=reason)
    return Value(f"{text} ({fixed(100 * low, 1)} to {fixed(100 * high, 1)})", value, low, high)


def share(n: int, of: int) -> Value:
    """A count with its percentage: `27 (6.3%)`."""
    text = f"{int(n):,} ({fixed(100 * n / of, 1)}%)" if of else f"{int(n):,}"
    return Value(text, int(n), extra={"of": int(of)})


def events(n: int, of: int, low: float | None, high: float | None) -> Value:
    """`12 (5.0%; 2.7 to 8.8)`. The value is the share, and the count is among the extras."""
    shown = percent(n / of, low, high)
    text = f"{int(n):,} ({shown.text.removesuffix(')').replace(' (', '; ')})"
    return replace(shown, text=text, extra={"n": int(n), "of": int(of)})


def p_value(value: float | None, *, reason: str = "") -> Value:
    """`0.031` or `< 0.001`, for a column headed p. In a sentence use `p_words`."""
    value = finite(value)
    if value is None:
        return undefined(reason)
    if value < 0.001:
        return Value("< 0.001", value)
    return Value("> 0.999" if value > 0.999 else fixed(value, 3), value)


def p_words(value: float) -> str:
    """`p = 0.031` or `p < 0.001`."""
    text = p_value(value).text
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


@dataclass(frozen=True)
class Paragraph:
    """A `lead` is an answer in a sentence; the report's summary repeats the leads that it needs."""

    text: str
    role: Literal["body", "lead", "note", "warning"] = "body"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Quotation:
    """Text shown exactly as written, line breaks included: a response, a prompt, the protocol."""

    label: str
    text: str
    code: bool = False


@dataclass(frozen=True)
class Table:
    """`key` is unique in the report and stable: scripts find the table by it in the JSON.

    A row of one string, in a table of several columns, is a subheading for the rows below it.
    Up to about seven columns fit a portrait page.
    """

    key: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        _end_caption(self)

    def is_subheading(self, row: Sequence[Cell]) -> bool:
        return len(row) == 1 and len(self.columns) > 1

    def footnotes(self) -> list[str]:
        """The notes, then each distinct reason for a missing value or interval."""
        reasons = (
            f"{UNDEFINED} {cell.reason}" if cell.value is None else cell.reason
            for row in self.rows
            for cell in row
            if isinstance(cell, Value) and cell.reason
        )
        return list(dict.fromkeys([*self.notes, *reasons]))


# Which responses lie behind a mark. Keys: system, dimension, score, rater, rater_group, case.
Drill = Mapping[str, str | int | float]


@dataclass(frozen=True)
class Bar:
    label: str
    counts: Sequence[int]  # One for each level.
    group: str = ""  # Bars that follow one another with the same group get it as a heading.
    drills: Sequence[Drill] = ()  # One for each level, or none.


@dataclass(frozen=True)
class Bars:
    """Shares at each level. Diverging levels run from worst to best, around the middle one."""

    levels: Sequence[str]
    bars: Sequence[Bar]
    diverging: bool = True


@dataclass(frozen=True)
class Estimate:
    label: str
    value: Value  # Drawn with its interval, and printed beside it.
    group: str = ""
    system: str = ""  # Gives the mark that system's colour.
    drill: Drill | None = None


@dataclass(frozen=True)
class Intervals:
    """A forest plot: means, differences, agreement coefficients, rater leniency."""

    axis: str
    estimates: Sequence[Estimate]
    reference: float | None = None  # A vertical line, such as no difference.
    limits: tuple[float, float] | None = None  # The axis covers at least these.
    percent: bool = False  # Values are proportions, and the axis reads in per cent.


@dataclass(frozen=True)
class Points:
    label: str  # A system's name gives that system's colour.
    x: Sequence[float]
    y: Sequence[float]


@dataclass(frozen=True)
class Scatter:
    """Score against length, Bland-Altman. Thin very large series first, and say so."""

    x_axis: str
    y_axis: str
    series: Sequence[Points]
    lines: Sequence[tuple[str, float]] = ()  # Labelled horizontal lines.
    covers: Sequence[Sequence[float]] = ()  # The axes reach at least these (x, y).


@dataclass(frozen=True)
class Step:
    text: str
    lost: Sequence[str] = ()  # What leaves the flow between this step and the next.


@dataclass(frozen=True)
class Flow:
    steps: Sequence[Step]
    ends: Sequence[str] = ()  # What the last step divides into.


Plot = Bars | Intervals | Scatter | Flow


@dataclass(frozen=True)
class Figure:
    key: str
    caption: str
    alt: str  # What the figure shows, for someone who cannot see it.
    plot: Plot

    def __post_init__(self) -> None:
        _end_caption(self)


def _end_caption(block: Table | Figure) -> None:
    if block.caption and not block.caption.endswith("."):
        object.__setattr__(block, "caption", f"{block.caption}.")


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence["Block"]


Block = Paragraph | Bullets | Quotation | Table | Figure | Section


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Every block in reading order, each section before what it holds."""
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)


@dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[Section]
    subtitle: str = ""
    notices: Sequence[str] = ()  # Shown before anything else: interim, blinded, filtered.
    systems: Sequence[str] = ()  # In the order that fixes their colours.
    facts: Mapping[str, object] = field(default_factory=dict)  # Plain counts, for scripts.

    def find(self, key: str) -> Table | Figure | Section | None:
        keyed = (b for b in walk(self.sections) if isinstance(b, Table | Figure | Section))
        return next((block for block in keyed if block.key == key), None)

    def labels(self) -> dict[int, str]:
        """`Table 3` or `Figure 2` for each table and figure, by the block's `id`."""
        labels: dict[int, str] = {}
        for kind in (Table, Figure):
            blocks = (block for block in walk(self.sections) if isinstance(block, kind))
            labels |= {id(block): f"{kind.__name__} {n}" for n, block in enumerate(blocks, 1)}
        return labels
