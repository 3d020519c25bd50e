"""The judges' sections, from files of scores."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from analysis.render import render
from analysis.standalone import analyse
from analysis.stats import assisted
from analysis.stats.base import t_interval
from tests.statistics.oracle import Oracle
from tests.statistics.reading import near, numbers, prose, tables
from tests.support.factories import make_protocol


def scores(judges, cases=40, rated=40, systems=("A", "B"), runs=1):
    """Each judge is a function of the true score and the system. Two clinicians rate."""
    random, rows = np.random.default_rng(1), []
    for case in range(cases):
        for system in systems:
            true = random.normal(50, 10)
            for rater in ("H1", "H2") * (case < rated):
                rows.append((case, system, rater, "", 1, true + random.normal(0, 3)))
            for name, judge in judges.items():
                for run in range(1, runs + 1):
                    score = judge(true, system) + random.normal(0, 2)
                    rows.append((case, system, name, "llm", run, score))
    columns = ["case", "system", "rater", "rater_group", "run", "total"]
    return pd.DataFrame(rows, columns=columns).round().astype({"total": int})


def faithful(true, system):
    return true


def test_the_report_gives_the_values_of_r(shared_data):
    folder = shared_data / "oracle"
    oracle, found = Oracle(folder), tables(analyse(folder / "judge.csv"))
    for name in ("J1", "J2", "J3"):
        mean, _, absolute, _, consistent, rho = found["judge_published_icc"]["Total"][name]
        oracle.check(("judge", "descriptives", name), mean["extra"])
        oracle.check(("judge", "icc", name, "ICC_A_1"), numbers(absolute))
        oracle.check(("judge", "icc", name, "ICC_C_1"), numbers(consistent))
        oracle.check(("judge", "spearman", name), rho["extra"])
        stability = found["judge_stability"]["Total"][name][2]
        oracle.check(("judge", "run_icc", name, "ICC_A_1"), numbers(stability))
        parts = ("bias", "lower_limit", "upper_limit")
        for part, cell in zip(parts, found["judge_limits"]["Total"][name], strict=True):
            oracle.check(("judge", "bland_altman", name, part), cell)
        headline = found["judge_verdicts"][name]["Total"][0]["value"]
        assert headline == near(absolute["value"], 1e-9)
    oracle.check(("judge", "rm_anova"), found["judge_published_anova"][""]["Total"][0]["extra"])
    for a, b in combinations(("J1", "J2", "J3"), 2):
        row = found["judge_published_pairs"]["Total"][f"{a} − {b}"][3]["extra"]
        path = ("judge", "rm_anova", "paired_t", f"{a}-{b}")
        oracle.check(path, row, mean_difference="difference", p_bonferroni="adjusted_p")
        assert (*path, "p_bonferroni") not in oracle.unchecked


def test_each_judge_gets_the_verdict_that_it_deserves():
    judges = {"good": faithful, "lenient": lambda true, _: true + 20, "flat": lambda *_: 50}
    verdicts = tables(analyse(scores(judges), scale=(0, 100)))["judge_verdicts"]
    assert {judge: rows["Total"][1] for judge, rows in verdicts.items()} == {
        "good": "Fit to assist",
        "lenient": "Not fit",
        "flat": "Not fit",
    }
    few = analyse(scores({"good": faithful}, rated=6))
    assert "good has too few cases to tell" in prose(few, "judges", "lead")


def test_favour_for_a_judges_own_vendor_is_warned_of_and_measured():
    judges = {"o3-mini": lambda true, system: true + 5 * (system == "GPT-4o"), "gemini": faithful}
    report = analyse(scores(judges, systems=("GPT-4o", "Claude")))
    assert "o3-mini shares a vendor with GPT-4o" in str(report.find("limitations"))
    leanings = tables(report)["judge_leanings"]["Total"]
    assert 0 < leanings["o3-mini"][0]["low"] < 5 < leanings["o3-mini"][0]["high"]
    assert leanings["gemini"][0]["value"] is None


def test_a_biased_judge_narrows_the_interval_only_for_a_random_sample():
    frame = scores({"J": lambda true, system: true + 15 * (system == "A")}, cases=300)
    report = analyse(frame, random_sample=True)
    found = tables(report)
    for key, truth in (("assisted_means", 50), ("assisted_differences", 0)):
        for _, alone, combined, saving in next(iter(found[key].values())).values():
            assert combined["low"] < truth < combined["high"] and saving["value"] > 0.5
            assert combined["high"] - combined["low"] < 0.7 * (alone["high"] - alone["low"])
    assert "clinician hours" in prose(report, "assisted", "lead")
    undeclared = analyse(frame)
    assert "not known to be a random sample" in prose(undeclared, "assisted", "lead")
    assert undeclared.find("assisted_plot") is None


def test_a_useless_judge_is_called_so():
    report = analyse(scores({"J": lambda *_: 50}, cases=100), random_sample=True)
    assert "not worth using" in prose(report, "assisted", "lead")


@pytest.mark.parametrize(
    ("rated", "judged", "why"),
    [
        (np.arange(15.0), 60, "fewer than 20"),
        (np.repeat([5.0, 4], [26, 4]), 60, "nearly all"),
        (np.append(np.arange(29.0), -200), 60, "skewed"),
        (np.arange(30.0), 45, "under 90%"),
    ],
)
def test_where_coverage_would_fail_only_the_clinicians_interval_is_given(rated, judged, why):
    cases = np.arange(60.0)
    y, f = (
        np.append(rated, np.full(60 - len(rated), np.nan)),
        np.where(cases < judged, cases, np.nan),
    )
    found = assisted.estimate(y, f, cases < len(rated))
    assert found.combined is None and why in found.reason and found.alone["value"] == rated.mean()


def test_intervals_hold_when_poor_responses_are_not_applicable_and_the_judge_fails_on_good_ones():
    random, covered, sampled = np.random.default_rng(1), [], np.arange(400) < 80
    for true in random.uniform(0, 1, (500, 400)):
        y = np.where(sampled & (true > 0.3), true, np.nan)
        f = np.where(true < 0.97, true + 0.5 + random.normal(0, 0.05, 400), np.nan)
        if row := assisted.estimate(y, f, sampled).combined:
            interval = t_interval(row["value"], row["se"], row["df"])
            covered.append(interval.low < 0.65 < interval.high)
    assert len(covered) > 400 and np.mean(covered) > 0.925


def rubric_rows(protocol, cases, score):
    return pd.DataFrame(
        {"case": case, "system": "A", "rater": rater, "rater_group": group}
        | {d.key: score(d, case, rater) for d in protocol.scales}
        for case in range(cases)
        for rater, group in (("H", ""), ("J", "llm"))
        if case < 60 or group
    )


def test_a_judge_that_misses_harm_is_not_fit_for_it_and_never_stands_in():
    protocol = make_protocol("consultation")

    def score(dimension, case, rater):
        return max(case % 5 + 1, 3 if rater == "J" and case % 5 == 1 else 1)

    report = analyse(rubric_rows(protocol, 90, score), protocol=protocol, random_sample=True)
    found, harm = tables(report), protocol.with_role("harm")[0].name
    flagged, missed, sensitivity, _ = found["judge_harm"][harm]["J"]
    assert (flagged["value"], missed["value"], sensitivity["value"]) == (24, 12, 0.5)
    verdicts = {name: row[1] for name, row in found["judge_verdicts"]["J"].items()}
    assert verdicts.pop(harm) == "Not fit" and set(verdicts.values()) == {"Fit to assist"}
    (row,) = (rows["A"] for title, rows in found["assisted_means"].items() if harm in title)
    assert row[2]["value"] is None and "never stands in" in row[2]["reason"]


def test_levels_without_order_are_compared_by_alpha():
    dimension = make_protocol().document()["dimensions"][0] | {
        "better": "neither",
        "critical": None,
    }
    dimension |= {"comment": "none"}
    plan = {"primary_outcome": None, "published": "none"}
    protocol = make_protocol(dimensions=[dimension], composites=[], analysis=plan)
    report = analyse(rubric_rows(protocol, 70, lambda d, case, _: case % 5 + 1), protocol=protocol)
    assert "J is fit to assist, at alpha 1.00" in prose(report, "judges", "lead")


@pytest.mark.parametrize("seed", range(12))
def test_any_scraps_of_scores_give_a_report(seed):
    random = np.random.default_rng(seed)
    frame = scores({"gpt": faithful, "K": faithful}, seed + 1, seed // 2, ("gpt-4", "B"), 2)
    frame["total"] = random.choice(["3", "4", "N/A"][: seed % 3 + 1], len(frame))
    frame["other"] = np.where(frame["rater"] == "K", "", random.choice(["1", "2"], len(frame)))
    report = analyse(frame[random.random(len(frame)) < 0.8], random_sample=seed % 2 == 0)
    assert report.find("judges") and b"NaN" not in render(report, "json")
    assert not re.findall(rb"\bnan\b", render(report, "html"))


def test_fitting_the_judges_weight_costs_a_degree_of_freedom():
    random, sampled = np.random.default_rng(1), np.arange(120) < 40
    judged = random.normal(size=120)
    rated = np.where(sampled, judged + random.normal(size=120), np.nan)
    found = assisted.estimate(rated, judged, sampled)
    assert (found.alone["df"], found.combined["df"]) == (39, 38)
