"""Awkward data gives a right result or a sentence that says why there is none."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from analysis.render import render
from analysis.report import results
from analysis.report.build import build_report
from analysis.report.data import Dataset
from analysis.report.results.findings import Findings
from analysis.report.results.rater_table import independent
from analysis.report.tree import NO_REASON, Report
from analysis.stats.ranks import spearman
from clineval import analyse
from studies.presets import PRESETS, load_preset
from tests.statistics.reading import prose, tables
from tests.statistics.studies import protocol, ratings, scale

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def assert_sound(report):
    text = render(report, "text").decode()
    assert not re.search(r"\b(nan|inf|None)\b", text)
    assert NO_REASON not in text
    return tables(report)


def lead(report):
    return report.find("results").blocks[0].text


def test_the_answer_names_the_better_system_and_how_sure():
    report = analyse(ratings(), protocol=protocol(scale("quality")))
    (difference, *_) = assert_sound(report)["differences"]["Quality (1 to 5)"]["A − B"]
    assert lead(report).startswith("On Quality (1 to 5), A did better than B: A was ")
    assert f"(95% CI {difference['low']:.2f} to {difference['high']:.2f}; p " in lead(report)


def test_a_mean_that_is_not_the_plain_average_says_so():
    frame = ratings()
    assert "The mean was" in lead(analyse(frame))
    easiest = frame.groupby("case")["quality"].mean().nlargest(5).index
    uneven = frame[(frame["system"] == "A") | ~frame["case"].isin(easiest)]
    assert "The model-adjusted mean was" in lead(analyse(uneven))


def test_a_few_pairs_that_happen_to_rise_prove_nothing():
    assert spearman([1, 2, 3], [5, 6, 9])["p"] == pytest.approx(2 / 6)
    assert spearman([2, 4, 4], [40, 50, 50])["p"] == pytest.approx(2 / 6)
    assert spearman(range(8), range(8, 0, -1))["p"] == pytest.approx(2 / 40320)


def test_lower_is_better_turns_the_answer_round():
    report = analyse(ratings(), protocol=protocol(scale("quality", better="lower")))
    assert re.search(
        r"B did better than A: B was \d\.\d\d points below A \(95% CI 0\.", lead(report)
    )


def test_without_a_protocol_nobody_is_called_better():
    assert "A scored higher than B" in lead(analyse(ratings()))


def test_no_difference_never_reads_as_equivalence():
    text = lead(analyse(ratings(means=(3, 3))))
    assert "no clear difference" in text
    assert "does not show that they are equally good" in text


def test_one_system_gets_an_interval_and_no_comparison():
    report = analyse(ratings(means=(3.5,)))
    assert "differences" not in assert_sound(report)
    assert re.search(r"A scored a mean of .*95% CI.* 80 ratings of 20 cases", lead(report))


def test_one_rater_gives_the_paired_t_test():
    frame = ratings(raters=1)
    report = analyse(frame)
    wide = frame.pivot(index="case", columns="system", values="quality")
    p = assert_sound(report)["differences"]["Quality (1 to 5)"]["A − B"][1]["value"]
    assert p == pytest.approx(stats.ttest_rel(wide["A"], wide["B"]).pvalue)
    assert "only one rater" in prose(report, role="warning")
    assert "no response has two ratings" in prose(report, "agreement")


def test_two_raters_are_fixed_and_the_report_says_so():
    frame = ratings(raters=2)
    report = analyse(frame)
    wide = frame.pivot_table("quality", "case", "system")
    p = assert_sound(report)["tests"][""]["Quality"][3]["value"]
    assert p == pytest.approx(stats.ttest_rel(wide["A"], wide["B"]).pvalue, rel=1e-3)
    assert "about these two" in prose(report, role="warning")


@pytest.mark.parametrize(("systems", "limit"), [(2, 4), (3, 6)])
def test_three_raters_and_few_systems_have_their_degrees_of_freedom_limited(systems, limit):
    report = analyse(ratings(raters=3, means=[3] * systems))
    assert tables(report)["tests"][""]["Quality"][2]["value"] == limit
    assert f"limited to {limit}" in prose(report)


def test_a_term_that_the_design_cannot_identify_is_dropped_with_a_word():
    frame = ratings(cases=40)
    odd = frame["case"].str[1:].astype(int) % 2 == 1
    report = analyse(frame[odd == (frame["system"] == "A")])
    assert "case:system term is left out: this design cannot tell it from case" in prose(report)


def test_raters_who_each_saw_one_system_draw_a_warning():
    frame = ratings()
    report = analyse(frame.assign(rater=frame["rater"] + frame["system"]))
    assert "may be a difference between their raters" in prose(report, role="warning")


def test_repeated_responses_get_a_term_of_their_own():
    frame = pd.concat([ratings(seed=n).assign(repeat=n) for n in (1, 2)])
    assert "Response" in analyse(frame).find("variances").columns


def test_raters_in_perfect_agreement_do_not_multiply_the_evidence():
    frame = ratings(noise=0)
    wide = frame.pivot_table("quality", "case", "system")
    p = assert_sound(analyse(frame))["differences"]["Quality (1 to 5)"]["A − B"][1]["value"]
    assert p == pytest.approx(stats.ttest_rel(wide["A"], wide["B"]).pvalue, rel=1e-3)


def test_unanimous_scores_get_an_upper_bound_that_counts_cases():
    report = analyse(ratings().assign(quality=5), scale=(1, 5))
    (rows,) = assert_sound(report)["scores"].values()
    assert rows["A"][0]["value"] == 0
    assert 0.16 < rows["A"][0]["high"] < 0.2  # As for 20 cases, not 80 ratings.
    assert "there is no kappa" in prose(report, "agreement")


def test_lopsided_scores_are_compared_as_shares_past_the_critical_score():
    frame = ratings(cases=60, means=(6.2, 5.3), noise=0.8)
    report = analyse(frame, protocol=protocol(scale("quality", critical=3)))
    rows = tables(report)["scores"]["Quality (1 to 5): share of ratings scored 3 or less"]
    assert rows["B"][0]["value"] == (frame.query("system == 'B'")["quality"] <= 3).mean()
    assert re.search(r"scores of 3 or less was [\d.]+ percentage points lower for A ", lead(report))


def test_a_composite_reverses_its_lower_is_better_parts():
    frame = ratings(keys=("good", "bad")).assign(good=4, bad=1)
    parts = scale("good"), scale("bad", 0, 3, better="lower")
    for method, expected in {"sum": 6, "mean": 3, "percent": 100 * 5 / 7}.items():
        total = {"key": "total", "name": "Total", "dimensions": ["good", "bad"], "method": method}
        report = analyse(frame, protocol=protocol(*parts, composites=[total]))
        rows = next(iter(assert_sound(report)["scores"].values()))
        assert rows["A"][0]["value"] == pytest.approx(expected)


def test_not_applicable_has_its_own_row_and_its_loss_from_a_composite_is_told():
    frame = ratings(keys=("good", "other")).astype({"other": object})
    frame.loc[:2, "other"] = "N/A"
    total = {"key": "total", "name": "Total", "dimensions": ["good", "other"]}
    report = analyse(
        frame, protocol=protocol(scale("good"), scale("other", allow_na=True), composites=[total])
    )
    assert assert_sound(report)["level_shares"]["Other"]["N/A"][0]["extra"] == {"n": 3, "of": 80}
    assert "Total leaves out 3 ratings" in prose(report, role="warning")


def test_a_scale_without_order_gets_shares_and_no_mean():
    report = analyse(ratings(), protocol=protocol(scale("quality", better="neither")))
    found = assert_sound(report)
    assert "the levels have no order" in lead(report)
    assert "scores" not in found
    assert found["agreement_summary"][""]["Quality"][0] == "Krippendorff's alpha, nominal"


def test_leniency_allows_for_which_responses_a_rater_got():
    frame = ratings(cases=60, means=(4, 2), raters=5, noise=0.3)
    frame = frame[(frame["rater"] != "r0") | (frame["system"] == "A")]
    frame.loc[frame["rater"] == "r1", "quality"] += 1
    rows = tables(analyse(frame))["leniency_of_raters"][""]
    assert rows["r1"][0]["value"] - rows["r2"][0]["value"] == pytest.approx(1, abs=0.15)
    assert rows["r0"][0]["value"] == pytest.approx(rows["r2"][0]["value"], abs=0.15)


def test_groups_of_raters_are_compared_with_a_degree_of_freedom_for_each_rater():
    frame = ratings(raters=6)
    frame["rater_group"] = np.where(frame["rater"] < "r3", "junior", "senior")
    row = tables(analyse(frame))["rater_groups"]["Quality"]["junior − senior"]
    means = frame.groupby("rater")["quality"].mean()
    assert row[4]["value"] == pytest.approx(
        stats.ttest_ind(means[:3], means[3:], equal_var=False).pvalue
    )


def long(frame, keys=("quality",)):
    return frame.melt(["case", "system", "rater"], list(keys), "dimension", "score")


def test_a_split_is_exploratory_unless_planned_and_shows_its_numbers():
    cases = pd.DataFrame({"case": [f"c{n}" for n in range(20)], "theme": ["diet"] * 12 + [""] * 8})
    for planned in ([], ["Theme"]):
        plan = protocol(scale("quality"), analysis={"subgroups": planned})
        section = results.split(Dataset(plan, long(ratings()), cases=cases), "theme")
        assert ("exploratory" in section.title) == (not planned)
        found = tables(Report("", [section]))["split_theme_scores"]
        assert [found[value]["A"][2]["value"] for value in ("diet", "Not given")] == [12, 8]


def test_retests_measure_raters_against_themselves():
    first = long(ratings())
    again = first.iloc[::4].copy()
    again.iloc[:10, again.columns.get_loc("score")] = again["score"].iloc[:10] % 5 + 1
    report = build_report(Dataset(protocol(scale("quality")), first, retests=again))
    assert tables(report)["agreement_retest"][""]["Quality"][2]["value"] == 0.75


def test_the_order_of_rows_changes_nothing_and_the_seed_only_resampled_intervals():
    frame = ratings()
    first = tables(analyse(frame, seed=1))
    assert tables(analyse(frame.sample(frac=1, random_state=1), seed=1)) == first
    other = tables(analyse(frame, seed=2))
    assert {key for key in first if first[key] != other[key]} - {"provenance"} == {
        "agreement_summary",
        "agreement_alpha",
    }


@settings(max_examples=8)
@given(st.sampled_from(sorted(PRESETS)), st.integers(0, 10**6))
def test_any_small_study_gives_a_sound_report(preset, seed):
    assert_sound(build_report(small_study(preset, seed), splits=["group", "rater_group"]))


def small_study(preset, seed):
    random, plan = np.random.default_rng(seed), load_preset(preset)
    shape = [random.choice(sizes) for sizes in ([1, 2, 3, 6], [1, 2, 3], [1, 2], [1, 2, 3, 5])]
    who = pd.DataFrame(
        np.indices(shape).reshape(4, -1).T, columns=["case", "system", "repeat", "rater"]
    )
    who = who.assign(slot=who["rater"] + 1, rater_group=(who["rater"] % 2).astype(str))
    who = who.astype(dict.fromkeys(["case", "system", "rater"], str))
    who = who.sample(max(1, round(len(who) * random.choice([1, 0.8, 0.4]))), random_state=seed)
    parts = []
    for dimension in plan.scales[: random.choice([2, 6, 6, 9])]:
        possible = [*dimension.values, np.nan]
        used = random.choice(possible, random.choice([1, 2, 8]))
        parts.append(who.assign(dimension=dimension.key, score=random.choice(used, len(who))))
    scores = pd.concat(parts)
    finals = scores[scores["slot"] == 1].drop(columns=["rater", "rater_group", "slot"])
    finals = finals.assign(how="agreement") if preset == "point-of-care" else pd.DataFrame()
    cases = who[["case"]].drop_duplicates()
    for name, values in {
        "group": ["x", "y"],
        "age": ["30", "41", "57", ""],
        "words": [5, 9],
    }.items():
        cases[name] = random.choice(values, len(cases))
    return Dataset(plan, scores, finals=finals, cases=cases)


def test_secondary_outcomes_are_adjusted_for_their_number():
    keys = ("quality", "tone", "depth")
    frame = ratings(means=(3.2, 3), keys=keys)
    planned = protocol(*map(scale, keys), analysis={"primary_outcome": "quality"})
    report = analyse(frame, protocol=planned)
    rows = tables(report)["tests"][""]
    plain, adjusted = (sorted(rows[n][at]["value"] for n in ("Tone", "Depth")) for at in (-2, -1))
    assert adjusted[0] == pytest.approx(2 * plain[0]) and rows["Quality"][-1] == "Primary"


def test_a_third_rating_has_no_part_in_agreement():
    said = [(1, 1), (2, 2), (3, 3), (1, 2, 1), (4, 5, 5)]
    rows = [
        (f"c{case}", "A", f"r{slot}", slot, score)
        for case, scores in enumerate(said)
        for slot, score in enumerate(scores, 1)
    ]
    frame = pd.DataFrame(rows, columns=["case", "system", "rater", "slot", "score"])
    frame = frame.assign(dimension="quality", score=frame["score"].astype(float))
    rules = {"design": {"raters_per_response": 2}, "adjudication": {"rule": "two_then_third"}}
    findings = Findings(dataset := Dataset(protocol(scale("quality"), **rules), frame))
    used = independent(findings, findings.primary)
    assert len(dataset.ratings) == 12 and sorted(used["slot"]) == [1] * 5 + [2] * 5
