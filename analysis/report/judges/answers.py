"""Judges' ticks and preferences: what they found, and how far clinicians found the same."""

import numpy as np
import pandas as pd

from analysis.report import tree
from analysis.report.data import RESPONSE, Dataset
from analysis.report.results import cells, preferences
from analysis.report.results.axes import Axis, axes_of, both_ways
from analysis.report.results.categories import rate_cells
from analysis.report.tree import Block, Cell
from analysis.stats.base import Undefined
from analysis.stats.preferences import left_share, rate

PAIR = [*RESPONSE, "versus"]


def blocks(dataset: Dataset) -> list[Block]:
    return _ticks(dataset) + _preferences(dataset)


def _share(frame: pd.DataFrame, outcomes: pd.Series, why: str) -> Cell:
    """A judge is one voice, so intervals are over cases alone."""
    if frame.empty:
        return cells.missing(why)
    return rate_cells(rate(frame.assign(rater=""), outcomes.to_numpy(dtype=float)))[0]


def _ticks(dataset: Dataset) -> list[Block]:
    found, agreed = {}, {}
    for dimension in dataset.protocol.of_kind("multiple_choice", "checklist"):
        own = dataset.judge_ticks[dataset.judge_ticks["dimension"] == dimension.key]
        both = own.merge(
            dataset.ticks, on=[*RESPONSE, "dimension", "item"], suffixes=("", "_rater")
        )
        agreed[dimension.name] = [
            [judge, *_agreement(each)] for judge, each in both.groupby("judge")
        ]
        if dimension.kind == "multiple_choice":
            for (judge, item), each in own.groupby(["judge", "item"]):
                found[f"{dimension.name}, by {judge}: {dimension.label(item)}"] = [
                    [system, _share(part, part["ticked"], ""), tree.count(len(part))]
                    for system, part in each.groupby("system")
                ]
    return cells.table(
        "judge_tick_agreement",
        "Judges against clinicians, on single options and criteria (95% CI).",
        ["Judge", "Same answer", "Ticked what a clinician did", "Left what a clinician did"],
        cells.grouped(agreed),
        "Each run of a judge is set against each clinician's rating of the same response.",
    ) + cells.table(
        "judge_choices",
        "How often judges chose each option.",
        ["System", "Chosen (95% CI)", "Answers"],
        cells.grouped(found),
    )


def _agreement(both: pd.DataFrame) -> list[Cell]:
    same, theirs = both["ticked"] == both["ticked_rater"], both["ticked_rater"] == 1
    parts = [(both, same), (both[theirs], same[theirs]), (both[~theirs], same[~theirs])]
    return [_share(*part, "no clinician answered so") for part in parts]


def _preferences(dataset: Dataset) -> list[Block]:
    judged = [
        (str(judge), axis)
        for judge, own in dataset.judge_preferences.groupby("judge")
        for axis in axes_of(dataset, own.assign(rater=judge))
    ]
    conduct: dict[str, cells.Rows] = {}
    for judge, axis in judged:
        conduct.setdefault(axis.name, []).append([judge, *_conduct(dataset, axis)])
    return cells.table(
        "judge_preference_agreement",
        "Judges' side-by-side preferences: order, and agreement with clinicians (95% CI).",
        ["Judge", "Same in both orders", "Left won", "Same as a clinician"],
        cells.grouped(conduct),
        "50% for the left is no bias. Against clinicians, a judge's verdict on a pair is the "
        "response that it preferred more often over both orders and all runs, or else a tie.",
    ) + cells.table(
        "judge_win_rates",
        "Win rates and Bradley-Terry strengths by each judge, over both orders.",
        preferences.WIN_COLUMNS,
        cells.grouped(
            (f"{axis.name}, by {judge}", preferences.win_rows(axis)) for judge, axis in judged
        ),
        "A tie counts as half a win. These are a model's preferences, and never clinicians'.",
    )


def _conduct(dataset: Dataset, axis: Axis) -> list[Cell]:
    one_way = axis.sides[axis.sides["system"] < axis.sides["versus"]]
    runs = one_way.groupby([*PAIR, "run"], as_index=False)["won"].agg(["size", "nunique"])
    twice = runs[runs["size"] > 1]
    try:
        left: Cell = rate_cells(left_share(axis.frame))[0]
    except Undefined as reason:
        left = cells.missing(reason)
    verdicts = one_way.groupby(PAIR, as_index=False)["won"].mean()
    verdicts["verdict"] = (np.sign(verdicts.pop("won") - 0.5) + 1) / 2
    rated = dataset.preferences[dataset.preferences["dimension"] == axis.key].dropna(subset="won")
    both = both_ways(rated).merge(verdicts, on=PAIR)
    return [
        _share(twice, twice["nunique"] == 1, "no pair was judged in both orders"),
        left,
        _share(both, both["won"] == both["verdict"], "no clinician compared these pairs"),
    ]
