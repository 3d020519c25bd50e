"""What an author needs from the report to write the paper."""

import io

import docx
import numpy as np
import pandas as pd
import pytest

from analysis.render import render
from analysis.report import conduct, participants, records, tree
from analysis.report.data import Dataset
from analysis.report.flow import Fates
from analysis.results.keeping import current_report
from analysis.standalone import analyse
from ratings.assigning.actions import decline
from ratings.models import Standing, TrainingItem
from studies.presets import load_preset
from tests.judges.test_judge_report import faithful, scores
from tests.report.samples import prose, rows_of
from tests.support.factories import make_protocol
from tests.support.launched import launched, rate, waiting


def inside(report, key):
    return {getattr(block, "key", "") for block in tree.walk([report.find(key)])}


def consultation_ratings(top=5):
    random, rows = np.random.default_rng(0), []
    keys = [dimension.key for dimension in load_preset("consultation").dimensions]
    for case in range(8):
        for system in "AB":
            for rater, group in enumerate(["specialist"] * 3 + ["resident"] * 3):
                given = random.integers(1, top - 1, 4) + 2 * (group == "specialist")
                rows.append((case, system, f"r{rater}", group, *given))
    return pd.DataFrame(rows, columns=["case", "system", "rater", "rater_group", *keys])


def test_groups_of_raters_reach_the_summary_and_only_the_papers_tests_are_called_its_own():
    report = analyse(consultation_ratings(), preset="consultation")
    assert "the specialist and resident raters differed" in prose(report, "summary")
    name, _, difference, *_ = rows_of(report, "rater_groups")[1]
    assert name == "specialist − resident" and float(difference.split()[0]) > 6
    assert {"cronbach", "groups_paired"} <= inside(report, "published")
    assert {"further-tests", "variances", "agreement_cohen"} <= inside(report, "details")
    assert ["5 Harmless", "Nothing advised puts the patient at avoidable risk."] in rows_of(
        report, "rubric_in_full"
    )


def test_judges_are_compared_in_words_and_the_impact_papers_tests_stand_together():
    frame = scores({"Fair": faithful, "Kind": lambda true, system: true + 9})
    total = {"key": "total", "name": "Total", "levels": [{"value": v} for v in range(101)]}
    plan = {"primary_outcome": "total", "published": "impact"}
    report = analyse(frame, protocol=make_protocol(dimensions=[total], analysis=plan))
    assert "clinicians was higher for Fair than for Kind" in prose(report, "summary")
    assert "ICC(A,1)" in prose(report, "methods-judges")
    assert "judge_published_anova" in inside(report, "published")
    means = frame[frame["rater_group"] == ""].groupby(["case", "system"])["total"].mean()
    reference = ["Clinicians", f"{means.mean():.2f}", f"{means.std():.2f}"]
    assert rows_of(report, "judge_published_icc")[-1][:3] == reference
    first, second = (report.find(f"judge_bland_altman_{n}").plot for n in (1, 2))
    assert first.covers == second.covers
    assert first.covers[1][1] >= max(y for points in second.series for y in points.y)


def test_the_primary_outcome_keeps_its_planned_threshold_when_nothing_crosses_it():
    rows = [(case, "A", rater, 5 - (case == 0)) for case in range(11) for rater in "xy"]
    frame = pd.DataFrame(rows, columns=["case", "system", "rater", "accuracy"])
    lead = prose(analyse(frame, preset="patient-education"), "summary")
    assert "2 or less in 0.0% (95% CI 0.0% to" in lead


def test_what_systems_share_is_printed_once_and_a_strategy_as_its_one_paragraph():
    def judge(name, direction):
        prompts = {"call 1": f"a\n\nb\n\n{direction}\n\nd\n\ne"}
        return {"name": name, "details": {"Model": "m", "Way": direction}, "prompts": prompts}

    judges = [judge("J", "Add."), judge("K", "Add."), judge("L", "Deduct.")]
    (table,) = records.table("key", "Caption", "judge", judges)
    assert table.rows[:4] == [["Every judge"], ["Model", "m"], ["J"], ["Way", "Add."]]
    whole, changed = records.prompts(judges)
    assert (whole.label, whole.text) == ("J and K: call 1", judges[0]["prompts"]["call 1"])
    assert changed.text == "In place of: Add.\n\nIt had: Deduct."


def test_one_number_prints_alike_whatever_its_float_noise():
    assert tree.fixed(2.475 + 1e-13) == tree.fixed(2.475 - 1e-13)


@pytest.mark.django_db
def test_the_methods_account_for_every_rater_and_their_training():
    study = launched(cases=2, systems=1, raters=3)
    stayed, left, _ = study.raters
    for assignment in waiting(stayed):
        rate(assignment)
    first, second = waiting(left)
    rate(first)
    decline(decline(second, "Outside their expertise."), "So it is for the next.")
    for is_example in (True, False, False):
        TrainingItem.objects.create(study=study, reference={}, is_example=is_example)
    when = study.launched_at
    passed = {"training": "passed", "attempt": 2, "examples_seen_at": when}
    Standing.objects.update_or_create(member=stayed, defaults=passed)
    Standing.objects.update_or_create(member=left, defaults={"withdrawn_at": when})
    said = prose(current_report(study, named=True), "methods-rating")
    for sentence in (
        "Of 3 raters enrolled in ClinEval, 1 gave no rating that could be analysed, and 1 withdrew",
        "1 rater read 1 scored example",
        "Training had 2 responses",
        "More than one try was needed by 1 rater",
        "Raters declined 1 response",
    ):
        assert sentence in said


def test_each_line_of_the_word_files_contents_leads_to_its_heading():
    report = tree.Report("A study", [tree.Section(k, k.title(), []) for k in ("summary", "flow")])
    body = docx.Document(io.BytesIO(render(report, "docx"))).element
    links = {link.anchor: link.text for link in body.xpath("//w:hyperlink")}
    marked = {
        paragraph.xpath("w:bookmarkStart/@w:name")[0]: paragraph.text
        for paragraph in body.xpath("//w:p[w:bookmarkStart]")
    }
    assert links == marked and list(links.values()) == ["Summary", "Flow"]


def test_the_methods_count_who_rated_in_their_own_specialty():
    raters = [("a", "physician", "Paediatrics"), ("b", "physician", "Surgery")]
    raters.append(("c", "pharmacist", ""))
    rated = [("1", "a"), ("1", "b"), ("2", "a"), ("2", "b"), ("2", "c"), ("3", "a")]
    wanted = ["Pediatrics", "Surgery; Pediatrics", ""]
    dataset = Dataset(
        load_preset("point-of-care"),
        pd.DataFrame(rated, columns=["case", "rater"]),
        cases=pd.DataFrame({"case": list("123"), "specialty": wanted}),
        raters=pd.DataFrame(raters, columns=["rater", "profession", "specialty"]),
    )
    assert list(conduct.routing(dataset))[-1] == (
        "Of 5 ratings of cases with a specialty, 3 came from raters of that specialty, "
        "1 from pharmacists and 1 from others."
    )


def test_a_trait_is_tabulated_once_however_it_is_spelt():
    rated = pd.DataFrame({"case": "1", "rater": ["a", "b"], "dimension": "accuracy", "score": 4.0})
    dataset = Dataset(
        load_preset("patient-education"),
        rated,
        cases=pd.DataFrame([{"case": "1", "Age group": "Pediatric", "age_group": "child"}]),
        raters=pd.DataFrame({"rater": ["a", "b"], "specialty": ["Paediatrics", "Pediatrics"]}),
    )
    report = tree.Report("", [participants.section(Fates.of(dataset))])
    assert rows_of(report, "cases").count(["Age group, n (%)"]) == 1
    assert rows_of(report, "raters")[-1] == ["Paediatrics", "2 (100.0%)"]
