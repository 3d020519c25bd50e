"""`prepared` reaches into Django's query compiler, so its results are held to the ORM's own."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from clineval.base.prepared import prepared
from ratings.models import Assignment
from studies.models import Case
from tests.rater.support import running_study


def test_it_runs_the_same_sql_and_gives_the_same_rows_as_the_orm(db):
    def build(pk, *codes):
        found = Assignment.objects.filter(pk=pk, review__case__code__in=codes, round=0)
        return found.select_related("review__case")

    study, run = running_study(), prepared(build)
    first, second = (assignment.pk for assignment in study.list[:2])
    for arguments in [(first, "C001"), (second, "C001"), (second, "C001", "C002"), (first, "'")]:
        with CaptureQueriesContext(connection) as queries:
            ours, theirs = run(*arguments), list(build(*arguments))
            assert [(a.pk, a.created_at, a.review.case.specialties) for a in ours] == [
                (a.pk, a.created_at, a.review.case.specialties) for a in theirs
            ]
        sent = [query["sql"].replace("(", "").replace(")", "") for query in queries]
        assert len(sent) == 2 and sent[0] == sent[1]


def test_it_builds_once_and_keeps_no_rows(db):
    study, builds = running_study(), []

    @prepared
    def texts(code):
        builds.append(code)
        return Case.objects.filter(code=code).values_list("text", flat=True)

    assert texts("C001") == ["Question 1?"]
    study.cases.update(text="Changed")
    assert texts("C001") == ["Changed"] and len(builds) == 1


@pytest.mark.postgresql
def test_postgresql_keeps_its_plan_and_no_other(db):
    def build(code):
        return Case.objects.filter(code=code).values_list("needs_review")

    run = prepared(build)
    for code in ("C001", "C002", "C003"):
        assert run(code) == list(build(code))
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT generic_plans + custom_plans FROM pg_prepared_statements"
            " WHERE statement LIKE '%needs_review\" FROM \"studies_case%'"
        )
        assert cursor.fetchall() == [(3,)]
