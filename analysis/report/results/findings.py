"""The outcomes of a dataset and their comparisons, worked out once for every section."""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from analysis.report.data import RESPONSE, Dataset
from analysis.report.results import outcomes
from analysis.report.results.outcomes import Outcome
from analysis.stats import headline
from analysis.stats.base import Undefined, need
from analysis.stats.comparison import Comparison
from analysis.stats.multiplicity import holm

# A rubric with more outcomes than this gets its detailed tables for the composites only.
MOST_IN_DETAIL = 10


class Findings:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.protocol = dataset, dataset.protocol
        self.adjudicated = self.protocol.adjudication.rule != "none"
        self.responses = outcomes.numbered_responses(dataset)
        self.ratings = outcomes.Sheet(dataset.ratings, self.responses)
        finals = outcomes.Sheet(dataset.finals, self.responses) if self.adjudicated else None
        self.scores = finals or self.ratings
        self.outcomes = outcomes.build(self.protocol, self.ratings, finals)

    @classmethod
    def of(cls, dataset: Dataset) -> "Findings":
        if "findings" not in dataset.derived:
            dataset.derived["findings"] = cls(dataset)
        return dataset.derived["findings"]

    @property
    def noun(self) -> str:
        return "response" if self.adjudicated else "rating"

    @property
    def unit(self) -> str:
        return f"{self.noun}s"

    @cached_property
    def primary(self) -> Outcome:
        primary = self.protocol.primary
        return next(outcome for outcome in self.outcomes if primary and outcome.key == primary.key)

    def is_primary(self, outcome: Outcome) -> bool:
        """Where the protocol's primary outcome is a preference, `primary` only comes first."""
        return outcome is self.primary and not self.protocol.leads_with_preference

    @property
    def primary_scores(self) -> pd.DataFrame:
        scores = self.primary.by_response[["response", "score"]].merge(self.responses)
        return scores[[*RESPONSE, "score"]]

    @cached_property
    def in_order(self) -> list[Outcome]:
        return [self.primary, *(o for o in self.outcomes if o is not self.primary)]

    @cached_property
    def rated(self) -> list[Outcome]:
        return [outcome for outcome in self.in_order if len(outcome.ratings)]

    @cached_property
    def detailed(self) -> list[Outcome]:
        if len(self.rated) <= MOST_IN_DETAIL:
            return self.rated
        return [o for o in self.rated if o is self.primary or not o.dimension][:MOST_IN_DETAIL]

    @cached_property
    def measured(self) -> list[Outcome]:
        """The detailed outcomes that have an order and numbers to compare."""
        return [
            outcome
            for outcome in self.detailed
            if outcome.ordered and len(outcome.numeric)
            if outcome is self.primary or not outcome.grades_harm
        ]

    def in_declared_order(self, rater_groups: Iterable[str]) -> list[str]:
        declared = [name.casefold() for name in self.protocol.design.rater_groups]
        order = {name: place for place, name in enumerate(declared)}
        return sorted(rater_groups, key=lambda name: (order.get(name.casefold(), len(order)), name))

    @cached_property
    def _attempts(self) -> dict[Outcome, Comparison | str]:
        attempts: dict[Outcome, Comparison | str] = {}
        for outcome in self.in_order:
            try:
                attempts[outcome] = self.compare(outcome, outcome.scores)
            except Undefined as reason:
                attempts[outcome] = str(reason)
        return attempts

    @property
    def comparisons(self) -> dict[Outcome, Comparison]:
        return {o: found for o, found in self._attempts.items() if not isinstance(found, str)}

    @property
    def not_compared(self) -> dict[Outcome, str]:
        return {o: reason for o, reason in self._attempts.items() if isinstance(reason, str)}

    @cached_property
    def holm(self) -> dict[Outcome, float]:
        """For each secondary outcome, the adjusted p that any systems differ."""
        tested = {
            outcome: found.p
            for outcome, found in self.comparisons.items()
            if not self.is_primary(outcome) and found.p is not None
        }
        return dict(zip(tested, holm(list(tested.values())), strict=True))

    def compare(self, outcome: Outcome, scores: pd.DataFrame) -> Comparison:
        need(len(outcome.ratings), "there are no such ratings")
        need(len(scores), "no response has a final score yet")
        need(scores["score"].notna().any(), "no score is a number: each is N/A or incomplete")
        need(
            outcome is self.primary or not outcome.grades_harm,
            "it is graded only where harm was found, so only its counts are given",
        )
        threshold = outcome.compared_at
        need(
            outcome.ordered or threshold, "the levels have no order, so only their shares are given"
        )
        return headline.compare(scores, threshold.marks(scores["score"]) if threshold else None)
