import pytest
from django.core.management import call_command

from analysis.dataset.record import study_record
from analysis.dataset.source import Source
from ratings.lifecycle.actions import launch
from studies import audit, key
from studies.actions import freeze
from studies.errors import Refused
from studies.models import Study
from tests.support.factories import add_responses, make_member, make_study
from tests.support.launched import lists

pytestmark = pytest.mark.django_db


def test_letters_follow_neither_the_order_of_systems_nor_the_seed():
    orders = set()
    for _ in range(2):
        study = make_study(cases=1, systems=28)
        freeze(study, study.admin)
        orders.add(tuple(study.systems.order_by("pk").values_list("letter", flat=True)))
    assert len(orders) == 2
    assert list(key.system_labels(study, named=False).values())[-3:] == [
        "System Z",
        "System AA",
        "System AB",
    ]


def _lists_of_a_rebuilt_study(slug, *options):
    call_command("study", "create", slug, "--preset", "patient-education", "--seed", "5", *options)
    study = Study.objects.get(slug=slug)
    add_responses(study, 8, ["one", "two", "three"])
    study.raters = [make_member(study, "rater") for _ in range(3)]
    launch(study, audit.COMMAND_LINE)
    return study, lists(study)


def test_only_the_key_holders_seed_repeats_the_lists():
    study, first = _lists_of_a_rebuilt_study("first")
    assert _lists_of_a_rebuilt_study("keyless")[1] != first
    assert not study_record(Source(study, named=False)).plan_seed
    told = study_record(Source(study, named=True)).plan_seed
    assert _lists_of_a_rebuilt_study("holder", "--plan-seed", told)[1] == first
    assert told not in str(list(study.events.values_list("detail")))


def test_unblinding_shows_the_key_to_staff_and_never_to_raters():
    study = make_study(cases=1, raters=1)
    coordinator = make_member(study, "coordinator")
    with pytest.raises(Refused, match="draft"):
        key.unblind(study, study.admin)
    freeze(study, study.admin)
    people = [study.admin, audit.COMMAND_LINE, coordinator, study.raters[0]]
    assert [key.sees_key(study, who) for who in people] == [True, True, False, False]
    key.unblind(study, study.admin)
    assert [key.sees_key(study, who) for who in people] == [True, True, True, False]
    assert study.events.filter(action="study.unblinded", member=study.admin).count() == 1
