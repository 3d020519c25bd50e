"""Work grows no faster than the data. Queries and SQLite's own steps are counted, never time."""

from copy import deepcopy

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from analysis.dataset import batches
from analysis.dataset.load import load_dataset
from benchmarks import workload
from ratings.models import Assignment, Rating, Review
from studies import audit
from tests.routes import editor
from tests.support import cast as planted
from tests.support.api import Program
from tests.support.factories import add_responses, best_answers, make_member
from tests.support.routes import address, table

# Files take seconds to write, from the data that is counted below. The editor reads no rows.
LEFT_OUT = {"download-report", "download-figure", "download-data", "api-get-report", "api-get-file"}
LEFT_OUT |= {"api-openapi", *editor.ROUTES}
MORE_CASES = 4


def grow(cast):
    study = cast.study
    for response in add_responses(study, MORE_CASES, planted.SYSTEMS):
        rater = make_member(study, "rater")
        review = Review.objects.create(study=study, case=response.case, response=response, needed=2)
        Assignment.objects.create(review=review, member=cast.rater, slot=1, position=99)
        done = Assignment.objects.create(review=review, member=rater, slot=2, state="done")
        answers = best_answers(study.protocol)
        rating = Rating.objects.create(assignment=done, answers=answers, protocol_number=1)
        audit.record(study, rater, "rating.submitted", rating, counted=True)


def queries_of(cast, name, route):
    role = next(r for r in ("admin", "site_admin", "rater", "panel") if r in route.allowed)
    with transaction.atomic():
        cast = deepcopy(cast)  # Preparing a route changes its objects too.
        url, who = address(name, cast), getattr(cast, role)
        client = Program(who) if route.by_token else planted.client_for(who)
        with CaptureQueriesContext(connection) as queries:
            response = client.get(url, route.data)
            list(response.streaming_content) if response.streaming else None
        transaction.set_rollback(True)
    return len(queries)


def test_no_page_makes_more_queries_in_a_larger_study(cast, monkeypatch):
    # The analysis is left to a worker, as in any large study. It is counted below.
    monkeypatch.setattr("analysis.results.keeping.LIGHT", 0)
    pages = {
        name: route
        for name, route in table().items()
        if route.method == "get" and route.allowed and name not in LEFT_OUT
    }
    before = {name: queries_of(cast, name, route) for name, route in pages.items()}
    grow(cast)
    after = {name: queries_of(cast, name, route) for name, route in pages.items()}
    assert len(pages) > 70
    # A page may ask one thing more of other data, but never something for each new row.
    assert {name: (before[name], n) for name, n in after.items() if n > before[name] + 1} == {}


def steps_to_load(study):
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 100)
    try:
        load_dataset(study, named=True)
    finally:
        connection.connection.set_progress_handler(None, 0)
    return len(steps)


@pytest.mark.django_db
def test_a_report_reads_each_rating_once_and_no_batch_reads_the_rest(monkeypatch):
    monkeypatch.setattr(batches, "RESPONSES_AT_ONCE", 8)
    study = workload.half_rated(40, 4)
    with CaptureQueriesContext(connection) as queries:
        load_dataset(study, named=True)
    assert sum('"ratings_rating"."answers"' in query["sql"] for query in queries) == 40 // 8
    if connection.vendor == "sqlite":
        assert 5 * steps_to_load(study) > steps_to_load(workload.half_rated(160, 4))
