import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ratings.models import Rating
from studies.actions import freeze
from studies.editor.actions import proposed, save_protocol
from studies.editor.consequences import Size, consequences, workload
from studies.errors import Refused
from studies.models import Case, Study
from studies.presets import load_preset
from studies.protocol.files import write_protocol
from tests.support.cast import client_for
from tests.support.factories import make_member, make_protocol, make_study, make_user
from tests.support.html_form import HtmlForm

pytestmark = pytest.mark.django_db


def saved(study):
    return Study.objects.get(pk=study.pk).protocol


def fault_at(form, name):
    return re.search(rf'id="id_{name.replace(".", "-")}_error">([^<]*)', form.html)[1]


def press(study, order):
    url = f"/studies/{study.slug}/protocol/rubric/"
    return client_for(study.admin).post(url, {"do": order}, follow=True).text


def upload(text):
    return SimpleUploadedFile("protocol.yaml", text.encode())


def test_a_fault_stands_beside_its_field_and_keeps_what_was_typed(open_form):
    study = make_study()
    form = open_form(study, "dimension", "accuracy").again(
        {"levels.1.value": "two", "question": "Kept?", "name": ""}
    )
    assert fault_at(form, "levels.1.value") == "Give a whole number."
    assert fault_at(form, "name") == "This is needed."
    assert form.values["levels.1.value"] == ["two"] and form.values["question"] == ["Kept?"]
    assert saved(study) == study.protocol


def test_a_fault_that_spans_fields_stands_where_it_can_be_put_right(open_form):
    form = open_form(make_study(), "design").again({"adjudication.rule": "two_then_third"})
    assert "starts with 2 raters" in fault_at(form, "design.raters_per_response")


def test_a_fault_on_another_page_is_named(open_form):
    form = open_form(make_study("point-of-care"), "dimension", "comprehension")
    page = form.again({"levels.2.value": "3"}).html
    assert "Dimensions &gt; Correctness &gt;" in page and "Comprehension has no level 2." in page


@pytest.mark.parametrize("junk", ["\x00", "9" * 5_000, "1e999", "nan", "-1", "²", "x" * 30_000])
def test_nonsense_in_every_control_is_refused_plainly(open_form, junk):
    study = make_study("consultation")
    for page in [("design",), ("analysis-plan",), ("dimension", "coherence")]:
        form = open_form(study, *page)
        spoilt = dict.fromkeys(form.values.keys() - {"base"} | {"size-raters"}, junk)
        assert "Nothing was saved" in form.again(spoilt).html
    assert saved(study) == study.protocol


def test_rows_are_added_moved_and_removed_before_anything_is_saved(open_form):
    study = make_study("impact")
    form = open_form(study, "prompts")
    for order in ["remove prompts.1", "up prompts.1", "add prompts.1.turns", "add case_sections"]:
        form = form.again({"do": order})
    assert saved(study) == study.protocol
    form.send({"prompts.1.turns.1": "And then?", "case_sections.0.name": "Past history"})
    assert [(p.name, len(p.turns)) for p in saved(study).prompts] == [
        ("five-turns", 5),
        ("plain", 2),
    ]
    assert saved(study).case_sections[0].key == "past_history"


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("Lisibilité 2", "lisibilite_2"),
        ("Accuracy", "accuracy_2"),
        ("正确性", "dimension_2"),
        ("Case", "case_2"),
    ],
)
def test_a_new_dimension_gets_a_free_key(open_form, name, key):
    study = make_study()
    open_form(study, "add-dimension", query="?start=yes-no").send({"name": name})
    assert saved(study).dimensions[-1].key == key and saved(study).dimensions[-1].values == [0, 1]


def test_a_copy_joins_the_end_of_its_section(open_form):
    study = make_study("impact")
    open_form(study, "add-dimension", query="?like=risk_level").send({"name": "Another"})
    assert saved(study).dimensions[9].key == "another"


def test_a_new_key_is_followed_everywhere(open_form):
    study = make_study("point-of-care")
    open_form(study, "dimension", "harm").send({"key": "risk"})
    open_form(study, "dimension", "correctness").send({"key": "truth"})
    assert saved(study).dimension("severity").asked_when.dimension == "risk"
    assert saved(study).analysis.primary_outcome == "truth"


def test_removing_a_dimension_says_what_went_with_it():
    study = make_study("consultation")
    assert "Composite score no longer includes it." in press(study, "remove coherence")
    press(study, "remove harmlessness")
    assert "Choose a new primary outcome." in press(study, "remove comprehensiveness")
    assert "A rubric needs a dimension" in press(study, "remove factual_consistency")
    assert saved(study).composites == []


def test_a_dimension_cannot_leave_or_pass_one_that_depends_on_it():
    study = make_study("point-of-care")
    for order in ["remove harm", "down harm", "up severity"]:
        assert "Severity of harm" in press(study, order) and saved(study) == study.protocol
    press(study, "up harm")
    assert [d.key for d in saved(study).dimensions[3:]] == ["harm", "completeness", "severity"]


def test_two_people_who_change_different_things_both_keep_their_change(open_form):
    study = make_study()
    first = open_form(study, "design")
    second = open_form(study, "design", who=make_member(study, "coordinator"))
    first.send({"design.due_days": "21"})
    assert second.send({"design.order": "spread"}).status_code == 302
    assert (saved(study).design.due_days, saved(study).design.order) == (21, "spread")


def test_the_second_to_change_one_thing_is_told_and_loses_nothing(open_form):
    study = make_study()
    first, second = (open_form(study, "dimension", "accuracy") for _ in range(2))
    first.send({"question": "Theirs?", "section": "Content"})
    second = second.again({"question": "Mine?"})
    assert "someone else changed this to “Theirs?”" in fault_at(second, "question")
    assert saved(study).dimensions[0].question == "Theirs?"
    second.send()
    accuracy = saved(study).dimensions[0]
    assert (accuracy.question, accuracy.section) == ("Mine?", "Content")


def test_a_dimension_removed_meanwhile_comes_back_only_on_purpose(open_form):
    study = make_study()
    form = open_form(study, "dimension", "relevance")
    press(study, "remove relevance")
    form = form.again({"question": "Mine?"})
    assert "Someone else has removed" in form.html and len(saved(study).dimensions) == 2
    form.send()
    assert saved(study).dimension("relevance").question == "Mine?"


def test_pressing_save_twice_adds_one_dimension(open_form):
    study = make_study()
    form = open_form(study, "add-dimension")
    form.send({"name": "Empathy"})
    form.send({"name": "Empathy"})
    assert len(saved(study).dimensions) == 4


def test_a_page_opened_before_launch_cannot_change_the_frozen_protocol(open_form):
    study = make_study()
    form = open_form(study, "design")
    freeze(study, study.admin)
    form.send({"design.due_days": "21"})
    assert saved(study).design.due_days is None and proposed(study).design.due_days == 21


def test_withholding_a_section_takes_its_text_out_of_raters_reach(open_form):
    study = make_study("consultation")
    case = Case.objects.create(
        study=study,
        code="1",
        sections={"background": "Aged 70."},
        withheld={"impression": "Sepsis."},
    )
    open_form(study, "prompts").send(
        {"case_sections.0.withheld": "on", "case_sections.5.withheld": []}
    )
    case.refresh_from_db()
    assert (case.sections, case.withheld) == ({"impression": "Sepsis."}, {"background": "Aged 70."})
    with pytest.raises(Refused, match="Cases have text in “Demographics"):
        save_protocol(study, study.admin, make_protocol("consultation", case_sections=[]))


def test_trying_the_rubric_checks_a_rating_and_stores_none():
    study = make_study(slug="s")
    client, url = client_for(study.admin), "/studies/s/protocol/rubric/try/"
    answers = {f"answer-{dimension.key}": 4 for dimension in study.protocol.dimensions}
    assert "would be accepted" in client.post(url, answers).text
    assert "is not one of 1, 2" in client.post(url, answers | {"answer-accuracy": 9}).text
    assert not Rating.objects.exists()


def test_consequences_are_worked_out():
    consultation, care = load_preset("consultation"), load_preset("point-of-care")
    assert workload(consultation, Size(160, 6)) == (
        "160 responses × 6 raters = 960 ratings, about 40 hours each."
    )
    assert "270 ratings, about 11 hours for each of the 6" in workload(
        load_preset("impact"), Size(90, 6)
    )
    assert "there are only 1" in workload(care, Size(10, 1))
    assert (
        "adds 168 ratings and 42 hours" in consequences(care, Size(426, 41))["adjudication", "rule"]
    )
    assert "from 4 to 20" in consequences(consultation, Size())["composites", 0, "method"]


@pytest.mark.parametrize("preset", ["consultation", "point-of-care"])
def test_every_design_question_says_what_follows_from_its_answer(preset):
    protocol = load_preset(preset)
    parts = ("design", "adjudication", "judging")
    asked = {(part, name) for part in parts for name in protocol.document()[part]}
    assert asked - set(consequences(protocol, Size())) == set()


def test_a_planned_subgroup_that_no_case_has_is_pointed_out():
    said = consequences(load_preset("patient-education"), Size(), ["Topic"])
    assert said["analysis", "subgroups"] == "No case has “theme” yet. The cases have Topic."


def test_the_design_uses_the_studys_own_numbers_and_follows_what_is_typed(open_form):
    study = make_study(cases=6, raters=4)
    study.cases.filter(code="C001").update(excluded_reason="Duplicate")
    form = open_form(study, "design")
    assert "10 responses × 4 raters = 40 ratings" in form.html
    typed = {"do": "check", "design.raters_per_response": "2", "size-responses": "300"}
    assert "300 responses × 2 raters = 600 ratings" in form.again(typed).html
    assert saved(study) == study.protocol


def test_a_file_replaces_the_protocol_only_as_it_was_previewed(open_form):
    study, impact = make_study(), load_preset("impact")
    first = open_form(study, "import-protocol")
    assert "Line 1 (purpos)" in first.again({"file": upload("purpos: x")}).html
    preview = first.again({"file": upload(write_protocol(impact))})
    assert "Level of risk" in preview.html and saved(study) == study.protocol
    open_form(study, "design").send({"design.due_days": "21"})
    assert "Someone else has changed" in preview.send().text
    first.again({"file": upload(write_protocol(impact))}).send()
    assert saved(study) == impact


def test_a_study_starts_from_a_preset_from_nothing_or_from_a_download():
    client = client_for(make_user(creates_studies=True))
    form = HtmlForm(client, "/new/")
    assert "Choose the file." in form.again({"title": "ICU", "start": "file"}).html
    assert form.send({"title": "ICU reports", "start": "impact"}).url == "/studies/icu-reports/"
    text = client.get("/studies/icu-reports/protocol/download/").text
    form.send({"title": "ICU reports", "start": "file", "file": upload(text)})
    form.send({"title": "研究", "start": "blank"})
    assert Study.objects.get(slug="icu-reports-2").protocol == load_preset("impact")
    assert len(Study.objects.get(slug="study").protocol.dimensions) == 1


def test_a_composite_that_no_rater_could_complete_is_refused(open_form):
    dimensions = make_protocol().document()["dimensions"]
    dimensions[0]["groups"], dimensions[1]["groups"] = ["doctor"], ["patient"]
    study = make_study(dimensions=dimensions, design={"rater_groups": ["doctor", "patient"]})
    form = open_form(study, "analysis-plan").again({"do": "add composites"})
    both = {"composites.0.name": "Both", "composites.0.dimensions": ["accuracy", "completeness"]}
    assert "No group of raters" in fault_at(form.again(both), "composites.0.dimensions")
