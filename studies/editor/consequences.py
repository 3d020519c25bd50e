"""What each answer about the design means in ratings, hours and days."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil

from studies.editor.trade_offs import ADJUDICATION, DESIGN, chosen
from studies.protocol import Composite, Protocol
from studies.protocol.base import Place
from studies.protocol.judging import FEWEST_SAMPLED
from studies.words import counted, listed

# Livingston et al. (JAMIA Open 2025) needed a third rater for 168 of 426 responses.
THIRD_SHARE = 168 / 426


@dataclass(frozen=True)
class Size:
    responses: int = 160
    raters: int = 6


def _rated(protocol: Protocol, size: Size) -> Size:
    """Clinicians may rate only a sample, and leave the rest to a judge."""
    return Size(round(size.responses * (protocol.judging.sample_share or 1)), size.raters)


def workload(protocol: Protocol, size: Size) -> str:
    each = protocol.design.raters_per_response or size.raters
    if each > size.raters:
        return f"Each response needs {each} raters, and there are only {size.raters}."
    if not protocol.rates_singly:
        return f"Each pair of responses goes to {counted(each, 'rater')}."
    size = _rated(protocol, size)
    ratings = size.responses * each
    time = _duration(ratings * protocol.design.minutes_per_rating / size.raters)
    share = "each" if each == size.raters else f"for each of the {size.raters} raters"
    product = f"{counted(size.responses, 'response')} × {counted(each, 'rater')}"
    return f"{product} = {counted(ratings, 'rating')}, about {time} {share}."


def consequences(protocol: Protocol, size: Size, columns: Collection[str] = ()) -> dict[Place, str]:
    """A sentence to stand under each question. `columns` are the cases' metadata."""
    parts = {
        "design": _of_work(protocol, size) | _of_groups(protocol) | chosen(protocol.design, DESIGN),
        "adjudication": _of_adjudication(protocol, size),
        "judging": _of_judging(protocol, size),
        "onboarding": _of_training(protocol),
        "analysis": _of_plan(protocol, columns),
    }
    found: dict[Place, str] = {
        (part, name): sentence for part, own in parts.items() for name, sentence in own.items()
    }
    for index, composite in enumerate(protocol.composites):
        found["composites", index, "method"] = _range(protocol, composite)
    return found


def _of_work(protocol: Protocol, size: Size) -> dict[str, str]:
    design = protocol.design
    ratings = _rated(protocol, size).responses * min(
        design.raters_per_response or size.raters, size.raters
    )
    minutes = ratings * design.minutes_per_rating
    found = {
        "raters_per_response": workload(protocol, size),
        "minutes_per_rating": f"About {_duration(minutes)} of raters' time in all.",
        "retest_share": "The report cannot say how well raters agree with themselves.",
        "due_days": "Nothing falls overdue, so a slow rater keeps their work until you move it.",
        "pairs_per_case": "Three systems make 3 pairs a case, four make 6 and six make 15. Each "
        "pair needs as many raters as a response does.",
    }
    if design.raters_per_response == 1:
        found["raters_per_response"] += " With one rater, agreement cannot be measured."
    if design.retest_share:
        again = round(ratings * design.retest_share)
        extra = _duration(again * design.minutes_per_rating / size.raters)
        found["retest_share"] = f"About {counted(again, 'more rating')}: {extra} for each rater."
    if design.due_days:
        daily = _duration(minutes / size.raters / design.due_days)
        found["due_days"] = f"About {daily} a day for each rater, weekends included."
    return found


def _of_groups(protocol: Protocol) -> dict[str, str]:
    if len(protocol.design.rater_groups) > 1:
        return {"rater_groups": "The report compares them, and a dimension can be for one alone."}
    return {"rater_groups": "Every rater answers the same questions."}


def _of_adjudication(protocol: Protocol, size: Size) -> dict[str, str]:
    plan = protocol.adjudication
    each = protocol.design.raters_per_response or size.raters
    found = chosen(plan, ADJUDICATION) | {
        "rule": "The analysis allows for how raters differ, and nobody is asked twice.",
        "tolerance": "Any difference on any dimension brings in a third rater.",
        "delphi_days": f"With no consensus after {counted(plan.delphi_days, 'day')}, the worst "
        "score is final.",
    }
    if plan.rule == "two_then_third":
        thirds = ceil(_rated(protocol, size).responses * THIRD_SHARE)
        time = _duration(thirds * protocol.design.minutes_per_rating)
        found["rule"] = (
            f"If {THIRD_SHARE:.0%} need a third rater, as in the point-of-care study, that adds "
            f"{counted(thirds, 'rating')} and {time} in all."
        )
        if size.raters < 3:
            found["rule"] = f"A third rater is needed, and there are only {size.raters}."
    elif plan.rule == "all_rate":
        found["rule"] = "Each response gets one final score, and the report compares those."
        if each % 2 == 0:
            found["rule"] = f"{each} raters can split evenly. An odd number gives fewer ties."
    if plan.tolerance:
        found["tolerance"] = f"Scores of 1 and {1 + plan.tolerance} then need no third rater."
    return found


def _of_judging(protocol: Protocol, size: Size) -> dict[str, str]:
    rules = protocol.judging
    found = {
        "least_agreement": f"A judge whose interval spans {rules.least_agreement:g} gets no "
        "verdict either way. The higher the mark, the more cases that takes.",
        "least_sensitivity": "Few flags give a wide interval, so only a study with many can find "
        "a judge fit on harm.",
        "sample_share": "Clinicians rate everything, and any judge is only compared with them.",
        "flagged_raters": "These ratings come on top of the sample's.",
        "assisting_judge": "No judge is picked after the results are known.",
    }
    if rules.sample_share:
        found["sample_share"] = (
            f"Clinicians rate about {_rated(protocol, size).responses:,} of "
            f"{counted(size.responses, 'response')}. A judge can assist only if the sample has "
            f"{FEWEST_SAMPLED} cases or more."
        )
    if not rules.flagged_raters:
        found["flagged_raters"] = "No clinician will check harm that a judge finds there."
    if rules.assisting_judge:
        found["assisting_judge"] = "Give a judge exactly this name when you add it."
    return found


def _of_training(protocol: Protocol) -> dict[str, str]:
    if not (mark := protocol.onboarding.pass_mark):
        return {"pass_mark": "Training is for practice: whoever finishes it may begin."}
    scores = 10 * len(protocol.scales)
    return {
        "pass_mark": f"With 10 training responses, up to {scores} scores: a rater passes with "
        f"{ceil(scores * mark / 100)} of them matching."
    }


def _of_plan(protocol: Protocol, columns: Collection[str]) -> dict[str, str]:
    plan, found = protocol.analysis, {}
    others = len(protocol.outcomes) + len(protocol.preferences) - 1
    if not plan.primary_outcome:
        found["primary_outcome"] = "The report will say that none was named in advance."
    elif others:
        found["primary_outcome"] = (
            f"The report leads with it, and treats {counted(others, 'other outcome')} as secondary."
        )
    known = {name.casefold() for name in [*columns, "specialty", "age_group", "rater_group"]}
    unknown = [f"“{name}”" for name in plan.subgroups if name.casefold() not in known]
    if columns:
        lacking = f"No case has {listed(unknown)} yet. " * bool(unknown)
        found["subgroups"] = f"{lacking}The cases have {listed(columns, 12)}."
    return found


def _range(protocol: Protocol, composite: Composite) -> str:
    sentence = "It runs from {:.4g} to {:.4g}, and higher is better."
    sentence = sentence.format(*protocol.range_of(composite))
    scales = map(protocol.dimension, composite.dimensions)
    if turned := [scale.name for scale in scales if scale.better == "lower"]:
        sentence += f" Reversed first: {', '.join(turned)}."
    return sentence


def _duration(minutes: float) -> str:
    if minutes < 90:
        return counted(max(1, round(minutes)), "minute")
    hours = minutes / 60
    return f"{hours:,.0f} hours" if hours >= 10 else f"{round(hours, 1):g} hours"
