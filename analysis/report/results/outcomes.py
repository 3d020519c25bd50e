"""An outcome is a dimension or a composite, with its scores ready for the statistics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.report.data import RESPONSE, Dataset
from analysis.stats import headline
from analysis.stats.base import Array, tidy
from analysis.stats.comparison import Level
from studies.protocol import Composite, Dimension, Protocol

# An outcome with more levels than this is treated as a measurement, not as categories.
MOST_LEVELS = 11


@dataclass(frozen=True)
class Threshold:
    """The scores at `level` or beyond it, on the worse side."""

    level: int
    upwards: bool
    at_end: bool

    def marks(self, scores: pd.Series) -> Array:
        return (scores >= self.level if self.upwards else scores <= self.level).to_numpy()

    def __str__(self) -> str:
        beyond = "" if self.at_end else " or more" if self.upwards else " or less"
        return f"{self.level}{beyond}"


@dataclass(frozen=True, eq=False)
class Outcome:
    """Frames have case, system, response and score (NaN is N/A); ratings also who gave them."""

    key: str
    name: str
    low: float
    high: float
    better: str
    dimension: Dimension | None
    ratings: pd.DataFrame
    scores: pd.DataFrame  # What is compared: the final scores, or the ratings if there are none.
    planned: bool = False  # The protocol names it as the primary outcome.

    @property
    def ordered(self) -> bool:
        return self.better != "neither"

    @property
    def is_checklist(self) -> bool:
        return self.dimension is not None and self.dimension.kind == "checklist"

    @property
    def is_choice(self) -> bool:
        """Choices have a section of their own."""
        return self.dimension is not None and self.dimension.kind == "single_choice"

    @property
    def grades_harm(self) -> bool:
        """Its N/A only repeats that no harm was found, and its scores are of a selected few."""
        dimension = self.dimension
        return bool(dimension and dimension.role == "severity" and dimension.asked_when)

    def clipped(self, level: Level) -> Level:
        """Faults can take a checklist's score below 0. Only a mean is brought back into 0 to 1."""
        if not self.is_checklist:
            return level
        value, low, high = (
            None if each is None else min(max(each, 0.0), 1.0)
            for each in (level.value, level.low, level.high)
        )
        return replace(level, value=value or 0.0, low=low, high=high)

    @property
    def scale(self) -> str:
        return f"{self.low:g} to {self.high:g}" + ", lower is better" * (self.better == "lower")

    @property
    def title(self) -> str:
        return f"{self.name} ({self.scale})" if self.ordered else self.name

    @cached_property
    def levels(self) -> list[int]:
        """The declared levels, if every score is one of them and they are few enough to count."""
        values = self.dimension.values if self.dimension else []
        countable = len(values) <= MOST_LEVELS or not self.ordered
        return values if countable and self.ratings["score"].dropna().isin(values).all() else []

    @cached_property
    def numeric(self) -> pd.DataFrame:
        return self.scores[self.scores["score"].notna()]

    @cached_property
    def by_response(self) -> pd.DataFrame:
        keys = ["response", "case", "system"]
        return self.numeric.groupby(keys, observed=True, as_index=False)["score"].mean()

    def threshold(self, level: int) -> Threshold:
        upwards = self.better != "higher"
        return Threshold(level, upwards, level == (self.high if upwards else self.low))

    @property
    def critical(self) -> Threshold | None:
        level = self.dimension.critical if self.dimension else None
        return None if level is None else self.threshold(level)

    @cached_property
    def compared_at(self) -> Threshold | None:
        """The threshold whose shares are compared, where means would say little.

        It is the critical score. If there is none, or no score lies on one side of it, it is the
        first level worse than the usual one: a choice that does not look at the systems. The
        planned primary outcome keeps its critical score whatever the data.
        """
        scores, binary = self.numeric["score"], len(self.levels) == 2
        if not (self.levels and (self.ordered or binary)):
            return None
        if not headline.wants_shares(scores.to_numpy(), binary):
            return None
        if self.critical and (binary or self.planned or 0 < self.critical.marks(scores).mean() < 1):
            return self.critical
        worst_first = self.levels if self.better == "higher" else self.levels[::-1]
        usual = worst_first.index(scores.mode().iloc[0]) if len(scores) else 0
        return self.threshold(worst_first[max(usual - 1, 0)])

    def label(self, level: int) -> str:
        return f"{level} {self.dimension.label(level) if self.dimension else ''}".strip()


def combine(protocol: Protocol, composite: Composite, items: Mapping[str, Array]) -> Array:
    """The composite of aligned arrays of scores; NaN wherever one of them is N/A or missing."""
    return tidy(protocol.combine(composite, items))


class Sheet:
    """A long table of scores, as one row for each rating (or response) and an array a dimension."""

    def __init__(self, table: pd.DataFrame, responses: pd.DataFrame) -> None:
        who = ["rater"] if "rater" in table else []
        row = table.groupby(RESPONSE + who, sort=True).ngroup().to_numpy()
        first = np.unique(row, return_index=True)[1]
        kept = RESPONSE + (["rater", "rater_group", "slot"] if who else [])
        rows = table[kept].iloc[first].merge(responses, on=RESPONSE, how="left")
        self.rows = rows.astype(dict.fromkeys(["case", "system", *who], "category"))
        self._row, self._score = row, table["score"].to_numpy(dtype=float)
        self._positions = table.groupby("dimension").indices

    def answered(self, key: str) -> Array:
        mask = np.zeros(len(self.rows), dtype=bool)
        mask[self._row[self._positions.get(key, [])]] = True
        return mask

    def column(self, key: str) -> Array:
        scores, positions = np.full(len(self.rows), np.nan), self._positions.get(key, [])
        scores[self._row[positions]] = self._score[positions]
        return scores

    def frame(self, protocol: Protocol, outcome: Dimension | Composite) -> pd.DataFrame:
        if isinstance(outcome, Dimension):
            return self.rows.assign(score=self.column(outcome.key))[self.answered(outcome.key)]
        items = {key: self.column(key) for key in outcome.dimensions}
        begun = np.any([self.answered(key) for key in outcome.dimensions], axis=0)
        return self.rows.assign(score=combine(protocol, outcome, items))[begun]


def numbered_responses(dataset: Dataset) -> pd.DataFrame:
    scored = pd.concat([dataset.ratings[RESPONSE].drop_duplicates(), dataset.finals[RESPONSE]])
    responses = scored.drop_duplicates().sort_values(RESPONSE)
    return responses.assign(response=np.arange(len(responses)))


def build(protocol: Protocol, ratings: Sheet, finals: Sheet | None) -> list[Outcome]:
    outcomes = []
    for part in protocol.outcomes:
        given = ratings.frame(protocol, part)
        frames = given, finals.frame(protocol, part) if finals else given
        dimension = part if isinstance(part, Dimension) else None
        if finals and part is protocol.checklist:
            # It is not adjudicated, so a finished response has the mean of its raters' scores.
            means = given.groupby("response", as_index=False)["score"].mean()
            frames = given, finals.rows.merge(means, on="response")
        scale = *protocol.range_of(part), dimension.better if dimension else "higher"
        planned = part.key == protocol.analysis.primary_outcome
        outcomes.append(Outcome(part.key, part.name, *scale, dimension, *frames, planned))
    return outcomes
