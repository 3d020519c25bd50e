import pytest

from ratings.lifecycle.checklist import checklist
from ratings.lifecycle.coverage import shortfalls
from tests.support.factories import make_member, make_study

pytestmark = pytest.mark.django_db


def routed(*specialties, pharmacist=False, **cases):
    study = make_study("point-of-care", cases=2, systems=1)
    study.cases.update(**cases)
    for specialty in specialties:
        make_member(study, "rater", specialties=[specialty])
    if pharmacist:
        make_member(study, "rater", profession="pharmacist")
    return [text for text, _ in shortfalls(study)]


def test_a_team_that_suits_the_cases_gets_no_warning():
    assert routed("Cardiology", "cardiology", pharmacist=True, medication=True) == []


def test_a_specialty_named_in_two_ways_shows_as_stand_ins_and_an_idle_rater():
    stand_ins, idle = routed(*["Internal medicine"] * 3, "Heart medicine")
    assert "stand in for specialists on 2 cases: Cardiology (2)." in stand_ins
    assert "No case suits Test rater 4." in idle


def test_a_missing_third_rater_and_an_idle_pharmacist_are_named_before_launch():
    third, pharmacist = routed("Cardiology", "Cardiology", pharmacist=True)
    assert "Only two raters suit 2 cases" in third
    assert "medication question, so Test rater 3 will get nothing" in pharmacist


def test_cases_without_specialties_cannot_be_routed_or_split():
    split, routing = routed("Cardiology", specialties=[])
    assert "split by “specialty”" in split and "No case has a specialty" in routing


def test_a_planned_subgroup_needs_its_column_in_any_letter_case():
    study = make_study(cases=2, raters=1)
    assert any("“theme”" in check.text for check in checklist(study))
    study.cases.filter(code="C002").update(metadata={"Theme": "Diet"})
    assert not list(shortfalls(study))


def test_a_split_that_needs_no_column_of_its_own_is_not_missed(db):
    study = make_study(cases=2, analysis={"subgroups": ["rater_group", "age_group"]})
    ((text, _),) = shortfalls(study)
    assert "split by “age_group”, which" in text
    study.cases.update(age_group="adult")
    assert list(shortfalls(study)) == []
