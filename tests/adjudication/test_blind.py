"""Studies that are rated by the people who run them."""

import re
from random import Random

import pytest

from ratings import access
from ratings.adjudication.actions import may_correct, open_items
from ratings.adjudication.desk import Desk
from ratings.models import Assignment, Referral, Review
from studies.models import Member
from tests.adjudication.steps import (
    all_vote,
    ballot_of,
    make_coordinators,
    rate_in_turn,
    seat,
    split,
    state,
    study_of,
    url,
    vote,
)
from tests.support.cast import client_for
from tests.support.launched import rate, waiting

pytestmark = pytest.mark.django_db


def page(member, name, *arguments):
    reply = client_for(member).get(url(name, member.study, *arguments), follow=True)
    return reply.content.decode().partition("<main")[2]


def outsider(study, review):
    return next(r for r in study.raters if not review.assignments.filter(member=r).exists())


@pytest.fixture
def study():
    study = study_of()
    study.review = study.reviews[0]
    make_coordinators(study.raters)
    Member.objects.filter(is_rater=True).update(is_panel=True)
    return study


def test_a_coordinator_with_a_rating_to_give_sees_nothing_of_the_case(study):
    rate_in_turn(study.review, {"harm": 1, "severity": 0}, {})
    third, flag = seat(study.review, 3).member, Referral.objects.get()
    assert "C001" not in page(third, "desk") + page(third, "panel")
    assert "serious harm" not in page(third, "desk")
    for name, ref in [("desk-item", study.review.ref), ("panel-item", flag.ref)]:
        client_for(third).post(url(name, study, ref), {"forgo": "1"})
        assert "Finish your ratings first" in page(third, name, ref)
    assert access.have_seen(study) == set()
    assert not access.may_see_results(third)


def test_looking_is_a_choice_and_whoever_looks_is_never_asked(study):
    rate_in_turn(study.review, {"harm": 1, "severity": 0})
    spare = outsider(study, study.review)
    assert "C001" not in page(spare, "desk") + page(spare, "panel")
    assert "may yet be asked" in page(spare, "desk-item", study.review.ref)
    assert access.could_be_asked(spare)
    client_for(spare).post(url("panel", study))
    assert "C001" in page(spare, "panel")
    rate(seat(study.review, 2))
    assert state(study.review) == "third"
    assert not waiting(spare)


def test_results_count_as_seeing_every_score_given_until_then():
    study = study_of(cases=2)
    early, late = study.reviews
    rate_in_turn(early, {})
    first = seat(early, 1)
    access.record_seen_all(first.member)
    assert access.have_seen(study) == {(first.member_id, early.case_id)}
    assert access.have_seen(study, [late.case_id]) == set()
    rate(seat(early, 2))
    assert may_correct(first)
    access.record_seen_all(first.member)
    assert not may_correct(first)


def test_a_rater_may_correct_until_they_open_the_vote(study):
    voters = split(study.review)
    assert may_correct(seat(study.review, 1))
    page(voters[0], "delphi-vote", ballot_of(study.review, voters[0]).pk)
    assert [may_correct(seat(study.review, slot)) for slot in (1, 2)] == [False, True]


def test_scores_are_not_shown_one_by_one_to_someone_who_rated(study):
    first, _ = split(study.review, scores=(4, 3))
    assert "open once everyone has rated" in page(first, "desk-item", study.review.ref)
    assert may_correct(seat(study.review, 1))
    assert "A reason." in page(study.admin, "desk-item", study.review.ref)


def test_votes_are_hidden_until_the_round_is_complete_and_then_name_nobody(study):
    voters = split(study.review)
    me, secret = voters[2], "Reason for {&#x27;correctness&#x27;: 0}."

    def mine():
        ballot = ballot_of(study.review, me).pk
        item = page(me, "desk-item", study.review.ref).partition("<h2>Ratings</h2>")[2]
        return [page(me, "delphi-vote", ballot), item]

    all_vote(study.review, voters, "correctness", (0, 1))
    assert not any(secret in t for t in [*mine(), page(study.admin, "desk-item", study.review.ref)])
    vote(study.review, me, correctness=1)
    others = [str(a.pk) for a in study.review.assignments.exclude(member=me)]
    for text in mine():
        assert secret in text
        assert "Colleague 2" in text
        assert not any(word in text for word in [*map(str, voters), *others, "System A"])


def test_delphi_waits_while_a_voter_may_be_needed_on_the_same_case():
    study = study_of(systems=2)
    disputed, sibling = study.reviews
    voters = split(disputed)
    assert [open_items(voter) for voter in voters] == [[], [], []]
    spare = outsider(study, sibling)
    assert "opens once" in page(spare, "delphi-vote", ballot_of(disputed, spare).pk)
    assert "opens once the other responses" in page(study.admin, "desk")
    split(sibling, scores=(4, 3, 3))
    assert [len(open_items(voter)) for voter in voters] == [1, 1, 1]


def test_three_raters_who_also_coordinate_reach_the_end_with_no_mail():
    """Between any two ratings, each of them opens every page that they are offered."""
    study, random = study_of(cases=2, systems=2), Random(1)
    make_coordinators(study.raters)
    Member.objects.filter(is_rater=True).update(is_panel=True)
    opinions = dict(zip(study.raters, (4, 3, 2), strict=True))
    while Review.objects.exclude(state="resolved").exists() or Desk(study.admin).open:
        before = study.events.count()
        for member in random.sample(study.raters, 3):
            if assignment := waiting(member).first():
                flag = {"harm": 1, "severity": 2} if opinions[member] == 2 else {}
                rate(Assignment.objects.get(pk=assignment.pk), correctness=opinions[member], **flag)
            do_what_is_offered(study, member)
        assert study.events.count() > before, "nobody can do anything"
    assert [review.resolutions.get().how for review in study.reviews] == ["consensus"] * 4
    assert Referral.objects.filter(verdict__reason="clarity").count() == 4


def do_what_is_offered(study, member):
    client, desk = client_for(member), page(member, "desk")
    for link in set(re.findall(r'href="([^"]+/desk/[0-9a-f-]{36}/)"', desk)):
        assert client.get(link).status_code == 200
    if untold := re.findall(r'name="round" value="([^"]+)"', desk):
        client.post(url("desk-told", study), {"round": untold})
    for item in open_items(member):
        client.post(item.url, {"answer-correctness": "3", "reason-correctness": "On reflection."})
    for link in re.findall(r'href="([^"]+/panel/[0-9a-f-]{36}/)"', page(member, "panel")):
        verdict = {"as": "verdict", "finding": "clear", "reason": "clarity"}
        client.post(link, verdict | {"standing": client.get(link).context["standing"]})


def test_the_desk_does_not_tell_a_third_rater_that_two_differed(study):
    split(study.review, scores=(4, 3))
    assert "C001" in page(study.admin, "desk")
    assert "C001" not in page(seat(study.review, 3).member, "desk")


def test_a_coordinator_who_rates_sees_no_letter(study):
    rater, *_ = split(study.review)
    for where in (["desk"], ["desk-item", study.review.ref]):
        assert "System A" in page(study.admin, *where)
        assert "C001" in (shown := page(rater, *where)) and "System A" not in shown
