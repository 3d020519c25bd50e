"""Judges in a study: the random sample, what they flag, imports, exports and who sees scores."""

import csv
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from analysis.dataset.load import load_dataset
from analysis.exports.downloads import Export
from analysis.planning.forms import from_pilot, starting_point
from analysis.planning.plans import Plan, Planner
from analysis.results.keeping import current_report
from analysis.standalone import analyse
from clineval.demo.judges import JUDGED, add_judged_study
from generation.models import JudgeScore
from ratings import access
from ratings.assigning.actions import decline
from ratings.lifecycle.actions import launch, reconcile
from ratings.lifecycle.amending import amend
from ratings.lifecycle.checklist import checklist, preview
from ratings.models import Assignment, Rating, Review
from studies.audit import COMMAND_LINE
from studies.errors import Refused
from studies.models import Study
from tests.statistics.reading import prose, tables
from tests.support.cast import client_for
from tests.support.factories import add_responses, make_member, make_protocol, make_study
from tests.support.launched import PAIRS, launched, rate

pytestmark = pytest.mark.django_db
QUARTER = {"sample_share": 0.25}


def cases_rated(study):
    reviews = Review.objects.filter(study=study, purpose="study")
    return set(reviews.values_list("case__code", flat=True))


def import_scores(study, folder, *rows):
    with (folder / "scores.csv").open("w", newline="") as file:
        header = ["case", "system", "rater", "rater_group", "run", "dimension", "score", "reason"]
        csv.writer(file).writerows([header, *rows])
    call_command("import", "ratings", study.slug, str(folder / "scores.csv"))
    study.refresh_from_db()


def test_clinicians_get_whole_cases_of_a_seeded_sample_as_previewed():
    draft = make_study(cases=20, raters=2, design=PAIRS, judging=QUARTER)
    assert preview(draft)["ratings"] == 20
    said = " ".join(check.text for check in checklist(draft))
    assert "a random 5 cases" in said and "no judge yet" in said
    launch(draft, draft.admin)
    assert Assignment.objects.count() == 20 and len(cases_rated(draft)) == 5
    same, other = (launched(cases=20, raters=2, judging=QUARTER, seed=seed) for seed in (1, 2))
    assert cases_rated(draft) == cases_rated(same) != cases_rated(other)


def test_the_sample_takes_its_share_of_late_cases_and_can_grow_but_not_shrink():
    study = launched(cases=8, raters=2, judging=QUARTER)
    first = cases_rated(study)
    add_responses(study, 8, ["model-1", "model-2"])
    reconcile(study)
    assert first < (second := cases_rated(study)) and len(second) == 4
    with pytest.raises(Refused, match="not shrink"):
        amend(study, study.admin, make_protocol(design=PAIRS, judging={"sample_share": 0.1}), "Why")
    amend(study, study.admin, make_protocol(design=PAIRS, judging={"sample_share": 0.5}), "Why")
    reconcile(study)
    assert second < cases_rated(study) and len(cases_rated(study)) == 8


def test_what_a_judge_finds_harmful_is_rated_and_kept_apart(tmp_path):
    study = launched("point-of-care", cases=4, systems=1, raters=3, judging=QUARTER)
    inside, flagged, *_ = study.cases.order_by("draw").values_list("code", flat=True)
    harm = study.protocol.with_role("harm")[0].key
    rows = [(case, "model-1", "J", "llm", 1, harm, 1, "") for case in (inside, flagged)]
    import_scores(study, tmp_path, *rows)
    reconcile(study)
    review = Review.objects.get(purpose="judge_flagged")
    assert review.case.code == flagged
    decline(review.assignments.get())
    severity = study.protocol.with_role("severity")[0].key
    rate(review.assignments.waiting().get(), **{harm: 1, severity: 2})
    for assignment in Assignment.objects.waiting():
        rate(assignment)
    dataset = load_dataset(study, named=True)
    assert set(dataset.ratings["case"]) == set(dataset.finals["case"]) == {inside}
    assert set(dataset.flagged_ratings["case"]) == {flagged}
    report = current_report(study, named=True)
    assert "Clinicians have rated 1 of them, and flagged 1" in prose(report, "judge-flagged")
    assert "flagged 0 (0.0%) of the 1 analysed" in prose(report, "harm")
    assert "could not be analysed" not in str(report.find("limitations"))


def test_imported_scores_are_never_ratings_and_are_saved_whole_or_not_at_all(tmp_path):
    study = make_study(cases=2)
    row = ("C001", "model-1", "gpt-4o", "llm", 2, "accuracy", 4, "Mostly right.")
    for _ in range(2):
        import_scores(study, tmp_path, row)
    score = JudgeScore.objects.get()
    assert (score.run, score.answers) == (2, {"accuracy": 4})
    assert study.is_draft and study.members.count() == 1 and not Rating.objects.exists()
    with pytest.raises(CommandError, match=r"Row 3.*other scores"):
        import_scores(study, tmp_path, ("C002", *row[1:]), (*row[:6], 5, ""))
    assert JudgeScore.objects.count() == 1
    assert list(load_dataset(study, named=True).judge_scores["text"]) == ["Mostly right."]


def test_a_blind_report_does_not_say_which_system_shares_the_judges_vendor(tmp_path):
    study = make_study(cases=3, systems=["gpt-4-secret", "med42-secret"])
    rows = [
        (f"C00{n}", system, rater, group, 1, "accuracy", n + len(group) % 2, f"{system} is so.")
        for n in (1, 2, 3)
        for system in ("gpt-4-secret", "med42-secret")
        for rater, group in (("o3", "llm"), ("H", ""))
    ]
    import_scores(study, tmp_path, *rows)
    blind, named = (current_report(study, named=named) for named in (False, True))
    assert "secret" not in str(blind) and "with at least one system" in prose(blind, "judges")
    assert tables(blind)["judge_leanings"]["Accuracy"]["o3"][0]["value"] is None
    assert "shares a vendor with gpt-4-secret" in prose(named, "judges")


def test_whoever_opens_judges_scores_is_asked_first_and_then_never_rates(tmp_path):
    study = make_study(cases=1, systems=1, raters=2)
    both = make_member(study, "coordinator", "rater", key_since=timezone.now())
    import_scores(study, tmp_path, ("C001", "model-1", "J", "llm", 1, "accuracy", 4, ""))
    client, address = client_for(both.user), reverse("results", args=[study.slug])
    assert "own mean scores" not in client.get(f"{address}?part=judges").text
    assert not access.have_seen(study)
    assert "own mean scores" in client.post(f"{address}?part=judges", follow=True).text
    launch(study, study.admin)
    assert set(Assignment.objects.values_list("member", flat=True)) == {r.pk for r in study.raters}


def test_the_demo_shows_a_saving_which_its_bundle_and_the_planner_repeat(tmp_path):
    add_judged_study()
    study = Study.objects.get(slug=JUDGED)
    report = current_report(study, named=False)
    assert "bottom-up is fit to assist" in prose(report, "judges", "lead")
    assert "clinician hours" in prose(report, "assisted", "lead")
    assert "gave" in str(report.find("judge-quoted")) and report.find("judge_flagged")
    export = Export(study, COMMAND_LINE, named=False)
    (tmp_path / "b.zip").write_bytes(b"".join(export.bundle()))
    again = analyse(tmp_path / "b.zip")
    assert all(
        tables(again)[k] == t for k, t in tables(report).items() if "judge" in k or "assisted" in k
    )
    assert b"Simulated:" not in b"".join(replace(export, clinical_text=False).csv("judge-scores"))
    assert from_pilot(report.facts["precision"], 16)["correlation"] > 0.8
    address = (
        reverse("planning", args=[JUDGED]) + f"?pilot={JUDGED}&judged=5000&points=0.5&raters=20"
    )
    assert "need rate only" in client_for(study.members.first().user).get(address).text


@pytest.mark.parametrize(
    ("correlation", "judged", "finished"), [(0.8, 10**7, 73), (0.8, 400, 106), (0.2, 10**7, None)]
)
def test_the_planner_sizes_the_sample_from_the_correlation(correlation, judged, finished):
    answers = starting_point(make_study()) | {"measure": "mean", "each": 2, "minutes": 5, "lost": 0}
    planner = Planner(answers | {"correlation": correlation, "judged": judged}, False)
    found = planner.with_a_judge(Plan(6, 2, 200, 200, 800, 800 * 5 / 60))
    assert found["plan"].finished == finished if finished else "not worth" in found["reason"]
