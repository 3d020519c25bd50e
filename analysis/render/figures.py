"""Draws each kind of plot once, as SVG. The PDF embeds it, and the PNG is made from it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from analysis.render.canvas import INK, LINE, MUTED, RULE, SIZE, WIDTH, Axis, Canvas
from analysis.render.characters import width, wrap
from analysis.render.flow_diagram import draw_flow
from analysis.report.tree import Bar, Bars, Drill, Estimate, Figure, Flow, Intervals, Plot, Scatter

# Okabe and Ito's palette, with the palest last.
SYSTEM_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
# Brown to teal stays distinct in every common kind of colour blindness.
WORST, MIDDLE, BEST = (140, 81, 10), (236, 234, 228), (1, 102, 94)
PAGE_HEIGHT = 700  # Rows beyond this go to another panel, so that print never shrinks or cuts them.
LABEL_ROOM = 190

Linker = Callable[[Drill], str | None]


@dataclass(frozen=True)
class Pen:
    systems: Sequence[str] = ()
    linker: Linker | None = None

    def colour(self, system: str, otherwise: str = INK) -> str:
        if system not in self.systems:
            return otherwise
        return SYSTEM_COLOURS[self.systems.index(system) % len(SYSTEM_COLOURS)]

    def address(self, drill: Drill | None) -> str | None:
        return self.linker(drill) if self.linker and drill else None


def draw(figure: Figure, pen: Pen, *, narrow: bool = False) -> str:
    """`narrow` is for a phone: each row's words go above its mark."""
    return _canvas(figure.plot, pen, narrow=narrow).svg(figure.alt)


def draw_pages(figure: Figure, pen: Pen) -> list[str]:
    """The figure in panels that each fit a page, on one common scale."""
    plot = figure.plot
    if not isinstance(plot, Bars | Intervals):
        return [draw(figure, pen)]
    rows = plot.bars if isinstance(plot, Bars) else plot.estimates
    return [_canvas(plot, pen, part).svg(figure.alt) for part in _pages(rows)]


def _canvas(plot: Plot, pen: Pen, part: slice = slice(None), *, narrow: bool = False) -> Canvas:
    canvas = Canvas(narrow=narrow)
    match plot:
        case Bars():
            _bars(canvas, plot, pen, part)
        case Intervals():
            _intervals(canvas, plot, pen, part)
        case Scatter():
            _scatter(canvas, plot, pen)
        case Flow():
            draw_flow(canvas, plot)
    return canvas


def _row_height(row: Bar | Estimate) -> float:
    return 7 + LINE * len(wrap(row.label, LABEL_ROOM, SIZE))


def _pages(rows: Sequence[Bar | Estimate]) -> Iterator[slice]:
    start = group_start = 0
    tops = [0.0]
    for index, row in enumerate(rows):
        heads = bool(row.group) and (index == 0 or row.group != rows[index - 1].group)
        group_start = index if heads or not row.group else group_start
        heading = 6 + LINE * len(wrap(row.group, WIDTH, SIZE * 1.05)) if heads else 0
        tops.append(tops[-1] + heading + _row_height(row))
        if tops[-1] - tops[start] > PAGE_HEIGHT and index > start:
            end = group_start if group_start > start else index
            yield slice(start, end)
            start = end
    yield slice(start, None)


def _figures_of(row: Bar | Estimate) -> str:
    return f"n = {sum(row.counts):,}" if isinstance(row, Bar) else row.value.text


def _room_for_marks(canvas: Canvas, rows: Sequence[Bar | Estimate]) -> tuple[float, float]:
    if canvas.narrow:
        return 16, canvas.width - 16
    labels = max((width(row.label, SIZE) for row in rows), default=0)
    figures = max((width(_figures_of(row), SIZE) for row in rows), default=0)
    return 20 + min(LABEL_ROOM, labels), canvas.width - 16 - figures


def _labelled_rows(
    canvas: Canvas, rows: Sequence[Bar | Estimate], guides: Sequence[tuple[float, str]]
) -> Iterator[float]:
    """Write each row's words and its piece of the guide lines, and yield where its mark goes."""
    group = ""
    for row in rows:
        if row.group and row.group != group:
            canvas.bottom += 6
            canvas.paragraph(0, row.group, canvas.width, "start", font_weight="bold")
        group, figures = row.group, _figures_of(row)
        room = canvas.width - 16 - width(figures, SIZE) if canvas.narrow else LABEL_ROOM
        lines, top = wrap(row.label, room, SIZE), canvas.bottom
        canvas.bottom += 7 + LINE * len(lines)
        middle = (top + canvas.bottom) / 2
        canvas.lines(8 if group else 0, middle, lines)
        canvas.text(canvas.width - 2, middle, figures, "end")
        if canvas.narrow:
            top, canvas.bottom = canvas.bottom, canvas.bottom + 22
        for x, colour in guides:
            canvas.line(x, top, x, canvas.bottom, colour)
        yield (top + canvas.bottom) / 2


def _horizontal_axis(canvas: Canvas, axis: Axis, title: str, tick: Callable[[float], str]) -> None:
    canvas.line(axis.start, canvas.bottom, axis.end, canvas.bottom)
    for value in axis.ticks():
        canvas.line(axis.at(value), canvas.bottom, axis.at(value), canvas.bottom + 4)
        canvas.text(axis.at(value), canvas.bottom + 13, tick(value), "middle", MUTED)
    canvas.bottom += 24
    middle = (axis.start + axis.end) / 2
    canvas.paragraph(middle, title, 2 * min(middle, canvas.width - middle), "middle")


def _tick(value: float) -> str:
    return f"{value:z,.10g}"


def _level_colours(plot: Bars) -> list[tuple[str, str]]:
    """The fill of each level, and the ink that can be read on it."""
    last = max(len(plot.levels) - 1, 1)
    colours = []
    for index in range(len(plot.levels)):
        position = 2 * index / last - 1 if plot.diverging else index / last
        end = WORST if position < 0 else BEST
        strength = 1 if abs(position) == 1 else abs(position) * 0.7
        mixed = (round(a + (b - a) * strength) for a, b in zip(MIDDLE, end, strict=True))
        colours.append((f"#{bytes(mixed).hex()}", "#fff" if strength == 1 else "#000"))
    return colours


def _shares(bar: Bar, diverging: bool) -> tuple[float, list[float]]:
    """Where the bar starts, and each level's share. A middle level straddles zero."""
    shares = [n / (sum(bar.counts) or 1) for n in bar.counts]
    half, odd = divmod(len(shares), 2)
    below = sum(shares[:half]) + (shares[half] / 2 if odd else 0)
    return (-below if diverging else 0.0), shares


def _rounded(share: float) -> str:
    """Rounded up to 100%, a share would hide the one harmful response."""
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _bars(canvas: Canvas, plot: Bars, pen: Pen, part: slice) -> None:
    colours = _level_colours(plot)
    canvas.legend([(level, fill) for level, (fill, _) in zip(plot.levels, colours, strict=True)])
    starts = [_shares(bar, plot.diverging)[0] for bar in plot.bars] or [0.0]
    axis = Axis(min(starts), max(starts) + 1, *_room_for_marks(canvas, plot.bars))
    bars = plot.bars[part]
    for bar, y in zip(bars, _labelled_rows(canvas, bars, [(axis.at(0), MUTED)]), strict=True):
        start, shares = _shares(bar, plot.diverging)
        for index, share in enumerate(shares):
            if not share:
                continue
            x, length = axis.at(start), axis.at(start + share) - axis.at(start)
            title = f"{bar.group} {bar.label}, {plot.levels[index]}: {bar.counts[index]:,}"
            with canvas.link(pen.address(bar.drills[index] if bar.drills else None), title.strip()):
                canvas.rect(x, y - 8, max(length, 1.5), 16, colours[index][0])
                if length > 30:
                    ink = colours[index][1]
                    canvas.text(x + length / 2, y, _rounded(share), "middle", ink, font_size=10)
            start += share
    title = "Share, from worse to better" if plot.diverging else "Share"
    _horizontal_axis(canvas, axis, title, lambda value: f"{abs(value):.0%}")


def _intervals(canvas: Canvas, plot: Intervals, pen: Pen, part: slice) -> None:
    values = [estimate.value for estimate in plot.estimates]
    ends = [x for value in values for x in (value.value, value.low, value.high)]
    ends += [*(plot.limits or ()), plot.reference]
    axis = Axis.covering(
        [x for x in ends if x is not None], *_room_for_marks(canvas, plot.estimates)
    )
    guides = [(axis.at(tick), RULE) for tick in axis.ticks()]
    guides += [] if plot.reference is None else [(axis.at(plot.reference), MUTED)]
    rows = plot.estimates[part]
    for row, y in zip(rows, _labelled_rows(canvas, rows, guides), strict=True):
        value, colour = row.value, pen.colour(row.system)
        with canvas.link(pen.address(row.drill), f"{row.group} {row.label}: {value}".strip()):
            if value.low is not None and value.high is not None:
                canvas.line(axis.at(value.low), y, axis.at(value.high), y, colour, stroke_width=2)
            if value.value is not None:
                canvas.add("circle", cx=axis.at(value.value), cy=y, r=4, fill=colour)
            if pen.address(row.drill):  # The whole row can be pressed, not only its thin line.
                canvas.rect(axis.start, y - 11, axis.end - axis.start, 22, "transparent", "none")
    tick = (lambda value: f"{_tick(100 * value)}%") if plot.percent else _tick
    _horizontal_axis(canvas, axis, plot.axis, tick)


def _scatter(canvas: Canvas, plot: Scatter, pen: Pen) -> None:
    colours = [
        pen.colour(points.label, SYSTEM_COLOURS[index % len(SYSTEM_COLOURS)])
        for index, points in enumerate(plot.series)
    ]
    if len(plot.series) > 1:
        canvas.legend([(points.label, c) for points, c in zip(plot.series, colours, strict=True)])
    canvas.paragraph(0, plot.y_axis, canvas.width, "start")
    top, floor = canvas.bottom + 8, canvas.bottom + 228
    # The lines' labels stand beside the plot, where no point hides them, if there is room.
    beside = 0 if canvas.narrow else max((width(label, SIZE) for label, _ in plot.lines), default=0)
    widths = [x for points in plot.series for x in points.x] + [x for x, _ in plot.covers]
    across = Axis.covering(widths, 48, canvas.width - 24 - beside)
    heights = [y for points in plot.series for y in points.y] + [y for _, y in plot.lines]
    heights += [y for _, y in plot.covers]
    up = Axis.covering(heights, floor, top)
    for tick in up.ticks():
        canvas.line(across.start, up.at(tick), across.end, up.at(tick), RULE)
        canvas.text(across.start - 6, up.at(tick), _tick(tick), "end", MUTED)
    for points, colour in zip(plot.series, colours, strict=True):
        spots = (
            f"M{across.at(x):.1f} {up.at(y):.1f}h.01"
            for x, y in zip(points.x, points.y, strict=True)
        )
        path = "".join(dict.fromkeys(spots))
        canvas.add(
            "path", d=path, stroke=colour, stroke_width=6, stroke_linecap="round", opacity=0.7
        )
    for label, y in plot.lines:
        canvas.line(across.start, up.at(y), across.end, up.at(y), stroke_dasharray="4 3")
        if beside:
            canvas.text(across.end + 8, up.at(y), label, "start")
        else:
            canvas.text(across.end, up.at(y) - 9, label, "end")
    canvas.bottom = floor
    _horizontal_axis(canvas, across, plot.x_axis, _tick)
