"""The results section: the answer, then the figures, then the tables behind them."""

from analysis.report import tree
from analysis.report.results import answer, cells, distributions, length, model
from analysis.report.results.findings import Findings
from analysis.report.results.outcomes import Outcome
from analysis.report.tree import Block, Cell, Estimate, Figure, Intervals, Paragraph, Section
from analysis.stats.comparison import Comparison, Difference
from studies.words import counted

Comparisons = dict[Outcome, Comparison]
MOST_DRAWN = 15
METHOD_NAMES = {
    "mixed": "Mixed model",
    "paired": "Paired by case",
    "clustered": "Clustered means",
    "shares": "Shares, by case",
}


def section(findings: Findings) -> Section:
    blocks: list[Block] = [Paragraph(text, "lead") for text in answer.sentences(findings)]
    if flagged := answer.flags_besides(findings):
        blocks.append(Paragraph(flagged))
    blocks += _cautions(findings)
    if comparison := findings.comparisons.get(findings.primary):
        blocks += _figures(findings.primary, comparison)
    main = {o: found for o, found in findings.comparisons.items() if o in findings.detailed}
    rest = {o: found for o, found in findings.comparisons.items() if o not in main}
    blocks += _levels(findings, main) + _differences(findings, main) + _tests(findings)
    blocks += model.notes(findings)
    items = _levels(findings, rest, "item_") + _differences(findings, rest, "item_")
    parts = [distributions.section(findings), length.section(findings)]
    parts += [Section("items", "Each dimension", items), model.section(findings)]
    return Section("results", "Results", blocks + [part for part in parts if part.blocks])


def _cautions(findings: Findings) -> list[Block]:
    comparison = findings.comparisons.get(findings.primary)
    warnings = list(comparison.cautions) if comparison else []
    raters = findings.ratings.rows["rater"].nunique()
    if raters == 1:
        warnings.append("There is only one rater, so the conclusion is about this rater.")
    warnings += filter(None, (_incomplete(findings, outcome) for outcome in findings.detailed))
    without: dict[str, list[str]] = {}
    for outcome, reason in findings.not_compared.items():
        if outcome is not findings.primary and not outcome.is_choice:
            without.setdefault(reason, []).append(outcome.name)
    notes = [
        f"There is no result for {cells.listed(names)}, because {reason}."
        for reason, names in without.items()
    ]
    if not findings.protocol.analysis.primary_outcome and len(findings.outcomes) > 1:
        notes.append(f"No primary outcome was named, so {findings.primary.name} is taken as it.")
    if unscored := set(findings.dataset.systems) - set(findings.scores.rows["system"].unique()):
        notes.append(f"There are no scores to compare for {cells.listed(sorted(unscored))}.")
    blocks: list[Block] = [Paragraph(text, "warning") for text in warnings]
    return blocks + [Paragraph(text, "note") for text in notes]


def _incomplete(findings: Findings, outcome: Outcome) -> str:
    lost = outcome.scores[outcome.scores["score"].isna()].groupby("system", observed=True).size()
    if outcome.dimension or lost.empty:
        return ""
    where = cells.listed(f"{n:,} for {system}" for system, n in lost.items())
    return (
        f"{outcome.name} leaves out {counted(lost.sum(), findings.noun)} in which one of "
        f"its dimensions is N/A or missing: {where}."
    )


def heading(findings: Findings, outcome: Outcome) -> str:
    if threshold := outcome.compared_at:
        return f"{outcome.title}: share of {findings.unit} scored {threshold}"
    return outcome.title


def _figures(outcome: Outcome, comparison: Comparison) -> list[Block]:
    shares = comparison.method == "shares"
    measure = f"Share scored {outcome.compared_at}" if shares else "Mean score"
    where = {"dimension": outcome.key} if outcome.dimension else {}
    levels = [
        Estimate(
            f"{level.system} (n = {level.n:,})",
            cells.level_value(outcome, level, shares),
            system=level.system,
            drill={"system": level.system, **where},
        )
        for level in comparison.levels
    ]
    limits = (0.0, 0.01) if shares else (outcome.low, outcome.high)
    caption = f"{outcome.title}: {measure.lower()} by system, with 95% intervals."
    plot = Intervals(measure, levels, limits=limits, percent=shares)
    figures: list[Block] = [Figure("primary_by_system", caption, cells.describe(plot), plot)]
    pairs, scope = comparison.differences, "between systems"
    if len(pairs) > MOST_DRAWN:
        most = max(comparison.levels, key=lambda level: level.value).system
        pairs, scope = [p for p in pairs if most in (p.first, p.second)], f"from {most}"
    if pairs:
        marks = [
            Estimate(cells.pair_name(p.first, p.second), cells.difference_value(p, shares))
            for p in pairs
        ]
        plot = Intervals(f"Difference in {measure.lower()}", marks, reference=0, percent=shares)
        caption = f"{outcome.title}: differences {scope}, with simultaneous 95% intervals."
        figures.append(Figure("primary_differences", caption, cells.describe(plot), plot))
    return figures


def level_rows(outcome: Outcome, comparison: Comparison) -> cells.Rows:
    shares = comparison.method == "shares"
    return [
        [m.system, cells.level_value(outcome, m, shares), tree.count(m.n), tree.count(m.cases)]
        for m in comparison.levels
    ]


def difference_rows(comparison: Comparison) -> cells.Rows:
    return [_difference_row(pair, comparison.method == "shares") for pair in comparison.differences]


def _difference_row(pair: Difference, shares: bool) -> list[Cell]:
    p = cells.missing(pair.reason) if pair.p is None else tree.p_value(pair.p)
    name = cells.pair_name(pair.first, pair.second)
    return [name, cells.difference_value(pair, shares), p, tree.count(pair.cases)]


def _levels(findings: Findings, found: Comparisons, prefix: str = "") -> list[Block]:
    groups = [(heading(findings, o), level_rows(o, c)) for o, c in found.items()]
    kinds = {"share" if each.method == "shares" else "mean" for each in found.values()}
    measure = " or ".join(sorted(kinds)).capitalize()
    columns = ["System", f"{measure} (95% CI)", findings.unit.capitalize(), "Cases"]
    notes = ["Intervals allow for the scores of one case, or by one rater, being alike."]
    if any(o.dimension and len(o.numeric) < len(o.scores) for o in found):
        notes.append("N/A has no part in a mean, but counts in the total of a share.")
    if any(outcome.is_checklist for outcome in found):
        notes.append("A checklist's mean is clipped to 0 to 1. Scores and differences are not.")
    caption = "Scores by system" + ", on each dimension" * bool(prefix)
    return cells.table(f"{prefix}scores", caption, columns, cells.grouped(groups), *notes)


def _differences(findings: Findings, found: Comparisons, prefix: str = "") -> list[Block]:
    groups = [(heading(findings, o), difference_rows(c)) for o, c in found.items()]
    return cells.table(
        f"{prefix}differences",
        "Differences between systems" + ", on each dimension" * bool(prefix),
        ["Systems", "Difference (95% CI)", "p", "Cases"],
        cells.grouped(groups),
        "Intervals and p allow for all the pairs within one outcome. An interval that includes 0 "
        "shows how large a difference the data leave possible; it does not show equivalence.",
        "Differences in shares are in percentage points."
        * any(c.method == "shares" for c in found.values()),
    )


def _tests(findings: Findings) -> list[Block]:
    rows: cells.Rows = []
    any_f = any(comparison.test for comparison in findings.comparisons.values())
    for outcome, comparison in findings.comparisons.items():
        if not comparison.differences:
            continue
        test, why = comparison.test, comparison.differences[0].reason
        p = cells.missing(why) if comparison.p is None else tree.p_value(comparison.p)
        adjusted = tree.p_value(findings.holm[outcome]) if outcome in findings.holm else p
        f: list[Cell] = ["", ""] * any_f
        if test:
            f = [tree.number(test.f), cells.degrees(test.df1, test.df2)]
        last = "Primary" if findings.is_primary(outcome) else adjusted
        rows.append(
            [outcome.name, METHOD_NAMES[comparison.method], *f, p, *[last] * bool(findings.holm)]
        )
    without_f = any(c.differences and not c.test for c in findings.comparisons.values())
    return cells.table(
        "tests",
        "Whether any systems differ, for each outcome.",
        ["Outcome", "Method", *["F", "df"] * any_f, "p", *["Holm p"] * bool(findings.holm)],
        rows,
        "Holm's adjustment is over the secondary outcomes." * bool(findings.holm),
        "Without a mixed model, p is the smallest adjusted p of the pairs." * without_f,
    )
