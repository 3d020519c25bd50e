"""The rater's pages over HTTP: as the script uses them, and as a browser with no script does."""

import re
from datetime import timedelta
from html import unescape

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django.utils.html import strip_tags
from django.utils.translation.trans_real import DjangoTranslation

from clineval.accounts import mail
from ratings import access
from ratings.models import Assignment, ProblemReport, Rating, Sight, Standing
from ratings.rater.actions import submit_rating
from ratings.rater.problems import open_problems, report_problem
from studies.actions import move
from studies.models import Study
from tests.rater.support import JSON, fields, list_of, running_study, saved, scores, url
from tests.support.cast import client_for
from tests.support.factories import best_answers, make_member, make_study

SOURCE = {"title": "Sore throat guideline", "text": "Ten days.", "url": "javascript:alert(1)"}


@pytest.fixture
def study(db):
    found = running_study()
    found.client = client_for(found.rater)
    return found


def post(study, data, index=0, name="rate-item", **options):
    return study.client.post(url(study, name, study.list[index]), data, **options)


def page_of(study):
    return client_for(study.rater).get(url(study)).text


def test_a_browser_without_script_can_rate(study):
    page = study.client.get(url(study)).text
    assert "Question 1?" in page and "data-key" in page
    page = post(study, fields(scores(4)), follow=True)
    assert page.context["item"]["id"] == str(study.list[1].pk) and "Rating saved." in page.text
    assert saved(study.list[0]) == ["444"]


def test_a_refused_form_comes_back_filled_in(study):
    page = post(study, fields({"accuracy": 4, "relevance": 9}))
    assert page.status_code == 400 and not Rating.objects.exists()
    assert set(page.context["problems"]) == {"completeness", "relevance"}
    assert 'name="answer-accuracy" value="4" autocomplete="off" checked' in page.text


def test_one_request_saves_and_brings_only_what_the_page_lacks(study):
    held = ",".join(str(assignment.pk) for assignment in study.list[1:3])
    reply = post(study, fields(scores(4), held=held), headers=JSON).json()
    assert reply["outcome"] == "saved" and len(reply["queue"]) == 3
    assert [item["id"] for item in reply["items"]] == [str(study.list[3].pk)]


@pytest.mark.parametrize("preset", ["patient-education", "point-of-care"])
def test_a_cycle_takes_the_same_few_queries_in_a_small_and_a_large_study(db, preset):
    counts = []
    for cases in (4, 200):
        study = running_study(preset, cases=cases, raters=2)
        study.client, answers = client_for(study.rater), best_answers(study.protocol)
        study.client.get(url(study))
        submit_rating(study.raters[1], list_of(study.raters[1])[0].pk, answers)
        with CaptureQueriesContext(connection) as queries:
            assert post(study, fields(answers), headers=JSON).json()["outcome"] == "saved"
        counts.append(sum("SAVEPOINT" not in query["sql"] for query in queries))
    assert counts[0] == counts[1] <= 15


def test_calling_a_third_rater_takes_the_same_queries_in_a_small_and_a_large_team(db):
    counts = []
    for raters in (4, 30):
        study = running_study("point-of-care", raters=raters, design={"routing": "none"})
        study.client, answers = client_for(study.rater), best_answers(study.protocol)
        study.client.get(url(study))
        submit_rating(study.raters[1], list_of(study.raters[1])[0].pk, answers)
        with CaptureQueriesContext(connection) as queries:
            post(study, fields(answers | {"correctness": 3}), headers=JSON)
        assert study.list[0].review.assignments.filter(slot=3).exists()
        counts.append(sum("SAVEPOINT" not in query["sql"] for query in queries))
    assert counts[0] == counts[1] <= 21


def test_a_raters_request_never_loads_the_key(study):
    with CaptureQueriesContext(connection) as queries:
        study.client.get(url(study))
        post(study, fields(scores(4)), headers=JSON)
        study.client.get(url(study, "rate-item", study.list[0]))
        study.client.get(url(study, "my-ratings"))
    sql = " ".join(query["sql"] for query in queries)
    assert not [name for name in ("system", '"author"', '"original"', '"withheld"') if name in sql]


@pytest.mark.parametrize("junk", ["nan", "-5", "1e999", "soon", ""])
def test_bad_bookkeeping_does_not_cost_the_rating(study, junk):
    extras = dict.fromkeys(["seconds", "at", "version", "submission", "protocol"], junk)
    assert post(study, fields(scores(4), **extras), headers=JSON).json()["outcome"] == "saved"
    assert (Rating.objects.get().seconds, Rating.objects.get().protocol_number) == (None, 1)


def test_a_rater_who_must_consent_again_keeps_their_answers_and_gets_no_text(study):
    Standing.objects.all().delete()
    reply = post(study, fields(scores(4)), headers=JSON).json()
    assert (reply["outcome"], reply["items"]) == ("refused", [])
    assert Assignment.objects.get(pk=study.list[0].pk).draft["answers"] == scores(4)
    assert study.client.get(url(study, "rate-item", study.list[0])).status_code == 302


@pytest.mark.parametrize("shown", [True, False])
def test_the_reference_is_sent_only_where_the_protocol_shows_it(db, shown):
    study = running_study(design={"show_reference": shown})
    study.cases.update(reference="The textbook answer")
    assert ("The textbook answer" in page_of(study)) == shown


def test_sections_are_shown_under_their_headings_unless_withheld(db):
    sections = [
        {"key": "exam", "name": "Examination"},
        {"key": "dx", "name": "D", "withheld": True},
    ]
    study = running_study(case_sections=sections)
    study.cases.update(sections={"exam": "Soft abdomen", "dx": "Appendicitis"})
    page = page_of(study)
    assert "Examination</h3>" in page and "Soft abdomen" in page and "Appendicitis" not in page


@pytest.mark.parametrize("all_cite", [True, False])
def test_citations_are_hidden_when_they_would_give_a_system_away(db, all_cite):
    study = running_study(systems=2, design={"citations": "if_all_cite"})
    citing = study.responses.all() if all_cite else study.responses.filter(system__name="model-1")
    citing.update(text="Give penicillin [1].", citations=[SOURCE])
    page = page_of(study)
    assert "Give penicillin" in page and 'href="javascript' not in page
    assert ("Sore throat guideline" in page) == ("[1]" in page) == all_cite


def test_an_excluded_case_is_withdrawn_from_every_page_at_once(study):
    post(study, fields(scores(4)))
    study.cases.filter(code__in=["C001", "C002"]).update(excluded_reason="Names a patient")
    addresses = [url(study), url(study, "my-ratings")]
    addresses += [url(study, "rate-item", assignment) for assignment in study.list[:2]]
    pages = " ".join(study.client.get(address).text for address in addresses)
    assert "Question 3?" in pages and "Question 1?" not in pages and "Question 2?" not in pages


def test_a_locked_rating_is_shown_with_no_form(study):
    post(study, fields(scores(4)))
    review = study.list[0].review
    access.record_seen(study.rater, [(review.case_id, review.response_id)])
    page = study.client.get(url(study, "rate-item", study.list[0])).text
    assert "only a coordinator" in page and "answer-accuracy" not in page


def test_a_late_rating_is_visibly_uncounted(study):
    move(study, Study.State.CLOSED)
    reply = post(study, fields(scores(4)), headers=JSON).json()
    assert reply["outcome"] == "uncounted" and "does not count" in reply["warning"]
    assert "Kept, not counted" in study.client.get(url(study, "my-ratings")).text
    assert "This study has closed" in study.client.get(url(study)).text


def test_before_launch_there_is_nothing_to_rate(db):
    study = make_study(cases=1, raters=1, instructions="")
    page = client_for(study.raters[0]).get(url(study), follow=True)
    assert "Question 1?" not in page.text and page.status_code == 200


@pytest.mark.parametrize(("days", "words"), [(3, "due "), (-1, "Overdue")])
def test_the_due_date_is_shown(study, days, words):
    Assignment.objects.update(due_at=timezone.now() + timedelta(days=days))
    assert words in page_of(study)


def test_declining_twice_takes_one_response_off_the_list(study):
    for _ in range(2):
        post(study, {"reason": "A nephrologist"}, name="rate-decline")
    assert [a.state for a in list_of(study.rater)] == ["declined", "waiting", "waiting", "waiting"]
    assert "You declined it" in study.client.get(url(study, "rate-item", study.list[0])).text


def test_a_problem_is_reported_once_and_dealt_with(study):
    assert post(study, {"kind": "other"}, name="rate-problem").context["form"].errors["note"]
    for _ in range(2):
        post(study, {"kind": "broken", "note": "<b>Cut</b>", "put-off": ""}, name="rate-problem")
    assert list_of(study.rater)[-1] == study.list[0]
    staff, address = client_for(study.admin), url(study, "problem", ProblemReport.objects.get())
    assert address in staff.get(url(study, "problems")).text
    assert "&lt;b&gt;Cut" in staff.get(address).text
    staff.post(address)
    assert not open_problems(study).exists()


def test_a_coordinator_who_rates_reads_no_report_on_a_case_still_to_rate(db):
    study = running_study(raters=2)
    study.members.filter(pk=study.raters[1].pk).update(is_coordinator=True)
    address = url(study, "problem", report_problem(study.list[0], "other", "Plainly wrong"))
    staff = client_for(study.raters[1], by_link=False)
    assert address not in staff.get(url(study, "problems")).text
    assert "Plainly wrong" not in staff.get(address).text


def test_a_coordinator_who_may_be_needed_is_asked_before_looking(db):
    study = running_study("point-of-care", raters=2)
    address = url(study, "problem", report_problem(study.list[0], "other", "Plainly wrong"))
    staff = client_for(make_member(study, "coordinator", "rater"))
    assert "Plainly wrong" not in staff.get(address).text and not Sight.objects.exists()
    assert "Plainly wrong" in staff.post(address, {"forgo": ""}, follow=True).text
    assert Sight.objects.exists() and open_problems(study).exists()


def test_a_coordinator_enters_a_correction(study):
    post(study, fields(scores(4)))
    staff, address = client_for(study.admin), url(study, "amend-rating", study.list[0])
    assert staff.post(address, fields(scores(2), version=1)).context["form"].errors["reason"]
    assert staff.post(address, fields(scores(2), version=1, reason="Asked")).status_code == 302
    assert saved(study.list[0]) == ["444", "222"]


def test_coordinators_are_mailed_once_a_day_with_nothing_of_the_report(study, mail_server):
    for assignment in study.list[:2]:
        report_problem(assignment, "identifiers", "It names Mrs X")
    mail.deliver()
    assert [sent.to for sent in mail_server] == [[study.admin.email]]
    assert "Mrs X" not in mail_server[0].body and url(study, "problems") in mail_server[0].body


def test_an_expired_session_opens_nothing(study):
    assert study.client.get(url(study)).status_code == 200
    Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1))
    assert study.client.get(url(study)).status_code == 302


def test_every_word_on_a_raters_pages_is_marked_for_translation(study, monkeypatch):
    monkeypatch.setattr(DjangoTranslation, "gettext", lambda self, text: f"«{text}»")
    post(study, fields(scores(4)))
    names = [("rate", None), ("my-ratings", None)]
    names += [(name, study.list[0]) for name in ("rate-item", "rate-decline", "rate-problem")]
    pages = " ".join(study.client.get(url(study, *name)).text for name in names)
    unmarked = re.sub(r"(?s)«.*?»|<(script|kbd|time).*?</\1>", " ", pages)
    data = f"{study.document} {study.title} {study.rater} ClinEval Question Answer to C"
    words = re.compile(r"[A-Za-z]+")
    shown = set(words.findall(unescape(strip_tags(unmarked.replace("<", " <")))))
    assert "Accuracy" in shown and shown - set(words.findall(data)) == set()
