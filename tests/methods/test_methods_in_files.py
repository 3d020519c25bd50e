"""Preferences, ticks, criteria and guesses in files: imported into a study, or analysed alone."""

import json

import pytest
from django.core.management import CommandError, call_command

from analysis.dataset.load import load_dataset
from analysis.exports.downloads import Export
from analysis.report.build import build_report
from analysis.standalone import analyse
from ratings.models import Guess, Rating
from studies.errors import Refused
from studies.protocol.criteria import read_criteria
from tests.methods.support import (
    BETTER,
    CHECKLIST,
    ERRORS,
    QUALITY,
    protocol_of,
    rate_all,
    study_of,
    values,
)
from tests.support.api import Program

pytestmark = pytest.mark.django_db
HEAD = "case,system,versus,rater,dimension,winner\n"
PREFERENCES = HEAD + (
    "C001,model-1,model-2,ann,better,model-1\n"
    "C001,model-2,model-1,bob,better,MODEL-1\n"
    "C002,model-2,model-1,ann,Better,Tie\n"
    "C002,model-1,model-2,bob,better,right\n"
)


@pytest.fixture
def file(tmp_path):
    def write(text, name="file.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def bring(study, path, kind="ratings"):
    call_command("import", kind, study.slug, str(path))
    study.refresh_from_db()
    return build_report(load_dataset(study, named=True))


@pytest.mark.parametrize("cases", [0, 2])
def test_preferences_give_the_same_imported_as_analysed_alone(file, cases):
    study = study_of(BETTER, cases=cases, start=False)
    bring(study, file(PREFERENCES), "preferences")
    for report in (bring(study, file(PREFERENCES)), analyse(file(PREFERENCES))):
        assert values(report, "win_rates")["model-1"][:4] == [2, 1, 1, 0.625]
        assert values(report, "side_bias")["Better"][0] == 0.375
    assert Rating.objects.count() == 4


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("C001,model-1,model-2,cy,better,model-3", "Row 6, column “winner”: “model-3” is not"),
        ("C001,model-1,Model-1,cy,better,tie", "compared with itself"),
        ("C001,model-1,model-9,cy,better,tie", "no system “model-9”"),
        ("C001,model-1,,cy,better,model-1", "“versus” must name the other"),
        ("C001,model-1,model-2,cy,quality,model-1", "not asked"),
        ("C001,model-2,model-1,ann,better,model-2", "another winner in row 2"),
    ],
)
def test_a_wrong_preference_is_named_and_nothing_is_saved(file, row, message):
    study = study_of(QUALITY, BETTER, start=False)
    with pytest.raises(CommandError, match=message):
        bring(study, file(PREFERENCES + row))
    assert not Rating.objects.exists()


def test_a_stored_preference_is_known_in_either_order(file):
    study = study_of(BETTER, start=False)
    bring(study, file(PREFERENCES))
    bring(study, file(HEAD + "C001,model-2,model-1,ann,better,model-1"))
    with pytest.raises(CommandError, match="already has a different preference"):
        bring(study, file(HEAD + "C001,model-2,model-1,ann,better,model-2"))
    assert Rating.objects.count() == 4


def test_what_is_exported_imports_as_it_was(file):
    study, copy = study_of(), study_of(start=False)
    rate_all(
        study, lambda system: {"errors": [1, 3], "checklist": [0, 1, 1]} if "2" in system else {}
    )
    for name in ("ratings-wide", "preferences"):
        text = b"".join(Export(study, study.admin, named=True).csv(name)).decode()
        report = bring(copy, file(text))
    original = build_report(load_dataset(study, named=True))
    for table in ("scores", "choice_errors", "choice_tone", "criteria_met", "head_to_head"):
        assert report.find(table).rows == original.find(table).rows


@pytest.mark.parametrize(
    ("cell", "ticks"),
    [
        ("1;3", [1, 3]),
        ("3, 1", [1, 3]),
        ("bias | Omission", [1, 3]),
        ("Wrong dose, or route", [2]),
        ("Wrong dose, or route; Bias", [2, 3]),
        ("None", []),
    ],
)
def test_options_are_read_by_number_or_label(file, cell, ticks):
    study = study_of(ERRORS, start=False)
    bring(study, file(f'case,system,rater,errors\nC001,model-1,ann,"{cell}"'))
    assert Rating.objects.get().answers == {"errors": ticks}


def test_marks_must_match_the_cases_criteria(file):
    text = "case,system,rater,checklist\nC001,model-1,ann,met; not met"
    with pytest.raises(CommandError, match="has 3 criteria, and this answers 2"):
        bring(study_of(CHECKLIST, start=False), file(text))
    with pytest.raises(Refused, match="Row 2: A checklist is scored by"):
        analyse(file(text), protocol=protocol_of(CHECKLIST))
    whole = text.replace("checklist", "checklist,criteria") + ',"+3 One\n+1 Two"'
    report = analyse(file(whole), protocol=protocol_of(CHECKLIST))
    assert values(report, "scores")["model-1"][0] == 0.75


def test_guesses_come_with_ratings(file):
    text = (
        "case,system,rater,quality,guess\nC001,model-1,ann,2,model-1\nC001,model-2,ann,1,Model-1\n"
    )
    text += "C002,model-1,ann,2,cannot tell\nC002,model-2,ann,3,\n"
    study = study_of(QUALITY, start=False)
    for report in (bring(study, file(text)), bring(study, file(text)), analyse(file(text))):
        assert values(report, "guesses")["3"][:3] == [2, 0.5, 0.5]
    assert Guess.objects.count() == 3
    with pytest.raises(Refused, match="The guess “model-7”"):
        analyse(file(text.replace("Model-1", "model-7")))


def test_criteria_with_points_are_read_from_json(file):
    rubrics = [{"criterion": "Asks\nabout age", "points": 7, "tags": ["a"]}]
    rubrics += [{"criterion": "Is rude", "points": -4, "tags": []}]
    study = study_of(CHECKLIST, cases=0, start=False)
    record = {"prompt_id": "x", "prompt": "Is it safe?", "rubrics": rubrics}
    call_command("import", "cases", study.slug, str(file(json.dumps(record), "cases.jsonl")))
    assert study.cases.get().criteria == "[+7] Asks about age\n[-4] Is rude"


def test_the_must_have_statements_of_k_qa_become_checklists(shared_data):
    path = shared_data / "real/questions-and-kb/kqa/questions_w_answers.jsonl"
    study = study_of(CHECKLIST, cases=0, start=False)
    call_command("import", "cases", study.slug, str(path))
    records = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    published = [[" ".join(s.split()) for s in r["Must_have"] if s.strip()] for r in records]
    found = [read_criteria(case.criteria) for case in study.cases.order_by("pk")]
    assert found == [[(text, 1) for text in own] for own in published] and len(found) == 201


def test_the_api_takes_criteria_and_preferences_and_gives_them_back(file):
    study = study_of(CHECKLIST, BETTER, start=False)
    program, path = Program(study.admin), f"/api/v1/studies/{study.slug}"
    case = {"case": "new", "text": "Is it safe?", "criteria": "Warns (+3)"}
    assert program.post(f"{path}/cases", {"cases": [case]}).json()["new"] == 1
    assert program.get(f"{path}/cases").json()["items"][-1]["criteria"] == "[+3] Warns"
    with file(PREFERENCES).open("rb") as sent:
        assert (
            program.post(f"{path}/imports/ratings", {"file": sent}).json()["new"]["comparison"] == 4
        )
    rows = program.get(f"{path}/tables/preferences").json()["items"]
    assert [row["winner"] for row in rows] == ["model-1", "model-1", "model-2", "tie"]
