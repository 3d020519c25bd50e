"""`clineval analyse` and the Python function, on ratings from anywhere."""

import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from clineval import analyse
from studies.errors import Refused
from tests.statistics.reading import prose, tables
from tests.statistics.studies import ratings


@pytest.fixture
def file(tmp_path):
    frame = ratings(keys=["accuracy", "errors"])
    frame.assign(theme=np.where(frame["case"] < "c2", "diet", "drugs")).to_csv(
        tmp_path / "ratings.csv", index=False
    )
    return tmp_path / "ratings.csv"


def test_the_command_prints_a_summary_and_makes_no_store(installation, file):
    text = " ".join(installation.run("analyse", file.name).stdout.split())
    assert "2 systems; 20 cases, each answered by every system; all 4 raters rated every" in text
    assert "Accuracy and Errors, 1 to 5 with higher taken as better" in text
    assert "On Accuracy (1 to 5), A scored higher than B" in text
    assert "Shapiro" not in text
    assert list(installation.folder.iterdir()) == [file]


def test_options_reach_the_report(file, capfd):
    options = ["--scale", "0-5", "--lower-is-better", "errors", "--primary", "Errors"]
    call_command("analyse", file, *options, "--by", "Theme", "--format", "json")
    out, err = capfd.readouterr()
    assert "On Errors (0 to 5, lower is better), B scored lower than A" in out
    assert "By theme (exploratory)" in out
    assert json.loads(out)["facts"]["ratings"] == 160
    assert "Design found" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--scale", "1-3"], "outside the scale of 1 to 3"),
        (["--scale", "5-1"], "from its lowest score to its highest"),
        (["--scale", "five"], "not a scale such as 1-5"),
        (["--primary", "speed"], "no dimension “speed”. There is: accuracy, errors"),
        (["--by", "ward"], "no “ward” to split by. There is: theme"),
        (["--preset", "patient-education", "--lower-is-better", "accuracy"], "already says"),
        (["--protocol", "absent.yaml"], "absent.yaml"),
    ],
)
def test_bad_options_are_refused_with_their_cause(file, options, message):
    with pytest.raises(CommandError, match=message):
        call_command("analyse", file, *options)


def test_the_report_never_overwrites_the_ratings(file):
    with pytest.raises(CommandError, match="would overwrite"):
        call_command("analyse", file, "--format", "text", "--out", file)


def test_long_and_wide_frames_agree_and_a_blank_is_no_score():
    wide = ratings(keys=["accuracy", "clarity"]).astype({"clarity": float})
    wide.loc[0, "clarity"] = np.nan
    long = wide.melt(["case", "system", "rater"], var_name="dimension", value_name="score")
    found = tables(analyse(wide.set_index(["case", "system"])))
    assert found["scores"] == tables(analyse(long))["scores"]
    assert found["scores"]["Clarity (1 to 5)"]["A"][1]["value"] == 79


def test_measurements_and_names_in_any_script_are_analysed():
    frame = ratings().rename(columns={"quality": "准确性"})
    frame["准确性"] = frame["准确性"] * 40.5
    found = tables(analyse(frame))
    ((title, rows),) = found["scores"].items()
    assert title.startswith("准确性")
    assert rows["A"][0]["value"] == pytest.approx(frame.query("system == 'A'")["准确性"].mean())
    assert found["agreement_summary"][""]["准确性"][0] == "ICC(A,1)"


def test_a_judge_is_not_a_rater():
    frame = ratings()
    report = analyse(frame.assign(rater_group=np.where(frame["rater"] == "r0", "llm", "")))
    assert report.facts["raters"] == 3
    assert "40 sets of scores by model judges did not count as ratings." in report.facts["notes"]


def test_a_third_rating_at_random_is_not_taken_for_adjudication():
    frame = ratings(raters=3)
    report = analyse(frame[(frame["rater"] != "r2") | (frame["case"] < "c2")])
    assert "ended_by" not in report.facts
    assert "mixed model" in prose(report, "methods")


def test_two_scores_from_one_rater_are_refused():
    frame = ratings()
    frame.loc[1, ["rater", "quality"]] = "r0", frame["quality"][0] % 5 + 1
    with pytest.raises(Refused, match=r"(?i)row 3"):
        analyse(frame)
