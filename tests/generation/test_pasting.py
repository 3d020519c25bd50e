from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from generation.masks.actions import responses_to_review, set_mask
from generation.models import Recipe
from generation.pasting.actions import Doubtful, Paste, save_paste, undo_paste, worklist
from generation.record import describe
from studies.actions import freeze
from studies.errors import Refused
from tests.support.api import Program
from tests.support.cast import client_for
from tests.support.factories import make_member
from tests.support.generation import make_system, study_with_cases

pytestmark = pytest.mark.django_db

LONG = "Rest, drink plenty, and see a doctor if it lasts a week."


@pytest.fixture
def study():
    study = study_with_cases(8)
    study.recipe = make_system(study, turns=["Answer this: {{text}}"])
    return study


def paste(study, text, actor=None, insist=False, **fields):
    case = study.cases.get(pk=worklist(study.recipe)[0][0])
    pasted = Paste([text], **{"version": "Chat 5", **fields})
    return save_paste(study.recipe, actor or study.admin, case, 1, pasted, insist)


def test_the_worklist_is_shuffled_and_keeps_its_order(study):
    before = worklist(study.recipe)
    assert before != sorted(before)
    paste(study, "Rest.")
    assert worklist(study.recipe) == before[1:]


def test_the_version_and_date_are_recorded_and_the_paster_holds_the_key(study):
    coordinator = make_member(study, "coordinator")
    paste(study, "Rest.", coordinator, day=date(2026, 3, 1))
    details = describe(study.recipe)
    assert (details["Version reported"], details["Dates (UTC)"]) == ("Chat 5", "2026-03-01")
    assert coordinator.holds_key


@pytest.mark.parametrize(
    "slip", ["answer this:\r\n{}", "{}", "You said:\nAnswer this: {}\nChatGPT said:\nRest."]
)
def test_pasting_the_prompt_is_caught(study, slip):
    question = study.cases.get(pk=worklist(study.recipe)[0][0]).text
    with pytest.raises(Refused, match="the prompt"):
        paste(study, slip.format(question))


def test_the_same_answer_twice_is_caught_unless_insisted_on(study):
    first = paste(study, LONG)
    with pytest.raises(Doubtful, match=first.case.code):
        paste(study, LONG + "\r\n")
    paste(study, LONG, insist=True)
    assert study.responses.count() == 2


def test_a_double_click_saves_once_and_a_rival_answer_is_refused(study):
    first = paste(study, LONG)
    again = save_paste(study.recipe, study.admin, first.case, 1, Paste([LONG], version="Chat 5"))
    assert again == first
    with pytest.raises(Refused, match="already has its answer"):
        save_paste(study.recipe, study.admin, first.case, 1, Paste(["Other"], version="Chat 5"))


def test_a_refusal_is_counted_and_not_rated(study):
    with pytest.raises(Refused, match="missing"):
        paste(study, "")
    paste(study, "", outcome="refused")
    assert (study.responses.count(), study.responses.ratable().count()) == (1, 0)


def test_a_paste_can_be_taken_back_until_launch(study):
    first = paste(study, LONG)
    undo_paste(study.recipe, study.admin, first.case, 1)
    assert paste(study, LONG).case == first.case
    freeze(study, study.admin)
    with pytest.raises(Refused, match="Exclude it"):
        undo_paste(study.recipe, study.admin, first.case, 1)


def test_a_key_holder_lifts_and_restores_one_mask(study):
    response = paste(study, "I'm Claude, made by Anthropic.")
    with pytest.raises(Refused, match="key holder"):
        set_mask(response, make_member(study, "coordinator"), 4, hidden=False)
    set_mask(response, study.admin, 4, hidden=False)
    assert response.text == "I'm Claude, made by [name hidden]."
    set_mask(response, study.admin, 20, hidden=False)
    assert response.text == response.original
    assert responses_to_review(study) == [response.pk]
    set_mask(response, study.admin, 4, hidden=True)
    assert response.text == "I'm [name hidden], made by Anthropic."


def test_changing_a_mask_never_undoes_a_reformatting(study):
    response = paste(study, "I'm Claude. Rest.")
    study.responses.update(text="I'm [name hidden].\n\n- Rest.")
    with pytest.raises(Refused, match="reformatted"):
        set_mask(response, study.admin, 4, hidden=False)


def test_a_models_name_is_masked_however_the_text_arrives(study):
    said, shown = "I am medbot-7b. Rest.", "I am [name hidden]. Rest."
    Recipe.objects.update(model="medbot-7b")
    study.recipe.refresh_from_db()
    page = reverse("response", args=[study.slug, paste(study, said).pk])
    client_for(study.admin).post(page, {"text": "Rest."})
    assert study.responses.get().reformatted
    client_for(study.admin).post(page, {"restore": ""})

    first, second = study.cases.filter(responses=None).values_list("code", flat=True)[:2]
    program, address = Program(study.admin), f"/api/v1/studies/{study.slug}"
    sent = {"case": first, "system": study.recipe.name, "response": said}
    program.post(f"{address}/responses", {"responses": [sent]})
    table = f"case,system,response\n{second},{study.recipe.name},{said}\n"
    file = SimpleUploadedFile("responses.csv", table.encode())
    program.post(f"{address}/imports/responses", {"file": file})
    assert list(study.responses.values_list("text", "reformatted")) == [(shown, False)] * 3
