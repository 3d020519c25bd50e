"""Judges and strategies against each other: as it should be done, and as it was published."""

from collections.abc import Callable
from contextlib import suppress
from itertools import combinations
from math import comb

import numpy as np

from analysis.report.judges.bench import Bench, Match
from analysis.report.results import cells
from analysis.report.results.outcomes import Outcome
from analysis.report.tree import Block, Paragraph, Value, fixed, p_words
from analysis.stats import classical, judges, ranks, reliability, validation
from analysis.stats.base import ALPHA, Array, Undefined, need
from analysis.stats.classical import Row
from analysis.stats.multiplicity import bonferroni
from studies.words import counted

MOST_COMPARED, MOST_NAMED = 6, 2
Test = Callable[["Pair"], Row]


class Pair:
    """Two judges, on the responses that both of them and the clinicians scored."""

    def __init__(self, first: Match, second: Match, pairs: int) -> None:
        shared, self.pairs = first.both & second.both, pairs
        self.names = first.judge, second.judge
        self.name = cells.pair_name(*self.names)
        self.first, self.second = first.scores[shared], second.scores[shared]
        self.reference = first.clinicians[shared]
        self.cases = np.unique(first.bench.cases[shared], return_inverse=True)[1]

    def run(self, test: Test) -> Row:
        need(len(self.cases) > 2, "the two share fewer than three responses")
        row = test(self)
        return row | {"adjusted_p": bonferroni(row["p"], self.pairs)} if "p" in row else row

    def by_jackknife(self) -> Row:
        return judges.icc_difference(self.first, self.second, self.reference, self.cases)

    def bias_by_case(self) -> Row:
        return validation.mean_by_case(self.first - self.second, self.cases)

    def by_fisher(self) -> Row:
        a, b = (_icc(own, self.reference)["value"] for own in (self.first, self.second))
        return judges.fisher_z(a, len(self.cases), b, len(self.cases)) | {"difference": a - b}

    def by_paired_t(self) -> Row:
        return classical.paired_t(self.first, self.second)


def _icc(own: Array, reference: Array, form: str = "ICC(A,1)") -> Row:
    need(len(own) > 1, "fewer than two responses have both scores")
    return reliability.icc(np.column_stack([own, reference]), form)


def _pairs(bench: Bench, outcome: Outcome) -> list[Pair]:
    matches = bench.matches(outcome)
    if len(matches) > MOST_COMPARED:  # Each against the first, or the table would run to pages.
        return [Pair(matches[0], other, len(matches) - 1) for other in matches[1:]]
    return [Pair(a, b, comb(len(matches), 2)) for a, b in combinations(matches, 2)]


def _rows(bench: Bench, *tests: tuple[str, Test]) -> cells.Rows:
    return cells.grouped(
        {
            outcome.name: [
                [pair.name, *(c for shown, t in tests for c in cells.computed(shown, pair.run, t))]
                for pair in _pairs(bench, outcome)
            ]
            for outcome in bench.measured
        }
    )


def _by_jackknife(bench: Bench) -> cells.Rows:
    return _rows(
        bench,
        ("difference* adjusted_p", Pair.by_jackknife),
        ("value* adjusted_p", Pair.bias_by_case),
    )


def blocks(bench: Bench) -> list[Block]:
    return _lead(bench) + cells.table(
        "judge_differences",
        "Differences between judges in agreement and in bias.",
        ["Judges", "In ICC (95% CI)", "p", "In bias (95% CI)", "p of bias"],
        _by_jackknife(bench),
        "By a jackknife that leaves out one case at a time, which allows for the shared "
        "clinicians and cases. The p values are Bonferroni-adjusted within an outcome.",
    )


def _lead(bench: Bench) -> list[Block]:
    if not bench.measured:
        return []
    outcome, tested = bench.measured[0], []
    for pair in _pairs(bench, outcome):
        with suppress(Undefined):
            tested.append((pair, pair.run(Pair.by_jackknife)))
    tested = [(pair, row) for pair, row in tested if "adjusted_p" in row]
    clear = [(pair, row) for pair, row in tested if row["adjusted_p"] < ALPHA]
    said = []
    for pair, row in sorted(clear, key=lambda each: -abs(each[1]["difference"]))[:MOST_NAMED]:
        better, worse = pair.names if row["difference"] > 0 else pair.names[::-1]
        gap = f"by {fixed(abs(row['difference']))} in ICC, {p_words(row['adjusted_p'])}"
        said.append(f"{better} than for {worse} ({gap})")
    text = f"On {outcome.name}, agreement with clinicians was higher for {', and for '.join(said)}."
    if more := len(clear) - len(said):
        text += f" The table has {counted(more, 'more clear difference')}."
    if not clear:
        text = (
            f"On {outcome.name}, the judges show no clear difference in agreement with clinicians."
        )
    return [Paragraph(text, "lead")] if tested else []


def published(bench: Bench) -> list[Block]:
    pairs = _rows(
        bench, ("difference z p", Pair.by_fisher), ("difference* t adjusted_p", Pair.by_paired_t)
    )
    return [
        *_published_iccs(bench),
        *_published_anova(bench),
        *cells.table(
            "judge_published_pairs",
            "Fisher's z between the judges' ICCs, and paired t-tests of their bias.",
            ["Judges", "In ICC", "z", "p", "In bias (95% CI)", "t", "Bonferroni p"],
            pairs,
            "Fisher's z takes the two ICCs to be independent. They share their clinicians, so it "
            "is not valid here.",
        ),
        *_disputes(_by_jackknife(bench), pairs),
    ]


def _disputes(right: cells.Rows, published: cells.Rows) -> list[Block]:
    differing, heading = [], ""
    for ours, theirs in zip(right, published, strict=True):
        if len(ours) == 1:
            heading = str(ours[0])
            continue
        found = [p.value for p in (ours[2], theirs[3]) if isinstance(p, Value)]
        if len({p < ALPHA for p in found if p is not None}) > 1:
            differing.append(f"{ours[0]} on {heading}")
    text = (
        f"Fisher's z comes to another conclusion than the jackknife for "
        f"{cells.listed(differing, 4)}. Go by the jackknife, under “Model judges”."
    )
    return [Paragraph(text, "note")] if differing else []


def _published_iccs(bench: Bench) -> list[Block]:
    groups = {
        outcome.name: [
            [
                m.judge,
                *cells.computed("mean sd", classical.describe, m.own),
                *cells.banded(cells.computed("value*", _icc, m.own, m.reference)),
                *cells.computed("value*", _icc, m.own, m.reference, "ICC(C,1)"),
                *cells.computed("rho", ranks.spearman, m.own, m.reference),
            ]
            for m in bench.matches(outcome)
        ]
        + _clinicians(bench.matches(outcome))
        for outcome in bench.measured
    }
    return cells.table(
        "judge_published_icc",
        "Each judge's mean against the clinicians' mean.",
        ["Judge", "Mean", "SD", "ICC(A,1) (95% CI)", "Band", "ICC(C,1) (95% CI)", "Spearman"],
        cells.grouped(groups),
        "These intervals take responses to be independent. ICC(C,1) forgives an even bias.",
    )


def _clinicians(matches: list[Match]) -> cells.Rows:
    """The reference standard, over the responses that any judge scored."""
    scores = matches[0].clinicians[np.any([match.both for match in matches], axis=0)]
    return [["Clinicians", *cells.computed("mean sd", classical.describe, scores), *[""] * 4]]


def _published_anova(bench: Bench) -> list[Block]:
    def anova(matches: list[Match]) -> Row:
        gaps = np.column_stack([match.scores - match.clinicians for match in matches])
        gaps = gaps[~np.isnan(gaps).any(axis=1)]
        need(len(gaps) > 2, "the judges share fewer than three responses")
        return classical.repeated_measures(gaps)

    rows: cells.Rows = [
        [outcome.name, *cells.computed("f df1,df2 p generalised_eta_squared gg_p", anova, matches)]
        for outcome in bench.measured
        if len(matches := bench.matches(outcome)) > 1
    ]
    return cells.table(
        "judge_published_anova",
        "Repeated-measures ANOVA of the judges' deviations.",
        ["Outcome", "F", "df", "p", "Generalised eta squared", "Greenhouse-Geisser p"],
        rows,
    )
