"""How well each judge agrees with clinicians, and the verdict that follows."""

import numpy as np

from analysis.report.judges import bias, differences, flags, peers, strategies
from analysis.report.judges.bench import FEWEST_CASES, FEWEST_UNUSUAL, Bench, Match
from analysis.report.results import cells
from analysis.report.results.outcomes import Outcome
from analysis.report.tree import Block, Paragraph, Section, Value, count
from analysis.stats import validation
from analysis.stats.base import Array, Codes, Undefined
from analysis.stats.classical import Row
from analysis.stats.validation import FIT, NOT_FIT, TOO_FEW
from studies.words import counted

MOSTLY_SCORED = 0.9
UNVALIDATED = (
    "No response has been scored by both a judge and a clinician, so nothing shows that the "
    "judges' scores mean what clinicians' would."
)


def blocks(bench: Bench) -> list[Block]:
    if not bench.shown:
        return [Paragraph(UNVALIDATED, "warning"), *_means(bench)]
    parts = {
        "bias": ("Bias", bias.blocks),
        "peers": ("Beside a clinician", peers.blocks),
        "strategies": ("Judges and strategies compared", strategies.blocks),
        "published": ("Judges against clinicians, by conventional tests", strategies.published),
        "stability": ("Stability over runs", peers.stability),
        "harm": ("Harm", flags.caught),
        "differences": ("Where judge and clinicians differ most", differences.blocks),
        "means": ("The judges' own scores", _means),
        "verdicts": ("The verdict on each judge", _verdicts),
    }
    sections = (Section(f"judge-{k}", title, build(bench)) for k, (title, build) in parts.items())
    return [
        Paragraph(_lead(bench), "lead"),
        *_gaps_in_scoring(bench),
        *bias.warnings(bench),
        *_agreement(bench),
        *(section for section in sections if section.blocks),
    ]


def verdict(match: Match) -> str:
    found = [match.verdict_on_agreement()]
    if flags.is_harm(match.outcome):
        try:
            least = match.bench.protocol.judging.least_sensitivity
            found.append(validation.verdict(flags.sensitivity(match), least))
        except Undefined:
            found.append(TOO_FEW)
    return next(each for each in (NOT_FIT, TOO_FEW, FIT) if each in found)


def _coefficient(match: Match) -> Value:
    (value,) = cells.computed("value*", match.agreement)
    assert isinstance(value, Value)
    return value


def _lead(bench: Bench) -> str:
    outcome = bench.shown[0]
    name = "ICC" if outcome.ordered else "alpha"
    words = {FIT: "is fit to assist", NOT_FIT: "is not fit", TOO_FEW: "has too few cases to tell"}
    matches = bench.matches(outcome)
    said = []
    for match in matches[:4]:
        value = _coefficient(match)
        measure = f", at {name} {cells.with_interval(value)}" * (value.value is not None)
        (gap,) = cells.computed("value", match.bias)
        if measure and isinstance(gap, Value) and gap.value is not None:
            measure += f" with a bias of {gap.value:+z.2f} points"
        said.append(f"{match.judge} {words[verdict(match)]}{measure}")
    more = f" The table has {counted(len(matches) - 4, 'more judge')}." * (len(matches) > 4)
    return f"As a judge of {outcome.name}, {'; '.join(said)}.{more}"


def _gaps_in_scoring(bench: Bench) -> list[Block]:
    found: list[Block] = []
    for judge in bench.judges:
        match = bench.match(bench.shown[0], judge)
        rated, scored = int((~np.isnan(match.clinicians)).sum()), int(match.both.sum())
        if scored < MOSTLY_SCORED * rated:
            text = (
                f"The judge {judge} has a score for only {scored:,} of the {rated:,} responses "
                "that clinicians scored. If the others were harder, its agreement is flattered."
            )
            found.append(Paragraph(text, "warning"))
    return found


def _agreement(bench: Bench) -> list[Block]:
    groups = {}
    for outcome in bench.shown:
        among = cells.computed("value", bench.among_clinicians, outcome)
        groups[outcome.title] = [
            [
                match.judge,
                count(len(match.own)),
                *cells.banded([_coefficient(match)]),
                *among,
                *cells.computed("value*", match.bias),
                verdict(match),
            ]
            for match in bench.matches(outcome)
        ]
    columns = ["Judge", "Responses", "ICC (95% CI)", "Band", "Among clinicians", "Bias (95% CI)"]
    return cells.table(
        "judge_agreement",
        "Each judge's agreement with clinicians, beside theirs with each other.",
        [*columns, "Verdict"],
        cells.grouped(groups),
        "ICC(A,1) of the judge's mean over runs with the clinicians' mean; bias is the first less "
        "the second. Intervals leave out one case at a time. Bands are Koo and Li's (2016).",
        "Clinicians are compared as single ratings, which is the harder test; "
        "“Beside a clinician” puts both to the same one. Pairs with an N/A are left out.",
        verdict_rule(bench),
        "Where levels have no order, Krippendorff's alpha of the commonest scores stands in."
        * any(not outcome.ordered for outcome in bench.shown),
    )


def verdict_rule(bench: Bench) -> str:
    return (
        "A judge is fit to assist when the whole interval of its agreement reaches "
        f"{bench.protocol.judging.least_agreement:g}, and not fit when it lies below. Either needs "
        f"{FEWEST_CASES} cases, {FEWEST_UNUSUAL} of them off the clinicians' usual score."
    )


def _verdicts(bench: Bench) -> list[Block]:
    groups: dict[str, cells.Rows] = {
        judge: [
            [outcome.name, _coefficient(match), verdict(match)]
            for outcome in bench.findings.rated
            for match in [bench.match(outcome, judge)]
            if not np.isnan(match.scores).all()
        ]
        for judge in bench.judges
    }
    rules = bench.protocol.judging
    return cells.table(
        "judge_verdicts",
        "The verdict on each judge, for each dimension.",
        ["Dimension", "Agreement (95% CI)", "Verdict"],
        cells.grouped(groups),
        f"{verdict_rule(bench)} A verdict holds for cases and systems like these.",
        f"On harm, sensitivity must also reach {rules.least_sensitivity:.0%}. Even a fit judge "
        "only brings responses to clinicians' notice: it never stands in for them on harm."
        * bool(bench.protocol.with_role("harm")),
    )


def _mean_on_scale(outcome: Outcome, scores: Array, cases: Codes) -> Row:
    """A mean cannot lie off the scale, so cutting the interval there loses no coverage."""
    row = validation.mean_by_case(scores, cases)
    if "low" not in row or outcome.is_checklist:
        return row
    return row | {"low": max(row["low"], outcome.low), "high": min(row["high"], outcome.high)}


def _means(bench: Bench) -> list[Block]:
    groups: dict[str, cells.Rows] = {}
    systems = bench.responses.groupby("system").indices
    for outcome in bench.measured[:1] or [o for o in bench.findings.in_order if o.ordered][:10]:
        for judge in bench.judges:
            scores = bench.match(outcome, judge).scores
            groups[f"{judge}: {outcome.title}"] = [
                [str(system), *cells.computed("n value*", _mean_on_scale, outcome, *found)]
                for system, rows in systems.items()
                if len(scored := rows[~np.isnan(scores[rows])])
                for found in [(scores[scored], bench.cases[scored])]
            ]
    return cells.table(
        "judge_means",
        "The judges' own mean scores, over every response that they scored.",
        ["System", "Responses", "Mean (95% CI)"],
        cells.grouped(groups),
        "These carry the judge's bias, and are no estimate of what clinicians would find.",
    )
