from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat.cooccurrence.blocks import PairBlocks
from notestat.cooccurrence.counts import column
from notestat.cooccurrence.estimates import estimate
from notestat.cooccurrence.gram import Gram
from notestat.cooccurrence.totals import total_up
from notestat.cooccurrence.weights import Weighing
from notestat.text.tokenizer import TokenRules
from tests import kernel, literal

corpora = st.lists(
    st.lists(st.lists(st.sampled_from("abcde"), max_size=12), min_size=1, max_size=4), min_size=2, max_size=8
)
# A variance of zero is left at about 1e-16 by rounding, and its root at 1e-8.
CLOSE = {"rtol": 1e-9, "atol": 1e-6}


def by_pair(table):
    return table.set_index(["word", "context"]).drop(columns="group").sort_index()


@pytest.mark.parametrize(
    ("word", "context", "window"), [("a", "b", 2), ("b", "a", 2), ("c", "c", 2), ("f", "d", 1), ("e", "a", 5)]
)
def test_the_kernel_agrees_with_the_papers_regressions(word, context, window):
    # Among them: a patient with no pair, one with neither word, and one with both words but never the pair.
    corpus = [*kernel.random_corpus(0, 12), [["a"], []], [["x", "y", "x"]], [[word, "x"], [context, "y"]]]
    expected = literal.regression_estimates(literal.ordered_pairs(corpus, window), word, context)

    row = by_pair(kernel.pmi_table(corpus, window=window, counts_copies=False)).loc[word, context]
    result, vocabulary = kernel.estimates(corpus, window=window)
    of_word = result.words.set_index("word").loc[vocabulary.index(word)]

    assert {**row, "word_prob": of_word.prob, "word_prob_se": of_word.prob_se} == pytest.approx(expected, abs=1e-9)


def test_the_literal_version_agrees_with_r(shared):
    notes = pd.read_csv(shared / "data/synthea/notes.csv.gz")
    pairs = literal.ordered_pairs(kernel.corpus_of(notes, TokenRules("paper"), 300).values(), 2)
    expected = by_pair(pd.read_csv(shared / "reference/synthea-pmi.csv").assign(group=0)).loc["plan", "plan"]
    expected = expected.drop("se_jackknife")  # 86 refits of these pairs would take minutes

    result = literal.regression_estimates(pairs, "plan", "plan", refit=False)

    assert len(pairs) == 589_072
    assert {name: result[name] for name in expected.index} == pytest.approx(expected.to_dict(), abs=1e-8)


@given(corpora, st.integers(1, 20))
def test_counts_are_those_of_the_listed_pairs(corpus, window):
    pairs = literal.ordered_pairs(corpus, window)
    table = by_pair(kernel.pmi_table(corpus, window=window))

    assert table.n_pairs.to_dict() == Counter(pair[1:] for pair in pairs)
    assert table.n_patients.to_dict() == Counter(pair[1:] for pair in set(pairs))


@given(corpora)
def test_the_jackknife_is_a_recount_without_each_patient(corpus):
    for (word, context), row in by_pair(kernel.pmi_table(corpus)).iterrows():
        _, (pmi, variance, _, _) = literal.pair_jackknife(corpus, word, context, 2)
        assert [row.pmi, row.se_jackknife**2] == pytest.approx([pmi, variance], abs=1e-10, nan_ok=True)


@given(corpora, st.randoms(use_true_random=False))
def test_the_order_of_patients_and_notes_changes_nothing(corpus, rng):
    shuffled = [rng.sample(notes, len(notes)) for notes in rng.sample(corpus, len(corpus))]
    pd.testing.assert_frame_equal(kernel.pmi_table(shuffled), kernel.pmi_table(corpus), **CLOSE)


@given(corpora, st.integers(2, 10))
def test_copying_every_note_adds_no_information(corpus, copies):
    once, copied = kernel.pmi_table(corpus), kernel.pmi_table([notes * copies for notes in corpus])
    expected = once.assign(n_pairs=once.n_pairs * copies, se_naive=once.se_naive / np.sqrt(copies))
    pd.testing.assert_frame_equal(copied, expected, **CLOSE)


@given(corpora)
def test_conditional_probabilities_add_up_to_one(corpus):
    totals = kernel.pmi_table(corpus).groupby("context").prob.sum()
    assert list(totals) == pytest.approx([1] * len(totals))


@given(corpora, st.integers(1, 7), st.integers(1, 3))
def test_blocks_and_batches_of_patients_change_nothing(corpus, n_shards, patients_a_batch):
    vocabulary, pair_blocks, shares = list("abcde"), PairBlocks(n_shards), {}
    for first in range(0, len(corpus), patients_a_batch):
        for block, share in pair_blocks.split(kernel.count(corpus[first : first + patients_a_batch], vocabulary)):
            shares.setdefault(block, []).append(share)
    parts = {block: [kernel.stack(received[:2]), *received[2:]] for block, received in shares.items()}
    blocks = {
        block: kernel.estimate_parts(received, 5, is_column=pair_blocks.column_words(block, 5))
        for block, received in parts.items()
    }
    whole = kernel.estimate_parts([kernel.count(corpus, vocabulary)], 5)

    pairs = pd.concat(result.pairs for result in blocks.values()).sort_values(["word", "context"], ignore_index=True)
    words = pd.concat(blocks[shard * (n_shards + 1)].words for shard in range(n_shards))
    assert len(blocks) == pair_blocks.n_blocks
    pd.testing.assert_frame_equal(pairs, whole.pairs, **CLOSE)
    pd.testing.assert_frame_equal(words.sort_values("word", ignore_index=True), whole.words, **CLOSE)


@pytest.mark.parametrize("average", ["ratio", "pmi"])
def test_parts_that_lack_a_group_or_a_fold_change_nothing(average):
    corpus, vocabulary, rng = kernel.random_corpus(3, 24), list("abcdef"), np.random.default_rng(0)
    groups, folds = rng.integers(2, size=24).tolist(), rng.integers(3, size=24).tolist()

    def in_parts(size):
        cuts = [slice(first, first + size) for first in range(0, 24, size)]
        parts = [kernel.count(corpus[cut], vocabulary, groups=groups[cut], folds=folds[cut]) for cut in cuts]
        totals = total_up(parts, n_groups=2, n_words=6, n_folds=3)
        result = estimate(parts, totals, min_patients=17)
        return result.pairs, result.words, result.groups, Weighing(6, 0, 3, average).of_block(totals)

    for apart, whole in zip(in_parts(1), in_parts(24), strict=True):
        assert len(whole) > 0
        pd.testing.assert_frame_equal(apart, whole, **CLOSE)


def test_a_pair_seen_in_one_patient_has_no_interval():
    row = by_pair(kernel.pmi_table([[["a", "b", "a"]], [["a", "c", "c"]]])).loc["a", "b"]
    assert row[["se_jackknife", "ci_low", "ci_high"]].isna().all()
    assert row[["pmi", "se_cluster", "prob_se"]].notna().all()


def test_leaving_rare_pairs_out_changes_no_other():
    counts = kernel.count(kernel.random_corpus(1, 15, "abcdefghijkl", 1), list("abcdefghijkl"))
    every, common = (kernel.estimate_parts([counts], 12, min_patients=bound) for bound in (1, 4))

    assert 0 < len(common.pairs) < len(every.pairs) == common.groups.distinct_pairs[0]
    pd.testing.assert_frame_equal(common.pairs, every.pairs.query("n_patients >= 4").reset_index(drop=True))


@given(corpora, st.integers(1, 3))
def test_both_ways_to_the_gram_product_equal_the_matrix_product(corpus, n_shards):
    words = kernel.count(corpus, list("abcde")).words.to_pandas()
    shares = np.random.default_rng(0).random((len(words), 2))
    dense = np.zeros((len(corpus), 5, 2))
    dense[words.patient, words.word] = shares
    is_column = np.arange(5) % n_shards == 1
    word, context = np.triu_indices(5)
    in_block = (is_column[word] != is_column[context]) | (n_shards == 1)
    expected = np.einsum("kav,kbv->abv", dense, dense)[word[in_block], context[in_block]]

    by_patient, by_pair = (Gram(word[in_block], context[in_block], is_column) for _ in range(2))
    patient, word = column(pa.table(words), "patient"), column(pa.table(words), "word")
    by_patient._add_by_patient(np.searchsorted(patient, range(len(corpus) + 1)), word, shares, by_patient._matrix)
    by_pair._add_by_pair(len(corpus), patient, word, shares, np.bincount(word, minlength=5))
    np.testing.assert_allclose(by_patient.products(), expected)
    np.testing.assert_allclose(by_pair.products(), expected)
