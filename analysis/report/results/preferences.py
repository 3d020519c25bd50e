"""Side-by-side preferences: who won, how strong each system is, and whether the side mattered."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.report import tree
from analysis.report.data import RESPONSE, Dataset
from analysis.report.results import cells
from analysis.report.results.answer import NOT_EQUIVALENCE
from analysis.report.results.axes import Axis, axes_of, win_rate
from analysis.report.results.categories import AGREEMENT, agreement_cells, rate_cells
from analysis.report.tree import Block, Cell, Estimate, Figure, Intervals, Paragraph, Section
from analysis.stats.base import ALPHA, Undefined
from analysis.stats.multiplicity import holm
from analysis.stats.preferences import Rate, left_share
from studies.words import counted

MOST_SUBGROUPS = 20
WIN_COLUMNS = ["System", "Won", "Tied", "Lost", "Win rate (95% CI)", "Strength (95% CI)"]
TIES = "A tie counts as half a win. Intervals allow for one case, or one rater, being alike."
METHODS = (
    "In side-by-side comparisons a tie counted as half a win. Win rates have Wilson intervals at "
    "the effective sample size, and Bradley-Terry strengths were fitted by maximum likelihood. "
    "Variances were clustered by case, and also by rater with three or more raters, and pairs of "
    "systems were adjusted by Bonferroni's method. The pull of the left side was estimated from "
    "pairs of systems that were seen in both orders."
)


def section(dataset: Dataset, by: Sequence[str]) -> Section:
    axes = axes_of(dataset, dataset.preferences)
    blocks: list[Block] = []
    if axes:
        blocks += [
            Paragraph(text, "lead") for text in [_sentence(axes[0]), *_others(dataset, axes)]
        ]
        side_cautions, side_table = _sides(dataset, axes)
        blocks += [*side_cautions, *_cautions(dataset), _figure(axes)]
        blocks += _win_rates(axes) + _duels(axes) + _modelled(axes) + side_table
        blocks += _agreement(dataset, axes) + _splits(dataset, axes[0], by)
    return Section("preferences", "Side-by-side preferences", blocks)


def _duel_words(pair: tuple[str, str], duel: Rate) -> str:
    (first, second), (value, _) = pair, rate_cells(duel)
    test = "" if duel.p is None else f", {tree.p_words(duel.p)}"
    return f"{first} won {cells.with_interval(value, True)} of its comparisons with {second}{test}"


def _sentence(axis: Axis) -> str:
    clear = {
        pair: duel for pair, duel in axis.duels.items() if duel.p is not None and duel.p < ALPHA
    }
    best = next(iter(axis.rates))
    beaten = [pair for pair, duel in clear.items() if pair[0] == best and duel.value > 0.5]
    ending = f" Ties count as half, and there were {counted(len(axis.frame), 'comparison')} in all."
    if beaten:
        names = cells.listed(second for _, second in beaten)
        text = f"{best} was preferred to {names}: {_duel_words(beaten[0], clear[beaten[0]])}."
        if rest := [
            system for system in axis.rates if system != best and (best, system) not in beaten
        ]:
            text += f" It was not clearly preferred to {cells.listed(rest)}."
    elif clear:
        pair = max(clear, key=lambda pair: abs(clear[pair].value - 0.5))
        text = f"no system was clearly the best, but {_duel_words(pair, clear[pair])}."
    else:
        pair = max(axis.duels, key=lambda pair: abs(axis.duels[pair].value - 0.5))
        text = f"the data show no clear preference: {_duel_words(pair, axis.duels[pair])}. "
        text += NOT_EQUIVALENCE
    return f"On {axis.name}, side by side, {text}{ending}"


def _others(dataset: Dataset, axes: list[Axis]) -> list[str]:
    secondary = axes[1:] if dataset.protocol.leads_with_preference else axes
    tested = {axis.name: axis.p for axis in secondary if axis.p is not None}
    if len(axes) < 2 or not tested:
        return []
    adjusted = zip(tested, holm(list(tested.values())), strict=True)
    parts = [
        f"{'a' if p < ALPHA else 'no clear'} preference on {name} ({tree.p_words(p)})"
        for name, p in adjusted
    ]
    return [f"On the secondary axes, adjusted for their number, there is {cells.listed(parts)}."]


def _cautions(dataset: Dataset) -> list[Block]:
    blocks: list[Block] = []
    if (raters := dataset.preferences["rater"].nunique()) < 3:
        text = f"The preferences are those of {counted(raters, 'rater')}, and may not be others'."
        blocks.append(Paragraph(text, "warning"))
    if unanswered := int(dataset.preferences["won"].isna().sum()):
        blocks.append(Paragraph(f"Left out as N/A: {counted(unanswered, 'answer')}.", "note"))
    return blocks


def _figure(axes: list[Axis]) -> Figure:
    drawn = axes if sum(len(axis.rates) for axis in axes) <= 30 else axes[:1]
    marks = [
        Estimate(f"{system} (n = {found.n:,})", rate_cells(found)[0], axis.name, system)
        for axis in drawn
        for system, found in axis.rates.items()
    ]
    plot = Intervals("Win rate", marks, reference=0.5, limits=(0, 1), percent=True)
    caption = "Share of side-by-side comparisons won, ties counting half, with 95% intervals."
    return Figure("preference_by_system", caption, cells.describe(plot), plot)


def _tally(frame: pd.DataFrame) -> list[Cell]:
    return [tree.count((frame["won"] == outcome).sum()) for outcome in (1, 0.5, 0)]


def win_rows(axis: Axis) -> cells.Rows:
    def row(system: str) -> list[Cell]:
        strength = axis.fitted(lambda model: model.strength(system))[0]
        return [system, *_tally(axis.own[system]), rate_cells(axis.rates[system])[0], strength]

    return [row(system) for system in axis.rates]


def _win_rates(axes: list[Axis]) -> list[Block]:
    return cells.table(
        "win_rates",
        "Win rates and Bradley-Terry strengths.",
        WIN_COLUMNS,
        cells.grouped((axis.name, win_rows(axis)) for axis in axes),
        TIES,
        "A win rate depends on whom a system met; a strength allows for that. It is the log-odds "
        "of being preferred to the average system.",
    )


def _duels(axes: list[Axis]) -> list[Block]:
    def rows(axis: Axis) -> cells.Rows:
        return [
            [" versus ".join(pair), *_tally(axis.met[pair]), *rate_cells(duel)]
            for pair, duel in axis.duels.items()
        ]

    return cells.table(
        "head_to_head",
        "Each system against each other, from the side of the first.",
        ["Systems", "Won", "Tied", "Lost", "Win rate (95% CI)", "p"],
        cells.grouped((axis.name, rows(axis)) for axis in axes),
        "Intervals and p allow for all the pairs within one axis. 50% is no preference.",
    )


def _modelled(axes: list[Axis]) -> list[Block]:
    def row(axis: Axis, pair: tuple[str, str]) -> list[Cell]:
        return [cells.pair_name(*pair), *axis.fitted(lambda model: model.difference(*pair))]

    return cells.table(
        "strength_differences",
        "Differences in Bradley-Terry strength.",
        ["Systems", "Log-odds (95% CI)", "p"],
        cells.grouped(
            (axis.name, [row(axis, pair) for pair in combinations(axis.rates, 2)])
            for axis in axes
            if len(axis.rates) > 2 and not isinstance(axis.model, Undefined)
        ),
        "These also draw on each system's comparisons with the others, and so assume that "
        "preferences follow one order. Intervals and p allow for all the pairs within one axis.",
    )


def _sides(dataset: Dataset, axes: list[Axis]) -> tuple[list[Block], list[Block]]:
    """Warnings, and a table of what may sway a preference: the side, and the length."""
    words = dataset.responses[[*RESPONSE, "words"]]
    others = words.rename(columns={"system": "versus", "words": "other_words"})
    rows: cells.Rows = []
    warnings: list[Block] = []
    for axis in axes:
        sides = axis.sides.merge(words).merge(others)
        longer = sides[sides["words"] > sides["other_words"]]
        length = (
            rate_cells(win_rate(longer))[0]
            if len(longer)
            else cells.missing("no lengths differ or are known")
        )
        try:
            left = left_share(axis.frame)
        except Undefined as reason:
            rows.append([axis.name, *[cells.missing(reason)] * 2, length])
            continue
        value, p = rate_cells(left)
        rows.append([axis.name, value, p, length])
        if left.p is not None and left.p * len(axes) < ALPHA:
            text = (
                f"On {axis.name}, the side mattered: the response that came first won "
                f"{cells.with_interval(value, True)} of the time, where 50% is no bias."
            )
            warnings.append(Paragraph(text, "warning"))
    imported = not dataset.record or dataset.record.counts.get("imported")
    return warnings, cells.table(
        "side_bias",
        "Whether the side or the length of a response went with winning.",
        ["Axis", "Left won (95% CI)", "p", "Longer won (95% CI)"],
        rows,
        "50% is no bias. The left's share is what it would be if every two systems had each side "
        "equally often. A longer response may also be a better one.",
        "In a file, the response under “system” is taken to have been on the left."
        * bool(imported),
    )


def _agreement(dataset: Dataset, axes: list[Axis]) -> list[Block]:
    rows: cells.Rows = []
    for axis in axes:
        # Seen from the stronger system's side, so that neither sides nor names change it.
        frame = pd.concat(axis.met.values())
        level = np.rint(frame["won"].to_numpy() * 2).astype(int)
        levels = 3
        if not dataset.protocol.dimension(axis.key).allow_tie:
            level, levels = level // 2, 2
        if found := agreement_cells(frame, [*RESPONSE, "versus"], level, dataset.seed, levels):
            rows.append([axis.name, *found])
    caption = "Agreement between raters on which response was better."
    return cells.table("preference_agreement", caption, ["Axis", *AGREEMENT, "Pairs"], rows)


def _splits(dataset: Dataset, axis: Axis, by: Sequence[str]) -> list[Block]:
    planned = set(map(str.casefold, dataset.protocol.analysis.subgroups))
    wanted, cases = planned | set(map(str.casefold, by)), dataset.cases.set_index("case")
    tables = []
    for name in (name for name in [*dataset.metadata, "rater_group"] if name.casefold() in wanted):
        sides = axis.sides
        values = sides[name] if name == "rater_group" else sides["case"].map(cases[name])
        shown = sorted(values.value_counts().index[:MOST_SUBGROUPS])
        groups = {
            value or "Not given": [
                [system, *_tally(own), rate_cells(win_rate(own))[0]]
                for system, own in sides[values == value].groupby("system")
            ]
            for value in shown
        }
        exploratory = " (exploratory)" * (name.casefold() not in planned)
        tables += cells.table(
            f"win_rates_by_{name}",
            f"{axis.name}: win rates by {name.replace('_', ' ')}{exploratory}.",
            ["System", "Won", "Tied", "Lost", "Win rate (95% CI)"],
            cells.grouped(groups),
            f"Only the {MOST_SUBGROUPS} largest subgroups are given."
            * (len(shown) < values.nunique()),
        )
    return tables
