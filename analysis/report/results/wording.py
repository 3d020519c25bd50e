"""The statistical methods in prose, for what was really run."""

import re

from analysis.report.results import agreement, cells, published
from analysis.report.results.findings import Findings
from analysis.report.results.model import TERMS
from analysis.report.results.outcomes import Outcome
from analysis.stats.bootstrap import DRAWS
from analysis.stats.comparison import Comparison
from studies.protocol import Composite

CLUSTERED = (
    "variances clustered by case, and also by rater where three or more raters' scores are compared"
)
METHODS = {
    "paired": "systems were compared by t-tests paired by case, with Bonferroni's adjustment",
    "clustered": f"means were compared with {CLUSTERED}, and Bonferroni's adjustment",
    "shares": (
        "the scale is binary or 80% of scores share one level, so the share past a threshold was "
        f"compared, with {CLUSTERED}, Newcombe's intervals and Bonferroni's adjustment"
    ),
}
ALONE = {
    "shares": "the share past a threshold was given with a Wilson interval, as the scale is "
    "binary or 80% of scores share one level",
    "clustered": f"the mean was given with {CLUSTERED}",
}


def methods(findings: Findings) -> list[str]:
    paragraphs = [_outcomes(findings), _comparisons(findings), _agreement(findings)]
    paragraphs += [_groups_and_splits(findings), published.methods(findings)]
    return [paragraph for paragraph in paragraphs if paragraph]


def _outcomes(findings: Findings) -> str:
    named = findings.protocol.analysis.primary_outcome
    primary = next((d for d in findings.protocol.preferences if d.key == named), findings.primary)
    parts = [f"The primary outcome was {primary.name}."]
    if not named:
        parts = [f"No primary outcome was named in advance; {findings.primary.name} was used."]
    if findings.adjudicated:
        parts.append("Each finished response contributed its final scores.")
    parts += [_composite(findings, composite) for composite in findings.protocol.composites]
    if checklist := findings.protocol.checklist:
        parts.append(
            f"{checklist.name} is the points of the criteria that a response met, faults counting "
            "against it, over its case's positive points. Only its means were clipped to 0 to 1."
            + " It was not adjudicated, but averaged over a response's raters."
            * findings.adjudicated
        )
    if findings.holm:
        parts.append("The tests of the secondary outcomes were adjusted by Holm's method.")
    return " ".join([*parts, "Tests are two-sided at 5%, and intervals are 95%."])


def _composite(findings: Findings, composite: Composite) -> str:
    parts = [findings.protocol.dimension(key) for key in composite.dimensions]
    how = {"percent": "percentage of the range"}.get(composite.method, composite.method)
    names = cells.listed(p.name for p in parts) if len(parts) <= 6 else f"{len(parts)} dimensions"
    turned = cells.listed(part.name for part in parts if part.better == "lower")
    return (
        f"{composite.name} is the {how} of {names}"
        + f", with {turned} reversed" * bool(turned)
        + "."
    )


def _comparisons(findings: Findings) -> str:
    by_method: dict[str, list[Outcome]] = {}
    for outcome, comparison in findings.comparisons.items():
        by_method.setdefault(_method(comparison), []).append(outcome)
    everywhere = len(by_method) == 1 and len(findings.comparisons) > 1
    return " ".join(
        f"For {'every outcome' if everywhere else cells.listed(o.name for o in outcomes)}, {text}."
        for text, outcomes in by_method.items()
    )


def _method(comparison: Comparison) -> str:
    if not comparison.fit:
        return (METHODS if comparison.differences else ALONE)[comparison.method]
    terms = [term for term in TERMS[:-1] if term in comparison.fit.variances]
    text = "a linear mixed model was fitted by REML"
    text += f" with random intercepts for {cells.listed(terms)}" * bool(terms)
    text += ", using Satterthwaite's degrees of freedom"
    if comparison.df_limit:
        text += f" (at most {comparison.df_limit:g} for differences, as there were three raters)"
    return text + "; systems were compared with Tukey's adjustment" * bool(comparison.differences)


def _groups_and_splits(findings: Findings) -> str:
    parts = []
    if len(set(findings.ratings.rows["rater_group"].unique()) - {""}) > 1:
        parts.append(
            "Groups of raters were compared by Welch's t-test on each rater's distance from the "
            "average on the same responses."
        )
    if planned := findings.protocol.analysis.subgroups:
        names = cells.listed(name.replace("_", " ") for name in planned)
        parts.append(f"The protocol planned to split the results by {names}.")
    return " ".join(parts)


def _agreement(findings: Findings) -> str:
    tables = agreement.tables_of(findings).values()
    leads = dict.fromkeys(re.sub(r", (\w+)$", r" (\1)", table.lead) for table in tables)
    if not leads:
        return ""
    first_two = findings.protocol.adjudication.rule == "two_then_third"
    return (
        f"Agreement between {'the first two raters of each response' if first_two else 'raters'} "
        f"was measured by {cells.listed(leads)}, on the declared scale, with percentile intervals "
        f"from {DRAWS:,} resamples of whole cases."
    )
