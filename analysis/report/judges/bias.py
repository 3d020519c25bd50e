"""Which way a judge errs: overall, by system, for its own vendor, and with length."""

from dataclasses import replace

import numpy as np

from analysis.report.data import RESPONSE
from analysis.report.judges.bench import Bench, Match
from analysis.report.results import cells
from analysis.report.results.outcomes import Outcome
from analysis.report.tree import (
    Block,
    Estimate,
    Figure,
    Intervals,
    Paragraph,
    Points,
    Scatter,
    Value,
    fixed,
    number,
)
from analysis.stats import judges, validation
from analysis.stats.base import need
from analysis.stats.classical import Row

MOST_PLOTS, MOST_POINTS = 6, 2000


def blocks(bench: Bench) -> list[Block]:
    if not bench.measured:
        return []
    outcome = bench.measured[0]
    matches = [match for match in bench.matches(outcome) if len(match.own) > 1]
    return [
        *_deviations(outcome, matches),
        *_on_one_scale([_bland_altman(m, n) for n, m in enumerate(matches[:MOST_PLOTS], 1)]),
        *_limits(bench),
        *_by_system(outcome, matches),
        *_leanings(bench),
    ]


def _deviations(outcome: Outcome, matches: list[Match]) -> list[Block]:
    values = {match.judge: cells.computed("value*", match.bias)[0] for match in matches}
    marks = [Estimate(name, value) for name, value in values.items() if isinstance(value, Value)]
    plot = Intervals(f"Judge less clinicians, in points of {outcome.title}", marks, reference=0)
    caption = f"Deviation from the clinicians' mean on {outcome.name}, with 95% intervals"
    return [Figure("judge_deviation", caption, cells.describe(plot), plot)] if marks else []


def _bland_altman(match: Match, place: int) -> Figure:
    found = judges.bland_altman(match.own, match.reference)
    lines = [
        (f"{name.replace('_', ' ').capitalize()} {fixed(row['value'])}", row["value"])
        for name, row in found.items()
        if name == "bias" or found["bias"]["sd"] > 0
    ]
    step = -(-len(match.own) // MOST_POINTS)
    means, gaps = ((match.own + match.reference) / 2)[::step], match.gaps[::step]
    series = [
        Points(str(system), means[rows].tolist(), gaps[rows].tolist())
        for system, rows in match.rows[::step].groupby("system").indices.items()
    ]
    plot = Scatter("Mean of judge and clinicians", "Judge less clinicians", series, lines)
    caption = f"Bland-Altman plot of {match.judge} on {match.outcome.name}"
    caption += f", showing one response in {step}" * (step > 1)
    alt = f"{caption}. {'; '.join(label for label, _ in lines)}."
    return Figure(f"judge_bland_altman_{place}", caption, alt, plot)


def _on_one_scale(figures: list[Figure]) -> list[Figure]:
    """Plots that are read against each other need the same axes."""
    plots = [figure.plot for figure in figures if isinstance(figure.plot, Scatter)]
    spots = [(x, y) for p in plots for own in p.series for x, y in zip(own.x, own.y, strict=True)]
    spots += [(p.series[0].x[0], y) for p in plots for _, y in p.lines]
    corners = [np.min(spots, axis=0).tolist(), np.max(spots, axis=0).tolist()] if spots else []
    return [
        replace(figure, plot=replace(plot, covers=corners))
        for figure, plot in zip(figures, plots, strict=True)
    ]


def _limits(bench: Bench) -> list[Block]:
    def row(match: Match) -> list[Value]:
        found = judges.bland_altman(match.own, match.reference).values()
        return [number(each["value"], each["low"], each["high"]) for each in found]

    groups: dict[str, cells.Rows] = {
        outcome.name: [[m.judge, *row(m)] for m in bench.matches(outcome) if len(m.own) > 1]
        for outcome in bench.measured
    }
    return cells.table(
        "judge_limits",
        "Bland-Altman bias and limits of agreement, with 95% intervals.",
        ["Judge", "Bias", "Lower limit", "Upper limit"],
        cells.grouped(groups),
        "About 95% of differences lie between the limits. These intervals are Bland and Altman's "
        "(1986), which take responses to be independent.",
    )


def _by_system(outcome: Outcome, matches: list[Match]) -> list[Block]:
    groups = {
        match.judge: [
            [str(system), *cells.computed("n value*", validation.mean_by_case, *found)]
            for system, rows in match.rows.groupby("system").indices.items()
            for found in [(match.gaps[rows], match.cases[rows])]
        ]
        for match in matches
        if match.rows["system"].nunique() > 1
    }
    return cells.table(
        "judge_bias_by_system",
        f"Bias on {outcome.name}, by system.",
        ["System", "Responses", "Judge less clinicians (95% CI)"],
        cells.grouped(groups),
        "A bias that differs between systems changes their ranking. One that is even does not.",
    )


def _favour(match: Match) -> Row:
    """How much more the judge overrates its own vendor's systems than the others."""
    about = match.bench.about(match.judge)
    need(about["has_kin"], "no system is known to share the judge's vendor")
    need(about["kin"], "it would show which system shares the vendor, and the study is blinded")
    is_kin = match.rows["system"].isin(about["kin"]).to_numpy(dtype=float)
    need(not is_kin.all(), "every system shares the judge's vendor")
    return validation.slope_by_case(_upwards(match), is_kin, match.cases)


def _for_length(match: Match) -> Row:
    lengths = match.rows.merge(match.bench.dataset.responses[[*RESPONSE, "words"]], "left")
    words = lengths["words"].to_numpy(dtype=float)
    known = ~np.isnan(words)
    need(known.any(), "the responses' text is not known")
    return validation.slope_by_case(_upwards(match)[known], words[known] / 100, match.cases[known])


def _upwards(match: Match) -> np.ndarray:
    return -match.gaps if match.outcome.better == "lower" else match.gaps


def _leanings(bench: Bench) -> list[Block]:
    groups = {
        outcome.name: [
            [
                m.judge,
                *cells.computed("value*", _favour, m),
                *cells.computed("value*", _for_length, m),
            ]
            for m in bench.matches(outcome)
        ]
        for outcome in bench.measured
    }
    known = bench.dataset.responses["words"].notna().any()
    if not known and not any(bench.about(judge)["has_kin"] for judge in bench.judges):
        return []
    return cells.table(
        "judge_leanings",
        "What a judge rewards more than clinicians do, in points, with 95% intervals.",
        ["Judge", "Its own vendor's systems", "100 more words"],
        cells.grouped(groups),
        "The first is its bias on those systems less its bias on the others. Above zero is in the "
        "response's favour. Vendors are told from the models' names.",
    )


def warnings(bench: Bench) -> list[Block]:
    found = []
    kindred: dict[tuple[str, str], list[str]] = {}
    for judge in bench.judges:
        if (about := bench.about(judge))["has_kin"]:
            whom = cells.listed(about["kin"]) or "at least one system"
            kindred.setdefault((whom, _favour_in_words(bench, judge)), []).append(judge)
    for (whom, favour), names in kindred.items():
        who = f"judges {cells.listed(names)} share" if names[1:] else f"judge {names[0]} shares"
        found.append(
            f"The {who} a vendor with {whom}, and judges tend to favour their own kind. "
            f"{favour}".strip()
        )
    for judge in bench.judges:
        about = bench.about(judge)
        if about["gated"]:
            found.append(
                f"The judge {judge} chose the responses of {cells.listed(about['gated'])} as "
                "gatekeeper, so its own scores flatter them. Only clinicians can show a gain."
            )
    return [Paragraph(text, "warning") for text in found]


def _favour_in_words(bench: Bench, judge: str) -> str:
    if not bench.measured:
        return ""
    outcome = bench.measured[0]
    (value,) = cells.computed("value*", _favour, bench.match(outcome, judge))
    assert isinstance(value, Value)
    if value.value is None:
        return value.reason.replace("Not computed", "This was not measured")
    return f"Measured on {outcome.name}, its favour is {cells.with_interval(value)} points."
