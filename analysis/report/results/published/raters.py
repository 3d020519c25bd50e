"""The published tests about raters: between their groups, and of their reliability by system."""

from itertools import combinations

import pandas as pd

from analysis.report.results import agreement, cells, rater_table
from analysis.report.results.findings import Findings
from analysis.report.results.published.tests import MOST_PAIRED
from analysis.report.results.rater_table import RaterTable
from analysis.report.tree import Block
from analysis.stats import classical, judges, ranks, reliability
from analysis.stats.classical import Row

MOST_GROUPS = 3


def groups_paired(findings: Findings) -> list[Block]:
    present = set(findings.ratings.rows["rater_group"].unique()) - {""}
    names = findings.in_declared_order(present)
    groups = {}
    for outcome in findings.measured if 1 < len(names) <= MOST_GROUPS else ():
        index = ["response", "system"]
        means = outcome.ratings.pivot_table("score", index, "rater_group", observed=True)
        for a, b in combinations([name for name in names if name in means], 2):
            both = means[[a, b]].dropna().set_axis(["a", "b"], axis=1).reset_index()
            groups[f"{outcome.name}, {cells.pair_name(a, b)}"] = _paired(both)
    return cells.table(
        "groups_paired",
        "Groups of raters compared by a t-test paired by response.",
        ["System", "Difference (95% CI)", "t", "df", "p"],
        cells.grouped(groups),
        "This test treats the raters as fixed, so it finds differences between these particular "
        "people. Only the comparison at the level of raters speaks about their groups.",
    )


def _paired(both: pd.DataFrame) -> cells.Rows:
    return [
        [name, *cells.computed("difference* t df p", classical.paired_t, part["a"], part["b"])]
        for name, part in cells.by_system(both).items()
    ]


def levels_differ(findings: Findings) -> list[Block]:
    rows: cells.Rows = [
        [outcome.name, *cells.computed("chi_squared df p w", ranks.friedman, table.complete)]
        for outcome, table in agreement.tables_of(findings).items()
        if outcome in findings.measured and table.crossed
    ]
    return cells.table(
        "raters_friedman",
        "Friedman tests of whether raters differ in level, with responses as blocks.",
        ["Outcome", "Chi squared", "df", "p", "Kendall's W"],
        rows,
        "This W is about leniency. It is not the raters' concordance.",
    )


def _icc(table: RaterTable) -> Row:
    return reliability.icc(table.complete, "ICC(A,1)")


def _fisher(first: RaterTable, second: RaterTable) -> Row:
    a, b = _icc(first), _icc(second)
    row = judges.fisher_z(a["value"], int(a["n"]), b["value"], int(b["n"]))
    return row | {"difference": a["value"] - b["value"]}


def iccs(findings: Findings) -> list[Block]:
    values: dict[str, cells.Rows] = {}
    contrasts: dict[str, cells.Rows] = {}
    for outcome in findings.measured:
        parts = cells.by_system(rater_table.independent(findings, outcome))
        tables = {name: RaterTable(outcome, part, 0) for name, part in parts.items()}
        values[outcome.name] = [
            [name, *cells.banded(cells.computed("value* n", _icc, table))]
            for name, table in tables.items()
        ]
        systems = [name for name in tables if name != cells.ALL_SYSTEMS]
        contrasts[outcome.name] = [
            [
                cells.pair_name(a, b),
                *cells.computed("difference z p", _fisher, tables[a], tables[b]),
            ]
            for a, b in combinations(systems if len(systems) <= MOST_PAIRED else (), 2)
        ]
    return cells.table(
        "icc_by_system",
        "Absolute agreement of single raters, by system.",
        ["System", "ICC(A,1) (95% CI)", "Band", "Responses"],
        cells.grouped(values),
        "Where raters differ between responses, a response's first, second and later ratings "
        "stand in for raters. Bands are Koo and Li's (2016).",
    ) + cells.table(
        "icc_differences",
        "Differences between those correlations, by Fisher's z.",
        ["Systems", "Difference", "z", "p"],
        cells.grouped(contrasts),
        "The test takes the two correlations to be independent, although they share cases.",
    )
