"""What a coordinator without the key could work out by laying one page beside another."""

import pytest
from django.urls import reverse

from analysis.dataset.source import Source
from clineval.site.cloning import clone_study
from generation.knowledge.actions import add_documents, read_documents
from generation.masks.mentions import masker
from generation.models import Recipe, Run
from generation.prompts import PLAIN
from generation.systems.actions import add_system, raise_repeats
from ratings.lifecycle.checklist import checklist
from ratings.models import Review
from ratings.rater.actions import submit_rating
from studies.actions import freeze
from studies.errors import Refused
from studies.rubric_form import field_values
from tests.methods.support import QUALITY, study_of
from tests.support.api import Program
from tests.support.cast import client_for
from tests.support.factories import make_member, make_study
from tests.support.generation import make_connection, make_system, run_to_end, study_with_cases
from tests.support.launched import launched, waiting
from tests.support.model_server import Error, Say

pytestmark = pytest.mark.django_db


def page(member, route, *arguments, **query):
    return client_for(member).get(reverse(route, args=[member.study.slug, *arguments]), query).text


@pytest.fixture
def one_system_failed(model_server):
    """The results would show three responses missing under one letter."""
    study, connection = study_with_cases(3), make_connection(model_server.url)
    recipes = [make_system(study, connection, name, model=name) for name in ("sound", "broken")]
    model_server.script = lambda r: (
        Error(400, "broken cannot") if r.body["model"] == "broken" else Say("Rest.")
    )
    run_to_end(study)
    return study, *recipes


def test_what_is_left_to_generate_is_not_told_by_system(one_system_failed):
    study, sound, broken = one_system_failed
    assert "nothing left" in page(study.admin, "generate", system=sound.pk)
    keyless = make_member(study, "coordinator")
    for recipe in (sound, broken):
        shown = page(keyless, "generate", system=recipe.pk)
        assert "Generate 3 responses" in shown and "127.0.0.1" in shown
        assert "Tokens out" not in shown and "broken" not in shown


def test_a_runs_faults_are_for_key_holders(one_system_failed):
    study = one_system_failed[0]
    assert "broken cannot" in page(study.admin, "systems")
    assert "broken cannot" not in page(make_member(study, "coordinator"), "systems")


def test_nor_is_it_told_by_host_or_by_why_the_run_stopped(one_system_failed):
    study, sound, _ = one_system_failed
    sound.connection = make_connection("http://localhost/v1", name="other")  # Never called.
    sound.save()
    Run.objects.update(state="stopped", reason="Brokenhost: the quota is spent")
    keyless, root = make_member(study, "coordinator"), f"/api/v1/studies/{study.slug}"
    assert ", localhost</strong>" in page(keyless, "generate")
    assert len(Program(keyless).post(f"{root}/generate", {"dry_run": True}).json()["hosts"]) == 2
    for who in (study.admin, keyless):
        for shown in (page(who, "systems"), Program(who).get(f"{root}/runs").text):
            assert ("Brokenhost" in shown) == (who == study.admin)


def test_launching_warns_of_responses_that_cannot_be_rated(one_system_failed):
    assert any("3 responses failed" in check.text for check in checklist(one_system_failed[0]))


def test_a_worklist_opens_only_with_the_key():
    study = study_with_cases(1)
    recipe, member = make_system(study), make_member(study, "coordinator")
    assert "Question 1?" not in page(member, "worklist", recipe.pk)
    client_for(member).post(reverse("worklist", args=[study.slug, recipe.pk]))
    member.refresh_from_db()
    assert member.holds_key and "Question 1?" in page(member, "worklist", recipe.pk)


def test_a_system_added_after_launch_has_a_known_letter_and_so_no_known_name():
    study = make_study(cases=1)
    keyless = make_member(study, "coordinator")
    freeze(study, study.admin)
    late = make_system(study, name="Latecomer")
    for route, *arguments in [("systems",), ("system", late.pk), ("worklist", late.pk)]:
        assert "Latecomer" in page(study.admin, route, *arguments)
        assert "Latecomer" not in page(keyless, route, *arguments)
    with pytest.raises(Refused, match="holds the key"):
        add_system(study, keyless, "Mine", Recipe(source="pasted", prompt_document=dict(PLAIN)))


def test_repeats_are_seen_and_set_only_with_the_key():
    study = study_with_cases(1)
    keyless, recipe = make_member(study, "coordinator"), make_system(study, repeats=17)
    for route, arguments, query in [
        ("system", [recipe.pk], {}),
        ("change-system", [recipe.pk], {}),
        ("new-system", [], {"copy": recipe.pk}),
    ]:
        shown = [page(who, route, *arguments, **query) for who in (study.admin, keyless)]
        assert ["Responses to each case" in text for text in shown] == [True, False]
    listed = [
        Program(who).get(f"/api/v1/studies/{study.slug}/systems") for who in (study.admin, keyless)
    ]
    assert [reply.json()[0]["repeats"] for reply in listed] == [17, None]
    form = {"name": "Renamed", "source": "pasted", "rated": "last", "turn": PLAIN.turns}
    address = reverse("change-system", args=[study.slug, recipe.pk])
    client_for(keyless).post(address, form | {"passages": 5, "repeats": 2})
    recipe = Recipe.objects.get()
    assert (recipe.name, recipe.repeats) == ("Renamed", 17)
    with pytest.raises(Refused, match="set repeats"):
        raise_repeats(recipe, keyless, 18)
    with pytest.raises(Refused, match="set repeats"):
        add_system(study, keyless, "Mine", Recipe(source="pasted", repeats=2))


def test_a_knowledge_base_is_searched_only_with_the_key_and_closes_at_launch():
    study = make_study(cases=1)
    keyless, documents = make_member(study, "coordinator"), [("a.txt", b"Aspirin thins blood.")]
    base = add_documents(study, keyless, "Formulary", read_documents(documents))
    search = {"q": "aspirin", "in": base.pk}
    assert "thins blood" in page(study.admin, "knowledge", **search)
    assert "thins blood" not in (shown := page(keyless, "knowledge", **search)) and "a.txt" in shown
    freeze(study, study.admin)
    assert "a.txt" not in page(keyless, "knowledge")
    client_for(keyless).post(reverse("remove-document", args=[study.slug, base.documents.get().pk]))
    assert base.documents.exists()


def test_reviews_numbers_do_not_follow_the_order_of_responses():
    launched(cases=10, raters=2)
    responses = list(Review.objects.order_by("pk").values_list("response", flat=True))
    assert responses != sorted(responses)


def test_a_blinded_download_masks_a_name_that_is_also_a_word():
    study = make_study(cases=1, systems=["Gemini 2.5 Pro", "House staff"])
    freeze(study, study.admin)
    study.responses.update(excluded_reason="Gemini copied the house staff's answer")
    for named in (True, False):
        rows = str(list(Source(study, named=named).table("responses").rows))
        assert ("Gemini" in rows, "house staff" in rows) == (named, named)


NAMES = ["A", "Plain", "House staff", "model-1", "m42-health/med42-70b", "claude-sonnet-4-5"]
NAMES += ["Zebrafinch-9", "gemini-2.5-pro", "meta-llama/Llama-3.1-8B", "MedBot (RAG)", "GPT-4o"]
NAMES += ["Clinic Alder", "Clinic Birch", "GPT-4o + Formulary"]


@pytest.mark.parametrize(
    "typed",
    [
        *("zebrafinch", "ZEBRAFINCH 9", "Med42", "med42 70B", "sonnet", "claude", "gemini"),
        *("llama", "medbot", "gpt4o", "gpt", "house-staff", "Model 1", "ChatGPT", "DeepSeek"),
        *("Alder", "clinic birch", "Formulary"),
    ],
)
def test_a_typed_name_is_masked_however_it_is_spelt(typed):
    assert masker(NAMES)(f"So {typed}'s analysis: 是{typed}写") == (
        "So [name hidden]'s analysis: 是[name hidden]写"
    )


def test_masking_typed_names_keeps_the_medicine():
    said = (
        "A plainly wrong model of in-house care. Meta-analysis, the GEMINI 1 trial, Claude's "
        "syndrome, GPT 45 U/L, a flash of pro-BNP, 4 or 5 mg, birch pollen, N/A."
    )
    assert masker(NAMES)(said) == masker([])(said) == said


def test_a_correction_keeps_the_raters_words_and_tells_them_no_name():
    study = study_of(QUALITY | {"comment": "optional"}, cases=1, systems=["Zebrafinch-9"])
    seat = waiting(study.raters[0]).get()
    submit_rating(seat.member, seat.pk, {"quality": 3}, {"quality": "Like Zebrafinch."})
    keyless = make_member(study, "coordinator")
    address = reverse("amend-rating", args=[study.slug, seat.pk])
    assert "Like [name hidden]." in page(keyless, "amend-rating", seat.pk)
    for version, (who, comment, kept) in enumerate(
        [
            (keyless, "Like [name hidden].", "Like Zebrafinch."),
            (study.admin, "It is Zebrafinch.", "It is [name hidden]."),
        ],
        1,
    ):
        form = field_values(study.protocol, {"quality": version}, {"quality": comment})
        client_for(who).post(address, form | {"version": version, "reason": "Asked."})
        assert seat.ratings.get(version=version + 1).comments == {"quality": kept}


def test_a_program_learns_no_more_than_a_page_shows(one_system_failed):
    study = one_system_failed[0]
    holder, keyless = Program(study.admin), Program(make_member(study, "coordinator"))
    root = f"/api/v1/studies/{study.slug}"
    assert "broken cannot" in holder.get(f"{root}/runs").text
    assert "broken" not in keyless.get(f"{root}/runs").text
    planned = keyless.post(f"{root}/generate", {"dry_run": True}).json()
    assert planned["calls"] == 3 and list(planned["hosts"].values()) == [None]
    assert keyless.post(f"{root}/generate", {"only": ["sound"]}).status_code == 403
    freeze(study, study.admin)
    assert "sound" in holder.get(f"{root}/systems").text
    assert "sound" not in keyless.get(f"{root}/systems").text


def test_a_clone_gives_no_systems_to_an_admin_without_the_key():
    study = make_study(cases=1)
    keyless = make_member(study, "admin")
    with pytest.raises(Refused, match="holds the key"):
        clone_study(study, keyless, keyless.user, "Copy", ["systems"])
