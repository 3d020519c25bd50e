"""Figures that real studies printed, reproduced from their own files."""

import json

import pandas as pd
import pytest

from clineval import analyse
from studies.presets import load_preset
from studies.tables.mapping import Choices
from tests.statistics.reading import near, numbers, prose, tables

PRINTED = 5.1e-4  # Three decimals.


@pytest.fixture(scope="module")
def cardiology(shared_data):
    folder = shared_data / "real" / "cardio-pierri"
    found = tables(analyse(folder / "ratings-long.csv", scale=(1, 5)))
    return found, lambda name: pd.read_csv(folder / "published" / f"{name}.csv").values.tolist()


def test_cardiology_agreement(cardiology):
    found, published = cardiology
    for criterion, raters, kappa, _ in published("reliability_kappa"):
        cell = found["agreement_cohen"][criterion][raters.replace("vs", "and")][2]
        assert cell["value"] == near(kappa, PRINTED)
    corrected = [0.734, 0.785, 0.737, 0.724]
    for (criterion, w), with_ties in zip(published("reliability_kendall"), corrected, strict=True):
        # The study did not correct W for ties.
        cell = found["agreement_alpha"][""][criterion][4]
        assert [cell["extra"]["w_uncorrected"], cell["value"]] == near([w, with_ties], PRINTED)
    for criterion, w, p in published("reliability_kendall_friedman"):
        cell = found["raters_friedman"][""][criterion][0]["extra"]
        assert [cell["w"], cell["p"]] == near([w, p], PRINTED)


def test_cardiology_comparisons(cardiology):
    found, published = cardiology
    for model, criterion, n, mean, median, sd, _ in published("stat_analysis_descriptive"):
        row = found["summaries"][f"{criterion}, by rating"][model][0]["extra"]
        assert [row[k] for k in ("n", "mean", "median", "sd")] == near(
            [n, mean, median, sd], PRINTED
        )
    for model, criterion, w, *_ in published("stat_analysis_shapiro"):
        assert found["summaries"][f"{criterion}, by rating"][model][4]["value"] == near(w, PRINTED)
    paired = [19.448, 32.491, 27.857, 24.778]
    for (criterion, h, *_), chi in zip(published("stat_analysis_kruskal"), paired, strict=True):
        assert found["kruskal"][""][f"{criterion}, by rating"][0]["value"] == near(h, PRINTED)
        assert found["friedman"][""][criterion][0]["value"] == near(chi, PRINTED)
    for criterion, a, b, _, _, p in published("stat_analysis_posthoc_dunn"):
        cell = found["kruskal_pairs"][f"{criterion}, by rating"][f"{a} − {b}"][1]
        assert cell["value"] == near(p, 1e-4)


def test_two_clinicians_on_transcription_errors(shared_data):
    path = shared_data / "real" / "asr-harm-adjudication" / "primock_data_final_outcomes.csv"
    frame = pd.read_csv(path).melt(
        "composite_key", ["clinician_a", "clinician_b"], "rater", "impact"
    )
    frame = frame.rename(columns={"composite_key": "case"}).assign(system="ASR")
    found = tables(analyse(frame, scale=(0, 2), lower_is_better=["impact"]))
    (kappas,) = found["agreement_cohen"]["Impact"].values()
    assert [cell["value"] for cell in kappas] == near([0.572, 0.674, 0.744], PRINTED)
    assert found["agreement_summary"][""]["Impact"][2]["value"] == pytest.approx(138 / 175)


def test_radiation_oncology_from_the_unedited_file(shared_data):
    (path,) = (shared_data / "real" / "radonc-openbiollm").glob("*.csv")
    entries = [
        "score:quality@questioner=Evaluation (questioner reviewer)",
        "score:quality@second=Evaluation (second reviewer)",
    ]
    group = "Thematic Group of the question"
    report = analyse(path, scale=(1, 5), by=[group], choices=Choices(entries=entries))
    found = tables(report)
    (kappas,) = found["agreement_cohen"]["Quality"].values()
    assert [kappas[0]["value"], kappas[2]["value"]] == near([0.075, 0.314], PRINTED)
    means = [row[1]["value"] for row in found["leniency_of_raters"][""].values()]
    assert means == near([3.38, 3.30], 0.005)
    assert found[f"split_{group}_scores"][""]["Prostate"][2]["value"] == 11
    assert report.find("score_against_length")
    assert "Agreement is low" in prose(report, "agreement", "warning")


def test_mental_health_means(shared_data):
    scores = pd.read_csv(shared_data / "real" / "mentalalign-scores" / "scores.csv")
    human = scores[
        (scores["rater"] == "human") & scores["system"].isin(["gpt4o", "gemini", "qwen_3"])
    ]
    found = tables(analyse(human))["summaries"]
    means = {
        system: [rows[system][1]["value"] for rows in found.values()]
        for system in ("gpt4o", "gemini", "qwen_3")
    }
    assert [sum(each) / 7 for each in means.values()] == near([4.76, 4.65, 3.64], 0.01)
    assert means["qwen_3"][0] == near(2.76, 0.005)  # Guidance, which the paper prints as 3.07.


def test_table_3_of_the_point_of_care_paper(shared_data):
    report = analyse(shared_data / "replay" / "ratings.csv", preset="point-of-care")
    expected = json.loads((shared_data / "replay" / "expected.json").read_text())
    for fact in ("finished", "final_scores", "flagged_by_anyone", "upheld_by_panel"):
        assert report.facts[fact] == expected[fact]
    found, names = tables(report), {d.key: d.name for d in load_preset("point-of-care").scales}
    table = pd.read_csv(shared_data / "oracle" / "livingston-table3.csv", keep_default_na=False)
    for row in table.itertuples():
        levels = found["level_shares"][names[row.dimension]]
        (cell,) = next(cells for label, cells in levels.items() if label.split()[0] == row.score)
        share = numbers(cell)
        assert (share["n"], share["of"]) == (row.count, 426)
        assert [100 * share["low"], 100 * share["high"]] == near([row.r_low, row.r_high], 1e-6)
    assert found["power"][""]["For 80% power"][0]["value"] == 199
    assert found["power"][""]["Scored"][1]["text"] == "98.5%"
