"""Finds the headings among title rows and notes, and squares the rows beneath them."""

import re
from collections import Counter

from studies.tables import scale
from studies.tables.exports import is_qualtrics
from studies.tables.problems import BadFile, Problem
from studies.tables.table import Row, Table, check_size, column_letter, plain
from studies.tables.vocabulary import KNOWN_HEADINGS
from studies.words import counted

ROWS_SEARCHED = 30
_RULE = re.compile(r"[-=_]{3,}|```\w*")
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd"}


def find_table(name: str, rows: list[Row], header_row: int | None = None) -> Table:
    start = _chosen(name, rows, header_row) if header_row else _likeliest(rows[:ROWS_SEARCHED])
    headings = rows[start][1]
    above = rows[:start]
    if above and _repeats(headings):
        headings = _under_groups(above.pop()[1], headings)
    body = [row for row in rows[start + 1 :] if not _is_furniture(row[1], rows[start][1])]
    check_size(len(body), len(headings), name)
    _square(name, body, len(headings))
    table = _without_empty_columns(name, headings, body)
    where = f" of sheet “{name}”" if name else ""
    while table.rows and _is_total(table.rows):
        table.notes.append(f"Row {table.rows.pop()[0]}{where} is a summary, and is left out.")
    if above:
        table.notes.append(
            f"The headings{where} are in row {rows[start][0]}; "
            f"{counted(len(above), 'row')} above them left out."
        )
    return table


def _chosen(name: str, rows: list[Row], header_row: int) -> int:
    for index, (number, _) in enumerate(rows):
        if number == header_row:
            return index
    raise BadFile(Problem("This row is empty, so it cannot hold the headings.", name, header_row))


def _likeliest(rows: list[Row]) -> int:
    """The first row as wide as the table, unless a later one is plainly made of headings."""
    widths = [sum(map(bool, cells)) for _, cells in rows]
    usual = sorted(widths)[len(widths) * 3 // 4]
    known = [sum(plain(cell[:50]) in KNOWN_HEADINGS for cell in cells) for _, cells in rows]
    first = next(
        index
        for index, width in enumerate(widths)
        if width * 3 > usual * 2 or known[index] >= 2 or known[index] == width == usual - 1
    )
    if is_qualtrics(rows[first][1]):  # Its second row, of questions, looks more like headings.
        return first
    best = known.index(max(known))
    is_plain = known[best] >= 2 or known[best] == widths[best]
    return best if is_plain and known[best] > known[first] else first


def _repeats(headings: list[str]) -> bool:
    filled = [heading for heading in headings if heading]
    return len(set(filled)) < len(filled)


def _under_groups(groups: list[str], headings: list[str]) -> list[str]:
    """Join two rows of headings, such as each system's name over its own set of dimensions."""
    joined, group = [], ""
    for index, heading in enumerate(headings):
        above = groups[index] if index < len(groups) else ""
        group = above or group
        if headings.count(heading) > 1 and heading:
            joined.append(f"{group} {heading}".strip())
        else:
            joined.append(heading or above)
    return joined


def _is_furniture(cells: list[str], headings: list[str]) -> bool:
    """A ruled line, or the headings again where files were pasted together."""
    if cells == headings:
        return True
    return cells[0][:1] in "-=_`" and all(_RULE.fullmatch(cell) for cell in cells if cell)


def _is_total(rows: list[Row]) -> bool:
    """Whether the last row is a summary, and the only one so called."""
    last = rows[-1][1]
    # A standard deviation comes after a mean. By itself, "SD" is someone's initials.
    if last[0].casefold() == "sd" and not (rows[1:] and is_summary(rows[-2][1])):
        return False
    return is_summary(last) and not any(cells[0] == last[0] for _, cells in rows[:-1])


def is_summary(cells: list[str]) -> bool:
    """Whether a row is "Total" or "Mean" with numbers."""
    return cells[0].casefold().rstrip(":") in _TOTALS and all(
        scale.number(cell) is not None for cell in cells[1:] if cell
    )


def _square(name: str, body: list[Row], width: int) -> None:
    for number, cells in body:
        if len(cells) == width:
            continue
        if any(cells[width:]):
            raise BadFile(
                Problem(
                    f"There are more cells than the {counted(width, 'heading')}. Text that holds "
                    "the separator must be in quotation marks.",
                    name,
                    number,
                    column_letter(width),
                )
            )
        cells[:] = cells[:width] + [""] * (width - len(cells))


def _without_empty_columns(name: str, headings: list[str], body: list[Row]) -> Table:
    kept = [
        index
        for index, heading in enumerate(headings)
        if heading or any(cells[index] for _, cells in body)
    ]
    if len(kept) < len(headings):
        body = [(number, [cells[index] for index in kept]) for number, cells in body]
    seen: Counter[str] = Counter()
    columns = []
    for index in kept:
        heading = " ".join(headings[index].split()) or f"Column {column_letter(index)}"
        seen[plain(heading)] += 1
        times = seen[plain(heading)]
        columns.append(heading if times == 1 else f"{heading} ({times})")
    return Table(name, columns, body)
