"""Where a judge and the clinicians are furthest apart, with each side's reasons."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.report.data import RESPONSE
from analysis.report.judges.bench import Bench, Match
from analysis.report.phrases import response_name
from analysis.report.results import cells
from analysis.report.tree import Block, Paragraph, Quotation, Section, number
from studies.words import counted

LISTED, QUOTED, MOST_ITEMS = 5, 5, 3
LONGEST = 1500


def blocks(bench: Bench) -> list[Block]:
    if not bench.measured:
        return []
    outcome = bench.measured[0]
    furthest = [
        (match, place)
        for match in bench.matches(outcome)
        for place in np.argsort(-np.abs(match.gaps), kind="stable")[:LISTED]
        if match.gaps[place]
    ]
    groups: dict[str, cells.Rows] = {}
    for match, place in furthest:
        scores = (match.own[place], match.reference[place], match.gaps[place])
        name = response_name(match.rows.iloc[place])
        groups.setdefault(match.judge, []).append([name, *map(number, scores)])
    found = cells.table(
        "judge_furthest",
        f"The largest differences on {outcome.title}.",
        ["Response", "Judge", "Clinicians", "Difference"],
        cells.grouped(groups),
    )
    once: dict[int, tuple[Match, int]] = {}
    for match, place in sorted(furthest, key=lambda pair: -abs(pair[0].gaps[pair[1]])):
        once.setdefault(match.rows.index[place], (match, place))
    quoted = [
        block
        for match, place in list(once.values())[:QUOTED]
        for block in _both_sides(bench, match, match.rows.iloc[place])
    ]
    if quoted:
        pointer = "The largest are quoted, with both sides' reasons, among the further results."
        title = "Where judge and clinicians differ most, in their own words"
        found += [Paragraph(pointer, "note"), Section("judge-quoted", title, quoted)]
    return found


def _of(table: pd.DataFrame, response: Any) -> pd.DataFrame:
    table = table[table["case"] == response["case"]]
    return table[(table[RESPONSE] == response[RESPONSE]).all(axis=1)]


def _both_sides(bench: Bench, match: Match, response: Any) -> list[Block]:
    dataset, name = bench.dataset, response_name(response)
    judged = _of(dataset.judge_scores, response)
    judged = judged[judged["judge"] == match.judge]
    rated, comments = _of(dataset.ratings, response), _of(dataset.comments, response)
    said = {(row.rater, row.dimension): row.text for row in comments.itertuples()}
    lines = []
    for key in _items_at_issue(match, judged, rated):
        lines.append(bench.protocol.dimension(key).name)
        # One reason for each score that the judge gave: its runs mostly repeat each other.
        for score, runs in judged[judged["dimension"] == key].groupby("score", dropna=False):
            who = f"{match.judge} ({counted(len(runs), 'run')})"
            lines.append(_line(who, score, runs["text"].iloc[0]))
        for row in rated[rated["dimension"] == key].to_dict("records"):
            lines.append(_line(row["rater"], row["score"], said.get((row["rater"], key), "")))
    lines += [f"{rater}: {_cut(text)}" for (rater, key), text in said.items() if not key]
    text = "".join(_of(dataset.responses, response)["text"])
    if not (text or said or judged["text"].any()):
        return []
    case = "".join(dataset.cases.loc[dataset.cases["case"] == response["case"], "text"])
    parts = [f"Case: {_cut(case)}" * bool(case), f"Response: {_cut(text)}" * bool(text)]
    return [Quotation(name, "\n\n".join(filter(None, [*parts, "\n".join(lines)])))]


def _items_at_issue(match: Match, judged: pd.DataFrame, rated: pd.DataFrame) -> list[str]:
    if match.outcome.dimension:
        return [match.outcome.key]
    composite = next(c for c in match.bench.protocol.composites if c.key == match.outcome.key)
    own, theirs = (side.groupby("dimension")["score"].mean() for side in (judged, rated))
    gaps = (own - theirs).abs().reindex(composite.dimensions)
    return list(gaps.sort_values(ascending=False, kind="stable").index[:MOST_ITEMS])


def _line(who: str, score: Any, reason: str) -> str:
    shown = "N/A" if pd.isna(score) else f"{score:g}"
    return f"• {who} gave {shown}" + (f": {_cut(reason)}" if reason else ".")


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[:LONGEST]} […]"
