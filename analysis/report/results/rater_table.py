"""One outcome's independent ratings, laid out as each agreement coefficient needs them."""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.report.results.findings import Findings
from analysis.report.results.outcomes import Outcome
from analysis.stats import agreement, headline, reliability
from analysis.stats.agreement import Coefficient, Resampled
from analysis.stats.base import Array, Codes, need

MOST_PAIRED_RATERS = 6
# Raters count as crossed with responses if everyone rated this share of them.
CROSSED = 0.8

RAW = "Exact agreement"
NOMINAL, ORDINAL, INTERVAL = (
    f"Krippendorff's alpha, {m}" for m in ("nominal", "ordinal", "interval")
)
AC1, AC2 = "Gwet's AC1", "Gwet's AC2, linear"


def independent(findings: Findings, outcome: Outcome) -> pd.DataFrame:
    """A third rating exists only because two differed, so it would bias agreement downwards."""
    counts_na = outcome.dimension and not outcome.grades_harm
    ratings = outcome.ratings if counts_na else outcome.ratings.dropna(subset="score")
    if findings.protocol.adjudication.rule == "two_then_third":
        return ratings[ratings["slot"] <= 2]
    return ratings


class RaterTable:
    def __init__(self, outcome: Outcome, ratings: pd.DataFrame, seed: int) -> None:
        self.outcome, self.seed = outcome, seed
        ratings = ratings.sort_values(["response", "slot", "rater"])
        self.y = ratings["score"].to_numpy()
        self.numeric = ~np.isnan(self.y)
        first, self.response = np.unique(ratings["response"], True, True)[1:]
        self.size = len(first)
        self.case = pd.factorize(ratings["case"], sort=True)[0][first]
        self.rater, self.raters = pd.factorize(ratings["rater"], sort=True)
        self.position = np.arange(len(ratings)) - first[self.response]
        # N/A sorts last, so it is the level after the scale's own.
        values = outcome.levels or np.unique(self.y[self.numeric])
        self.level = np.searchsorted(values, self.y)

    @property
    def paired(self) -> bool:
        return len(self.y) > self.size

    @cached_property
    def categories(self) -> int:
        """The scale's levels, and N/A if it can be or was given."""
        dimension = self.outcome.dimension
        possible = bool(dimension and (dimension.allow_na or dimension.asked_when))
        possible &= not self.outcome.grades_harm
        return len(self.outcome.levels) + (possible or not self.numeric.all())

    @cached_property
    def counts(self) -> Array:
        return agreement.count_levels(self.response, self.level, self.size, self.categories)

    @property
    def scale_counts(self) -> Array:
        return self.counts[:, : len(self.outcome.levels)]

    @cached_property
    def crossed(self) -> bool:
        complete = np.bincount(self.response[self.numeric], minlength=self.size) == len(self.raters)
        return len(self.raters) > 1 and complete.mean() >= CROSSED

    @cached_property
    def matrix(self) -> Array:
        """Responses by raters if they are crossed; else by the usual number of ratings each."""
        counts = np.bincount(self.response)
        column, width = self.rater, len(self.raters)
        if not self.crossed:
            column, width = (
                self.position,
                int(np.bincount(counts[counts > 1], minlength=1).argmax()),
            )
        table, kept = np.full((self.size, max(width, 2)), np.nan), column < width
        table[self.response[kept], column[kept]] = self.y[kept]
        return table

    @property
    def complete(self) -> Array:
        return self.matrix[~np.isnan(self.matrix).any(axis=1)]

    def concordance(self) -> Array:
        need(self.crossed, "raters did not all rate the same responses")
        return self.complete.T

    def pairs(self) -> dict[str, tuple[Codes, Codes]]:
        """The levels given by each pair of a few raters, or by the first and second of many."""
        column, names = self.position, ["First", "second rating"]
        if self.crossed and len(self.raters) <= MOST_PAIRED_RATERS:
            column, names = self.rater, list(self.raters)
        table, kept = np.full((self.size, len(names)), -1), column < len(names)
        table[self.response[kept], column[kept]] = self.level[kept]
        pairs = {}
        for a, b in combinations(range(len(names)), 2):
            both = table[(table[:, [a, b]] >= 0).all(axis=1)]
            pairs[f"{names[a]} and {names[b]}"] = both[:, a], both[:, b]
        return pairs

    @cached_property
    def lead(self) -> str:
        """The name of the one coefficient that suits this scale and design."""
        outcome = self.outcome
        if not outcome.levels:
            if len(self.complete) < max(CROSSED * self.size, 2):
                return INTERVAL
            return "ICC(A,1)" if self.crossed else "ICC(1,1)"
        graded = outcome.ordered and len(outcome.levels) > 2
        if headline.lopsided(self.level):
            # When nearly everything is N/A, agreeing on that is most of the agreement there is.
            return AC2 if graded and self.numeric.mean() > 0.5 else AC1
        return ORDINAL if graded else NOMINAL

    @cached_property
    def coefficients(self) -> dict[str, Coefficient]:
        found = {RAW: agreement.raw(self.response, self.level)}
        if self.outcome.levels:
            found[NOMINAL] = agreement.krippendorff(self.counts, ordinal=False)
        if self.outcome.levels and self.outcome.ordered:
            found[ORDINAL] = agreement.krippendorff(self.scale_counts, ordinal=True)
        if self.outcome.ordered:
            rated = self.response[self.numeric], self.y[self.numeric]
            found[INTERVAL] = agreement.krippendorff_interval(*rated, self.size)
        if self.lead == AC1:
            found[AC1] = agreement.gwet(self.counts, "unweighted")
        elif self.lead == AC2:
            found[AC2] = agreement.gwet(self.scale_counts, "linear")
        elif self.lead not in found:
            found[self.lead] = reliability.single_icc(self.matrix, absolute=self.crossed)
        return found

    @cached_property
    def resampled(self) -> Resampled:
        return Resampled(self.coefficients, self.case, self.seed)
