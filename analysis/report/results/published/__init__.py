"""The tests that the published studies used, exact to R, beside the headline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from analysis.report.results import cells
from analysis.report.results.findings import Findings
from analysis.report.results.published import cases, counts, descriptions, raters, tests
from analysis.report.tree import Block, Paragraph, Section
from analysis.stats.base import ALPHA, Undefined

Analysis = Callable[[Findings], list[Block]]


@dataclass(frozen=True)
class Plan:
    own: Sequence[Analysis]
    in_words: str  # For the methods.
    elsewhere: str = ""  # Those of the study's analyses that the main results already hold.
    further: Sequence[Analysis] = ()  # Not in the paper, though its reviewers may ask for them.


_CONSULTATION: list[Analysis] = [
    descriptions.summaries,
    descriptions.consistency,
    tests.one_way,
    tests.kruskal,
    raters.groups_paired,
    counts.critical_ratios,
]
PLANS = {
    "consultation": Plan(
        _CONSULTATION,
        "means, medians and Shapiro-Wilk tests; Cronbach's alpha; one-way ANOVA with Tukey's "
        "pairs; Kruskal-Wallis tests with Bonferroni's adjustment; paired t-tests between groups "
        "of raters; prevalence ratios of critical scores; and Spearman's correlation with length",
        "Spearman's correlations with the words in case and response are under “Score and length”.",
        [tests.by_case],
    ),
    "patient-education": Plan(
        [descriptions.summaries, descriptions.readability],
        "means and medians by system, and the readability of English responses",
    ),
    "impact": Plan(
        [cases.characteristics, descriptions.summaries],
        "t-tests and Fisher's exact tests of the cases' characteristics; means and medians; and, "
        "for judges, ICC(A,1), Fisher's z between ICCs, and repeated-measures ANOVA of the "
        "deviations with Bonferroni-adjusted paired t-tests",
        "Plots of any judges' deviations, and Bland-Altman plots, are under “Model judges”.",
        [raters.iccs, tests.by_case],
    ),
    "point-of-care": Plan(
        [counts.pooled_shares, counts.not_best_ratios, counts.power_reached],
        "shares at each level with Wilson intervals, and the power of a one-sample t-test",
        "The share at each level, with Wilson intervals, is under “How the scores fall”; the "
        "panel's verdicts are under “Flags of harm”.",
    ),
    "none": Plan(
        [
            *_CONSULTATION,
            tests.by_case,
            raters.levels_differ,
            counts.pooled_shares,
            counts.not_best_ratios,
        ],
        "",
    ),
}


def methods(findings: Findings) -> str:
    analyses = PLANS[findings.protocol.analysis.published].in_words
    opening = "A separate section repeats the published study's analyses, where the data allow"
    return f"{opening}: {analyses}." if analyses else ""


def section(findings: Findings) -> Section:
    study = findings.protocol.analysis.published
    plan = PLANS[study]
    text = "These are the analyses of the published study whose design this one follows."
    if study == "none":
        text = "These are the tests that papers of this kind often report."
    text += " Those that take ratings to be independent give p-values that are too small, so "
    text += f"conclusions should rest on the main results. {plan.elsewhere}"
    blocks = _run(findings, plan.own)
    if further := _run(findings, plan.further):
        blocks.append(Section("further-tests", "Further conventional tests", further))
    title = "Conventional tests" if study == "none" else "As in the published protocol"
    return Section("published", title, [Paragraph(text.strip()), *blocks] if blocks else [])


def _run(findings: Findings, analyses: Sequence[Analysis]) -> list[Block]:
    tables = [block for analysis in analyses for block in analysis(findings)]
    if tables and tests.one_way in analyses:
        return _disagreement(findings, "ANOVA", tests.anova_p) + tables
    if tables and tests.by_case in analyses:
        return _disagreement(findings, "repeated-measures ANOVA", tests.repeated_p) + tables
    return tables


def _disagreement(findings: Findings, name: str, test: tests.OverallTest) -> list[Block]:
    only: dict[bool, list[str]] = {True: [], False: []}
    for outcome in findings.measured:
        comparison = findings.comparisons.get(outcome)
        if not comparison or comparison.p is None:
            continue
        try:
            found = test(outcome) < ALPHA
        except Undefined:
            continue
        if found != (findings.holm.get(outcome, comparison.p) < ALPHA):
            only[found].append(outcome.name)
    verbs = {True: "finds a difference that the main results do not support"}
    verbs[False] = "misses a difference that the main results find"
    return [
        Paragraph(f"On {cells.listed(names)}, the {name} {verbs[found]}.", "note")
        for found, names in only.items()
        if names
    ]
