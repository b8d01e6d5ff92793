import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from notestat.cooccurrence.blocks import PairBlocks
from tests import kernel, literal

CLOSE = {"rtol": 1e-9, "atol": 1e-9}
# Among them: a patient with no pair, one with neither word, and one with both words but never the pair.
CORPUS = [*kernel.random_corpus(0, 14), [["a"], []], [["x", "y", "x"]], [["a", "x"], ["b", "y"]], [["x", "y"]]]
WEIGHTS = np.random.default_rng(0).lognormal(0, 1, len(CORPUS))
CASES, CONTROLS = kernel.random_corpus(2, 40), kernel.random_corpus(3, 70)


@pytest.mark.parametrize(("word", "context", "window"), [("a", "b", 2), ("b", "a", 2), ("c", "c", 2), ("f", "d", 5)])
def test_the_kernel_agrees_with_a_literal_weighted_jackknife(word, context, window):
    expected = literal.weighted_estimates(CORPUS, WEIGHTS, word, context, window)

    row = kernel.pmi_table(CORPUS, window=window, weights=WEIGHTS).set_index(["word", "context"]).loc[word, context]
    estimates, vocabulary = kernel.estimates(CORPUS, window=window, weights=WEIGHTS)
    of_word = estimates.words.set_index("word").loc[vocabulary.index(word)]
    result = {**row, "word_prob": of_word.prob, "word_prob_se": of_word.prob_se}

    assert {name: result[name] for name in expected} == pytest.approx(expected, abs=1e-8)
    assert np.isnan(row.se_naive)


def test_a_words_rate_is_weighted_and_its_counts_are_not():
    estimates, vocabulary = kernel.estimates(CORPUS, weights=WEIGHTS)
    texts = [[token for note in notes for token in note] for notes in CORPUS]
    for row in estimates.words.itertuples():
        counts = np.array([[text.count(vocabulary[row.word]), len(text)] for text in texts])
        weighted = (counts * WEIGHTS[:, None])[counts[:, 1] > 0]
        expected = literal.jackknife(weighted, lambda c, t: np.log(c / t))
        assert (row.log_rate, row.se_jackknife**2, row.n_patients, row.eff_patients) == pytest.approx(expected)
        assert row.n_tokens == counts[:, 0].sum()


def test_weights_of_one_give_the_unweighted_numbers():
    ones = np.ones(len(CASES + CONTROLS))
    plain, weighted = (kernel.estimates(CASES, CONTROLS, weights=weights) for weights in (None, ones))

    expected = kernel.pmi_table(CASES, CONTROLS).assign(se_naive=np.nan)
    assert_frame_equal(kernel.pmi_table(CASES, CONTROLS, weights=ones), expected, check_exact=True)
    assert_frame_equal(kernel.contrast_table(weighted, 1), kernel.contrast_table(plain, 1), check_exact=True)
    assert_frame_equal(weighted[0].words, plain[0].words, check_exact=True)
    assert_frame_equal(weighted[0].groups, plain[0].groups, check_exact=True)


@pytest.mark.parametrize("scales", [(1e-9, 1e-9), (1e-6, 300.0)])
def test_the_scale_of_a_groups_weights_changes_nothing(scales):
    weights = np.random.default_rng(1).lognormal(0, 1, len(CASES + CONTROLS))
    both = [weights, weights * np.repeat(scales, [len(CASES), len(CONTROLS)])]
    estimates = [kernel.estimates(CASES, CONTROLS, weights=weights) for weights in both]

    assert_frame_equal(*(kernel.pmi_table(CASES, CONTROLS, weights=weights) for weights in both), **CLOSE)
    assert_frame_equal(*(kernel.contrast_table(result, 1) for result in estimates), **CLOSE)
    assert_frame_equal(*(result.words for result, _ in estimates), **CLOSE)


def test_a_whole_weight_is_so_many_copies_of_the_record():
    weights = np.random.default_rng(2).integers(1, 5, len(CORPUS))
    copied = [notes * weight for notes, weight in zip(CORPUS, weights, strict=True)]
    tables = [kernel.pmi_table(CORPUS, weights=weights), kernel.pmi_table(copied)]
    tables = [table.set_index(["word", "context"]).sort_index() for table in tables]
    assert_frame_equal(*(table.drop(columns=["n_pairs", "se_naive"]) for table in tables), **CLOSE)


def test_a_group_counts_its_patients_and_pairs_and_has_kishs_size():
    pairs = literal.ordered_pairs(CORPUS, 2)
    weights = WEIGHTS[sorted({patient for patient, _, _ in pairs})]
    [group] = kernel.estimates(CORPUS, weights=WEIGHTS)[0].groups.itertuples()

    assert (group.patients_with_pairs, group.n_pairs) == (len(weights), len(pairs))
    assert group.effective_patients == pytest.approx(weights.sum() ** 2 / (weights**2).sum())


def test_blocks_and_batches_of_weighted_patients_change_nothing():
    vocabulary, blocks, received = kernel.by_frequency(CORPUS), PairBlocks(3), {}
    for first in range(0, len(CORPUS), 4):
        counts = kernel.count(CORPUS[first : first + 4], vocabulary).with_weights(WEIGHTS[first : first + 4])
        for block, part in blocks.split(counts):
            received.setdefault(block, []).append(part)
    by_block = [
        kernel.estimate_parts([kernel.stack(parts[:2]), *parts[2:]], len(vocabulary)).pairs
        for parts in received.values()
    ]
    pairs = pd.concat(by_block).sort_values(["word", "context"], ignore_index=True)
    assert_frame_equal(pairs, kernel.estimates(CORPUS, weights=WEIGHTS)[0].pairs, rtol=1e-9, atol=1e-6)


def test_a_pair_that_one_patient_all_but_makes_has_a_wide_interval():
    corpus = [[["x", "y"]], [["x", "y"]], [["x", "a", "a", "a", "y"]], *CASES]
    weights = [1, 1e-20, *np.ones(len(corpus) - 2)]
    row = kernel.pmi_table(corpus, weights=weights).set_index(["word", "context"]).loc["x", "y"]
    assert row.se_jackknife > 30


@pytest.mark.parametrize("weight", [0, -1, np.nan, np.inf])
def test_a_weight_must_be_finite_and_above_zero(weight):
    with pytest.raises(ValueError, match="above zero"):
        kernel.estimates(CORPUS, weights=[weight, *WEIGHTS[1:]])
