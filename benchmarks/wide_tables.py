"""The tables of the `wide` part. A cell has a figure for each size of study, smallest first."""

from benchmarks.markdown import markdown, number

SLOWEST_PAGES = 10
SLOWEST_ACTIONS = 12
# Below this, start-up and noise say more than growth does.
SECONDS_TO_COMPARE = 0.5


def tables(figures):
    found = {mode.title(): each["wide"] for mode, each in figures.items() if "wide" in each}
    if not found:
        return {}
    modes = {mode: list(wide["sizes"].values()) for mode, wide in found.items()}
    growth = "\n".join(_growth(mode, wide) for mode, wide in found.items())
    left_out = sorted({name for wide in found.values() for name in wide["routes_left_out"]})
    return {
        "growth": growth,
        "pages": _pages(modes),
        "actions": _actions(modes),
        "commands": _commands(modes),
        "left-out": f"Routes that this part does not time: {', '.join(left_out)}.",
    }


def _figures(sizes, kind, name, field=None):
    rows = (size[kind][name] for size in sizes if name in size[kind])
    return [row[field] if field else row for row in rows if not field or field in row]


def _cell(figures):
    return " / ".join(
        number(float(f"{figure:.2g}") if figure < 10 else round(figure)) for figure in figures
    )


def _worst(sizes, kind, names, field=None):
    """For each size, the greatest figure among these names."""
    return [
        max((found for name in names for found in _figures([size], kind, name, field)), default=0)
        for size in sizes
    ]


def _slowest(modes, kind, count, field=None):
    """Groups of names under their labels: the slowest alone, and the rest together."""
    names = {name for sizes in modes.values() for name in sizes[-1][kind]}
    largest = [sizes[-1] for sizes in modes.values()]
    names = sorted(names, key=lambda name: -max(_figures(largest, kind, name, field)))
    groups = {f"`{name}`" if kind == "pages" else name: [name] for name in names[:count]}
    return groups | {f"The worst of the other {len(names) - count}": names[count:]}


def _pages(modes):
    rows = [
        [label, *(_cell(_worst(sizes, "pages", names)) for sizes in modes.values())]
        for label, names in _slowest(modes, "pages", SLOWEST_PAGES).items()
    ]
    return markdown(["Page", *(f"{mode} (ms)" for mode in modes)], rows)


def _actions(modes):
    def cells(sizes, names):
        waits = (_worst(sizes[-1:], "actions", names, each) for each in ("request_ms", "worst_ms"))
        return [_cell(_worst(sizes, "actions", names, "seconds")), *map(_cell, waits)]

    rows = [
        [label, *(cell for sizes in modes.values() for cell in cells(sizes, names))]
        for label, names in _slowest(modes, "actions", SLOWEST_ACTIONS, "seconds").items()
    ]
    units = ("until done (s)", "request (ms)", "slowest save (ms)")
    return markdown(["Action", *(f"{mode}: {unit}" for mode in modes for unit in units)], rows)


def _commands(modes):
    fields = {"seconds": "s", "mb": "MB"}
    rows = [
        [f"`{name}`"]
        + [_cell(_figures(sizes, "commands", name, f)) for sizes in modes.values() for f in fields]
        for name in dict.fromkeys(
            n for size in next(iter(modes.values())) for n in size["commands"]
        )
    ]
    return markdown(
        ["Command", *(f"{m} ({unit})" for m in modes for unit in fields.values())], rows
    )


def _growth(mode, wide):
    *_, before, after = wide["sizes"].values()

    def most(field, least):
        return max(
            (
                (now[field] / then[field], name)
                for kind in ("actions", "commands")
                for name, now in after[kind].items()
                if field in (then := before[kind].get(name, {})) and then[field] >= least
            ),
        )

    (time, slowest), (memory, largest) = most("seconds", SECONDS_TO_COMPARE), most("mb", 0)
    sizes = " / ".join(f"{int(size):,}" for size in wide["sizes"])
    return (
        f"- {mode}: {sizes} responses. In the last tenfold step, time grew most for “{slowest}” "
        f"({time:.1f} times), and memory for “{largest}” ({memory:.1f} times)."
    )
