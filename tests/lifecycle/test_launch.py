from collections import Counter

import pytest
from django.urls import reverse

from ratings.lifecycle.actions import close, launch, reconcile
from ratings.lifecycle.checklist import checklist, preview
from ratings.models import Assignment, Review, Routing
from studies.actions import freeze
from studies.errors import Refused
from tests.support.cast import client_for
from tests.support.factories import make_member, make_study
from tests.support.launched import PAIRS, launched, lists, rate, waiting

pytestmark = pytest.mark.django_db


def test_launch_freezes_and_gives_everyone_everything_in_their_own_order():
    study = launched(cases=12, raters=3, design={"raters_per_response": None})
    assert study.is_running and study.protocol_number == 1
    own = lists(study)
    assert len({tuple(order) for order in own}) == 3
    assert all(len(set(order)) == 24 for order in own)
    assert set(Review.objects.values_list("needed", flat=True)) == {3}


def test_the_same_seed_gives_the_same_lists():
    one, other, third = (launched(cases=15, raters=4, seed=seed) for seed in (7, 7, 8))
    assert lists(one) == lists(other) != lists(third)


def test_the_preview_is_what_launch_writes():
    study = make_study(cases=7, raters=3, design=PAIRS | {"retest_share": 0.2})
    shares = [rater["ratings"] for rater in preview(study)["raters"]]
    launch(study, study.admin)
    assert [len(order) for order in lists(study)] == shares
    assert Review.objects.filter(purpose="retest").exists()


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        ({"raters": 2}, "no cases"),
        ({"cases": 2, "systems": 0, "raters": 2}, "no responses"),
        ({"cases": 2}, "no raters"),
    ],
)
def test_launch_names_what_is_missing_and_changes_nothing(size, cause):
    study = make_study(**size)
    with pytest.raises(Refused, match=cause):
        launch(study, study.admin)
    study.refresh_from_db()
    assert study.is_draft and not Routing.objects.exists()


def test_a_study_is_launched_and_closed_once():
    study = make_study(cases=1, raters=2)
    with pytest.raises(Refused, match="draft"):
        close(study, study.admin)
    for act in (launch, close):
        act(study, study.admin)
        with pytest.raises(Refused, match="already"):
            act(study, study.admin)


def test_a_launch_that_was_cut_short_is_finished_by_reconcile():
    study = make_study(cases=3, raters=2, design=PAIRS)
    launch(study, study.admin, wait=False)
    assert not Assignment.objects.exists()
    reconcile(study)
    assert Assignment.objects.count() == 12


def test_a_study_frozen_by_an_import_gives_out_nothing_until_launched():
    study = make_study(cases=2, raters=2, design=PAIRS)
    freeze(study, study.admin)
    reconcile(study)
    assert not Assignment.objects.exists()
    launch(study, study.admin)
    assert Assignment.objects.count() == 8


def test_authors_are_kept_from_their_own_work():
    study = make_study(cases=4, raters=4, design=PAIRS | {"own_cases": False})
    writer, asker = study.raters[:2]
    study.responses.filter(system__name="model-1").update(author=writer.email.upper())
    study.cases.update(author=asker.code)
    launch(study, study.admin)
    assert not waiting(writer).filter(review__response__system__name="model-1").exists()
    assert not waiting(asker).exists()
    assert Assignment.objects.count() == 16


def test_routing_follows_specialty_medication_and_age():
    study = make_study(cases=4, systems=1, design=PAIRS | {"routing": "specialty"})
    study.cases.filter(code="C002").update(medication=True)
    study.cases.filter(code="C003").update(specialties=["Urology"])
    study.cases.filter(code="C004").update(specialties=["Urology"], age_group="child")
    make_member(study, "rater", code="heart", specialties=["cardiology "])
    make_member(study, "rater", code="drugs", profession="pharmacist")
    make_member(study, "rater", code="adults", specialties=["Internal Medicine"])
    make_member(study, "rater", code="children", generalist_for=["child"])
    launch(study, study.admin)
    assert set(Assignment.objects.values_list("review__case__code", "member__code")) == {
        *(("C001", "heart"), ("C001", "adults"), ("C002", "heart"), ("C002", "drugs")),
        *(("C003", "adults"), ("C004", "children")),
    }


def test_the_page_shows_what_cannot_be_routed_and_who_holds_the_key():
    study = make_study(cases=2, raters=2, design=PAIRS | {"routing": "specialty"})
    study.members.filter(pk=study.admin.pk).update(is_rater=True, name="Key holder")
    page = client_for(study.admin).get(reverse("launch", args=[study.slug])).text
    assert "4 responses will be short of raters" in page
    assert "Cardiology, adult." in page and "No rater has the specialty" in page
    assert "C001, C002" in page
    assert "Key holder can tell which system" in page


def test_the_page_will_not_freeze_a_protocol_that_changed_since_it_was_opened():
    study = make_study(cases=1, raters=2)
    client, url = client_for(study.admin), reverse("launch", args=[study.slug])
    client.post(url, {"protocol": "older"})
    assert not Assignment.objects.exists()
    assert (
        "The study is launched"
        in client.post(url, {"protocol": study.protocol_hash}, follow=True).text
    )


def test_the_checklist_warns_of_what_would_stall_the_study():
    study = make_study("point-of-care", cases=2, raters=2, onboarding={"pass_mark": 80})
    study.cases.filter(code="C001").update(needs_review=True)
    warnings = " ".join(check.text for check in checklist(study) if check.state == "warning")
    for words in ("identifiers", "third rating", "harm panel", "no training set"):
        assert words in warnings
    assert all(reverse(check.page, args=[study.slug]) for check in checklist(study))


def test_closing_says_what_is_open_and_then_ends_it():
    study = launched(cases=2, systems=1, raters=2)
    for rater in study.raters:
        rate(waiting(rater).get(review__case__code="C001"))
    client, url = client_for(study.admin), reverse("close", args=[study.slug])
    page = client.get(url).text
    assert "2 ratings from 2 raters are still to come" in page and "1 response short of" in page
    assert "The study is closed" in client.post(url, follow=True).text
    assert not Assignment.objects.waiting().exists()
    assert Counter(Review.objects.values_list("state", flat=True)) == {
        "resolved": 1,
        "unfinished": 1,
    }
