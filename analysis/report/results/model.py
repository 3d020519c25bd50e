"""What a statistician checks: the mixed models' variances, and their contrasts unadjusted."""

from dataclasses import replace

from analysis.report import tree
from analysis.report.results import cells
from analysis.report.results.findings import Findings
from analysis.report.tree import Block, Paragraph, Section
from analysis.stats.base import t_interval
from analysis.stats.comparison import Comparison
from analysis.stats.multiplicity import bonferroni, holm

TERMS = ["case", "case:system", "response", "rater", "rater:system", "residual"]


def notes(findings: Findings) -> list[Block]:
    """How a model departs from the full one. These stay beside the results."""
    about: dict[str, list[str]] = {}
    for outcome, comparison in findings.comparisons.items():
        for note in comparison.notes:
            about.setdefault(note, []).append(outcome.name)
    return [
        Paragraph(f"{cells.listed(names)}: {note[0].lower()}{note[1:]}", "note")
        for note, names in about.items()
    ]


def section(findings: Findings) -> Section:
    contrasts = [
        (outcome.name, _contrasts(comparison))
        for outcome, comparison in findings.comparisons.items()
        if comparison.fit and outcome in findings.detailed
    ]
    blocks = _variances(findings) + cells.table(
        "contrasts",
        "Contrasts from the mixed models, without Tukey's adjustment.",
        ["Systems", "Difference (95% CI)", "SE", "df", "p", "Holm p", "Bonferroni p"],
        cells.grouped(contrasts),
        "Degrees of freedom are Satterthwaite's. Holm and Bonferroni are over the pairs.",
    )
    return Section("model", "The model in detail", blocks)


def _variances(findings: Findings) -> list[Block]:
    fits = {o.name: c.fit for o, c in findings.comparisons.items() if c.fit}
    terms = [term for term in TERMS if any(term in fit.variances for fit in fits.values())]
    rows: cells.Rows = []
    for name, fit in fits.items():
        values = [
            tree.number(fit.variances[term], digits=3)
            if term in fit.variances
            else tree.undefined("The term is not in this model.")
            for term in terms
        ]
        values[-1] = replace(values[-1], extra={"reml_criterion": fit.criterion, "n": fit.n})
        rows.append([name, *values])
    return cells.table(
        "variances",
        "Variance components, by REML.",
        ["Outcome", *(term.capitalize() for term in terms)],
        rows,
        "Case:system is how a system's quality varies from case to case; rater:system is how "
        "raters differ in their taste for a system. A term estimated at 0 stays in the model.",
    )


def _contrasts(comparison: Comparison) -> cells.Rows:
    plain = [pair.p_unadjusted or 0.0 for pair in comparison.differences]
    rows: cells.Rows = []
    for pair, p, stepped in zip(comparison.differences, plain, holm(plain), strict=True):
        se, df = pair.se or 0.0, pair.df or 1.0
        interval = t_interval(pair.value, se, df)
        value = tree.number(pair.value, interval.low, interval.high)
        spread = [replace(value, extra={"t": pair.value / se}), tree.number(se, digits=3)]
        p_values = map(tree.p_value, (p, stepped, bonferroni(p, len(plain))))
        rows.append(
            [cells.pair_name(pair.first, pair.second), *spread, cells.degrees(df), *p_values]
        )
    return rows
