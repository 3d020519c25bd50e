import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from clineval.accounts.models import Mail
from ratings.adjudication.desk import Desk
from studies.links import link_to_copy
from tests.adjudication.steps import final, rate_in_turn, seat, split, study_of, tell, url
from tests.methods import support as methods
from tests.support.cast import client_for
from tests.support.factories import make_member

pytestmark = pytest.mark.django_db


def one_of_each(reviews):
    lacks_third, in_delphi, flagged = reviews
    split(lacks_third, scores=(4, 3))
    split(in_delphi)
    rate_in_turn(flagged, {"harm": 1, "severity": 1})


def steer(study, review, **sent):
    item = url("desk-item", study, review.ref)
    address = url("desk-steer", study, review.ref)
    return client_for(study.admin).post(address, sent, follow=True, headers={"referer": item}).text


def test_one_list_oldest_first_says_what_from_whom_and_until_when():
    study = study_of(cases=4)
    panel = make_member(study, "panel")
    one_of_each(study.reviews[:3])
    tell(study, study.reviews[1])
    desk, third = Desk(study.admin), seat(study.reviews[0], 3)
    assert [(w.what, w.who, w.until) for w in (x.waiting for x in desk.lines(desk.keys("")))] == [
        ("A third rating", str(third.member), third.due_at),
        (
            "Delphi round 1 on correctness",
            ", ".join(map(str, study.raters)),
            study.reviews[1].rounds.get().deadline,
        ),
        ("The panel's verdict, urgently", str(panel), None),
    ]
    assert len(desk.keys("rating")) == 2
    assert len(Desk(study.admin, study.reviews[1].case.code).open) == 1


def test_the_desk_takes_no_more_queries_for_more_items():
    study, counts = study_of(cases=9), []
    client = client_for(study.admin)
    client.get(url("desk", study))
    for start in (0, 3, 6):
        one_of_each(study.reviews[start : start + 3])
        with CaptureQueriesContext(connection) as queries:
            client.get(url("desk", study))
        counts.append(len(queries))
    assert len(set(counts)) == 1


def test_a_coordinator_reminds_and_reassigns_a_third(mail_server):
    study = study_of(raters=4)
    review = study.reviews[0]
    pair = split(review, scores=(4, 3))
    slow = seat(review, 3).member
    assert "1 reminder sent" in steer(study, review, do="remind")
    assert "Nobody was mailed" in steer(study, review, do="remind")
    assert Mail.objects.latest("pk").to == slow.email
    (other,) = set(study.raters) - {*pair, slow}
    assert f"{other} has it now" in steer(study, review, do="reassign", slot=3, member=other.pk)
    assert seat(review, 3).member == other


@pytest.mark.parametrize(
    ("sent", "why"),
    [
        ({"do": "extend", "days": "9999999999999"}, "1 to 90 days"),
        ({"do": "extend"}, "1 to 90 days"),
        ({"do": "remind"}, "No mail server"),
        ({"do": "reassign", "slot": 1}, "given in the meantime"),
        ({"do": "close", "round": 2}, "has ended"),
        ({}, "Choose one of the actions"),
    ],
)
def test_what_cannot_be_done_is_refused_on_the_items_page(sent, why):
    study = study_of()
    split(study.reviews[0])
    assert why in steer(study, study.reviews[0], **sent)


def test_a_refused_decision_keeps_what_was_typed():
    study = study_of()
    review, client = study.reviews[0], client_for(study.admin)
    split(review)
    address = url("desk-item", study, review.ref)
    sent = {"participants": "All three", "reason": "The <b>dose</b> is right."}
    page = client.post(address, sent | {"score-severity": 1}).text
    assert "can be decided only when" in page
    assert "The &lt;b&gt;dose&lt;/b&gt; is right." in page
    page = client.post(address, sent | {"score-correctness": 4}, follow=True).text
    assert "Took part: All three" in page
    assert final(review).how == "decision"


def test_without_mail_the_desk_writes_to_third_raters_voters_and_the_panel():
    study = study_of(cases=3)
    panel = make_member(study, "panel")
    one_of_each(study.reviews)
    page = client_for(study.admin).get(url("desk", study))
    letters = {letter.member: letter for letter in page.context["letters"]}
    third = seat(study.reviews[0], 3).member
    assert letters.keys() == {*study.raters, panel}
    assert (letters[third].summary, letters[panel].summary) == ("1 rating, 1 vote", "1 flag")
    assert "waiting for your rating" in letters[third].text and "third" not in letters[third].text
    assert all(link_to_copy(member, study.admin) in letters[member].text for member in letters)


def test_with_mail_the_desk_writes_only_to_those_without_an_address(mail_server):
    study = study_of(cases=3)
    panel = make_member(study, "panel", user=None)
    one_of_each(study.reviews)
    page = client_for(study.admin).get(url("desk", study))
    assert [letter.member for letter in page.context["letters"]] == [panel]


def test_an_item_spells_out_its_checklist_and_only_lists_that_can_fill_are_offered():
    study = methods.study_of(methods.CHECKLIST, cases=1, systems=1, raters=1)
    methods.rate_all(study)
    client = client_for(study.admin)
    desk = client.get(url("desk", study), {"kind": "resolved"}).context
    assert [key for key, _, _ in desk["tabs"]] == ["", "rating", "resolved"]
    rows = client.get(url("desk-item", study, desk["lines"][0].ref)).context["casefile"].table()
    said = [(row["wording"], row["cells"][0].score) for row in rows]
    assert said[1:] == [("Gives the dose", "Met"), ("Advises doubling it", "Does not do this")]
