import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from notestat.cooccurrence.contrast import contrast_pairs
from notestat.cooccurrence.floors import start_of_bin
from tests import kernel, literal

# Letters of very unequal frequency, so that pairs have from one patient to nearly all.
LETTERS = "".join(
    letter * repeats for letter, repeats in zip("abcdefghijk", [14, 9, 6, 4, 3, 2, 2, 1, 1, 1, 1], strict=True)
)


def with_copies(corpus):
    return [notes + notes[:1] * (30 if patient % 9 == 0 else 0) for patient, notes in enumerate(corpus)]


CASES = [*with_copies(kernel.random_corpus(0, 60, LETTERS, 2)), [["y", "z"]]]
CONTROLS = with_copies(kernel.random_corpus(1, 90, LETTERS, 2))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_upper_end_is_the_literal_one_and_nothing_else_moves(is_weighted):
    weights = np.random.default_rng(0).lognormal(0, is_weighted, len(CASES + CONTROLS))
    options = {"weights": weights if is_weighted else None}
    plain, floored = (kernel.pmi_table(CASES, CONTROLS, counts_copies=counts, **options) for counts in (False, True))
    floors = {
        "case": literal.upper_floors(CASES, weights[: len(CASES)], 2),
        "control": literal.upper_floors(CONTROLS, weights[len(CASES) :], 2),
    }
    floor = [row.pmi + floors[row.group][tuple(sorted([row.word, row.context]))] for row in plain.itertuples()]

    assert 0.1 < (floored.ci_high > plain.ci_high).mean() < 0.9
    assert plain.ci_high.isna().any()
    assert_frame_equal(floored, plain.assign(ci_high=np.maximum(plain.ci_high, floor)), rtol=1e-10)


@pytest.mark.parametrize("groups", [[CASES], [CASES, CONTROLS]])
def test_the_minimum_cell_size_changes_no_upper_end(groups):
    every = kernel.pmi_table(*groups)
    for min_patients in range(2, 50):
        expected = every[every.n_patients >= min_patients].reset_index(drop=True)
        assert_frame_equal(kernel.pmi_table(*groups, min_patients=min_patients), expected, rtol=1e-12)


def test_bins_start_at_eleven_with_two_to_a_doubling():
    starts = sorted({start_of_bin(n_patients) for n_patients in range(1, 200)})
    assert starts == [1, 2, 3, 4, 6, 8, 11, 16, 22, 32, 44, 63, 88, 125, 176]
    assert [start_of_bin(11 * 2**power) for power in range(20)] == [11 * 2**power for power in range(20)]


def test_no_pair_to_report_is_an_empty_table():
    assert kernel.pmi_table(CASES, min_patients=1000).empty


def test_intervals_cover_on_long_copied_records():
    # A sentence is one of 50 first words and one of 60 second words. All are as likely, so every true PMI is log 2.
    rng = np.random.default_rng(0)
    corpus = []
    for size in rng.lognormal(6.3, 1, 100).astype(int):
        own_sentences = rng.integers(3000, size=5)
        drawn = np.where(rng.random(size) < 0.5, rng.choice(own_sentences, size), rng.integers(3000, size=size))
        corpus.append([[f"a{sentence % 50}", f"b{sentence // 50}"] for sentence in drawn])

    plain, floored = (kernel.pmi_table(corpus, min_patients=11, counts_copies=counts) for counts in (False, True))
    assert (plain.ci_high > np.log(2)).mean() < 0.85
    assert ((floored.ci_low < np.log(2)) & (floored.ci_high > np.log(2))).mean() > 0.93


def test_pairs_that_their_patients_write_in_every_note_widen_no_other():
    corpus = [[["a", "b"], *[["c", "d"]] * 50] for _ in range(20)] + [[["e", "f"], ["a", "c"]] for _ in range(40)]
    assert_frame_equal(*(kernel.pmi_table(corpus, counts_copies=counts) for counts in (False, True)), atol=1e-12)


def sentence_records(seed, copied):
    """A sentence is two words of 5,000, so a rare word's count is all but one pair's."""
    rng = np.random.default_rng(seed)
    sentences = np.random.default_rng(0).integers(5000, size=(2000, 2)).astype(str).tolist()
    corpus = []
    for size in rng.lognormal(6.3, 1, 70).astype(int):
        own_sentences = rng.integers(2000, size=5)
        drawn = np.where(rng.random(size) < copied, rng.choice(own_sentences, size), rng.integers(2000, size=size))
        corpus.append([sentences[sentence] for sentence in drawn])
    return corpus


@pytest.mark.parametrize("order", [1, -1])
def test_a_group_that_only_copies_more_gives_no_discovery(order):
    groups = [sentence_records(1, copied=0.6), sentence_records(2, copied=0)][::order]
    rows = kernel.contrast_table(kernel.estimates(*groups), 1).query("status == 'tested'")
    half_width = (rows.ci_high - rows.ci_low) / 2

    assert (rows.difference.abs() > 2.3 * rows.se).mean() > 0.2  # so Student's interval alone would fail
    assert (rows.difference.abs() < half_width).mean() > 0.93
    assert rows.q_value.min() > 0.05


def test_a_floored_test_agrees_with_its_interval_and_finds_a_large_difference():
    cases, controls = sentence_records(1, copied=0.6), sentence_records(2, copied=0)
    cases = [[*notes, *[["x", "y"]] * 9, ["x", "u"], ["v", "y"]] for notes in cases]
    controls = [[*notes, ["x", "y"], *[["x", "u"], ["v", "y"]] * 20] for notes in controls]
    cases = [notes + [["p", "q"]] * 30 * (patient < 20) for patient, notes in enumerate(cases)]
    controls = [notes + [["p", "q"], *[["p", "p"], ["q", "q"]] * 500] * (k < 20) for k, notes in enumerate(controls)]
    rows = contrast_pairs(kernel.estimates(cases, controls)[0], 0, 1, removes_shift=False).rows.dropna(subset="se")

    assert (rows.p_value < 0.05).equals((rows.ci_low > 0) | (rows.ci_high < 0))
    discoveries = kernel.contrast_table(kernel.estimates(cases, controls), 1).query("q_value < 0.05")
    assert {("x", "y"), ("p", "q")} <= set(zip(discoveries.word, discoveries.context, strict=True))
