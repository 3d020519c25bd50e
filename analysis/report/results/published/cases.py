"""The published table of the cases' characteristics by group."""

import numpy as np
import pandas as pd

from analysis.report import tree
from analysis.report.participants import column_title, median_and_quartiles
from analysis.report.results import cells
from analysis.report.results.findings import Findings
from analysis.report.tree import Block, Cell, Paragraph, Value
from analysis.stats import classical
from analysis.stats.classical import Row

MOST_GROUPS = 4
MOST_CATEGORIES = 12


def characteristics(findings: Findings) -> list[Block]:
    """The groups are those of the first planned subgroup, or of a column named group."""
    cases, metadata = findings.dataset.cases, findings.dataset.metadata
    cases = cases[cases["excluded"] == ""]
    known = {name.casefold(): name for name in metadata}
    wanted = [*findings.protocol.analysis.subgroups, "group"]
    by = next((known[name.casefold()] for name in wanted if name.casefold() in known), None)
    groups = dict(list(cases[cases[by] != ""].groupby(by))) if by else {}
    if not 2 <= len(groups) <= MOST_GROUPS:
        text = "Cases are not compared by group. Plan a subgroup, or give the cases a column named "
        return [Paragraph(text + f"“group”, with 2 to {MOST_GROUPS} values.", "note")]
    assert by is not None
    rows: cells.Rows = []
    for name in (name for name in metadata if name != by):
        values = [part[name][part[name] != ""] for part in groups.values()]
        rows += _characteristic(column_title(name), values, findings.dataset.seed)
    sizes = {name: len(part) for name, part in groups.items()}
    columns = [f"{name} (n = {n:,})" for name, n in [*sizes.items(), ("All", sum(sizes.values()))]]
    return cells.table(
        "case_characteristics",
        f"Characteristics of the cases, by {by.replace('_', ' ')}.",
        ["Characteristic", *columns, "p"],
        rows,
        "Numbers are compared by Welch's t-test (by ANOVA for more than two groups) and "
        "categories by Fisher's exact test, simulated for tables larger than 2 by 2.",
    )


def _characteristic(name: str, values: list[pd.Series], seed: int) -> cells.Rows:
    every = pd.concat(values)
    if every.nunique() > 2 and np.isfinite(pd.to_numeric(every, errors="coerce")).all():
        numbers = [part.to_numpy(dtype=float) for part in [*values, every]]
        p = cells.computed("p", _test, numbers[:-1])
        return [
            [f"{name}, mean (SD)", *map(_mean_and_sd, numbers), *p],
            [f"{name}, median (IQR)", *map(median_and_quartiles, [*values, every]), ""],
        ]
    if not 0 < every.nunique() <= MOST_CATEGORIES:
        return []
    counts = pd.DataFrame([part.value_counts() for part in values]).fillna(0).T.sort_index()
    p = cells.computed("p", lambda: {"p": classical.fisher_table(counts.to_numpy(), seed)})
    rows: cells.Rows = []
    for category, row in counts.iterrows():
        shares = [tree.share(n, len(part)) for n, part in zip(row, values, strict=True)]
        total = tree.share(row.sum(), len(every))
        rows.append([f"{name}: {category}", *shares, total, "" if rows else p[0]])
    return rows


def _mean_and_sd(numbers: np.ndarray) -> Cell:
    if len(numbers) < 2:
        return cells.missing("the group has fewer than two values")
    mean, sd = float(numbers.mean()), float(numbers.std(ddof=1))
    return Value(f"{tree.fixed(mean, 1)} ({tree.fixed(sd, 1)})", mean, extra={"sd": sd})


def _test(numbers: list[np.ndarray]) -> Row:
    if len(numbers) == 2:
        return classical.welch_t(*numbers)
    return classical.one_way({str(index): y for index, y in enumerate(numbers) if len(y)})
