"""Slow requests, left to a worker."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from generation.knowledge import views as knowledge
from generation.models import Call, Document, Run
from generation.runs import actions as runs
from studies.jobs import views, work
from studies.models import Job, JobFile, Study
from tests.support.cast import client_for
from tests.support.factories import make_member, make_study
from tests.support.generation import make_connection, make_system, start, study_with_cases

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(views, "MANY_CASES", 1)
    monkeypatch.setattr(knowledge, "MANY_BYTES", 1)


def finish(client, left):
    """The page that is shown once the worker has been."""
    pk, waiting = left.url.rpartition("job=")[2], client.get(left.url).text
    assert "Waiting for a worker" in waiting and f'id="job-{pk}"' in waiting
    for _ in range(2):  # Its message can arrive twice.
        work.do_job(pk)
    return client.get(left.url, follow=True)


def ask_to_clone(study):
    client = client_for(study.admin)
    form = {"title": "Again", "parts": "cases"}
    return client, client.post(f"/studies/{study.slug}/protocol/clone/", form)


def test_a_large_study_is_cloned_once_by_a_worker():
    client, left = ask_to_clone(make_study(cases=3))
    assert Study.objects.count() == 1
    assert "This draft is a clone" in finish(client, left).text
    assert Study.objects.get(title="Again").cases.count() == 3
    assert Job.objects.get().asked is None


def test_a_small_study_is_cloned_at_once():
    ask_to_clone(make_study(cases=1))
    assert Study.objects.count() == 2 and not Job.objects.exists()


def test_the_worker_checks_the_role_again():
    study = make_study(cases=3)
    _, left = ask_to_clone(study)
    study.members.update(is_admin=False, is_coordinator=True)
    work.do_job(left.url.rpartition("job=")[2])
    assert Job.objects.get().answer["refusal"] == work.GONE and Study.objects.count() == 1


def test_an_answer_is_for_whoever_asked():
    study = study_with_cases(3)
    make_system(study, make_connection("http://127.0.0.1"))
    client, address = client_for(study.admin), f"/studies/{study.slug}/systems/generate/"
    left = client.get(address)
    assert "Generate 3 responses" in finish(client, left).text
    assert client_for(make_member(study, "coordinator")).get(left.url).url == address
    Job.objects.update(seen_at=timezone.now() - work.FRESH)
    assert client.get(left.url).url == address


def test_a_workers_page_can_be_posted_and_its_calls_are_queued_in_batches(monkeypatch):
    monkeypatch.setattr(runs, "QUEUED_AT_ONCE", 2)
    study, client = study_with_cases(5), Client(enforce_csrf_checks=True)
    make_system(study, make_connection("http://127.0.0.1"))
    client.force_login(study.admin.user)
    left = client.get(f"/studies/{study.slug}/systems/generate/")
    token = finish(client, left).text.rpartition('"csrfmiddlewaretoken" value="')[2][:64]

    def post(hosts):
        form = {"csrfmiddlewaretoken": token, "hosts": hosts}
        return finish(client, client.post(left.url, form, headers={"Referer": left.url}))

    post("elsewhere")
    again = Job.objects.get(answer__isnull=True)
    work.do_job(again.pk)
    assert "The hosts have changed" in client.get(f"{again.path}?job={again.pk}").text
    post("127.0.0.1")
    assert sorted(Run.objects.get().calls.values_list("position", flat=True)) == [0, 1, 2, 3, 4]
    assert study.events.get(action="run.started").detail["calls"] == 5


@pytest.mark.parametrize(("state", "queued"), [("finished", 5), ("paused", 5), ("cancelled", 2)])
def test_a_run_that_changes_while_it_is_queued(monkeypatch, state, queued):
    monkeypatch.setattr(runs, "QUEUED_AT_ONCE", 2)
    monkeypatch.setattr(runs, "report_progress", lambda *_: Run.objects.update(state=state))
    study = study_with_cases(5)
    make_system(study, make_connection("http://127.0.0.1"))
    assert start(study).state == state.replace("finished", "running")
    assert Call.objects.count() == queued


def test_documents_are_read_by_a_worker_all_or_none():
    study = make_study()
    client = client_for(study.admin)

    def upload(*names):
        files = [SimpleUploadedFile(name, f"Rest, says {name}.".encode()) for name in names]
        form = {"name": "Guides", "files": files}
        return finish(client, client.post(f"/studies/{study.slug}/knowledge/", form)).text

    assert "b.pdf" in upload("a.txt", "b.pdf") and not Document.objects.exists()
    assert Job.objects.get().share_done == 0.5
    assert "is ready" in upload("a.txt", "b.md") and Document.objects.count() == 2
    assert not JobFile.objects.exists()


def test_a_failure_and_a_dead_worker_are_both_told(monkeypatch):
    study = make_study(cases=3)
    client, left = ask_to_clone(study)
    Job.objects.update(leased_until=timezone.now())
    assert "The server stopped" in client.get(left.url).text
    Job.objects.update(leased_until=None)
    monkeypatch.setattr("clineval.site.cloning.clone_study", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        work.do_job(Job.objects.get().pk)
    assert "It failed" in client.get(left.url, follow=True).text


def test_after_a_dead_worker_the_way_back_is_to_the_page_that_asked():
    study = study_with_cases(3)
    client, systems = client_for(study.admin), f"/studies/{study.slug}/systems/"
    recipe = make_system(study, make_connection("http://127.0.0.1"))
    remove = reverse("remove-system", args=[study.slug, recipe.pk])
    left = client.post(remove, headers={"Referer": systems})
    Job.objects.update(leased_until=timezone.now())
    assert f'<a href="{systems}">Go back' in client.get(left.url).text


def test_the_page_of_progress_gives_way_to_a_refusal(open_as):
    study = study_with_cases(3)
    page = open_as(study.admin, reverse("generate", args=[study.slug]))
    page.get_by_text("Waiting for a worker").wait_for()
    Job.objects.update(answer={"refusal": work.FAILED})
    page.get_by_text(work.FAILED).wait_for(timeout=10_000)


def test_beat_finds_a_lost_job_and_forgets_old_ones(monkeypatch):
    monkeypatch.setattr(work, "ring", lambda task, pk: task(pk))
    ask_to_clone(make_study(cases=3))
    work.tend_jobs()
    assert Study.objects.count() == 2
    Job.objects.update(created_at=timezone.now() - work.KEPT_FOR - timedelta(seconds=1))
    work.tend_jobs()
    assert not Job.objects.exists()


def test_all_of_a_list_is_changed_in_short_writes(monkeypatch):
    monkeypatch.setattr("studies.cases.views.CHANGED_AT_ONCE", 2)
    study = make_study(cases=5)
    client, form = client_for(study.admin), {"do": "exclude", "everything": 1, "reason": "Why"}
    left = client.post(f"/studies/{study.slug}/cases/?status=included", form)
    assert "5 cases excluded" in finish(client, left).text
    assert [e.detail["cases"] for e in study.events.filter(action="cases.excluded")] == [2, 2, 1]


def test_a_glossary_is_applied_in_short_writes(monkeypatch):
    monkeypatch.setattr("studies.cases.expanding.AT_ONCE", 2)
    study = make_study(cases=3)
    client, page = client_for(study.admin), f"/studies/{study.slug}/cases/glossary/"
    client.post(page, {"save": 1, "terms": "Question = Query"})
    assert "3 changes made" in finish(client, client.post(page, {"accept": "all"})).text
    assert study.cases.filter(text__startswith="Query").count() == 3
    assert study.events.filter(action="glossary.applied").count() == 2


def test_a_kept_page_goes_when_an_identifier_is_removed(monkeypatch):
    monkeypatch.setattr(knowledge, "MANY_PASSAGES", -1)
    study = study_with_cases(1)
    study.cases.update(text="Write to ann@example.org today.")
    client, recipe = client_for(study.admin), make_system(study)
    left = client.get(f"/studies/{study.slug}/systems/{recipe.pk}/")
    assert "ann@example.org" in finish(client, left).text
    study.cases.update(needs_review=True)
    client.post(f"/studies/{study.slug}/cases/identifiers/", {"remove_all": 1})
    assert not Job.objects.exists()
