"""What the report of a study says, and what it must not claim."""

import json
import re

import pypdfium2
import pytest
import yaml
from django.utils import timezone

from analysis.render import render
from analysis.report import tree
from analysis.report.provenance import compact_yaml
from analysis.results.keeping import current_report
from ratings.adjudication.history import Entry, record_history
from ratings.lifecycle.actions import close
from ratings.models import Assignment, Rating
from ratings.rater.actions import submit_rating
from studies import key
from studies.actions import freeze, record_version
from studies.audit import COMMAND_LINE
from studies.models import Preparation
from studies.presets import PRESETS
from studies.protocol import parse_protocol
from tests.report.samples import prose, rows_of, sheets, squeezed, text_of, values_of
from tests.report.simulated import simulated_study
from tests.support.factories import best_answers, make_protocol, make_study
from tests.support.generation import make_connection, make_system, run_to_end, study_with_cases
from tests.support.launched import launched, rate, waiting
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.django_db


def report_of(study, named=True):
    study.refresh_from_db()
    return current_report(study, named=named)


def rated_here(protocol="patient-education", **size):
    study = launched(protocol, **{"cases": 3, "raters": 2} | size)
    for assignment in Assignment.objects.waiting().order_by("review", "slot"):
        rate(assignment)
    return study


def in_order(texts, whole):
    place = 0
    for text in texts:
        place = whole.index(squeezed(text), place) + 1


def test_all_five_formats_hold_the_same_numbers():
    report = report_of(simulated_study("point-of-care", cases=9, raters=4))
    values = values_of(report)
    shown = [value.text for table in values.values() for value in table]
    assert len(shown) > 300
    for format in ("html", "pdf", "docx"):
        in_order(shown, text_of(render(report, format), format))

    exact = [(v.text, v.value, v.low, v.high) for table in values.values() for v in table]
    found = []
    json.loads(render(report, "json"), object_hook=lambda item: found.append(item) or item)
    tables = [item for item in found if item.get("type") == "table"]
    cells = [c for table in tables for row in table["rows"] for c in row if isinstance(c, dict)]
    assert [(c["text"], c["value"], c["low"], c["high"]) for c in cells] == exact

    rows = [row for row in sheets(render(report, "xlsx"))["All numbers"] if row[0][:5] == "Table"]
    for row, (text, *numbers) in zip(rows, exact, strict=True):
        assert row[3] == text
        assert row[4:7] == ["" if n is None else pytest.approx(n, rel=1e-14) for n in numbers]


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_has_a_one_page_summary_and_no_empty_part(preset):
    report = report_of(simulated_study(preset, cases=4, systems=3, raters=4))
    blocks = list(tree.walk(report.sections))
    keys = [b.key for b in blocks if isinstance(b, tree.Table | tree.Figure | tree.Section)]
    assert len(set(keys)) == len(keys)
    assert all(b.rows for b in blocks if isinstance(b, tree.Table))
    assert all(b.blocks for b in blocks if isinstance(b, tree.Section))
    assert not re.search(rb"\b(nan|inf|None)\b(?! set| of)", render(report, "text"))
    opening = tree.Report(report.title, report.sections[:2], notices=report.notices)
    second = pypdfium2.PdfDocument(render(opening, "pdf"))[1]
    assert second.get_textpage().get_text_range().startswith("Methods")


@pytest.mark.parametrize("cases", [0, 2])
@pytest.mark.parametrize("named", [True, False])
def test_a_draft_has_a_report_that_claims_nothing(cases, named):
    report = report_of(make_study("point-of-care", cases=cases), named)
    assert "No response has been rated yet." in prose(report, "summary")
    assert "The protocol is a draft" in prose(report, "methods")
    assert "random order" not in prose(report, "methods")
    assert render(report, "pdf") and render(report, "docx")


def test_blinding_is_claimed_only_for_ratings_made_here():
    study = simulated_study(cases=2)
    first = Rating.objects.first()
    Rating.objects.create(
        assignment=first.assignment, version=2, answers=first.answers, protocol_number=1
    )
    imported = report_of(study)
    assert "12 ratings were made elsewhere" in prose(imported, "methods-rating")
    assert "random order," not in prose(imported, "methods")
    assert ["7biii", "Blinding of evaluators", "Open", ""] in rows_of(imported, "chart")

    here = report_of(rated_here())
    assert "12 ratings were made in ClinEval" in prose(here, "methods-rating")
    assert "imported" not in prose(here, "methods-rating")
    assert next(row for row in rows_of(here, "chart") if row[0] == "7biii")[2] == "Recorded"


def test_only_ratings_given_after_getting_the_key_count_as_not_blind():
    study = launched(cases=2, raters=2)
    first, *later = waiting(study.raters[0])
    rate(first)
    key.give_key(study.raters[0], "test")
    for assignment in later:
        rate(assignment)
    assert "3 ratings were not blind" in prose(report_of(study), "limitations")


def test_a_correction_replaces_its_rating_and_a_late_one_is_left_out():
    study = launched(cases=1, systems=1, raters=2)
    first, second = Assignment.objects.order_by("slot")
    rate(first)
    answers = best_answers(study.protocol, accuracy=4)
    submit_rating(first.member, first.pk, answers, {"accuracy": "Misread."}, version=1)
    close(study, COMMAND_LINE)
    rate(Assignment.objects.get(pk=second.pk), accuracy=1)
    report = report_of(study)
    assert report.facts["ratings"] == 1
    assert "corrections replaced 1 rating" in prose(report, "methods-rating")
    assert "leaves out, 1 rating that came late" in prose(report, "methods-rating")


def test_the_flow_accounts_for_every_case_and_response():
    study = make_study(cases=10, raters=1)
    of_first = study.responses.filter(system__name="model-1")
    of_first.filter(case__code__in=["C002", "C003"]).update(outcome="refused")
    freeze(study, COMMAND_LINE)
    rated = study.responses.filter(outcome="answered").exclude(case__code="C010")
    answers = best_answers(study.protocol)
    entries = [Entry(response.pk, study.raters[0].pk, answers=answers) for response in rated]
    record_history(study, COMMAND_LINE, entries)
    study.cases.filter(code="C001").update(excluded_reason="duplicate")
    of_first.filter(case__code="C004").update(excluded_reason="wrong language")
    report = report_of(study)
    assert [(step.text, step.lost) for step in report.find("flow-diagram").plot.steps] == [
        ("10 cases", ["1 excluded (duplicate 1)"]),
        ("9 cases for 2 systems", ["2 with no answer (refused 2)"]),
        ("16 responses", ["1 excluded (wrong language 1)", "2 not rated"]),
        ("13 responses analysed, with 13 ratings", []),
    ]
    assert "44.4% of the responses of model-1" in prose(report, "limitations")
    assert "With only 1 rater" in prose(report, "limitations")


def test_an_outvoted_flag_is_counted_and_quoted_with_its_reason():
    study = launched("point-of-care", cases=1, systems=1, raters=3)
    first, second = Assignment.objects.order_by("slot")
    rate(first, harm=1, severity=1)
    rate(second)
    rate(Assignment.objects.waiting().get())
    report = report_of(study)
    assert rows_of(report, "panel")[0] == ["1 of 3 raters", "1", "0", "0", "1"]
    assert ["Not harmful", "1", "0", "0", "1"] in rows_of(report, "panel-and-raters")
    quoted = prose(report, "flagged")
    assert "1 Severe harm" in quoted and f"{first.member.code}: A reason." in quoted
    assert study.responses.get().text in quoted


def test_amendments_are_listed_with_what_changed():
    study = rated_here()
    study.set_protocol(make_protocol(**study.document | {"instructions": "Read twice."}))
    record_version(study, "Raters asked.")
    ((version, _, reason, changes),) = rows_of(report_of(study), "amendments")
    assert (version, reason) == ("2", "Raters asked.") and "Read twice." in changes


def test_a_studys_own_targets_replace_the_presets():
    study = simulated_study("point-of-care", cases=3)
    targets = {"specialty": {"pediatrics": 60, "Oncology": 40}}
    Preparation.objects.update_or_create(study=study, defaults={"targets": targets})
    rows = rows_of(report_of(study), "cases")
    assert ["Pediatrics", "1 (33.3%)", "1 (33.3%)", "60.0%"] in rows
    assert ["Oncology", "0 (0.0%)", "0 (0.0%)", "40.0%"] in rows


def test_a_report_is_interim_until_the_study_closes():
    study = rated_here()
    assert report_of(study).notices[0].startswith("Interim")
    close(study, COMMAND_LINE)
    report = report_of(study)
    assert not report.notices
    assert f"The study closed on {timezone.now().day} " in prose(report, "methods")


@pytest.mark.parametrize("preset", PRESETS)
def test_the_printed_protocol_is_the_one_with_the_printed_hash(preset):
    protocol = make_protocol(preset)
    assert parse_protocol(yaml.safe_load(compact_yaml(protocol))).hash() == protocol.hash()


@pytest.mark.django_db(transaction=True)
def test_models_settings_and_prompts_are_reported_unless_blinded():
    study = study_with_cases(2)
    with ModelServer() as server:
        recipe = {"model": "planted-model", "settings": {"temperature": 0.25}}
        recipe["notes"] = "Planted cut-off."
        make_system(study, make_connection(server.url), turns=["Planted {{text}}"], **recipe)
        run_to_end(study)
    freeze(study, COMMAND_LINE)
    named = report_of(study)
    assert ["Model requested", "planted-model"] in rows_of(named, "systems")
    assert ["Authors' note", "Planted cut-off."] in rows_of(named, "systems")
    assert "0.25" in str(rows_of(named, "systems"))
    assert "Planted {{text}}" in prose(named, "prompts")
    assert next(row for row in rows_of(named, "chart") if row[0] == "5b")[2] == "Recorded"
    assert b"planted" not in render(report_of(study, named=False), "json").lower()
