"""What happens to a list after launch."""

import pytest
from django.db import connection
from django.db.models import Count
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from generation.judges.parts import parts_of
from generation.models import Judge
from ratings.access import rule_out
from ratings.assigning import handover
from ratings.assigning.actions import assign_more, decline, extend, release
from ratings.assigning.items import OVERDUE
from ratings.assigning.roster import Roster
from ratings.assigning.slots import candidates
from ratings.lifecycle.actions import reconcile
from ratings.lifecycle.reconciling import reconcile_studies
from ratings.models import Assignment, Review, Routing
from ratings.onboarding.actions import rejoin, withdraw
from studies.errors import Refused
from studies.team.actions import remove_member
from tests.support.cast import client_for
from tests.support.factories import add_responses, make_member
from tests.support.launched import launched, make_overdue, rate, waiting
from tests.support.services import wait_for

pytestmark = pytest.mark.django_db

EVERYONE = {"raters_per_response": None}


def team_sizes():
    live = Assignment.objects.live().filter(review__purpose="study")
    return {size for _, size in live.values_list("review").annotate(Count("pk"))}


def partner_of(assignment):
    return assignment.review.assignments.live().exclude(pk=assignment.pk).get()


def finish(rater):
    for assignment in waiting(rater):
        rate(assignment)


def test_a_decline_goes_to_someone_new_and_never_comes_back():
    study = launched(cases=1, systems=1, raters=3)
    first = Assignment.objects.get(slot=1)
    second = decline(first, "Not my field")
    assert second.slot == 1 and second.member != first.member
    assert decline(first) is None
    assert decline(second) is None
    reconcile(study)
    assert team_sizes() == {1}
    assert "gave it up" in Routing.objects.get().gaps[0]["reason"]
    newcomer = make_member(study, "rater")
    reconcile(study)
    assert waiting(newcomer).count() == 1 and Routing.objects.get().gaps == []


def test_a_rating_cannot_be_declined():
    assignment = waiting(launched(cases=1, raters=2).raters[0]).first()
    rate(assignment)
    with pytest.raises(Refused, match="rated already"):
        decline(assignment)


def test_a_begun_response_comes_next_but_never_splits_a_case():
    study = launched(cases=9, systems=3, raters=3)
    given_up = waiting(study.raters[0]).last()
    rate(partner_of(given_up))
    taken = decline(given_up)
    assert list(waiting(taken.member)).index(taken) == 3


def test_a_coordinator_may_choose_the_replacement_but_not_anyone():
    study = launched(cases=1, systems=1, raters=5)
    held = Assignment.objects.get(slot=1)
    full, knowing, free = candidates(held.review, 1)
    study.members.filter(pk=full.pk).update(cap=0)
    rule_out([knowing.pk], held.review.case_id)
    assert candidates(held.review, 1) == [free]
    for unfit in (full, knowing, partner_of(held).member, study.admin):
        with pytest.raises(Refused, match="cannot rate"):
            release(held, study.admin, "Away", to=unfit)
    assert release(held, study.admin, "Away", to=free).member == free


@pytest.mark.parametrize("leave", [remove_member, withdraw])
def test_a_leavers_ratings_stay_and_the_rest_is_shared_out(leave):
    study = launched(cases=12, systems=1, raters=4)
    leaver = study.raters[0]
    rate(waiting(leaver).first())
    leave(leaver, study.admin)
    reconcile(study)
    assert list(Assignment.objects.live().filter(member=leaver).values_list("state")) == [("done",)]
    assert team_sizes() == {2}
    assert sorted(waiting(rater).count() for rater in study.raters[1:]) == [7, 8, 8]


def test_when_everyone_rates_the_team_decides_what_a_response_needs():
    study = launched(cases=1, systems=1, raters=3, design=EVERYONE)
    *stayers, leaver = study.raters
    for rater in stayers:
        finish(rater)
    withdraw(leaver, leaver)
    reconcile(study)
    assert Review.objects.values_list("state", "needed").get() == ("resolved", 2)
    rejoin(leaver, leaver)
    reconcile(study)
    assert Review.objects.values_list("state", "needed").get() == ("rating", 3)
    assert decline(waiting(leaver).get()) is None
    reconcile(study)
    assert Review.objects.values_list("state", "needed").get() == ("resolved", 2)


def test_late_cases_go_to_the_end_of_the_lists():
    study = launched(cases=3, raters=2)
    add_responses(study, 1, ["model-1", "model-3"])
    reconcile(study)
    for rater in study.raters:
        assert [a.review.case.code for a in waiting(rater)][-2:] == ["C004", "C004"]
    assert not study.systems.filter(letter="").exists()


def test_a_late_rater_gets_a_share_but_not_what_is_on_someones_screen():
    study = launched(cases=30, systems=1, raters=3)
    fronts = [list(waiting(rater)[:3]) for rater in study.raters]
    newcomer = make_member(study, "rater")
    reconcile(study)
    assert [waiting(rater).count() for rater in (*study.raters, newcomer)] == [15] * 4
    assert [list(waiting(rater)[:3]) for rater in study.raters] == fronts
    assert team_sizes() == {2}


@pytest.mark.parametrize("change", [{"excluded_reason": "Off topic"}, {"needs_review": True}])
def test_a_case_that_is_taken_out_and_put_back_is_rated_after_all(change):
    study = launched(cases=2, systems=1, raters=2)
    case = study.cases.filter(code="C001")
    rate(waiting(study.raters[0]).get(review__case__code="C001"))
    case.update(**change)
    reconcile(study)
    assert waiting(study.raters[1]).count() == 1
    case.update(excluded_reason="", needs_review=False)
    reconcile(study)
    assert [waiting(rater).count() for rater in study.raters] == [1, 2]


def test_overdue_work_goes_only_to_those_who_keep_up():
    study = launched(cases=6, systems=1, raters=3)
    for rater in study.raters:
        make_overdue(rater)
    reconcile(study)
    assert not Assignment.objects.filter(state="released").exists()
    prompt = study.raters[0]
    finish(prompt)
    Routing.objects.update(swept_at=None)
    reconcile(study)
    assert waiting(prompt).filter(due_at__gt=timezone.now()).count() == 2
    assert team_sizes() == {2}


def test_a_rating_that_comes_after_its_reassignment_is_no_surplus():
    study = launched(cases=1, systems=1, raters=3)
    late = Assignment.objects.get(slot=1)
    make_overdue(late.member)
    reconcile(study)
    assert not rate(late).counted
    assert team_sizes() == {2} and not waiting(late.member).exists()


def test_overdue_work_stays_with_someone_who_is_rating_now_or_if_the_protocol_says_so():
    busy = launched(cases=6, systems=1, raters=3)
    strict = launched(cases=6, systems=1, raters=3, design={"reassign_overdue": False})
    for study in (busy, strict):
        make_overdue(study.raters[0])
    rate(waiting(busy.raters[0]).first())
    for study in (busy, strict):
        reconcile(study)
    assert not Assignment.objects.filter(state="released").exists()


def test_an_extension_keeps_overdue_work_with_its_rater():
    study = launched(cases=6, systems=1, raters=3)
    late = study.raters[0]
    make_overdue(late)
    url = reverse("rater-progress", args=[study.slug, late.pk])
    client_for(study.admin).post(url, {"deed": "extend"})
    reconcile(study)
    assert [(a.due_at - timezone.now()).days for a in waiting(late)] == [6] * 4


def test_work_is_taken_from_someone_who_turns_out_to_have_written_it():
    study = launched(cases=1, systems=1, raters=3)
    author = Assignment.objects.get(slot=1).member
    study.responses.update(author="Dr Author")
    study.members.filter(pk=author.pk).update(name="Dr Author")
    reconcile(study)
    assert not waiting(author).exists() and team_sizes() == {2}


def test_a_prompt_rater_is_not_buried_and_gets_begun_responses_first(monkeypatch):
    monkeypatch.setattr(handover, "MOST_WAITING", 2)
    study = launched(cases=12, systems=1, raters=3)
    prompt, slow, slower = study.raters
    finish(prompt)
    begun = waiting(slow).filter(review__assignments__member=slower).last()
    rate(begun)
    make_overdue(slow)
    make_overdue(slower)
    reconcile(study)
    assert waiting(prompt).count() == 2 and waiting(prompt).first().review == begun.review


def test_asking_for_more_takes_whole_cases_from_the_end_of_a_list():
    study = launched(cases=30, systems=2, raters=3)
    eager, url = study.raters[0], reverse("ask-for-more", args=[study.slug])
    assert assign_more(eager) == 0
    finish(eager)
    assert "You have 10 more responses" in client_for(eager).post(url, follow=True).text
    assert len({assignment.review.case_id for assignment in waiting(eager)}) == 5
    assert team_sizes() == {2}


def test_asking_for_more_respects_caps_and_specialties():
    study = launched(cases=12, systems=1, raters=3)
    capped = study.raters[0]
    finish(capped)
    study.members.filter(pk=capped.pk).update(cap=9)
    assert assign_more(capped) == 1

    routed = launched(cases=12, systems=1, raters=1, design={"routing": "specialty"})
    for _ in range(2):
        make_member(routed, "rater", specialties=["Cardiology"])
    reconcile(routed)
    generalist = make_member(routed, "rater", generalist_for=["adult"])
    assert assign_more(generalist) == 0
    make_overdue(routed.members.filter(is_rater=True).order_by("pk")[1])
    assert assign_more(generalist) == 10


def test_a_retest_goes_with_its_first_showing_and_is_never_passed_on():
    study = launched(cases=8, systems=1, raters=3, design={"retest_share": 0.5})
    retest = waiting(study.raters[0]).filter(review__purpose="retest").first()
    first = waiting(study.raters[0]).get(
        review__response=retest.review.response, review__purpose="study"
    )
    assert first.position < retest.position
    before = Assignment.objects.filter(review__purpose="retest").count()
    decline(first)
    reconcile(study)
    retest.refresh_from_db()
    assert retest.state == "released"
    assert Assignment.objects.filter(review__purpose="retest").count() == before


def test_reconcile_writes_nothing_and_reads_little_when_only_ratings_came():
    study = launched(cases=20, raters=5)
    reconcile(study)
    rate(waiting(study.raters[0]).first())
    with CaptureQueriesContext(connection) as queries:
        reconcile(study)
    assert len(queries) <= 7
    assert all(query["sql"].startswith("SELECT") for query in queries)


def test_a_second_full_pass_changes_nothing():
    study = launched(cases=8, raters=3, design={"retest_share": 0.2})
    before = list(Assignment.objects.order_by("pk").values()), study.events.count()
    Routing.objects.update(swept_at=None)
    reconcile(study)
    assert (list(Assignment.objects.order_by("pk").values()), study.events.count()) == before


def test_beat_hands_each_study_to_a_worker(worker):
    study = launched(cases=1, raters=2)
    add_responses(study, 1, ["model-1"])
    reconcile_studies.delay()
    wait_for(lambda: Assignment.objects.count() == 6)


def _pairs_formed():
    teams = Review.objects.filter(purpose="study").prefetch_related("assignments")
    return [frozenset(a.member_id for a in review.assignments.live()) for review in teams]


@pytest.mark.parametrize("seed", range(3))
def test_cases_that_arrive_one_by_one_get_new_pairs(seed):
    study = launched(cases=2, systems=1, raters=4, seed=seed)
    for _ in range(2):
        add_responses(study, 2, ["model-1"])
        reconcile(study)
    assert len(set(_pairs_formed())) == 6


@pytest.mark.parametrize("overdue", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_reroute_goes_to_whoever_has_worked_least_with_the_partner(seed, overdue):
    study = launched(cases=4, systems=1, raters=5, seed=seed)
    stays, leaves, stranger, *known = study.raters
    Assignment.objects.all().delete()
    teams = [(stays, leaves), *((stays, rater) for rater in known), (stranger,)]
    reviews = list(Review.objects.order_by("pk"))
    for review, team in zip(reviews, teams, strict=True):
        for slot, member in enumerate(team, 1):
            review.assignments.create(member=member, slot=slot)
    if overdue:
        make_overdue(leaves)
        handover.reassign_overdue(Roster(study))
    else:
        decline(waiting(leaves).get())
    assert reviews[0].assignments.live().get(slot=2).member == stranger


@pytest.mark.parametrize("design", [{}, EVERYONE])
def test_overdue_work_that_a_judge_flagged_moves_once_someone_can_take_it(design):
    rules = {"judging": {"sample_share": 0.5}, "adjudication": {"rule": "none"}}
    study = launched("point-of-care", cases=2, systems=1, raters=2, design=design, **rules)
    judge = Judge.objects.create(study=study, name="J")
    for response in study.responses.all():
        part = next(iter(parts_of(study.protocol)))
        judge.scores.create(response=response, run=1, part=part, answers={}, harmful=True)
    reconcile(study)
    seats = Review.objects.get(purpose="judge_flagged").assignments
    slow = seats.get().member
    (other,) = set(study.raters) - {slow}
    for rater in study.raters:
        make_overdue(rater)
    reconcile(study)
    assert seats.get().member == slow
    extend(other, study.admin)
    reconcile(study)
    assert seats.live().get().member == other and seats.get(member=slow).reason == OVERDUE
