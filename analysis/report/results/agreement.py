"""The agreement section: one fitting coefficient for each outcome, then all the others."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.report import tree
from analysis.report.data import RESPONSE
from analysis.report.results import cells, leniency, rater_table
from analysis.report.results.findings import Findings
from analysis.report.results.outcomes import Outcome
from analysis.report.results.rater_table import INTERVAL, NOMINAL, ORDINAL, RAW, RaterTable
from analysis.report.tree import Block, Cell, Estimate, Figure, Intervals, Paragraph, Section, Value
from analysis.stats import agreement, ranks, reliability
from analysis.stats.base import Codes, Undefined
from analysis.stats.classical import Row

KINDS = ("unweighted", "linear", "quadratic")
LOW = 0.4
Tables = dict[Outcome, RaterTable]


def tables_of(findings: Findings) -> Tables:
    if "rater_tables" not in findings.dataset.derived:
        ratings = {o: rater_table.independent(findings, o) for o in findings.rated}
        tables = {o: RaterTable(o, r, findings.dataset.seed) for o, r in ratings.items() if len(r)}
        findings.dataset.derived["rater_tables"] = {o: t for o, t in tables.items() if t.paired}
    return findings.dataset.derived["rater_tables"]


def section(findings: Findings) -> Section:
    tables, retests = tables_of(findings), _retests(findings)
    if not tables:
        text = "Agreement cannot be measured, because no response has two ratings."
        return Section("agreement", "Agreement between raters", [Paragraph(text, "lead"), *retests])
    detailed = {outcome: table for outcome, table in tables.items() if outcome in findings.detailed}
    others = _alphas(detailed) + _gwet(detailed) + _cohen(detailed) + _iccs(detailed)
    parts = leniency.sections(findings)
    parts.append(Section("coefficients", "Other coefficients of agreement", others))
    blocks = _main(findings, tables) + retests + [part for part in parts if part.blocks]
    return Section("agreement", "Agreement between raters", blocks)


def coefficient(table: RaterTable, name: str) -> Value:
    return resampled_cell(table.resampled, name, table.coefficients[name])


def resampled_cell(
    resampled: agreement.Resampled, name: str, found: agreement.Coefficient
) -> Value:
    """With its interval from resampling cases."""
    show = tree.percent if name == RAW else tree.number
    try:
        value = found.value
    except Undefined as reason:
        return cells.missing(reason)
    try:
        interval = resampled.interval(name)
        cell = show(value, interval.low, interval.high)
    except Undefined as reason:
        cell = show(value, reason=cells.no_interval(reason))
    return replace(cell, extra={"n": found.n})


def _main(findings: Findings, tables: Tables) -> list[Block]:
    leads = {outcome: coefficient(table, table.lead) for outcome, table in tables.items()}
    raw = {outcome: coefficient(table, RAW) for outcome, table in tables.items()}
    first = next(iter(tables))
    blocks: list[Block] = [Paragraph(_sentence(tables[first], leads[first], raw[first]), "lead")]
    if low := [o.name for o, lead in leads.items() if lead.value is not None and lead.value < LOW]:
        text = f"Agreement is low (under {LOW}) on {cells.listed(low)}, where a single rating "
        blocks.append(Paragraph(text + "says little about a single response.", "warning"))
    if marks := [Estimate(o.name, lead) for o, lead in leads.items() if lead.value is not None]:
        plot = Intervals("Agreement beyond chance", marks, reference=0, limits=(0, 1))
        caption = "Agreement between raters, with 95% intervals. The table names each coefficient."
        blocks.append(Figure("agreement_by_outcome", caption, cells.describe(plot), plot))
    rows: cells.Rows = [
        [o.name, table.lead, leads[o], raw[o], tree.count(table.coefficients[RAW].n)]
        for o, table in tables.items()
    ]
    return blocks + cells.table(
        "agreement_summary",
        "Agreement between raters.",
        ["Outcome", "Coefficient", "Value (95% CI)", RAW, "Responses"],
        rows,
        "1 is perfect agreement and 0 is chance. Intervals resample whole cases. Gwet's "
        "coefficient is used where 80% of ratings share a level, as alpha and kappa then collapse.",
        "Only the first two ratings of a response count, since a third is given only when they "
        "differ." * (findings.protocol.adjudication.rule == "two_then_third"),
    )


def _retests(findings: Findings) -> list[Block]:
    """Each rater against themselves, on the responses that came back to them."""
    dataset, rows = findings.dataset, cells.Rows()
    if dataset.retests.empty:
        return []
    keys = [*RESPONSE, "rater", "dimension"]
    pairs = dataset.retests[[*keys, "score"]].merge(dataset.ratings[[*keys, "score"]], on=keys)
    for outcome in findings.rated:
        own = pairs[pairs["dimension"] == outcome.key].sort_values(keys).reset_index(drop=True)
        if len(own):
            occasions = [
                own.assign(response=own.index, rater=slot, slot=slot, score=own[column])
                for slot, column in enumerate(["score_x", "score_y"])
            ]
            table = RaterTable(outcome, pd.concat(occasions), dataset.seed)
            values = coefficient(table, table.lead), coefficient(table, RAW)
            rows.append([outcome.name, table.lead, *values, tree.count(len(own))])
    caption = "Raters' agreement with themselves, when a response came back to them."
    columns = ["Dimension", "Coefficient", "Value (95% CI)", RAW, "Retests"]
    return cells.table("agreement_retest", caption, columns, rows)


def _sentence(table: RaterTable, lead: Value, raw: Value) -> str:
    name = table.outcome.name
    if np.ptp(table.level) == 0:
        return f"Every rating of {name} is the same: agreement is complete, and there is no kappa."
    same = f"two ratings of a response were the same {raw.value or 0:.0%} of the time"
    if lead.value is None:
        return f"On {name}, {same}. {table.lead}: {lead.reason.lower()}"
    band = f", which is {reliability.koo_li(lead.value)}" if table.lead.startswith("ICC") else ""
    # Totals out of 100 seldom match to the point, which says nothing of how well raters agree.
    exact = f"; {same}" * bool(table.outcome.levels)
    return f"On {name}, agreement by {table.lead} was {cells.with_interval(lead)}{band}{exact}."


def _alphas(tables: Tables) -> list[Block]:
    rows: cells.Rows = []
    for outcome, table in tables.items():
        row: list[Cell] = [
            coefficient(table, name) if name in table.coefficients else ""
            for name in (NOMINAL, ORDINAL, INTERVAL)
        ]
        row += cells.computed("value", agreement.fleiss, table.counts) if outcome.levels else [""]
        row += cells.computed("w", _kendall, table) if outcome.ordered else [""]
        rows.append([outcome.name, *row])
    return cells.table(
        "agreement_alpha",
        "Krippendorff's alpha (95% CI), Fleiss' kappa and Kendall's W.",
        ["Outcome", "Nominal", "Ordinal", "Interval", "Fleiss' kappa", "Kendall's W"],
        rows,
        "N/A is a category in nominal and unweighted coefficients, and is left out of the others. "
        "W is corrected for ties. A blank does not apply to the scale.",
    )


def _kendall(table: RaterTable) -> Row:
    return ranks.friedman(table.concordance())


def _gwet(tables: Tables) -> list[Block]:
    rows: cells.Rows = []
    for outcome, table in tables.items():
        if outcome.levels:
            row = cells.computed("value*", agreement.gwet_linearised, table.counts, KINDS[0])
            for kind in KINDS[1:]:
                arguments = agreement.gwet_linearised, table.scale_counts, kind
                row += cells.computed("value*", *arguments) if outcome.ordered else [""]
            rows.append([outcome.name, *row])
    return cells.table(
        "agreement_gwet",
        "Gwet's coefficients (95% CI).",
        ["Dimension", "AC1", "AC2, linear", "AC2, quadratic"],
        rows,
        "These intervals are Gwet's own, and take responses to be independent, so they differ "
        "from those of the main table, which resample cases.",
    )


def _cohen(tables: Tables) -> list[Block]:
    groups = [
        (o.name, [[name, *_kappas(table, *pair)] for name, pair in table.pairs().items()])
        for o, table in tables.items()
        if o.levels
    ]
    columns = ["Raters", "Unweighted", "Linear", "Quadratic"]
    note = "Weights follow the declared scale. Intervals take responses to be independent."
    caption = "Cohen's kappa (95% CI)."
    return cells.table("agreement_cohen", caption, columns, cells.grouped(groups), note)


def _kappas(table: RaterTable, first: Codes, second: Codes) -> list[Cell]:
    row = cells.computed("value*", agreement.cohen, first, second, table.categories, KINDS[0])
    levels = len(table.outcome.levels)
    both = np.maximum(first, second) < levels
    for kind in KINDS[1:]:
        arguments = agreement.cohen, first[both], second[both], levels, kind
        row += cells.computed("value*", *arguments) if table.outcome.ordered else [""]
    return row


def _icc_row(table: RaterTable, form: str) -> list[Cell]:
    found = cells.computed("value* f df1,df2 p n", reliability.icc, table.complete, form)
    return [form, *cells.banded(found)]


def _iccs(tables: Tables) -> list[Block]:
    groups = []
    for outcome, table in tables.items():
        forms = (reliability.FORMS if table.crossed else reliability.ONE_WAY) * outcome.ordered
        groups.append((outcome.name, [_icc_row(table, form) for form in forms]))
    return cells.table(
        "agreement_icc",
        "Intraclass correlations.",
        ["Form", "ICC (95% CI)", "Band", "F", "df", "p", "Responses"],
        cells.grouped(groups),
        "A is absolute agreement and C consistency; both need the same raters for every response, "
        "and otherwise only the one-way forms are given. 1 is for a single rater and k for the "
        "raters' mean. Responses that lack a rating are left out. Bands are Koo and Li's (2016).",
    )
