"""Results within subgroups of cases, or of raters."""

from collections.abc import Sequence

import pandas as pd

from analysis.report import tree
from analysis.report.phrases import capital
from analysis.report.results import cells, systems
from analysis.report.results.findings import Findings
from analysis.report.results.outcomes import Outcome
from analysis.report.tree import Block, Cell, Estimate, Figure, Intervals, Paragraph, Section
from analysis.stats import headline, ranks
from analysis.stats.base import Undefined, need
from analysis.stats.comparison import Comparison, Level

RATER_GROUP = "rater_group"
MOST_SUBGROUPS = 20
MOST_DRAWN = 40
OUTCOMES_ACROSS = 5
NOT_GIVEN, OTHERS = "Not given", "All others"


def wanted(findings: Findings, also: Sequence[str]) -> Section:
    present = {name.casefold(): name for name in [*findings.dataset.metadata, RATER_GROUP]}
    names = dict.fromkeys(map(str.casefold, [*findings.protocol.analysis.subgroups, *also]))
    blocks: list[Block] = [section(findings, present[name]) for name in names if name in present]
    if absent := [f"“{name}”" for name in names if name not in present]:
        text = f"The planned split by {cells.listed(absent)} is not possible: no case records it."
        blocks.append(Paragraph(text, "note"))
    return Section("subgroups", "Subgroups", blocks)


def section(findings: Findings, by: str) -> Section:
    name = by.replace("_", " ")
    in_plan = by.casefold() in (each.casefold() for each in findings.protocol.analysis.subgroups)
    title = f"By {name}" if in_plan else f"By {name} (exploratory)"
    text = "The protocol planned this split."
    if not in_plan:
        text = (
            "Exploratory: the protocol did not plan this split, so it can only suggest questions."
        )
    text += " A difference that is clear in one subgroup and not in another does not show that the "
    blocks: list[Block] = [Paragraph(text + "subgroups differ.", "note")]
    try:
        blocks += _Split(findings, by, name).blocks()
    except Undefined as reason:
        blocks = [Paragraph(f"There is no split by {name}, because {reason}.", "note")]
    return Section(f"split_{by}", title, blocks)


def _measure(outcome: Outcome) -> str:
    return outcome.name + f" scored {outcome.compared_at}" * (len(outcome.levels) == 2)


def _summarised(outcome: Outcome, scores: pd.DataFrame) -> list[tuple[Level, Cell]]:
    """A yes or no is given as a share: a mean of 0.00 would have no upper bound."""
    threshold = outcome.compared_at if len(outcome.levels) == 2 else None
    if threshold:
        levels = headline.shares(scores, threshold.marks(scores["score"]))
    else:
        levels = headline.means(scores)
    return [(level, cells.level_value(outcome, level, bool(threshold))) for level in levels]


class _Split:
    def __init__(self, findings: Findings, by: str, name: str) -> None:
        need(by == RATER_GROUP or by in findings.dataset.metadata, "no case records it")
        self.findings, self.by, self.name = findings, by, name
        self.unit = "ratings" if by == RATER_GROUP else findings.unit
        cases = findings.dataset.cases.set_index("case")
        values = (
            findings.ratings.rows[by] if by == RATER_GROUP else cases[by].fillna("").astype(str)
        )
        values = values.replace("", NOT_GIVEN)
        need(values.nunique() > 1, "it has the same value throughout")
        sizes = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        self.values = values.where(values.isin(sizes.index[:MOST_SUBGROUPS]), OTHERS)

    def parts(self, outcome: Outcome) -> dict[str, pd.DataFrame]:
        # Final scores belong to no rater, so a split by raters goes back to their ratings.
        if self.by == RATER_GROUP:
            scores, keys = outcome.ratings, self.values.loc[outcome.ratings.index]
        else:
            scores, keys = outcome.scores, outcome.scores["case"].astype(str).map(self.values)
        parts = dict(list(scores.groupby(keys)))
        return {
            key: parts[key] for key in sorted(parts, key=lambda k: (k in (NOT_GIVEN, OTHERS), k))
        }

    def blocks(self) -> list[Block]:
        outcome, comparisons, skipped = self.findings.primary, {}, []
        need(outcome in self.findings.comparisons, self.findings.not_compared.get(outcome, ""))
        for value, scores in self.parts(outcome).items():
            try:
                comparisons[value] = self.findings.compare(outcome, scores)
            except Undefined as reason:
                skipped.append(Paragraph(f"{value} has no result, because {reason}.", "note"))
        heading = f"{systems.heading(self.findings, outcome)}, by {self.name}"
        levels = {value: systems.level_rows(outcome, c) for value, c in comparisons.items()}
        differences = {value: systems.difference_rows(c) for value, c in comparisons.items()}
        label, rows = self._laid_out(levels)
        measure = "Share" if outcome.compared_at else "Mean"
        columns = [label, f"{measure} (95% CI)", self.unit.capitalize(), "Cases"]
        return [
            *skipped,
            *self._figure(outcome, comparisons, heading),
            *cells.table(
                f"split_{self.by}_scores",
                f"{heading}.",
                columns,
                rows,
                self._test(),
            ),
            *cells.table(
                f"split_{self.by}_differences",
                f"{heading}: differences between systems.",
                ["Systems", "Difference (95% CI)", "p", "Cases"],
                cells.grouped(differences),
                "Intervals and p allow for the pairs, but not for the number of subgroups.",
            ),
            *self._other_outcomes(),
        ]

    def _laid_out(self, groups: dict[str, cells.Rows]) -> tuple[str, cells.Rows]:
        """The first column's heading, and the rows. A lone system is not named in every one."""
        if len(self.findings.dataset.systems) > 1:
            return "System", cells.grouped(groups)
        return capital(self.name), [
            [value, *row[1:]] for value, own in groups.items() for row in own
        ]

    def _figure(self, outcome: Outcome, found: dict[str, Comparison], heading: str) -> list[Block]:
        shares, alone = (
            bool(outcome.compared_at),
            self.findings.scores.rows["system"].nunique() == 1,
        )
        marks = [
            Estimate(
                f"{value if alone else level.system} (n = {level.n:,})",
                cells.level_value(outcome, level, shares),
                group="" if alone else value,
                system=level.system,
                drill={"system": level.system}
                | ({} if value in (NOT_GIVEN, OTHERS) else {self.by: value}),
            )
            for value, comparison in found.items()
            for level in comparison.levels
        ]
        if not 0 < len(marks) <= MOST_DRAWN:
            return []
        plot = Intervals("Share" if shares else "Mean score", marks, percent=shares)
        caption = f"{heading}, with 95% intervals."
        return [Figure(f"split_{self.by}_figure", caption, cells.describe(plot), plot)]

    def _test(self) -> str:
        """Cases are independent of one another, so their means can be compared directly."""
        outcome = self.findings.primary
        parts = self.parts(outcome) if self.by != RATER_GROUP and outcome.ordered else {}
        means = {
            value: part.groupby("case", observed=True)["score"].mean().dropna().to_numpy()
            for value, part in parts.items()
        }
        try:
            test = ranks.kruskal({value: y for value, y in means.items() if len(y)})
        except Undefined:
            return ""
        return (
            f"Whether the subgroups' cases score differently, over all systems: Kruskal-Wallis "
            f"H = {test['h']:.2f} on {test['df']} df, {tree.p_words(test['p'])}."
        )

    def _other_outcomes(self) -> list[Block]:
        others = [o for o in self.findings.measured if o is not self.findings.primary]
        tables = []
        for start in range(0, len(others), OUTCOMES_ACROSS):
            shown = others[start : start + OUTCOMES_ACROSS]
            rows: dict[str, dict[str, dict[Outcome, Cell]]] = {}
            for outcome in shown:
                for value, scores in self.parts(outcome).items():
                    for level, cell in _summarised(outcome, scores):
                        rows.setdefault(value, {}).setdefault(level.system, {})[outcome] = cell
            absent = cells.missing("there is no numeric score")
            groups: dict[str, cells.Rows] = {
                value: [
                    [system, *(own.get(o, absent) for o in shown)] for system, own in by.items()
                ]
                for value, by in rows.items()
            }
            label, laid_out = self._laid_out(groups)
            or_share = " or share" * any(len(outcome.levels) == 2 for outcome in shown)
            tables += cells.table(
                f"split_{self.by}_others_{start // OUTCOMES_ACROSS + 1}",
                f"Other outcomes by {self.name}: mean{or_share} (95% CI).",
                [label, *map(_measure, shown)],
                laid_out,
            )
        return tables
