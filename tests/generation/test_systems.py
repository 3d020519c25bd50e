"""Defining connections, systems and knowledge bases, and what is recorded of them."""

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from generation.connections.actions import check_connection, save_connection
from generation.knowledge.actions import add_documents, read_documents, remove_document
from generation.models import Connection, Recipe
from generation.record import describe_systems
from generation.systems.actions import change_system, raise_repeats, remove_system
from generation.systems.answering import preview
from generation.systems.generating import callable_recipes, plan_answers
from studies.actions import freeze
from studies.audit import COMMAND_LINE
from studies.errors import Refused
from studies.models import AuditEvent
from studies.responses.citations import citations_shown, without_markers
from tests.support.cast import client_for
from tests.support.factories import make_member, make_user
from tests.support.generation import (
    KEY,
    make_connection,
    make_system,
    run_to_end,
    start,
    study_with_cases,
)
from tests.support.model_server import Error, Say

pytestmark = pytest.mark.django_db


@pytest.fixture
def connection(model_server):
    return make_connection(model_server.url)


def knowledge_of(study, name="Guide", **texts):
    files = [(f"{title}.md", text.encode()) for title, text in texts.items()]
    return add_documents(study, COMMAND_LINE, name, read_documents(files))


def test_a_key_is_encrypted_and_never_follows_a_new_address(connection):
    stored = [*Connection.objects.values(), *AuditEvent.objects.values()]
    assert KEY not in str(stored) + repr(connection.endpoint())
    connection.url = "https://elsewhere.example/v1"
    with pytest.raises(Refused, match="Enter the key again"):
        save_connection(connection, COMMAND_LINE, None)


@pytest.mark.parametrize(
    ("provider", "pasted", "stored"),
    [
        ("openai", " https://a.example/v1/chat/completions ", "https://a.example/v1"),
        ("anthropic", "https://a.example/v1/", "https://a.example"),
        ("azure", "https://a.example/openai/deployments/d?api-version=1", "https://a.example"),
    ],
)
def test_an_address_copied_from_a_providers_example_works(provider, pasted, stored):
    connection = Connection(name="c", provider=provider, url=pasted)
    assert save_connection(connection, COMMAND_LINE, None).url == stored


@pytest.mark.parametrize(
    "url", ["a.example", "ftp://a.example", "http://a:b@a.example", "http://a:x", "http://a/?key=1"]
)
def test_an_unusable_address_is_refused(url):
    with pytest.raises(Refused):
        save_connection(Connection(name="c", provider="http", url=url), COMMAND_LINE, None)


def test_testing_a_connection_says_what_is_wrong(connection, model_server):
    model_server.queue(Error(401), Say("One two", tokens=(9, 80)))
    with pytest.raises(Refused, match="key was not accepted"):
        check_connection(connection, "m")
    with pytest.raises(Refused, match="ignored the token limit"):
        check_connection(connection, "m")
    assert "answered as m-2027-01-01" in check_connection(connection, "m")


def test_a_study_uses_only_the_connections_that_it_was_given(model_server, connection):
    study, private = study_with_cases(1), make_connection(model_server.url, for_every_study=False)
    with pytest.raises(Refused, match="may not use"):
        make_system(study, private)
    save_connection(private, COMMAND_LINE, None, [study])
    make_system(study, private)
    study.is_demo = True
    assert list(Connection.objects.open_to(study)) == [private]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"settings": {"temperature": 0}}, "no place for the temperature"),
        ({"turns": ["{{text}}", "More"]}, "no place for several turns"),
        ({"turns": ["{{text}} {{thme}}"]}, "No case has {{thme}}"),
        ({"turns": ["{{text}} {{reference}}"]}, "withheld"),
    ],
)
def test_nothing_is_silently_left_out_of_a_request(model_server, fields, words):
    with pytest.raises(Refused, match=words):
        make_system(study_with_cases(1), make_connection(model_server.url, "http"), **fields)


def test_a_case_is_sent_with_its_sections_but_nothing_withheld(connection):
    study = study_with_cases(1, "consultation")
    hidden = {"withheld": {"impression": "Secret"}, "reference": "Secret", "author": "Secret"}
    study.cases.update(sections={"admission": "Fever"}, metadata={"Ward name": "ICU"}, **hidden)
    recipe = make_system(study, connection, turns=["{{ward name}}: {{text}} / {{admission}}"])
    [message] = preview(recipe, study.cases.get())
    assert message["content"] == "ICU: Question 1?\n\nCurrent admission:\nFever / Fever"


def test_a_system_cannot_change_under_its_responses(connection):
    study = study_with_cases(1)
    recipe = make_system(study, connection)
    start(study)
    with pytest.raises(Refused, match="cannot be changed"):
        change_system(recipe, COMMAND_LINE, "new")
    run_to_end(study)
    with pytest.raises(Refused, match="cannot be changed"):
        change_system(recipe, COMMAND_LINE, "new")
    raise_repeats(recipe, COMMAND_LINE, 2)
    assert len(plan_answers(study, callable_recipes(study)).calls) == 1
    freeze(study, COMMAND_LINE)
    with pytest.raises(Refused, match="stays in it"):
        remove_system(recipe, COMMAND_LINE)


def test_a_system_that_only_failed_can_be_mended(connection, model_server):
    study = study_with_cases(1)
    recipe = make_system(study, connection)
    model_server.queue(Error(404))
    assert run_to_end(study).state == "stopped"
    recipe.model = "right"
    with pytest.raises(Refused, match="1 to 100 characters"):
        change_system(recipe, COMMAND_LINE, "n" * 101)
    change_system(recipe, COMMAND_LINE, recipe.name)
    run_to_end(study)
    assert [request.body["model"] for request in model_server.requests] == ["m", "right"]
    assert study.responses.ratable().count() == 1


def test_the_plan_names_each_host_and_foresees_the_tokens(connection, model_server):
    study = study_with_cases(10)
    study.cases.update(text="word " * 80)
    make_system(study, connection, turns=["{{text}}", "More"], settings={"max_tokens": 50})
    [(host, requests, tokens_in, tokens_out)] = plan_answers(study, callable_recipes(study)).rows()
    assert (host, requests, tokens_out) == (model_server.url.removeprefix("http://"), 20, 1000)
    assert tokens_in == pytest.approx(10 * (100 + 100 + 50), rel=0.1)


def test_passages_reach_the_model_and_become_citations(connection, model_server):
    study = study_with_cases(2)
    study.cases.filter(code="C001").update(text="Is aspirin safe for children?")
    knowledge = knowledge_of(study, Drugs="# Aspirin\nDo not give children aspirin 2.5 mg.")
    make_system(study, connection, knowledge=knowledge)
    assert "1 of 2 cases" in plan_answers(study, callable_recipes(study)).notes[0]
    run_to_end(study)
    [prompt] = model_server.prompts
    assert "[1] Drugs, Aspirin\nDo not give children aspirin 2.5 mg." in prompt
    cited, uncovered = study.responses.order_by("case__code")
    assert cited.citations[0]["text"] == "Do not give children aspirin 2.5 mg."
    assert uncovered.outcome == "no_sources"
    with pytest.raises(Refused, match="cannot change"):
        knowledge_of(study, More="More.")
    with pytest.raises(Refused, match="cannot change"):
        remove_document(knowledge.documents.get(), COMMAND_LINE)


def test_one_bad_document_saves_none():
    with pytest.raises(Refused, match=r"b\.md has no text"):
        knowledge_of(study_with_cases(0), a="Text.", b=" ")


def test_citations_are_shown_only_when_every_system_cites(connection):
    study = study_with_cases(1)
    first, second = make_system(study, connection), make_system(study, connection)
    run_to_end(study)
    study.responses.filter(system=first.system).update(citations=[{"title": "Guide"}])
    assert not citations_shown(study)
    study.responses.filter(system=second.system).update(citations=[{"title": "Guide"}])
    assert citations_shown(study)


@pytest.mark.parametrize(
    ("cited", "plain"),
    [
        ("Give 2 g [1][2]. Review [1, 3].", "Give 2 g. Review."),
        ("According to passage [2], rest helps (see [1]).", "Rest helps."),
        ("Rest 【4:0†source】 [Source 2].", "Rest."),
        ("Rest [1].\n\n**References:**\n[1] Guide\n2. Trial", "Rest."),
        ("Rest [1].\n\n[1]: https://example.org", "Rest."),
        ("[18]F-FDG, K [3.5-5.0], Na [135-145].\n\nSource:\n- Urinary tract", None),
    ],
)
def test_hidden_citations_leave_no_marker_and_take_no_medicine(cited, plain):
    assert without_markers(cited) == (plain or cited)


def test_the_record_tells_unset_from_zero_and_requested_from_reported(connection):
    study = study_with_cases(2)
    make_system(study, connection, "b", settings={"temperature": 0})
    study.systems.create(name="a")
    run_to_end(study)
    imported, generated = describe_systems(study)
    assert (imported["generated"], generated["generated"]) == (False, True)
    details = generated["details"]
    assert (details["Model requested"], details["Version reported"]) == ("m", "m-2027-01-01")
    assert details["Settings"].startswith("temperature 0; not sent")
    assert (details["Tokens"], generated["prompts"]) == ("20 in, 10 out", {"prompt": "{{text}}"})


def test_the_commands_set_up_a_system_with_the_presets_prompt(model_server, monkeypatch, tmp_path):
    study = study_with_cases(1, "impact")
    monkeypatch.setenv("THE_KEY", KEY)
    add = ["connection", "add", "c", "--provider", "anthropic", "--url", model_server.url]
    with pytest.raises(CommandError, match="UNSET is not set"):
        call_command(*add, "--key-env", "UNSET")
    call_command(*add, "--key-env", "THE_KEY")
    (tmp_path / "guide.txt").write_text("Rest.")
    system = ["system", "add", study.slug, "s", "--connection", "c", "--model", "m"]
    with pytest.raises(CommandError, match="no seed"):
        call_command(*system, "--seed", "1", "--knowledge", str(tmp_path))
    call_command(*system, "--knowledge", str(tmp_path))
    recipe = Recipe.objects.get()
    assert (recipe.prompt, recipe.settings) == (study.protocol.prompts[0], {"max_tokens": 8192})
    assert recipe.knowledge.documents.get().name == "guide.txt"
    assert recipe.connection.endpoint().key == KEY


def test_only_a_key_holder_sees_how_each_system_fared(connection, model_server):
    study = study_with_cases(3)
    make_system(study, connection)
    model_server.script = lambda r: Say("Rest.", "stop" if r.prompt == "Question 1?" else "length")
    run_to_end(study)
    study.cases.filter(code="C003").update(excluded_reason="Duplicate")

    def page(member):
        return client_for(member).get(f"/studies/{study.slug}/systems/").text

    assert "1 of 2<" in page(study.admin) and "1 truncated" in page(study.admin)
    assert "truncated" not in page(make_member(study, "coordinator"))


def test_a_product_is_set_up_in_the_browser_and_its_form_reads_back(model_server):
    admin = client_for(make_user(is_site_admin=True))
    form = {"name": "p", "provider": "http", "url": model_server.url, "key": KEY}
    form |= {"concurrency": 2, "timeout": 30, "outcome_path": "s", "outcomes": "NONE = No sources"}
    refused = admin.post("/connections/new/", form | {"request": '{"q": {{prompt}}}'})
    assert "A placeholder goes in quotes" in refused.text and KEY not in refused.text
    page = admin.post("/connections/new/", form | {"request": '{"q": "{{prompt}}"}'}, follow=True)
    assert "NONE = no_sources" in page.text and KEY not in page.text
    admin.post(page.request["PATH_INFO"], form | {"key": "", "timeout": 60})
    endpoint = Connection.objects.get().endpoint()
    assert (endpoint.key, endpoint.timeout) == (KEY, 60)


@pytest.mark.django_db(transaction=True)
def test_the_systems_page_offers_to_generate_only_while_a_response_is_lacking(model_server):
    study = study_with_cases(2)
    make_system(study, make_connection(model_server.url))
    client = client_for(make_member(study, "coordinator", key_since=study.created_at))

    def offered():
        return ">Generate</a>" in client.get(reverse("systems", args=[study.slug])).text

    model_server.queue(Error(400))
    run_to_end(study)
    assert offered()
    run_to_end(study)
    assert not offered()
