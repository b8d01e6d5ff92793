"""The table of word contrasts: the ratio, its interval, the common shift and what is hidden."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from notestat.cooccurrence.word_test.comparison import MIN_P_VALUE, WordTest
from notestat.cooccurrence.word_test.rate_ratio import GroupCounts, RateRatios
from notestat.groups import Groups
from notestat.simulation.notes import write_notes
from notestat.simulation.patients import draw_patients
from tests import kernel, literal, word_counts
from tests.word_counts import Cohort, compare, contrast_table, draw

COUNTS = ["n_patients_case", "n_patients_control"]


def with_word(cohort, *n_users):
    """The cohort with one more word, which so many patients of each group use once or twice."""
    column = np.zeros(len(cohort.groups), int)
    for group, n in enumerate(n_users):
        column[np.flatnonzero(cohort.groups == group)[:n]] = 1 + np.arange(n) % 2
    return replace(cohort, counts=np.column_stack([cohort.counts, column]))


def last_word(cohort, **options):
    return contrast_table(cohort, **options).iloc[-1]


def test_a_word_in_72_of_77_cases_and_2_of_423_controls_is_found():
    row = last_word(with_word(draw(0, 77, 423), 72, 2))
    assert row.q_value < 1e-40
    assert 3 < row.ci_low < row.log_rate_ratio < row.ci_high < np.inf


def test_a_word_in_40_of_42_cases_and_no_control_is_found_and_has_one_finite_end():
    cohort = with_word(draw(1, 42, 458), 40, 0)
    row = last_word(cohort)
    assert row.status == "tested"
    assert row.q_value < 1e-40
    assert 3 < row.ci_low < row.log_rate_ratio == row.ci_high == row.excess == np.inf

    swapped = last_word(replace(cohort, groups=1 - cohort.groups))
    assert [swapped.ci_low, swapped.ci_high] == pytest.approx([-np.inf, -row.ci_low])
    assert swapped.p_value == pytest.approx(row.p_value, rel=0.5, abs=0)


def test_a_p_too_small_for_a_float_is_the_floor_and_not_zero():
    assert last_word(with_word(draw(2, 900, 900, n_words=10), 900, 0)).p_value == MIN_P_VALUE


def test_eleven_patients_are_tested_whatever_the_minimum_cell_size():
    cohort = with_word(with_word(draw(3, 60, 60, n_words=20), 7, 3), 8, 3)
    every = contrast_table(cohort).set_index("word")
    assert "w20" not in every.index
    assert list(every.q_value) == pytest.approx(multipletests(every.p_value, method="fdr_bh")[1])
    shown = contrast_table(cohort, min_patients=12).set_index("word")
    kept = ["log_rate_ratio", "ci_low", "ci_high", "p_value", "q_value", "excess"]
    pd.testing.assert_frame_equal(shown[kept], every[kept].drop("w21"))


def test_a_cohort_too_small_for_any_test_has_an_empty_table():
    assert contrast_table(draw(4, 5, 5)).empty


def test_the_ratio_is_that_of_the_pooled_rates():
    corpora = kernel.random_corpus(2, 40), kernel.random_corpus(3, 70, "abcdefa")
    cohort = word_counts.of_corpora(*corpora)
    table = contrast_table(cohort).set_index("word")
    estimates = word_counts.word_estimates(cohort).words.set_index(["word", "group"])
    for place, word in enumerate(cohort.vocabulary):
        log_rates, variances, n_patients, _ = zip(*(literal.word_jackknife(g, word)[1] for g in corpora), strict=True)
        assert table.log_rate_ratio[word] == pytest.approx(log_rates[0] - log_rates[1])
        assert list(table.loc[word, ["rate_case", "rate_control"]]) == pytest.approx(1000 * np.exp(log_rates))
        assert tuple(table.loc[word, COUNTS]) == n_patients
        assert list(estimates.se_jackknife[place] ** 2) == pytest.approx(variances)


def test_the_adjusted_ratio_is_mantel_and_haenszels():
    cohort = draw(5, 100, 200, n_words=12, cases_longer=2)
    rng = np.random.default_rng(50)
    site = rng.binomial(2, np.where(cohort.groups == 0, 0.7, 0.4))
    c = cohort.counts * (1 + site[:, None] * (np.arange(12) % 2))
    t = c.sum(axis=1)
    above = below = 0
    for level in range(3):
        cases, controls = ((site == level) & (cohort.groups == group) for group in (0, 1))
        above += c[cases].sum(axis=0) * t[controls].sum() / t[site == level].sum()
        below += c[controls].sum(axis=0) * t[cases].sum() / t[site == level].sum()
    table = contrast_table(Cohort(c, cohort.groups, np.column_stack([site == 1, site == 2]) * 1.0))
    assert list(table.log_rate_ratio) == pytest.approx(np.log(above / below))


def test_the_variance_of_a_weighted_count_is_the_literal_one():
    cohort = draw(6, 30, 0, n_words=8)
    t = cohort.counts.sum(axis=1) * 1.0
    weights = np.random.default_rng(6).random(30)
    group = GroupCounts.of(sparse.csc_array(cohort.counts * 1.0), t, weights)
    rates = weights @ cohort.counts / (weights @ t)
    terms = weights[:, None] * (cohort.counts - np.outer(t, rates)) / (weights @ t)
    assert group.rates == pytest.approx(rates)
    assert group.variance / group.t**2 == pytest.approx(1 / (1 - weights * t / (weights @ t)) @ terms**2)


def test_for_poisson_counts_the_interval_is_jeffreys():
    c_1 = np.array([3.0, 12, 40, 15])
    c_0 = np.array([20.0, 1, 40, 0])
    ratios = RateRatios(GroupCounts(c_1, c_1, 1e9, 100), GroupCounts(c_0, c_0, 3e9, 100))
    shares = np.array(proportion_confint(c_1, c_1 + c_0, method="jeffreys"))
    expected = np.log(3 * shares / (1 - shares))
    expected[1, 3] = np.inf
    np.testing.assert_allclose(ratios.intervals(), expected, atol=1e-3)


@pytest.mark.parametrize("sizes", [(150, 150), (25, 500)])
def test_with_no_difference_the_test_holds_its_level_and_the_interval_covers(sizes):
    rows = pd.concat(compare(draw(seed, *sizes, n_words=400, cases_longer=3)).rows for seed in range(12))
    assert 0.04 < (rows.p_value < 0.05).mean() < 0.06
    assert ((rows.ci_low < 0) & (rows.ci_high > 0)).mean() > 0.93


def test_adjusting_removes_a_confounders_discoveries_and_keeps_a_real_one():
    rng = np.random.default_rng(70)
    cohort = draw(7, 300, 300)
    age = rng.normal(cohort.groups == 0)
    effects = np.exp(0.4 * np.outer(age, np.arange(150) % 5 == 1))
    effects[cohort.groups == 0, 0] = 2
    cohort = replace(cohort, counts=rng.poisson(cohort.counts * effects))
    crude = contrast_table(cohort)
    adjusted = contrast_table(replace(cohort, covariates=age[:, None]))
    assert (crude.q_value < 0.05).sum() > 5
    assert list(adjusted.word[adjusted.q_value < 0.01]) == ["w0"]
    assert adjusted.excess[1::5].mean() == pytest.approx(0, abs=0.06)


def test_a_word_that_every_record_holds_once_differs_only_until_length_is_adjusted_for():
    cohort = draw(15, 500, 500, cases_longer=2)
    cohort = replace(cohort, counts=np.column_stack([cohort.counts, np.ones(1000, int)]))
    crude = last_word(cohort)
    adjusted = last_word(cohort, adjusts_for_length=True)
    assert crude.ci_low < -np.log(2) < crude.ci_high < 0
    assert -0.3 < adjusted.ci_low < 0 < adjusted.ci_high < 0.3
    assert adjusted.p_value == crude.p_value > 0.05


def with_text_of_their_own(cohort):
    """Each case gets a quarter more text, in 30 more words."""
    n_more = np.where(cohort.groups == 0, cohort.counts.sum(axis=1) / 4, 0)
    more = np.random.default_rng(0).poisson(np.outer(n_more, np.full(30, 1 / 30)))
    return replace(cohort, counts=np.column_stack([cohort.counts, more]))


def test_text_of_the_cases_own_is_a_shift_and_no_difference_in_other_words():
    cohort = with_text_of_their_own(draw(8, 400, 400))
    removed = contrast_table(cohort)
    kept = contrast_table(cohort, removes_shift=False)
    shift = compare(cohort).shift

    assert shift == compare(cohort, removes_shift=False).shift == pytest.approx(-np.log(1.25), abs=0.03)
    assert (kept.q_value[:150] < 0.05).sum() > 30
    assert (removed.p_value[:150] < 0.05).mean() < 0.09
    assert (removed.q_value[150:] < 1e-6).all()
    pd.testing.assert_series_equal(removed.excess, removed.log_rate_ratio - shift, check_names=False)
    pd.testing.assert_series_equal(kept.excess, kept.log_rate_ratio, check_names=False)
    estimates = ["log_rate_ratio", "ci_low", "ci_high", "rate_case"]
    pd.testing.assert_frame_equal(removed[estimates], kept[estimates])


def test_under_a_hundred_tested_words_no_shift_is_removed():
    cohort = with_text_of_their_own(draw(9, 100, 100, n_words=69))
    assert compare(cohort).shift is None
    pd.testing.assert_frame_equal(contrast_table(cohort), contrast_table(cohort, removes_shift=False))


def test_the_simulators_unchanged_words_come_out_unchanged():
    patients = list(draw_patients(n_patients=400, n_notes=4000))
    corpus = kernel.corpus_of(
        pd.DataFrame(note for patient in patients for note in write_notes(patient)), vocab_size=500
    )
    corpora = [[corpus[patient.patient_id] for patient in patients if patient.label == label] for label in (1, 0)]
    cohort = word_counts.of_corpora(*corpora)
    # The opening, the headings, and words of the examination and the complaints, which no condition decides
    unchanged = ["old", "plan", "subject", "examin", "social", "otherwis", "tender", "report", "visit", "fever"]
    removed, kept = (contrast_table(cohort, removes_shift=choice).set_index("word") for choice in (True, False))
    assert (kept.q_value[unchanged] < 0.05).sum() >= 5
    assert (removed.q_value[unchanged] > 0.05).all()
    assert (removed.q_value[["metformin", "glipizid", "diabet"]] < 0.01).all()


def test_records_whose_lengths_tell_the_groups_apart_are_tested_by_the_ratio():
    cohort = with_word(draw(10, 100, 200, n_words=400, sd_of_log_length=0.05, cases_longer=5), 60, 2)
    comparison = compare(cohort, removes_shift=False)
    rows = comparison.rows
    assert comparison.test is WordTest.RATIO
    assert rows.p_value.iloc[-1] < 1e-4
    assert 0.01 < (rows.p_value < 0.05).mean() < 0.07
    assert ((rows.p_value < 0.05) == ((rows.ci_low > 0) | (rows.ci_high < 0))).all()


def test_covariates_that_tell_the_groups_apart_leave_nothing_known():
    cohort = with_word(draw(11, 40, 40), 30, 0)
    comparison = compare(replace(cohort, covariates=np.arange(80.0)[:, None]))
    assert comparison.test is WordTest.NONE
    assert (comparison.rows[["ci_low", "ci_high", "p_value"]] == [-np.inf, np.inf, 1]).all(axis=None)


def test_a_word_of_a_level_that_only_cases_have_is_no_discovery():
    cohort = with_word(draw(12, 100, 100), 30, 0)
    row = last_word(replace(cohort, covariates=(np.arange(200) < 30)[:, None] * 1.0))
    assert np.isnan(row.log_rate_ratio)
    assert [row.ci_low, row.ci_high, row.p_value] == pytest.approx([-np.inf, np.inf, 1], abs=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_odd_small_cohorts_get_a_p_and_an_interval(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([2, 3, 9, 40]), rng.choice([12, 60])
    cohort = draw(seed, *sizes, sd_of_log_length=rng.choice([0, 2.5]), cases_longer=rng.choice([0.05, 1, 20]))
    counts = np.column_stack([cohort.counts, np.ones(sum(sizes), int), cohort.groups, 1 - cohort.groups])
    covariates = rng.standard_cauchy((sum(sizes), rng.choice([0, 1, 6]))).round()
    rows = compare(Cohort(counts, cohort.groups, covariates)).rows
    assert rows.p_value.between(1e-60, 1).all()
    assert (rows.ci_low < rows.ci_high).all()


@pytest.mark.parametrize("n_controls", [0, 1, 10])
def test_a_small_groups_count_and_rate_are_blank_and_the_test_stays(n_controls):
    cohort = with_word(draw(13, 60, 60, n_words=20), 40, n_controls)
    every = last_word(cohort)
    shown = last_word(cohort, min_patients=11)
    blanked = [*COUNTS, "rate_control"]
    assert every[blanked].notna().all()
    assert shown[blanked].isna().all()
    pd.testing.assert_series_equal(shown.drop(blanked), every.drop(blanked))


def test_with_three_groups_each_is_compared_with_the_reference_alone():
    cohort = draw(14, 100, 100)
    three = with_word(replace(cohort, groups=np.append(np.arange(100) % 2 * 2, np.ones(100, int))), 30, 30, 4)
    table = contrast_table(three, groups=Groups(("a", "b", "c"), reference=1))
    alone = contrast_table(Cohort(three.counts[three.groups < 2], three.groups[three.groups < 2]))
    assert set(zip(table.group, table.reference, strict=True)) == {("a", "b"), ("c", "b")}
    pd.testing.assert_frame_equal(table[table.group == "a"].iloc[:, 2:], alone.iloc[:, 2:])

    # The vocabulary's total less the counts of a and b would give that of c.
    shown = contrast_table(three, groups=Groups(("a", "b", "c"), reference=1), min_patients=11)
    assert shown.loc[shown.word == "w150", COUNTS].isna().to_numpy().tolist() == [[True, True]] * 2
