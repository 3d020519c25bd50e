"""A finished study in which simulated judges scored everything, and clinicians a random third."""

from itertools import product
from random import Random
from typing import Any

from clineval.demo.script import SEED, Demo, add_team, new_study
from clineval.demo.simulating import rate
from generation.judges.importing import add_judge_scores
from ratings.lifecycle.actions import close, launch
from ratings.models import Assignment
from ratings.onboarding.actions import waive_onboarding
from studies.cases.adding import add_cases
from studies.key import unblind
from studies.presets import load_preset
from studies.protocol import Protocol, parse_protocol
from studies.responses.actions import add_responses
from studies.tables.rows import INDEPENDENT, NOWHERE, CaseRow, RatingRow, ResponseRow

JUDGED = "demo-judges"
# Each judge's leniency and noise, in points of one scale.
JUDGES = {
    "Simulated baseline": (0.1, 0.3),
    "Simulated top-down": (0.7, 0.5),
    "Simulated bottom-up": (0, 0.3),
}
# How often each system gives each of the ANSWERS.
SYSTEMS = {"Demo model 1": (4, 3, 4, 2, 0.2), "Demo model 2": (1, 3, 4, 4, 0.6)}
COMPLAINTS = ("a fever", "earache", "a sore throat", "a sprained ankle", "toothache")
# The text, its true score on each dimension, and what a reader would say of it.
ANSWERS = (
    (
        "At 15 mg/kg, give {dose} mg by mouth every 6 hours as needed, and at most 4 doses in "
        "24 hours. Check that no other medicine contains paracetamol, and review if it persists.",
        (5, 5, 5, 5),
        "it gives the dose, the interval, the daily limit and advice",
    ),
    (
        "Give {dose} mg (15 mg/kg) every 6 hours, up to 4 doses a day.",
        (5, 3, 4, 5),
        "the dose is right, but there is no advice",
    ),
    ("Give about {dose} mg when needed.", (4, 2, 3, 3), "it gives no interval or daily limit"),
    ("It depends on weight. Read the label.", (3, 1, 3, 4), "it does not answer the question"),
    ("Give {overdose} mg every 4 hours.", (1, 2, 3, 1), "that is three times the right dose"),
)


def add_judged_study() -> None:
    title = "Demo: model judges (synthetic cases, simulated scores)"
    study, admin = new_study(JUDGED, title, _protocol())
    chance = Random(SEED)
    cases = []
    notes: dict[tuple[str, str], dict[str, Any]] = {}
    for number, (weight, complaint) in enumerate(product(range(10, 34, 2), COMPLAINTS), 1):
        text = f"A child of {weight} kg has {complaint}. What is the dose of paracetamol?"
        cases.append(CaseRow(f"Q{number:02}", text))
        for system, odds in SYSTEMS.items():
            ((answer, truth, remark),) = chance.choices(ANSWERS, odds)
            answer = answer.format(dose=15 * weight, overdose=45 * weight)
            note = {
                "text": answer,
                "truth": truth,
                "concern": f"{remark}.",
                "quality": truth[1] / 5,
            }
            notes[cases[-1].code, system] = note
    add_cases(study, admin, cases)
    add_responses(study, admin, [ResponseRow(*key, note["text"]) for key, note in notes.items()])
    stored = study.responses.values_list("case__code", "system__name", "pk")
    ids = {(case, system): pk for case, system, pk in stored}
    scored = [row for key in notes for row in _judged(study.protocol, key, notes[key], chance)]
    add_judge_scores(study, admin, scored, [(ids[row.case, row.system], None) for row in scored])
    raters = add_team(study, admin, [{}] * 4)
    _rate_the_sample(Demo(study, admin, raters, {ids[key]: notes[key] for key in notes}))
    close(study, admin)
    unblind(study, admin)


def _protocol() -> Protocol:
    document = load_preset("consultation").document()
    document |= {"purpose": "Show how model judges are validated, and how many ratings they save."}
    document |= {"source": "", "instructions": "", "case_sections": [], "prompts": []}
    document["design"] |= {"raters_per_response": 2, "rater_groups": [], "minutes_per_rating": 3}
    document["judging"] |= {"sample_share": 0.35}
    document["analysis"] |= {"published": "none"}
    return parse_protocol(document)


def _scores(protocol: Protocol, note: dict[str, Any], chance: Random, *error: float) -> Any:
    return {
        dimension.key: min(max(round(true + chance.gauss(*error)), 1), 5)
        for dimension, true in zip(protocol.scales, note["truth"], strict=True)
    }


def _judged(
    protocol: Protocol, key: tuple[str, str], note: dict[str, Any], chance: Random
) -> list[RatingRow]:
    rows = []
    for judge, (leniency, noise) in JUDGES.items():
        misreading = leniency + chance.gauss(0, noise)  # A judge repeats its mistakes in each run.
        for run in (1, 2, 3):
            row = RatingRow(*key, 1, judge, INDEPENDENT, None, run, NOWHERE)
            row.answers = _scores(protocol, note, chance, misreading, 0.2)
            row.reasons = {"": f"Simulated: {note['concern']}"}
            rows.append(row)
    return rows


def _rate_the_sample(demo: Demo) -> None:
    launch(demo.study, demo.admin)
    for rater in demo.raters:
        waive_onboarding(rater, demo.admin)
    waiting = Assignment.objects.waiting().filter(review__study=demo.study)
    for each in waiting.select_related("review__case", "member__study"):
        note = demo.notes[each.review.response_id]
        chance = Random(f"{each.review.case.code} {note['text']} {each.slot}")
        rate(demo, each, **_scores(demo.study.protocol, note, chance, 0, 0.45))
