"""Which raters score higher than others on the same responses, and whether their groups do."""

from itertools import combinations

import numpy as np
import pandas as pd

from analysis.report import tree
from analysis.report.results import cells, rater_table
from analysis.report.results.findings import Findings
from analysis.report.results.outcomes import Outcome
from analysis.report.tree import Block, Cell, Estimate, Figure, Intervals, Paragraph, Section, Value
from analysis.stats import classical, raters
from analysis.stats.base import ALPHA, Undefined, need
from analysis.stats.classical import Row
from analysis.stats.comparison import Scores

MOST_DRAWN = 24
MOST_GROUPS = 6


def sections(findings: Findings) -> list[Section]:
    found, blocks = {}, list[Block]()
    for outcome in findings.measured:
        try:
            found[outcome] = _leniency(findings, outcome)
        except Undefined as reason:
            if outcome is findings.primary:
                blocks.append(Paragraph(f"Leniency cannot be measured, because {reason}.", "note"))
    if findings.primary in found:
        blocks += _raters(findings.primary, found[findings.primary])
    return [
        Section("groups", "Groups of raters", _groups(findings, found)),
        Section("leniency", "Lenient and strict raters", blocks),
    ]


def _leniency(findings: Findings, outcome: Outcome) -> pd.DataFrame:
    ratings = rater_table.independent(findings, outcome).dropna(subset="score")
    need(len(ratings), "there are no numeric ratings")
    found = raters.leniency(Scores.of(ratings))
    people = ratings.groupby("rater", observed=True, as_index=False).agg(
        group=("rater_group", "first"), mean=("score", "mean"), n=("score", "size")
    )
    return people.assign(**vars(found))


def _raters(outcome: Outcome, people: pd.DataFrame) -> list[Block]:
    values = [
        tree.number(p.value, p.value - p.half_width, p.value + p.half_width)
        if p.shared
        else cells.missing("nobody else rated this rater's responses")
        for p in people.itertuples()
    ]
    people = people.assign(cell=values)
    linked = people[people["shared"] > 0]
    drawn = linked.loc[linked["value"].abs().nlargest(MOST_DRAWN).index].sort_values("value")
    marks = [
        Estimate(f"{p.rater} (n = {p.n:,})", p.cell, drill={"rater": p.rater})
        for p in drawn.itertuples()
    ]
    plot = Intervals("Points above the average rater", marks, reference=0)
    which = (
        f"the {len(drawn)} raters furthest from it" if len(drawn) < len(linked) else "each rater"
    )
    caption = (
        f"{outcome.title}: distance from the average rater on the same responses, for {which}."
    )
    grouped = bool(people["group"].any())
    rows: cells.Rows = [
        [p.rater, *[p.group] * grouped, p.cell, tree.number(p.mean), tree.count(p.n)]
        for p in people.itertuples()
    ]
    return [
        Figure("leniency_by_rater", caption, cells.describe(plot), plot),
        *cells.table(
            "leniency_of_raters",
            f"Raters' scores on {outcome.name}.",
            ["Rater", *["Group"] * grouped, "Above average (95% CI)", "Own mean", "Ratings"],
            rows,
            "The distance from the average allows for which responses each rater was given.",
            "Some sets of raters share no responses with the rest, so each set has its own "
            "average." * (linked["circle"].nunique() > 1),
        ),
    ]


def _groups(findings: Findings, found: dict[Outcome, pd.DataFrame]) -> list[Block]:
    sections, lead = [], list[Block]()
    for outcome, people in found.items():
        named = people[(people["group"] != "") & (people["shared"] > 0)]
        largest = findings.in_declared_order(named["group"].value_counts().index[:MOST_GROUPS])
        groups = {name: named[named["group"] == name] for name in largest}
        pairs = list(combinations(groups, 2))
        rows: cells.Rows = [
            [
                cells.pair_name(a, b),
                f"{len(groups[a])} and {len(groups[b])}",
                *cells.computed("difference* t df p", _between, groups[a], groups[b]),
            ]
            for a, b in pairs
        ]
        sections.append((outcome.name, rows))
        if outcome is findings.primary and len(rows) == 1:
            lead = _sentence(outcome, *pairs[0], rows[0][2])
    return lead + cells.table(
        "rater_groups",
        "Groups of raters compared.",
        ["Groups", "Raters", "Difference (95% CI)", "t", "df", "p"],
        cells.grouped(sections),
        "Welch's t-test on the raters' distances from the average. Each rater counts once, "
        "however many ratings they gave. p is not adjusted for the number of rows.",
    )


def _sentence(outcome: Outcome, first: str, second: str, gap: Cell) -> list[Block]:
    if not isinstance(gap, Value) or gap.value is None or (p := gap.extra.get("p")) is None:
        return []
    verb = "differed" if p < ALPHA else "showed no clear difference"
    text = (
        f"On {outcome.name}, the {first} and {second} raters {verb}: the first less the second "
        f"was {cells.with_interval(gap)} points, {tree.p_words(p)}."
    )
    return [Paragraph(text, "lead")]


def _between(first: pd.DataFrame, second: pd.DataFrame) -> Row:
    circles = np.append(first["circle"], second["circle"])
    need(np.ptp(circles) == 0, "the groups are not linked by responses that both rated")
    return classical.welch_t(first["value"], second["value"])
