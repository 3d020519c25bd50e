"""How the scores fall: the share at each level, and the share that is critical."""

from dataclasses import replace

import pandas as pd

from analysis.report import tree
from analysis.report.results import cells
from analysis.report.results.findings import Findings
from analysis.report.results.outcomes import Outcome
from analysis.report.tree import Bar, Bars, Block, Cell, Drill, Figure, Section, Value
from analysis.stats import headline
from analysis.stats.base import Array
from analysis.stats.comparison import Level
from studies.protocol import NA

MOST_BARS = 32
SYSTEMS_ACROSS = 4


def section(findings: Findings) -> Section:
    counted = [o for o in findings.outcomes if o.levels and len(o.scores)]
    scales = [outcome for outcome in counted if not outcome.is_choice]
    blocks = _figures(findings, counted) + _critical(findings) + _shares(findings, scales)
    blocks += _before_adjudication(findings, counted)
    return Section("distributions", "How the scores fall", blocks)


def _figures(findings: Findings, outcomes: list[Outcome]) -> list[Block]:
    """One figure for each set of dimensions that share a scale and a direction."""
    alike: dict[tuple[object, ...], list[Outcome]] = {}
    for outcome in outcomes:
        if len(outcome.numeric):
            own_meaning = "" if outcome.ordered else outcome.key
            alike.setdefault((*outcome.levels, outcome.better, own_meaning), []).append(outcome)
    return [_figure(findings, group) for group in alike.values()]


def _figure(findings: Findings, outcomes: list[Outcome]) -> Figure:
    first, systems = outcomes[0], outcomes[0].numeric["system"].nunique()
    levels = first.levels[::-1] if first.better == "lower" else first.levels
    pooled = len(outcomes) > 1 and (systems == 1 or systems * len(outcomes) > MOST_BARS)
    bars = []
    for outcome in outcomes:
        if pooled:
            bars.append(_bar(outcome, outcome.numeric, levels, outcome.name, {}))
            continue
        for system, scores in outcome.numeric.groupby("system", observed=True):
            bar = _bar(outcome, scores, levels, system, {"system": system})
            bars.append(replace(bar, group=outcome.name))
    labels = [{outcome.label(level) for outcome in outcomes} for level in levels]
    names = [own.pop() if len(own) == 1 else str(v) for own, v in zip(labels, levels, strict=True)]
    what = cells.listed((outcome.name for outcome in outcomes), most=4)
    caption = f"{what}: share of {findings.unit} at each level"
    caption += ", from worst to best" * first.ordered + ", all systems together" * (
        pooled and systems > 1
    )
    caption += (
        ". N/A is left out." if any(len(o.numeric) < len(o.scores) for o in outcomes) else "."
    )
    tops = [
        f"{' '.join(filter(None, [bar.group, bar.label]))} {bar.counts[-1] / sum(bar.counts):.0%}"
        for bar in bars
    ]
    alt = f"Stacked bars. Share at level {names[-1]}: {cells.listed(tops, most=16)}."
    return Figure(f"distribution_{first.key}", caption, alt, Bars(names, bars, first.ordered))


def _bar(
    outcome: Outcome, scores: pd.DataFrame, levels: list[int], label: str, where: dict[str, str]
) -> Bar:
    counts = [int((scores["score"] == level).sum()) for level in levels]
    drills: list[Drill] = [{**where, "dimension": outcome.key, "score": level} for level in levels]
    return Bar(label, counts, drills=drills)


def share_value(level: Level) -> Value:
    return tree.events(round(level.value * level.n), level.n, level.low, level.high)


def _interval_note(findings: Findings) -> str:
    rows = findings.scores.rows
    if len(rows) == len(rows.drop_duplicates(["case", "system"])):
        return "Count (share; Wilson 95% interval), with continuity correction."
    return "Count (share; 95% interval). The interval allows for scores of one case being alike."


def _critical(findings: Findings) -> list[Block]:
    groups = []
    for outcome in findings.outcomes:
        if (threshold := outcome.critical) and len(outcome.numeric):
            levels = headline.shares(outcome.scores, threshold.marks(outcome.scores["score"]))
            rows: cells.Rows = [[m.system, share_value(m), tree.count(m.n)] for m in levels]
            groups.append((f"{outcome.name} scored {threshold}", rows))
    return cells.table(
        "critical_shares",
        f"Share of {findings.unit} with a critical score.",
        ["System", "Critical", findings.unit.capitalize()],
        cells.grouped(groups),
        _interval_note(findings),
    )


def _shares(findings: Findings, outcomes: list[Outcome]) -> list[Block]:
    """Systems are columns, so a study with many gets several tables."""
    outcomes = [outcome for outcome in outcomes if outcome in findings.detailed]
    found = [(outcome.name, _level_shares(outcome)) for outcome in outcomes]
    systems = sorted(findings.scores.rows["system"].unique())
    systems += [cells.ALL_SYSTEMS] * (len(systems) > 1)
    across = SYSTEMS_ACROSS + (len(systems) == SYSTEMS_ACROSS + 1)
    tables = []
    for start in range(0, len(systems), across):
        names = systems[start : start + across]
        groups = [
            (name, [_share_row(label, shares, names) for label, shares in levels.items()])
            for name, levels in found
        ]
        tables += cells.table(
            "level_shares" + f"_{start // across + 1}" * bool(start),
            f"Share of {findings.unit} at each level" + ", continued" * bool(start) + ".",
            ["Level", *names],
            cells.grouped(groups),
            _interval_note(findings),
        )
    return tables


def _before_adjudication(findings: Findings, outcomes: list[Outcome]) -> list[Block]:
    def row(outcome: Outcome, label: str, level: float | None) -> list[Cell]:
        both = outcome.ratings["score"], outcome.scores["score"]
        at = [y.isna() if level is None else y == level for y in both]
        return [label, *(tree.share(each.sum(), len(each)) for each in at)]

    groups = [
        (
            o.name,
            [row(o, o.label(level), level) for level in o.levels]
            + [row(o, NA, None)] * bool(o.ratings["score"].isna().any()),
        )
        for o in outcomes
        if findings.adjudicated and o in findings.detailed
    ]
    return cells.table(
        "ratings_and_finals",
        "Independent ratings beside final scores, over all systems, n (%).",
        ["Level", "Ratings", "Final scores"],
        cells.grouped(groups),
        "Ratings include third ratings, and those of unfinished responses.",
    )


def _share_row(label: str, shares: dict[str, Level], systems: list[str]) -> list[Cell]:
    absent = cells.missing("the system has no score on this dimension")
    return [label, *(share_value(shares[s]) if s in shares else absent for s in systems)]


def level_events(outcome: Outcome) -> dict[str, Array]:
    """For each level, and N/A where it can occur, which scores are at it."""
    y, dimension = outcome.scores["score"], outcome.dimension
    events = {outcome.label(level): (y == level).to_numpy() for level in outcome.levels}
    if y.isna().any() or (dimension and (dimension.allow_na or dimension.asked_when)):
        events[NA] = y.isna().to_numpy()
    return events


def _level_shares(outcome: Outcome) -> dict[str, dict[str, Level]]:
    events = level_events(outcome)
    apart = headline.many_shares(outcome.scores, events)
    together = headline.many_shares(outcome.scores.assign(system=cells.ALL_SYSTEMS), events)
    return {label: {m.system: m for m in apart[label] + together[label]} for label in events}
