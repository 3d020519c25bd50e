"""Each preference's comparisons, with their win rates and Bradley-Terry model."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import pandas as pd

from analysis.report import tree
from analysis.report.data import Dataset
from analysis.report.results import cells
from analysis.report.tree import Cell
from analysis.stats.base import Undefined
from analysis.stats.clustered import ONE_CASE
from analysis.stats.preferences import BradleyTerry, Rate, Strength, rate
from studies.protocol import Dimension


def both_ways(frame: pd.DataFrame) -> pd.DataFrame:
    """Each comparison twice, so that every system's are all under `system`."""
    turned = frame.assign(system=frame["versus"], versus=frame["system"], won=1 - frame["won"])
    return pd.concat([frame, turned], ignore_index=True)


def win_rate(frame: pd.DataFrame, tests: int = 1) -> Rate:
    return rate(frame, frame["won"].to_numpy(), tests=tests)


class Axis:
    """One dimension's comparisons. Systems are in order of their win rates, the best first."""

    def __init__(self, dimension: Dimension, frame: pd.DataFrame) -> None:
        self.name, self.key, self.frame = dimension.name, dimension.key, frame
        self.sides = both_ways(frame)
        self.own = dict(list(self.sides.groupby("system")))
        rates = {system: win_rate(own) for system, own in self.own.items()}
        self.rates = dict(sorted(rates.items(), key=lambda pair: -round(pair[1].value, 12)))
        met = dict(list(self.sides.groupby(["system", "versus"])))
        self.met = {pair: met[pair] for pair in combinations(self.rates, 2) if pair in met}
        self.duels = {pair: win_rate(own, len(self.met)) for pair, own in self.met.items()}

    @property
    def p(self) -> float | None:
        return min((duel.p for duel in self.duels.values() if duel.p is not None), default=None)

    @cached_property
    def model(self) -> BradleyTerry | Undefined:
        try:
            return BradleyTerry(self.frame)
        except Undefined as reason:
            return reason

    def fitted(self, estimate: Callable[[BradleyTerry], Strength]) -> list[Cell]:
        """The estimate with its interval, and its p."""
        if isinstance(self.model, Undefined):
            return [cells.missing(self.model)] * 2
        found = estimate(self.model)
        why = f"{ONE_CASE} or every comparison is a tie"
        value = tree.number(found.value, found.low, found.high, reason=cells.no_interval(why))
        p = cells.missing(why) if found.p is None else tree.p_value(found.p)
        return [replace(value, extra={"se": found.se}), p]


def axes_of(dataset: Dataset, table: pd.DataFrame) -> list[Axis]:
    protocol, answered = dataset.protocol, table[table["won"].notna()]
    frames = dict(list(answered.groupby("dimension")))
    asked = sorted(protocol.preferences, key=lambda d: d.key != protocol.analysis.primary_outcome)
    return [Axis(each, frames[each.key]) for each in asked if each.key in frames]
