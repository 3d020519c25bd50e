import html
import re
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from analysis.exports.codebook import TITLES
from analysis.models import KeptResults
from analysis.render import plain_data
from analysis.report import tree
from analysis.results import keeping
from analysis.results.selection import Selection
from ratings.access import have_seen
from ratings.models import Assignment, Rating
from studies import audit
from studies.models import Study
from tests.report.samples import csv_rows, text_of, unpacked
from tests.report.simulated import SYSTEMS, simulated_study
from tests.support.cast import client_for
from tests.support.factories import make_member
from tests.support.launched import launched, rate, waiting

pytestmark = pytest.mark.django_db


def get(member, name, **query):
    return client_for(member).get(reverse(name, args=[member.study.slug]), query)


def download(member, name, **query):
    return b"".join(get(member, name, **query).streaming_content)


def drills(page):
    """The address of each piece of a bar, with the count that it stands for."""
    found = re.findall(r'<a href="([^"]*score=[^"]*)"><title>[^<]*: (\d+)</title>', page.text)
    return [(html.unescape(address), int(n)) for address, n in dict.fromkeys(found)]


def test_names_are_for_key_holders_until_the_study_is_unblinded():
    study = simulated_study()
    coordinator = make_member(study, "coordinator")
    for name in ("results", "worst-responses", "results-responses"):
        assert SYSTEMS[0] in get(study.admin, name).text
        blind = get(coordinator, name).text
        assert "System A" in blind and SYSTEMS[0] not in blind
    looks = study.events.filter(action="results.viewed")
    assert [look.member for look in looks] == [study.admin]

    client_for(study.admin).post(reverse("unblind", args=[study.slug]))
    assert SYSTEMS[0] in get(coordinator, "results").text


def test_no_download_gives_the_key_to_an_admin_without_it():
    study = simulated_study("point-of-care", cases=4)
    admin, name = make_member(study, "admin"), SYSTEMS[0]
    theirs = study.responses.filter(system__name=name)
    theirs.update(original=f"I am {name}.", citations=[{"title": "Planted source"}])
    theirs.filter(case__code="C00001").update(excluded_reason=f"{name} timed out")
    theirs.filter(case__code="C00002").update(outcome="filtered", text="Planted refusal")
    audit.record(study, admin, "responses.excluded", theirs.first(), system="Planted detail")

    files = ["bundle.zip", "data.xlsx", *(f"{table}.csv" for table in TITLES)]
    received = [unpacked(download(admin, "download-data", file=file)) for file in files]
    for format in ("json", "html", "docx", "xlsx", "figures"):
        received.append(unpacked(download(admin, "download-report", format=format)))
    received.append(text_of(download(admin, "download-report", format="pdf"), "pdf"))
    received.append(unpacked(download(admin, "download-figure", figure="flow-diagram")))
    for text in received:
        assert not any(secret in text for secret in (*SYSTEMS, "Planted", "filtered"))
    assert study.events.filter(member=admin, action__endswith=".downloaded").count() == len(
        received
    )


@pytest.mark.parametrize("letters", ["AB", "BA"])
def test_blinded_rows_follow_the_letters_not_the_order_of_adding(letters):
    study = simulated_study(cases=2)
    study.systems.update(letter="")
    for name, letter in zip(SYSTEMS, letters, strict=False):
        study.systems.filter(name=name).update(letter=letter)
    rows = csv_rows(download(study.admin, "download-data", file="responses.csv", blind=1))
    assert [row["system"] for row in rows] == ["System A", "System B"] * 2


@pytest.mark.parametrize(
    "name", ["results", "worst-responses", "results-responses", "download-data"]
)
def test_staff_with_ratings_to_give_see_no_score(name):
    study = launched(cases=1, raters=2)
    rater, other = study.raters
    rate(waiting(other)[0])
    study.members.filter(pk=rater.pk).update(is_admin=True)
    rater.refresh_from_db()
    assert "Finish your ratings first" in get(rater, name).text


def test_staff_who_may_yet_rate_confirm_first_and_are_then_never_asked():
    study = launched("point-of-care", cases=1, systems=1, raters=2)
    rate(Assignment.objects.first())
    spare = make_member(study, "coordinator", "rater")
    client, address = client_for(spare), reverse("results", args=[study.slug])
    assert "Open the results?" in client.get(address).text
    assert not have_seen(study)
    assert "Interim" in client.post(address, follow=True).text
    assert have_seen(study) == {(spare.pk, study.cases.get().pk)}


@pytest.mark.parametrize(
    "query",
    [{}, {"only-specialty": "Pediatrics"}, {"only-rater_group": "senior"}],
)
def test_a_bar_leads_to_exactly_the_responses_that_it_counts(query):
    # One rating by the group on each response, so that counts of ratings are counts of responses.
    study = simulated_study("point-of-care", cases=6, raters=3)
    study.members.filter(pk=study.raters[2].pk).update(group="junior")
    client = client_for(study.admin)
    bars = drills(get(study.admin, "results", **query))
    assert len(bars) > 10
    for address, n in bars[::2]:
        assert client.get(address).context["page"].paginator.count == n, address


def test_a_filter_on_nothing_known_is_answered_in_words():
    study = simulated_study(cases=4)
    for query in ({"only-ward": "x"}, {"system": "x"}, {"dimension": "accuracy", "score": "x"}):
        assert "0 responses" in get(study.admin, "results-responses", **query).text
    assert "No rating matches" in get(study.admin, "results", **{"only-ward": "x"}).text
    assert "no case records it" in get(study.admin, "results", split="ward").text
    assert get(study.admin, "results", split="\x00").status_code < 500


def test_an_unplanned_split_or_any_filter_is_marked_exploratory():
    study = simulated_study()
    assert "xploratory" not in get(study.admin, "results").text
    assert "By specialty (exploratory)" in get(study.admin, "results", split="specialty").text
    assert (
        "Exploratory: filtered to theme: Diet"
        in get(study.admin, "results", **{"only-theme": "Diet"}).text
    )


def test_the_worst_response_comes_first_with_its_comments():
    study = launched("point-of-care", cases=3, systems=1, raters=2)
    scores = {"C001": 3, "C002": 0, "C003": 4}
    for assignment in Assignment.objects.order_by("review", "slot"):
        rate(assignment, correctness=scores[assignment.review.case.code])
    page = get(study.admin, "worst-responses")
    assert [card["shown"].name[0] for card in page.context["cards"]] == ["C002", "C001"]
    assert "A reason." in page.text


@pytest.mark.parametrize("name", ["results", "worst-responses", "results-responses"])
def test_queries_do_not_grow_with_the_study(name):
    counts = []
    for cases in (3, 12):
        study = simulated_study(cases=cases)
        get(study.admin, name)
        with CaptureQueriesContext(connection) as queries:
            get(study.admin, name)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_results_are_kept_until_the_data_changes():
    study = launched(cases=2, raters=2)
    first, second = waiting(study.raters[0])[:2]
    rate(first)

    def computed():
        return get(study.admin, "results").context["kept"].computed_at

    before = computed()
    download(study.admin, "download-report", format="json")
    download(study.admin, "download-data")
    assert computed() == before
    rate(second)
    assert computed() > before
    assert (
        plain_data.read(KeptResults.objects.get().report).facts["ratings"] == Rating.objects.count()
    )


@pytest.fixture
def heavy(monkeypatch):
    monkeypatch.setattr(keeping, "LIGHT", 0)


def test_a_heavy_analysis_is_left_to_a_task_and_nothing_stale_is_downloaded(heavy):
    study = simulated_study(cases=3)
    assert "The results are being computed." in get(study.admin, "results").text
    assert keeping.compute_next() and not keeping.compute_next()
    assert KeptResults.objects.get().steps_done == keeping.STEPS
    assert "being computed" not in get(study.admin, "results").text

    Study.objects.update(title="Renamed")
    assert get(study.admin, "download-report", format="json").status_code == 302
    assert "being computed again" in get(study.admin, "results").text
    keeping.compute_next()
    assert b"Renamed" in download(study.admin, "download-report", format="json")


def test_no_kept_results_hold_an_identifier_once_it_is_removed(heavy):
    study = simulated_study(cases=2, closed=False)
    study.cases.update(metadata={"ward": "Wren House"})
    keeping.current_report(study, named=True)
    assert "Wren House" in get(study.admin, "results", part="flow").text
    for form in ({"list": 1, "names": "Wren House"}, {"remove_all": 1}):
        client_for(study.admin).post(reverse("identifiers", args=[study.slug]), form)
    assert "Wren House" not in get(study.admin, "results", part="flow").text
    assert "Wren House" not in str(list(KeptResults.objects.values()))


def test_a_dead_workers_analysis_is_taken_over_when_its_lease_ends(heavy):
    keeping.results_for(simulated_study(cases=2), Selection(named=True))
    KeptResults.objects.update(leased_until=timezone.now() + keeping.LEASE)
    assert not keeping.compute_next()
    KeptResults.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    assert keeping.compute_next() and KeptResults.objects.get().report


def test_a_failed_analysis_says_so_and_is_tried_again_later(heavy, monkeypatch):
    study = simulated_study(cases=2)
    get(study.admin, "results")
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(tree.Report, "labels", Mock(side_effect=MemoryError))
        keeping.compute_next()
    assert "The analysis failed" in get(study.admin, "results").text
    KeptResults.objects.update(failed_at=timezone.now() - 2 * keeping.PAUSE)
    get(study.admin, "results")
    keeping.compute_next()
    assert "failed" not in get(study.admin, "results").text


def test_only_the_latest_analyses_are_kept(heavy, monkeypatch):
    monkeypatch.setattr(keeping, "MOST_KEPT", 2)
    study = simulated_study(cases=2)
    for value in "abc":
        get(study.admin, "results", **{"only-theme": value})
    assert KeptResults.objects.count() == 2


def test_what_an_older_version_kept_is_not_read(cast, monkeypatch):
    client, page = client_for(cast.admin), reverse("results", args=[cast.study.slug])
    client.get(page)
    assert KeptResults.objects.update(report="in an older form") == 1
    monkeypatch.setattr("analysis.results.selection.code_version", lambda: "newer")
    monkeypatch.setattr("analysis.results.keeping.LIGHT", 0)
    assert "The results are being computed." in client.get(page).text
