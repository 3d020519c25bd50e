import pytest
from django.urls import reverse

from ratings.lifecycle.actions import launch
from ratings.models import Standing, TrainingItem
from ratings.onboarding import training
from ratings.onboarding.steps import next_step
from tests.methods.support import BETTER, CRITERIA, QUALITY, study_of
from tests.onboarding.test_onboarding import Visit, upload
from tests.support.cast import client_for

pytestmark = pytest.mark.django_db

HEADER = "case,response,versus,criteria,quality,tone,errors,checklist,better\n"
SINGLE = f'Q,A,,"{CRITERIA}",3,Warm,Omission; Bias,1; 0; 0,\n'
PAIR = "Q,A,B,,,,,,2\n"


def trainee(rows):
    study = study_of(start=False, cases=1, raters=1)
    assert "Added 1 training item" in upload(study, HEADER + rows)
    launch(study, study.admin)
    return study.raters[0]


def test_each_criterion_is_a_mark_and_a_multiple_choice_must_match_whole():
    rater = trainee(SINGLE)
    visit = Visit(rater)
    answers = {"quality": 3, "tone": 1, "errors.1": 1, "checklist.1": 1, "checklist.2": 1}
    assert "The case has 3 criteria" in visit.score(answers)
    visit.score(answers | {"checklist.3": 0})
    marks = [(m.question.dimension.key, m.matches) for m in visit.page.context["marks"]]
    assert [key for key, matches in marks if not matches] == ["errors", "checklist.2"]
    assert "Omission; Bias" in visit.page.text and "Gives the dose" in visit.page.text
    assert Standing.objects.get(member=rater).percent == 66
    assert (
        "66%"
        in client_for(rater.study.admin).get(reverse("training", args=[rater.study.slug])).text
    )


@pytest.mark.parametrize(("side", "percent"), [(2, 100), (1, 0), (0, 0)])
def test_a_pair_is_shown_side_by_side_and_asks_only_the_preference(side, percent):
    rater = trainee(PAIR)
    visit = Visit(rater)
    assert [each.text for each in visit.page.context["reading"].responses] == ["A", "B"]
    assert "answer-quality" not in visit.page.text
    visit.score({"better": side})
    assert Standing.objects.get(member=rater).percent == percent


def test_an_item_about_another_groups_questions_is_not_asked():
    for_patients = BETTER | {"groups": ["patient"]}
    study = study_of(QUALITY, for_patients, start=False, design={"rater_groups": ["patient"]})
    item = TrainingItem(study=study, case="Q", response="A", versus="B", reference={"better": 1})
    training.save_item(item, study.admin)
    assert next_step(study.raters[0]) is None


def test_a_criterion_keeps_its_answer_when_the_lines_around_it_change():
    study = study_of(start=False, cases=1, raters=1)
    client, url = client_for(study.admin), reverse("new-training-item", args=[study.slug])
    form = {"use": "practice", "case": "Q", "response": "A", "criteria": "One\nTwo"}
    assert "Say of every criterion" in client.post(url, form).text
    form |= {"criteria_shown": "[+1] One\n[+1] Two", "criteria": "Two"}
    client.post(url, form | {"answer-checklist.1": 1, "answer-checklist.2": 0})
    assert TrainingItem.objects.get().reference == {"checklist": [0]}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Q,A,B,,3,,,,1\n", "column “quality”: A row with “versus” is a pair"),
        ("Q,A,,,,,,,1\n", "column “better”: Better compares two responses"),
        ("Q,A,,,,,,1; 0,\n", "column “checklist”: Give the criteria"),
        ("Q,A,,One,,,,1; 0,\n", "column “checklist”: The case has 1 criteria"),
        ("Q,A,,[-1] One,,,,1,\n", "column “criteria”: A score is a share"),
    ],
)
def test_a_row_that_does_not_fit_its_kind_is_refused_with_the_place(row, message):
    assert message in upload(study_of(start=False, cases=1, raters=1), HEADER + row)
    assert not TrainingItem.objects.exists()


def test_a_coordinator_sees_where_a_rater_differed():
    rater = trainee(PAIR)
    Visit(rater).score({"better": 1})
    url = reverse("training-result", args=[rater.study.slug, rater.pk])
    [(attempt, [(_, [mark])])] = client_for(rater.study.admin).get(url).context["tries"]
    assert (attempt, mark.given[0].label, mark.reference[0].label) == (
        1,
        "Response 1",
        "Response 2",
    )
