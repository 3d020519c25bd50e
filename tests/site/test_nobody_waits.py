"""SQLite has one write lock, which long work must hold briefly and hand on."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files import locks
from django.db import connection, transaction

from ratings.adjudication import dossier
from ratings.importing.actions import Import, import_contents
from ratings.models import Assignment, Review
from studies.cases import wording
from studies.cases.adding import add_cases
from studies.cases.clearing import set_listed
from studies.models import Response, Study
from studies.responses import masking
from studies.responses.actions import add_system
from studies.tables.rows import NOWHERE, CaseRow, Contents, RatingRow, ResponseRow
from tests.support.factories import make_study
from tests.support.services import wait_for


@pytest.mark.parametrize("wrap", [transaction.atomic, lambda write: write])
def test_a_write_gets_in_between_two_batches(transactional_db, wrap):
    batches, waiting = (Study.objects.filter(pk=make_study().pk) for _ in range(2))

    def write():
        try:
            wrap(lambda: waiting.update(title="In"))()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        for _ in range(3):
            waiting.update(title="Out")
            with transaction.atomic():
                batches.update(title="A batch")
                written = pool.submit(write)
                _until_it_waits()
            with transaction.atomic():
                assert waiting.get().title == "In"
            written.result()


def _until_it_waits():
    if connection.vendor != "sqlite":  # PostgreSQL locks rows, so the write simply goes through.
        return wait_for(Study.objects.filter(title="In").exists)

    def is_taken():
        if free := locks.lock(connection.turnstile, locks.LOCK_EX | locks.LOCK_NB):
            locks.unlock(connection.turnstile)
        return not free

    return wait_for(is_taken)


def _file_of_everything():
    responses = [ResponseRow("new", name, "I am MedBot.") for name in ("medbot", "Another  one")]
    rating = RatingRow("new", "medbot", 1, "A", "independent", None, None, NOWHERE)
    rating.answers = {"accuracy": 4}
    cases = {"new": CaseRow("new", "MRN 1234567")}
    return Contents(cases, dict(enumerate(responses)), ratings=[rating])


def test_an_import_reads_its_text_and_runs_the_rule_before_it_locks(transactional_db, monkeypatch):
    study, locked = make_study("patient-education", cases=1, systems=["MedBot"]), []
    for module, name in ((masking, "mask"), (wording, "has_findings"), (dossier, "adjudicate")):
        real = getattr(module, name)
        monkeypatch.setattr(
            module,
            name,
            lambda *a, real=real: locked.append(connection.in_atomic_block) or real(*a),
        )
    import_contents(study, study.admin, "ratings", _file_of_everything())
    assert locked == [False] * 4
    assert study.cases.get(code="new").needs_review
    assert not study.responses.filter(text__contains="MedBot").exists()
    assert Review.objects.get().assignments.count() == 1


def test_an_import_heeds_what_changed_while_it_was_reading(db):
    study = make_study()
    cases = {code: CaseRow(code, f"Seen at Mercy, visit {code}") for code in "12"}
    ready = Import(study, "responses", Contents(cases, {1: ResponseRow("1", "A", "I am MedBot.")}))
    add_cases(study, study.admin, [cases["1"]])
    set_listed(study, study.admin, ["Mercy"])
    add_system(study, study.admin, "MedBot")
    assert ready.save(study.admin).counts["case"] == (1, 1)
    assert not study.cases.usable().exists()
    assert study.responses.get().text == "I am [name hidden]."


def test_a_few_rows_are_found_without_reading_the_whole_study(db):
    for found in (
        Review.objects.filter(study=1, case__in=range(300)),
        Response.objects.filter(study=1, case__in=range(300)),
        Assignment.objects.filter(review__study=1, review__response__in=range(300)),
    ):
        assert "(study_id=?" not in found.explain()
