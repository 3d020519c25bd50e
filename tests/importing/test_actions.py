import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from clineval.site.clearing.actions import remove_all
from generation.models import Attempt, Call
from ratings.lifecycle.actions import launch
from ratings.models import Assignment, Rating, Review
from studies import bulk
from studies.errors import Refused
from studies.models import Response
from studies.tables.vocabulary import OUTCOMES
from tests.importing.steps import everything, imported
from tests.support.factories import make_member, make_study
from tests.support.generation import make_system

ANSWERS = (
    "case,text,system,response\n007,Why?,Alpha,None\n007,Why?,Beta,I am ChatGPT.\n7,How?,Alpha,NA"
)
RATED = "case,system,rater,accuracy\n"


@pytest.fixture
def study(db):
    return make_study()


def test_answers_are_stored_as_written_and_masked_for_raters(study):
    coordinator = make_member(study, "coordinator")
    summary = imported(study, "responses", ANSWERS, coordinator)
    assert summary.sentence == "Added 2 cases and 3 responses."
    assert list(study.responses.order_by("pk").values_list("case__code", "original", "text")) == [
        ("007", "None", "None"),
        ("007", "I am ChatGPT.", "I am [name hidden]."),
        ("7", "NA", "NA"),
    ]
    assert coordinator.holds_key
    assert "Alpha" not in str(list(study.events.values()))


def test_awkward_text_reaches_the_database_whole(study):
    text = 'tab\there \\N back\\slash %s "quoted"\nµ 心 🙂'
    cell = '"' + text.replace('"', '""') + '"'
    imported(study, "responses", f"text,response,note\n{cell},{cell},{cell}")
    response = study.responses.get()
    assert (response.text, response.case.text, response.case.metadata) == (
        text,
        text,
        {"note": text},
    )


@pytest.mark.parametrize(
    "kind, data",
    [
        ("cases", "question,theme\nWhy?,a\nHow?,b\nWhy?,c"),
        ("responses", ANSWERS),
        ("responses", "question,GPT-4,Claude\nWhy?,a,\nWhy?,c,d"),
        ("raters", "email,name\none@example.org,Demo rater"),
        ("ratings", RATED + "1,A,R,5\n1,A,two@example.org,4"),
    ],
)
def test_importing_twice_adds_nothing(study, kind, data):
    assert imported(study, kind, data).sentence.startswith("Added")
    before = everything(), Rating.objects.count()
    assert imported(study, kind, data).sentence.startswith("Nothing new was added.")
    assert (everything(), Rating.objects.count()) == before


@pytest.mark.parametrize("ids", [("case,", "1,"), ("", "")])
def test_importing_again_does_not_bring_removed_identifiers_back(study, ids):
    data = "{}text,response,MRN\n{}Mrs Sample has a fever.,Sample should rest.,4829137".format(*ids)
    imported(study, "responses", data)
    remove_all(study, study.admin, study.cases.all())
    assert imported(study, "responses", data).sentence.startswith("Nothing new")
    stored = str([everything(), list(study.events.values())])
    assert "Sample" not in stored and "4829137" not in stored


def test_files_without_ids_take_the_next_numbers(study):
    imported(study, "cases", "text\nWhy?\nHow?")
    imported(study, "responses", "text,response\nWhen?,Now.\nHow?,So.")
    rows = study.responses.order_by("case").values_list("case__code", "case__text", "text")
    assert list(rows) == [("2", "How?", "So."), ("3", "When?", "Now.")]


def test_a_later_file_fills_gaps_and_overwrites_nothing(study):
    imported(study, "responses", "case,text,theme,response\n1,Why?,Diet,")
    summary = imported(study, "responses", "case,theme,age,response\n1,Drugs,4,Because.")
    response = study.responses.get()
    assert (response.outcome, response.text) == ("answered", "Because.")
    assert (response.case.metadata, response.case.age_group) == (
        {"theme": "Diet", "age": "4"},
        "child",
    )
    assert "differ from the study's for 1 case" in str(summary)


@pytest.mark.parametrize(
    "kind, data, message",
    [
        ("cases", "case,text\n8,New?\n7,Other?", "Row 3, column “case”: The study already has"),
        ("responses", "case,system,response\n7,New,a\n7,ALPHA,b", "Row 3, column “response”"),
        ("responses", "case,system,response\n7,New,a\n9,New,b", "has no case “9”"),
        ("ratings", RATED + "7,Alpha,R,5\n7,Beta,R,5", "Row 3: The study has no response from"),
        ("ratings", RATED + "7,Alpah,R,5", "no system “Alpah”. It has “Alpha”, “Beta”"),
        ("ratings", "case,system,rater,slot,accuracy\n7,Alpha,R,1,5\n7,Alpha,S,1,5", "Row 3: Slot"),
        ("ratings", "case,rater,accuracy\n7,R,5", "Say which column holds the system"),
    ],
)
def test_nothing_is_saved_unless_all_is(study, kind, data, message):
    imported(study, "responses", ANSWERS)
    before = everything()
    with pytest.raises(Refused) as refusal:
        imported(study, kind, data)
    study.refresh_from_db()
    assert message in str(refusal.value)
    assert everything() == before and study.is_draft and not Rating.objects.exists()


def test_ratings_are_history(study, mailoutbox):
    imported(study, "responses", ANSWERS)
    known = make_member(study, "rater")
    rows = [f"7,alpha,{known.email.upper()},,5", "7,Alpha,x@example.org,,4", "7,Alpha,J,llm,1"]
    summary = imported(
        study, "ratings", "\n".join(["case,system,rater,rater_group,accuracy", *rows])
    )
    stored = Rating.objects.values_list("assignment__member__code", "answers")
    assert dict(stored) == {known.code: {"accuracy": 5}, "imported-1": {"accuracy": 4}}
    assert study.members.get(code="imported-1").user is None
    assert study.protocol_number == 1 and not Assignment.objects.waiting() and not mailoutbox
    assert "Added 1 judge score" in str(summary)


def test_a_closed_study_takes_nothing(study):
    type(study).objects.update(state="closed")
    with pytest.raises(Refused, match="closed"):
        imported(study, "cases", "text\nWhy?")


def test_a_long_file_costs_no_more_queries_than_a_short_one(db):
    def queries(rows):
        study = make_study()
        data = "case,text,system,response\n" + "".join(f"{n},Q{n}?,A,R\n" for n in range(rows))
        with CaptureQueriesContext(connection) as captured:
            imported(study, "responses", data)
        return len(captured)

    assert queries(3) == queries(600)


def test_the_reader_knows_every_outcome():
    assert set(OUTCOMES.values()) == set(Response.Outcome.values)


def test_the_command_previews_maps_and_refuses(study, tmp_path):
    def run(*options):
        out = io.StringIO()
        call_command("import", "responses", study.slug, str(file), *options, stdout=out, stderr=out)
        return out.getvalue()

    file = tmp_path / "my file.csv"
    file.write_text("Frage;Antwort\nWarum?;Darum.\n", encoding="utf-16")
    with pytest.raises(CommandError, match="Say which column holds the responses"):
        run()
    mapping = ["--map", "text=Frage", "--map", "response=Antwort", "--set", "system=Bot"]
    assert "nothing was saved" in run(*mapping, "--preview")
    assert not study.cases.exists()
    assert "Added 1 case and 1 response." in run(*mapping)
    assert study.responses.get().system.name == "Bot"
    file.unlink()
    with pytest.raises(CommandError, match="Cannot read"):
        run()


def test_a_case_needs_text_that_raters_may_read(db):
    with pytest.raises(Refused, match=r"Row 2.*All the text of case “1” is withheld"):
        imported(make_study("consultation"), "cases", "case,admission,impression\n1,,Sepsis")


def test_a_removed_name_also_leaves_citations_and_the_record_of_calls(study):
    said = "Mrs Okafor"
    imported(study, "responses", f"text,response,citations\n{said} asks,Rest,Letter on {said}")
    recipe = make_system(study)
    call = Call.objects.create(recipe=recipe, case=study.cases.get(), memory={"turns": [said]})
    call.exchanges.create(recipe=recipe, sent={"messages": [{"content": said}]}, reasoning=said)
    tried = {"number": 1, "passed": False, "kept": False, "text": said, "reasons": {"harm": said}}
    Attempt.objects.create(response=study.responses.get(), **tried)
    remove_all(study, study.admin, study.cases.all())
    kept = [everything(), list(Call.objects.values()), list(call.exchanges.values())]
    kept += Attempt.objects.values()
    assert "Okafor" not in str(kept)
    assert str(kept).count("Mrs [name]") == 7


def test_the_papers_words_for_routing_are_understood(study):
    imported(study, "cases", "text,Medication related,Age (years)\nDose?,Yes,8")
    assert list(study.cases.values_list("medication", "age_group")) == [(True, "child")]


@pytest.mark.parametrize("slot", ["", "1"])
def test_where_everyone_rates_an_imported_rating_displaces_nobody(db, slot):
    study = make_study("patient-education", cases=1, systems=["A"], raters=2)
    launch(study, study.admin)
    data = f"case,rater,slot,accuracy\n{study.cases.get().code},Outsider,{slot},4"
    assert [imported(study, "ratings", data).counts["rating"] for _ in "12"] == [(1, 0), (0, 1)]
    assert Assignment.objects.waiting().count() == 2
    assert Review.objects.get().needed == 3


@pytest.mark.postgresql
def test_the_planner_knows_of_a_large_import_at_once(study, monkeypatch):
    monkeypatch.setattr(bulk, "ROWS_UNSEEN", 300)
    imported(study, "cases", "text\n" + "\n".join(f"Question {n}?" for n in range(300)))
    assert json.loads(study.cases.explain(format="json"))[0]["Plan"]["Plan Rows"] == 300
