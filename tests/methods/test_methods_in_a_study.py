"""Pairs, ticks and guesses through assignment, rating, adjudication, export and the bundle."""

from collections import Counter
from random import Random

import pytest

from analysis.dataset.load import load_dataset
from analysis.exports.downloads import Export
from analysis.render import render
from analysis.report.build import build_report
from analysis.standalone import analyse
from ratings.assigning.actions import assign_more, decline
from ratings.assigning.planner.pairing import Answer, choose_pairs
from ratings.guessing.actions import record_guess, still_to_guess
from ratings.lifecycle.actions import launch, reconcile
from ratings.lifecycle.amending import amend
from ratings.lifecycle.checklist import preview
from ratings.lifecycle.closing import what_is_open
from ratings.models import Assignment, Guess, Resolution, Review
from ratings.rater.actions import submit_rating
from studies.cases.actions import edit_case
from studies.errors import Refused
from studies.protocol import InvalidAnswers, ProtocolError, check_answers
from studies.protocol.criteria import tidy_criteria
from studies.responses.actions import exclude_responses
from tests.methods.support import (
    ANSWERS,
    BETTER,
    CHECKLIST,
    CRITERIA,
    ERRORS,
    QUALITY,
    TONE,
    protocol_of,
    rate_all,
    study_of,
    systems_shown,
    values,
)
from tests.rater.support import JSON, url
from tests.support.cast import SYSTEMS, client_for
from tests.support.factories import add_responses
from tests.support.launched import make_overdue, waiting

pytestmark = pytest.mark.django_db
TWO = {"raters_per_response": 2}


@pytest.mark.parametrize(
    ("dimensions", "more", "message"),
    [
        ([TONE | {"better": "higher"}], {}, "no order"),
        ([TONE | {"levels": QUALITY["levels"]}], {}, "a label"),
        ([ERRORS | {"allow_na": True}], {}, "no N/A"),
        ([CHECKLIST, CHECKLIST | {"key": "again"}], {}, "only one"),
        ([BETTER | {"levels": QUALITY["levels"]}], {}, "no levels"),
        ([QUALITY, BETTER | {"asked_when": {"dimension": "quality", "values": [1]}}], {}, "apart"),
        ([BETTER], {"adjudication": {"rule": "all_rate"}}, "Only scales"),
    ],
)
def test_a_protocol_that_cannot_work_is_refused(dimensions, more, message):
    with pytest.raises(ProtocolError, match=message):
        protocol_of(*dimensions, **more)


@pytest.mark.parametrize(
    "wrong",
    [{"errors": each} for each in (1, [4], [True], "N/A", None, [[1]])]
    + [{"checklist": each} for each in ([1, 1], [1, None, 0], [1, 2, 0], [], "110")]
    + [{"better": 1}],
)
def test_wrong_ticks_are_refused(wrong):
    with pytest.raises(InvalidAnswers) as caught:
        check_answers(protocol_of(), ANSWERS | wrong, criteria=3)
    assert caught.value.problems.keys() == wrong.keys()


def test_a_tie_can_be_forbidden():
    assert check_answers(protocol_of(BETTER), {"better": 0}, pair=True) == {"better": 0}
    with pytest.raises(InvalidAnswers):
        check_answers(protocol_of(BETTER | {"allow_tie": False}), {"better": 0}, pair=True)


def test_criteria_are_read_as_people_write_them():
    typed = "- 5 mg a day\r\n\n+3 Warns\n−2: Alarms\nRefers (4 points)\nScolds (-1)\n[7] Asks (2)"
    tidy = "[+1] 5 mg a day\n[+3] Warns\n[-2] Alarms\n[+4] Refers\n[-1] Scolds\n[+7] Asks (2)"
    assert tidy_criteria(typed) == tidy_criteria(tidy) == tidy
    for wrong in ("[0] Nothing", "[+1.5] Half", "[-3] Only a fault", "[+2]", "x\n" * 101):
        with pytest.raises(Refused):
            tidy_criteria(wrong)


@pytest.mark.parametrize(("systems", "most"), [(2, None), (4, None), (4, 2), (5, 3), (6, 1)])
def test_pairs_of_systems_and_their_sides_are_balanced(systems, most):
    ids = iter(Random(1).sample(range(1, 999), 31 * systems))
    answers = [Answer(next(ids), case, system) for case in range(31) for system in range(systems)]
    early = choose_pairs([a for a in answers if a.case < 9], [], most, "seed")
    pairs = early + choose_pairs(answers, [(a.id, b.id) for a, b in early], most, "seed")
    assert set(Counter(a.case for a, _ in pairs).values()) == {most or systems * (systems - 1) / 2}
    assert len(set(map(frozenset, pairs))) == len(pairs)
    orders = Counter((a.system, b.system) for a, b in pairs)
    meetings = [orders[a, b] + orders[b, a] for a in range(systems) for b in range(a)]
    assert max(meetings) - min(meetings) <= 1
    assert all(abs(n - orders[b, a]) <= 1 for (a, b), n in orders.items())


def test_raters_see_a_pair_both_ways_and_after_its_cases_single_responses():
    design = TWO | {"retest_share": 0.3}
    study = study_of(QUALITY, BETTER, cases=6, systems=3, raters=3, start=False, design=design)
    plan = preview(study)
    launch(study, study.admin)
    reconcile(study)
    assert (plan["responses"], plan["pairs"]) == (18, 18)
    assert [each["ratings"] for each in plan["raters"]] == [len(waiting(r)) for r in study.raters]
    for review in Review.objects.exclude(versus=None):
        first, second = (each.responses_shown for each in review.assignments.all())
        assert first == second[::-1] and review.purpose == "study"
    for rater in study.raters:
        own = waiting(rater).filter(review__purpose="study")
        assert [bool(each.review.versus_id) for each in own] == ([False] * 3 + [True] * 3) * 4


def test_a_pair_is_rerouted_like_a_response_and_never_goes_to_an_author():
    study = study_of(BETTER, cases=4, raters=4, start=False, design=TWO | {"due_days": 7})
    author, late, *_ = study.raters
    study.responses.filter(system__name="model-2").update(author=author.code)
    launch(study, study.admin)
    assert not waiting(author) and assign_more(author) == 0
    given_up = waiting(study.raters[2])[0]
    assert decline(given_up).responses_shown == given_up.responses_shown
    make_overdue(late)
    before = len(waiting(late))
    reconcile(study)
    assert len(waiting(late)) < before
    for review in Review.objects.all():
        assert sorted(each.swapped for each in review.assignments.live()) == [False, True]


@pytest.mark.parametrize("side", ["response", "versus"])
def test_excluding_either_response_withdraws_the_pair(side):
    study = study_of(BETTER)
    done, rater = Review.objects.first(), study.raters[0]
    submit_rating(rater, done.assignments.get(member=rater).pk, {"better": 1})
    gone = study.responses.filter(pk=getattr(done, f"{side}_id"))
    exclude_responses(study, study.admin, gone, "Wrong case")
    other = done.assignments.get(member=study.raters[1])
    page = client_for(other.member).get(url(study, "rate-item", other))
    assert gone.get().text not in page.text
    reconcile(study)
    done.refresh_from_db()
    assert done.state == "excluded" and not done.assignments.waiting()
    assert load_dataset(study, named=True).preferences.empty


def test_groups_get_only_the_items_that_ask_them_something():
    dimensions = QUALITY | {"groups": ["doctor"]}, BETTER | {"groups": ["patient"]}
    study = study_of(*dimensions, start=False, design={"rater_groups": ["doctor", "patient"]})
    for rater, group in zip(study.raters, ("doctor", "patient"), strict=True):
        study.members.filter(pk=rater.pk).update(group=group)
    launch(study, study.admin)
    kinds = [[bool(each.review.versus_id) for each in waiting(rater)] for rater in study.raters]
    assert kinds == [[False] * 4, [True] * 2]


def test_a_case_waits_for_its_checklist_which_then_cannot_change():
    study = study_of(CHECKLIST, cases=1, raters=1)
    case = add_responses(study, 1, ["model-1"])[0].case
    reconcile(study)
    assert not Review.objects.filter(case=case)
    edit_case(case, study.admin, {"criteria": "Names the drug"})
    reconcile(study)
    assert Assignment.objects.filter(review__case=case).count() == 1
    for held in (False, True):
        study.cases.update(needs_review=held)
        with pytest.raises(Refused, match="cannot change"):
            edit_case(case, study.admin, {"criteria": CRITERIA})


def test_pairs_cannot_be_dropped_once_they_are_given_out():
    study = study_of(QUALITY, BETTER)
    with pytest.raises(Refused, match="already assigned"):
        amend(study, study.admin, protocol_of(QUALITY), "No pairs after all")
    amend(study, study.admin, protocol_of(QUALITY, BETTER, BETTER | {"key": "safer"}), "One more")


def test_only_scales_and_single_choices_are_adjudicated():
    rule = {"design": TWO, "adjudication": {"rule": "two_then_third"}}
    study = study_of(cases=1, raters=3, **rule)
    agreed, disputed = Review.objects.filter(versus=None)
    for review, other in (
        (agreed, {"errors": [1], "checklist": [0, 0, 1]}),
        (disputed, {"tone": 2}),
    ):
        for seat, changes in zip(review.assignments.all(), ({}, other), strict=True):
            submit_rating(seat.member, seat.pk, ANSWERS | changes)
    assert Resolution.objects.get().scores == {"quality": 3, "tone": 1}
    third = disputed.assignments.get(slot=3)
    submit_rating(third.member, third.pk, ANSWERS | {"tone": 2})
    assert Resolution.objects.get(review=disputed).ways["tone"][0] == "mode"
    rate_all(study)
    scores = values(build_report(load_dataset(study, named=True)), "scores")
    assert scores[agreed.response.system.name][1] == 1  # One response, and not its two ratings.

    staff = client_for(study.admin)
    assert "Does this" in staff.get(url(study, "desk") + f"{agreed.ref}/").text
    pair = Review.objects.exclude(versus=None).get()
    page = staff.get(url(study, "desk") + f"{pair.ref}/").text
    winner = 1 if pair.response.system.name == "model-1" else 2
    assert page.count(f"<b>Response {winner}</b>") == 2
    seat = pair.assignments.get(swapped=True)
    page = staff.get(url(study, "amend-rating", seat)).text
    assert page.index(pair.versus.text) < page.index(pair.response.text)


def test_a_half_done_checklist_is_kept_and_refused_without_a_script():
    study = study_of(ERRORS, CHECKLIST, cases=1, systems=1, raters=1)
    client, item = client_for(study.raters[0]), waiting(study.raters[0])[0]
    sent = {"answer-errors.2": "2", "answer-checklist.1": "1", "answer-checklist.3": "0"}
    page = client.post(url(study, "rate-item", item), sent)
    assert page.status_code == 400 and page.text.count("Say of every criterion") == 1
    kept = client.get(url(study), {"item": item.pk}, headers=JSON).json()["item"]["values"]
    assert sent.items() <= kept.items()
    client.post(url(study, "rate-item", item), sent | {"answer-checklist.2": "0"})
    assert item.ratings.get().answers == {"errors": [2], "checklist": [1, 0, 0]}


def test_no_name_reaches_a_rater_until_their_list_is_done_and_then_no_answer_does():
    study = study_of(systems=SYSTEMS, raters=1, design={"guess_share": 1.0})
    (rater,), client = study.raters, client_for(study.raters[0])
    for item in waiting(rater):
        pages = [url(study, "rate-item", item), url(study, "guess"), url(study, "my-ratings")]
        seen = "".join(client.get(page, follow=True).text for page in pages)
        assert not any(name in seen for name in SYSTEMS)
        submit_rating(rater, item.pk, {"better": 0} if item.review.versus_id else ANSWERS)
    assert "4 guesses" in what_is_open(study)[0]
    forms = set()
    for item in still_to_guess(rater):
        page = client.get(url(study), follow=True).text
        forms.add(page[page.index('name="offered"') : page.index("</rating-rubric>")])
        for name in SYSTEMS:  # The second is a double tap.
            record_guess(rater, item, name)
    assert len(forms) == 1 and [g.system.name for g in Guess.objects.all()] == SYSTEMS[:1] * 4
    assert load_dataset(study, named=False).guesses.empty


def test_a_share_of_ratings_is_guessed_and_none_by_a_key_holder():
    study = study_of(QUALITY, cases=150, raters=1, design={"guess_share": 0.2})
    Assignment.objects.update(state="done")
    (rater,) = study.raters
    assert 20 < len(still_to_guess(rater)) < 105  # 60, give or take six standard deviations.
    rater.key_since = study.launched_at
    assert not still_to_guess(rater)


@pytest.mark.parametrize("dimensions", [(), (BETTER,), (ERRORS,)])
def test_the_bundle_gives_the_reports_numbers(dimensions, tmp_path):
    study = study_of(*dimensions, cases=3, systems=3, design={"guess_share": 1.0})
    rate_all(
        study, lambda system: {"errors": [1, 3], "checklist": [1, 0, 1]} if "3" in system else {}
    )
    for item in still_to_guess(study.raters[0]):
        record_guess(study.raters[0], item, systems_shown(Assignment.objects.get(pk=item))[0])
    report = build_report(load_dataset(study, named=True))
    bundle = tmp_path / "study.zip"
    bundle.write_bytes(b"".join(Export(study, study.admin, named=True).bundle()))
    assert render(analyse(bundle), "json") == render(report, "json")
    assert report.find("guesses").rows[0][2].value == 1
    assert report.facts["raters"] == 2 and report.facts["finished"] == 9
    if study.protocol.preferences:
        assert values(report, "win_rates")["model-1"][:4] == [12, 0, 0, 1]
    for name in ("html", "docx", "xlsx", "pdf") if not dimensions else ():
        assert render(report, name)
    assert b"model-" not in render(build_report(load_dataset(study, named=False)), "json")


@pytest.mark.parametrize("dimension", [BETTER, CHECKLIST, ERRORS])
def test_the_staffs_pages_open_for_a_rubric_with_no_scale(dimension):
    study = study_of(dimension)
    rate_all(study)
    staff = client_for(study.admin)
    pages = "study protocol rubric try-rubric design training progress desk close planning"
    for name in [*pages.split(), "results", "worst-responses", "downloads"]:
        assert staff.get(url(study, name), follow=True).status_code == 200, name
