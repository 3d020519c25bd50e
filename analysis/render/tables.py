"""Table logic that formats share: alignment, fitting to a page, and the numbers behind a figure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from analysis.render.characters import width
from analysis.report.tree import Bars, Cell, Figure, Flow, Intervals, Table, Value, count, share

PAGE_EMS = 55.0  # The width of a printed table, in ems of its 8.5 pt type.
PADDING = 1.0
GUTTER = 0.6  # Between a column of numbers and the words that follow it.
LONGEST_WORD = 14.0  # A word wider than this is broken, not given room.


def numeric_columns(table: Table) -> list[bool]:
    rows = [row for row in table.rows if not table.is_subheading(row)]
    return [
        any(isinstance(row[index], Value) for row in rows) for index in range(len(table.columns))
    ]


def unbroken(cell: Cell) -> str:
    """A value's text, able to wrap only before its interval or bracket."""
    if isinstance(cell, str):
        return cell
    return re.sub(r"(?<!;) " if "; " in cell.text else r" (?!\()", "\xa0", cell.text)


@dataclass(frozen=True)
class Part:
    """Some of a table's columns, ready to print. `widths` are shares of the page's width."""

    columns: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    widths: list[float]


def page_parts(table: Table) -> list[Part]:
    """The table in as many parts as it needs to fit the page, each repeating the row labels."""
    numeric = numeric_columns(table)
    body = [[unbroken(cell) for cell in row] for row in table.rows]
    full = [row for row in body if not table.is_subheading(row)]
    needs = [_needs(name, [row[i] for row in full]) for i, name in enumerate(table.columns)]
    for i in range(1, len(needs)):
        if numeric[i - 1] and not numeric[i]:
            needs[i] = needs[i][0] + GUTTER, needs[i][1] + GUTTER
    labels = list(range(max(1, min(2, numeric.index(True) if any(numeric) else 1))))
    groups = [labels.copy()]
    for index in range(len(labels), len(table.columns)):
        if groups[-1] != labels and sum(needs[i][0] for i in [*groups[-1], index]) > PAGE_EMS:
            groups.append(labels.copy())
        groups[-1].append(index)
    return [
        _part(table, body, group, [numeric[i] for i in group], [needs[i] for i in group])
        for group in groups
    ]


def _part(
    table: Table,
    body: list[list[str]],
    group: list[int],
    numeric: list[bool],
    needs: list[tuple[float, float]],
) -> Part:
    widths = _widths(needs, numeric)
    # If one interval must go under its estimate, they all do, so that the rows look alike.
    stacked = any(
        is_number and share * PAGE_EMS < most - 0.01
        for is_number, share, (_, most) in zip(numeric, widths, needs, strict=True)
    )
    rows = [
        row
        if table.is_subheading(row)
        else [
            row[i].replace(" ", "\n")
            if stacked and is_number and "\xa0to\xa0" in row[i]
            else row[i]
            for i, is_number in zip(group, numeric, strict=True)
        ]
        for row in body
    ]
    columns = [table.columns[i].replace("% CI", "%\xa0CI") for i in group]
    return Part(columns, rows, numeric, widths)


def _needs(heading: str, cells: Sequence[str]) -> tuple[float, float]:
    """The least width that a column can do with, and the width at which no cell wraps."""
    texts = set(cells)
    words = [width(word) for text in texts for word in text.split(" ")]
    words += [width(word) * 1.08 for word in heading.split(" ")]
    most = min(max([width(heading) * 0.6, *map(width, texts)]), PAGE_EMS * 0.7)
    least = max(min(max(words), LONGEST_WORD), min(most / 3, LONGEST_WORD))
    return least + PADDING, max(least, most) + PADDING


def _widths(needs: Sequence[tuple[float, float]], numeric: Sequence[bool]) -> list[float]:
    """Give each column its least, then unwrap whole columns, the cheapest first."""
    widths = [least for least, _ in needs]
    # Words wrap better than intervals do, so numbers come first if they can all stay whole.
    whole = [need[is_number] for need, is_number in zip(needs, numeric, strict=True)]
    widths = whole if sum(whole) <= PAGE_EMS else widths
    order = sorted(range(len(needs)), key=lambda i: needs[i][1] - widths[i])
    for done, index in enumerate(order):
        spare = max(PAGE_EMS - sum(widths), 0) / (len(order) - done)
        widths[index] += min(needs[index][1] - widths[index], spare)
    return [each / sum(widths) for each in widths]


def figure_table(figure: Figure) -> Table:
    """The numbers that a figure draws, for a reader or a format that cannot see it."""
    plot = figure.plot
    rows: list[Sequence[Cell]]
    if isinstance(plot, Bars):
        columns = ["Bar", *plot.levels]
        rows = [
            [_name(bar.group, bar.label), *(share(n, sum(bar.counts)) for n in bar.counts)]
            for bar in plot.bars
        ]
    elif isinstance(plot, Intervals):
        columns = ["Estimate", plot.axis]
        rows = [[_name(row.group, row.label), row.value] for row in plot.estimates]
    elif isinstance(plot, Flow):
        columns = ["Step", "Then left out"]
        rows = [[step.text, "; ".join(step.lost)] for step in plot.steps]
        rows += [[end, ""] for end in plot.ends]
    else:
        columns = ["Series", "Points"]
        rows = [[points.label, count(len(points.x))] for points in plot.series]
    return Table(figure.key, figure.caption, columns, rows)


def _name(group: str, label: str) -> str:
    return f"{group}: {label}" if group else label
