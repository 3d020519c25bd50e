"""The methods that we wrote ourselves, against slow and plain ways of doing the same."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from analysis.stats import agreement, bootstrap, clustered, judges, mixed, reading, reliability
from analysis.stats.base import Undefined
from analysis.stats.comparison import Scores
from analysis.stats.multiplicity import holm, tukey_critical, tukey_p
from benchmarks import simulation
from tests.statistics.studies import ratings


@pytest.mark.parametrize("means", [3, 10, 40])
@pytest.mark.parametrize("df", [1, 2.5, 4.5, 30, 5000])
def test_the_studentised_range_is_scipys(means, df):
    for t in (0.5, 2.5, 6):
        expected = stats.studentized_range.sf(t * 2**0.5, means, df)
        assert tukey_p(t, means, df) == pytest.approx(expected, abs=1e-6)
    tail = stats.studentized_range.sf(tukey_critical(means, df) * 2**0.5, means, df)
    assert tail == pytest.approx(0.05, abs=1e-6)


def test_holm_steps_down_and_never_reorders():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize("raters", [4, 20])
def test_reml_finds_the_optimum_of_the_textbook_criterion(raters):
    frames = [ratings(7, raters=raters, seed=n).assign(response=n) for n in (1, 2)]
    frame = pd.concat(frames).sample(90, random_state=0).rename(columns={"quality": "score"})
    scores = Scores.of(frame)
    fit = mixed.compare(scores).fit
    case, system, rater = (np.equal.outer(c, c) for c in (scores.case, scores.system, scores.rater))
    shapes = {"case": case, "case:system": case & system, "rater": rater}
    shapes |= {"response": np.equal.outer(scores.response, scores.response)}
    shapes |= {"rater:system": rater & system, "residual": np.eye(90)}
    fixed = np.eye(2)[scores.system]

    def criterion(variances):
        covariance = sum(v * shape for v, shape in zip(variances, shapes.values(), strict=True))
        weighted = np.linalg.solve(covariance, fixed)
        left = scores.y - fixed @ np.linalg.solve(fixed.T @ weighted, weighted.T @ scores.y)
        determinants = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(fixed.T @ weighted)[1]
        return determinants + left @ np.linalg.solve(covariance, left) + 88 * np.log(2 * np.pi)

    best = optimize.minimize(criterion, [0.2] * 6, bounds=[(0, None)] * 5 + [(0.01, None)])
    assert criterion([fit.variances[name] for name in shapes]) == pytest.approx(fit.criterion)
    assert fit.criterion <= best.fun + 1e-6


@pytest.mark.parametrize("patterns", [4, 400])  # Counts of patterns, and draws of cases.
def test_the_bootstrap_has_the_spread_of_resampled_cases(patterns):
    values = np.arange(400.0) % patterns
    totals = bootstrap.resample(np.column_stack([values, np.ones(400)]), seed=1)
    assert (totals[:, 1] == 400).all()
    assert totals[:, 0].mean() == pytest.approx(values.sum(), rel=0.005)
    assert totals[:, 0].std() == pytest.approx(values.std() * 20, rel=0.05)


def test_copies_of_a_case_do_not_narrow_an_interval():
    levels = ratings(40, means=(3,))["quality"].to_numpy() - 1
    counts = agreement.count_levels(np.arange(160) // 4, levels, 40, 5)

    def width(copies):
        alpha = agreement.krippendorff(np.tile(counts, (copies, 1)), ordinal=True)
        interval = agreement.Resampled({"": alpha}, np.tile(np.arange(40), copies), 1).interval("")
        return interval.high - interval.low

    assert width(9) == pytest.approx(width(1), rel=0.1)


@pytest.mark.parametrize("form", ["ICC(A,1)", "ICC(1,1)"])
def test_the_icc_from_sums_is_the_icc(form):
    table = ratings(means=(3,))["quality"].to_numpy(float).reshape(20, 4) + np.arange(4)
    table[3, 1] = np.nan
    expected = reliability.icc(np.delete(table, 3, axis=0), form)["value"]
    assert reliability.single_icc(table, form == "ICC(A,1)").value == pytest.approx(expected)


def test_independent_shares_differ_by_newcombes_interval():
    events = np.r_[np.arange(70) < 56, np.arange(80) < 48]
    frame = pd.DataFrame({"case": range(150), "system": ["A"] * 70 + ["B"] * 80, "score": events})
    (pair,) = clustered.compare_shares(Scores.of(frame)).differences
    # The large-sample limits are 0.0524 and 0.3339; ours use t, and so are a little wider.
    assert 0.045 < pair.low < 0.0524 < 0.3339 < pair.high < 0.341
    assert pair.clear


def test_the_jackknife_of_two_iccs_is_that_of_refitting():
    random = np.random.default_rng(1)
    reference, cases = random.normal(size=30), np.arange(30) // 3
    good, poor = (reference + random.normal(0, sd, 30) for sd in (0.3, 1.5))

    def gap(rows):
        tables = (np.column_stack([judge, reference])[rows] for judge in (good, poor))
        return np.subtract(*(reliability.icc(table, "ICC(A,1)")["value"] for table in tables))

    row = judges.icc_difference(good, poor, reference, cases)
    assert row["difference"] == pytest.approx(gap(cases >= 0))
    assert row["se"] == pytest.approx(np.std([gap(cases != c) for c in range(10)]) * 3)


def test_only_a_judge_as_good_as_a_clinician_passes_as_an_alternative():
    random = np.random.default_rng(1)
    true = random.normal(size=200)
    clinicians = true[:, None] + random.normal(0, 0.5, (200, 4))
    assert judges.alternative_annotator(true + random.normal(0, 0.4, 200), clinicians)["passes"]
    assert not judges.alternative_annotator(true + 1, clinicians)["passes"]
    with pytest.raises(Undefined, match="30 responses"):
        judges.alternative_annotator(true[:20], clinicians[:20])


def test_fishers_z():
    assert judges.fisher_z(0.8, 103, 0.6, 103)["z"] == pytest.approx(np.log(1.5) / 0.02**0.5)


def test_readability_is_for_english_only():
    words = {"cat": 1, "make": 1, "table": 2, "walked": 1, "treated": 2, "doses": 2, "medicine": 3}
    assert {word: reading.syllables(word) for word in words} == words
    ease, grade = reading.flesch("The cat sat on the mat. It is a big cat.")
    assert (ease, grade) == pytest.approx((206.835 - 1.015 * 5.5 - 84.6, 0.39 * 5.5 - 3.79))
    assert (
        reading.flesch("Nehmen Sie täglich zwei Tabletten mit viel Wasser nach dem Essen.") is None
    )


def test_raters_tastes_fool_an_anova_but_not_the_headline():
    rates = simulation.measure(simulation.DESIGNS[0], simulation.TASTE, studies=50)
    assert rates["false: any pair"] <= 12 < 50 < rates["false: one-way ANOVA"]


def test_a_difference_among_three_raters_takes_the_limited_degrees_of_freedom():
    frame = ratings(raters=3, means=[3, 3]).rename(columns={"quality": "score"}).assign(repeat=1)
    found = mixed.compare(Scores.of(frame))
    (gap,) = found.differences
    assert found.fit.contrast(np.array([1.0, -1.0])).df > gap.df == 4
    assert gap.p == pytest.approx(2 * stats.t.sf(abs(gap.value) / gap.se, 4))
