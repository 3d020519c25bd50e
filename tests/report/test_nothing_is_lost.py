"""Whatever a study stores as evidence can be taken out of it."""

import io
import typing
import zipfile

import pytest
from django.apps import apps
from django.utils import timezone

from analysis.exports.codebook import TITLES
from analysis.exports.downloads import Export
from clineval.base.evidence import AppendOnly
from generation.judges.parts import parts_of
from generation.models import Attempt, Judge, Recipe
from ratings import models as stored
from studies import key
from studies.audit import COMMAND_LINE
from studies.protocol import Dimension
from tests.methods.support import EVERYTHING, study_of
from tests.report.samples import csv_rows

pytestmark = pytest.mark.django_db

EXPORTED = {
    **{"Case": "cases", "Response": "responses", "System": "key", "Member": "raters"},
    **{"Review": "assignments", "Assignment": "assignments", "Rating": "all-ratings"},
    **{"Resolution": "resolutions", "Decision": "decisions", "DelphiRound": "delphi-rounds"},
    **{"Referral": "flags", "PanelView": "panel-views", "ProblemReport": "problems"},
    **{"Guess": "guesses", "Standing": "onboarding", "AuditEvent": "audit"},
    **{"TrainingItem": "training", "TrainingAnswer": "training"},
    **{"JudgeScore": "judge-scores", "Attempt": "gate-attempts"},
    # Those of systems are in a download of their own, on the Systems page.
    **{"Call": "judge-replies", "Exchange": "judge-replies"},
}
IN_THE_BUNDLE = {"Study", "ProtocolVersion", "Sample", "Recipe", "Judge", "Gate"}
NOT_EVIDENCE = {
    *("Connection", "KnowledgeBase", "Document", "Preparation", "ProposedAmendment", "Token"),
    *(
        "Run",
        "Upload",
        "UploadContent",
        "Job",
        "JobFile",
        "Routing",
        "Snapshot",
        "Heartbeat",
        "Sight",
    ),
    "KeptResults",
}
NOTES = {"key": "notes", "name": "Notes", "kind": "text"}
# Under each kind of dimension: its key, an answer, and that answer's cells in the export.
KINDS = {
    "scale": ("quality", 2, ("2", "Why.")),
    "single_choice": ("tone", 3, ("3", "Why.")),
    "multiple_choice": ("errors", [1, 3], ("1; 3", "Why.")),
    "checklist": ("checklist", [1, 0, 1], ("1; 0; 1", "Why.")),
    "text": ("notes", "Free text.", ("", "Free text.\n\nWhy.")),
    "preference": ("better", 2, (None, "Why.")),
}


def bundle_of(study, **options):
    content = b"".join(Export(study, COMMAND_LINE, **{"named": True} | options).bundle())
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name.removesuffix(".csv"): archive.read(name) for name in archive.namelist()}


def test_every_model_is_exported_or_is_no_evidence():
    ours = ("studies", "generation", "ratings", "analysis")
    models = [model for app in ours for model in apps.get_app_config(app).get_models()]
    taken_out = {*EXPORTED, *IN_THE_BUNDLE}
    assert {model.__name__ for model in models} - NOT_EVIDENCE == taken_out
    assert {model.__name__ for model in models if issubclass(model, AppendOnly)} <= taken_out
    assert set(EXPORTED.values()) <= set(TITLES)


def _answers(pair):
    return {k: answer for kind, (k, answer, _) in KINDS.items() if (kind == "preference") == pair}


def test_every_kind_of_answer_is_exported_whatever_its_purpose_and_standing():
    assert set(KINDS) == set(typing.get_args(Dimension.model_fields["kind"].annotation))
    study = study_of(*EVERYTHING, NOTES, cases=1)
    response = study.responses.first()
    for purpose in stored.Review.Purpose.values[1:]:
        place = {"study": study, "case": response.case, "response": response, "needed": 1}
        review = stored.Review.objects.create(purpose=purpose, **place)
        review.assignments.create(member=study.raters[0], slot=1)
    stored.Assignment.objects.update(state="done")
    names, wanted = dict(study.responses.values_list("pk", "system__name")), []
    for seat in stored.Assignment.objects.all():
        left, right, *_ = *(names[pk] for pk in seat.responses_shown), ""
        answers = _answers(pair=bool(right))
        for version, status in enumerate(["corrected later", "counted", "arrived late"], 1):
            reasons = dict.fromkeys([*answers, ""], "Why.")
            said = {"answers": answers, "comments": reasons, "counted": version < 3}
            seat.ratings.create(version=version, protocol_number=1, **said)
            start = (left, right, seat.member.code, seat.review.purpose, status)
            wanted.append((*start, "", "", "Why."))
            for name, _, (cell, text) in KINDS.values():
                wanted += [(*start, name, right or cell, text)] * (name in answers)
    columns = ("system", "versus", "rater", "purpose", "status", "dimension", "answer", "text")
    rows = csv_rows(bundle_of(study)["all-ratings"])
    assert sorted(tuple(row[column] for column in columns) for row in rows) == sorted(wanted)


@pytest.fixture
def one_of_each():
    """A row of every exported model, each with a mark of its own in what people type."""
    study = study_of(cases=2, systems=["Zebrafinch-9", "Quokkamed-4"])
    seat = stored.Assignment.objects.filter(review__versus=None, review__case__code="C001").first()
    review, who, response = seat.review, seat.member, seat.review.response
    other = study.responses.exclude(case=review.case).first()

    def mark(table):
        return f"[{table}] of zebrafinch"

    seat.ratings.create(answers={}, comments={"": mark("all-ratings")}, protocol_number=1)
    stored.Assignment.objects.filter(pk=seat.pk).update(reason=mark("assignments"))
    review.resolutions.create(version=1, scores={"quality": 1}, ways={}, raters=2)
    typed = {"reason": mark("decisions"), "participants": "A Person"}
    review.decisions.create(scores={}, about={}, recorded_by=study.admin, **typed)
    review.rounds.create(number=1, about={}, notes=[{"text": mark("delphi-rounds")}])
    flag = {"flagged_by": 1, "rank": 0, "urgent": False}
    referral = stored.Referral.objects.create(
        study=study, case=review.case, response=response, **flag
    )
    referral.views.create(member=who, upheld=True, note=mark("panel-views"))
    stored.ProblemReport.objects.create(assignment=seat, kind="other", note=mark("problems"))
    item = stored.TrainingItem.objects.create(study=study, reference={"quality": 3})
    answers = {"quality": 1, "notes": mark("training")}
    stored.TrainingAnswer.objects.create(item=item, member=who, attempt=1, answers=answers)
    stored.Standing.objects.update(interests="A Company", declared_at=timezone.now())
    Attempt.objects.create(response=response, number=1, passed=True, kept=True)
    judge = Judge.objects.create(study=study, name="J", recipe=Recipe.objects.create(study=study))
    call = judge.recipe.calls.create(case=review.case, subject=response)
    call.exchanges.create(recipe=judge.recipe, sent={}, text=mark("judge-replies"))
    now = next(iter(parts_of(study.protocol)))
    for each, part in [(response, now), (response, "earlier"), (other, now)]:
        said = {"answers": {"quality": 1}, "reasons": {"quality": mark("other-judge-scores")}}
        judge.scores.create(response=each, run=1, part=part, **said)
        stored.Guess.objects.get_or_create(member=who, response=each, options=2)
    study.responses.filter(pk=other.pk).update(excluded_reason="Garbled")
    study.samples.create(seed=77, strata=[["all", 2, 2]])
    return study


def test_each_table_of_the_record_holds_its_rows(one_of_each):
    assert not csv_rows(bundle_of(one_of_each)["key"])
    key.unblind(one_of_each, COMMAND_LINE)
    files = bundle_of(one_of_each, rater_names=True)
    # Without a harm question there are no flags: the panel's own tests export them.
    assert [table for table in EXPORTED.values() if not csv_rows(files[table])] == ["flags"]
    marked = {name for name, content in files.items() if f"[{name}] of zebra".encode() in content}
    assert marked == {
        *("all-ratings", "assignments", "decisions", "delphi-rounds", "panel-views", "problems"),
        *("training", "other-judge-scores", "judge-replies"),
    }
    statuses = [row["status"] for row in csv_rows(files["other-judge-scores"])]
    assert statuses == ["rubric amended", "response excluded"]
    assert len(csv_rows(files["guesses"])) == len(csv_rows(files["other-guesses"])) == 1
    letters = {f"System {s.letter}": s.name for s in one_of_each.systems.all()}
    assert {row["letter"]: row["system"] for row in csv_rows(files["key"])} == letters
    assert b"A Person" in files["decisions"] and b"A Company" in files["onboarding"]
    assert files["protocols/version-1.yaml"] and b'"seed": 77' in files["study.json"]


def test_the_record_keeps_the_blind_and_leaves_out_what_was_not_asked_for(one_of_each):
    key.unblind(one_of_each, COMMAND_LINE)
    blind = b"".join(bundle_of(one_of_each, named=False).values()).lower()
    assert b"[problems] of [name hidden]" in blind
    assert not any(word in blind for word in (b"zebra", b"quokka", b"a person", b"a company"))
    bare = bundle_of(one_of_each, clinical_text=False)
    assert [name for name, content in bare.items() if b"] of " in content] == ["delphi-rounds"]
