import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat.errors import RunError
from notestat.schema import BREAK
from notestat.vectors import glove
from notestat.vectors.counts import UNIT, Cooccurrences, count_in_blocks
from notestat.vectors.ppmi import ppmi_svd
from notestat.vectors.word2vec import Training, train_word2vec


def counted_by_hand(notes, n_words, window):
    matrix = np.zeros((n_words, n_words))
    for note in notes:
        for i, word in enumerate(note):
            for j in range(max(0, i - window), min(len(note), i + window + 1)):
                matrix[word, note[j]] += 1 / abs(i - j) if i != j else 0
    return matrix


def as_pairs(matrix):
    words, contexts = np.nonzero(np.triu(matrix))
    return Cooccurrences(words, contexts, matrix[words, contexts], len(matrix))


def chain(n_words, n_tokens, seed=0):
    """A synthetic text in which each word has its own odds for the next."""
    random = np.random.default_rng(seed)
    odds = np.exp(0.9 * random.normal(size=(n_words, n_words))).cumsum(axis=1)
    text = [0]
    for draw in random.random(n_tokens - 1):
        text.append(np.searchsorted(odds[text[-1]], draw * odds[text[-1], -1]))
    return np.array(text)


def trained(notes, **settings):
    counts = np.bincount(np.concatenate(notes) - BREAK)[1:]
    usual = {"dim": 8, "window": 1, "epochs": 1, "negative": 5, "subsample": 0, "seed": 0, "threads": 1}
    words = {f"word{at}": int(n) for at, n in enumerate(counts)}
    return train_word2vec(lambda: iter(notes), words, Training(**usual | settings), lambda _: None)


@given(
    st.lists(st.lists(st.integers(0, 6), max_size=12), min_size=1, max_size=5), st.integers(1, 14), st.integers(1, 7)
)
def test_counts_are_those_of_a_plain_loop(notes, window, n_blocks):
    codes = np.array([code for note in notes for code in [*note, BREAK]], np.int32)
    blocks = count_in_blocks(codes, n_words=7, window=window, n_blocks=n_blocks)
    words, contexts, units = map(np.concatenate, zip(*blocks, strict=True))
    both, found = Cooccurrences(words, contexts, units / UNIT, 7).both_orders(), np.zeros((7, 7))
    np.add.at(found, (both.words, both.contexts), both.counts)
    np.testing.assert_allclose(found, counted_by_hand(notes, 7, window), rtol=1e-12)


def test_gloves_gradient_matches_a_numerical_one():
    random = np.random.default_rng(0)
    words, contexts, counts = np.array([0, 1, 2, 0, 1]), np.array([1, 0, 2, 2, 2]), np.array([0.5, 0.5, 30, 7, 2])
    weights, start = np.minimum(1, counts / 10) ** 0.75, random.normal(size=(2, 3, 5))

    def loss(rows):
        w, c = rows[0, words], rows[1, contexts]
        errors = (w[:, :4] * c[:, :4]).sum(axis=1) + w[:, 4] + c[:, 4] - np.log(counts)
        return 0.5 * weights @ errors**2

    steps = 1e-6 * np.eye(start.size).reshape(-1, *start.shape)
    numerical = np.reshape([(loss(start + step) - loss(start - step)) / 2e-6 for step in steps], start.shape)
    # With AdaGrad's sums this large they stay put, and a step is the gradient times 1e-2 / 1e6.
    rows = start.copy()
    total = glove.descend(words, contexts, np.log(counts), weights, rows, np.full(start.shape, 1e12), 1e-2)
    assert total == pytest.approx(loss(start))
    np.testing.assert_allclose((start - rows) * 1e8, numerical, atol=1e-5)


def glove_of(matrix, **settings):
    usual = {"dim": 10, "epochs": 20, "unseen_pairs": True, "seed": 0, "threads": 1}
    return glove.train_glove(as_pairs(matrix), **usual | settings, after_epoch=lambda _: None)


def test_gloves_loss_falls_and_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(glove, "_PAIRS_A_BLOCK", 50)
    matrix = counted_by_hand([chain(40, 5000)], 40, 2)
    # The biases start well, so what is left to fit is noise, and that takes dimensions.
    runs = [glove_of(matrix, dim=30, epochs=60, seed=seed, threads=n) for seed, n in ((0, 1), (0, 3), (1, 1))]
    (vectors, losses), (in_threads, _), (other_seed, _) = runs
    assert np.all(np.diff(losses) < 0)
    assert losses[-1] < losses[0] / 5
    assert np.array_equal(vectors, in_threads)
    assert not np.allclose(vectors, other_seed)


def test_an_epoch_of_glove_takes_every_pair_once(monkeypatch):
    monkeypatch.setattr(glove, "_PAIRS_A_BLOCK", 50)
    monkeypatch.setattr(glove, "RATE", 0.0)
    matrix = counted_by_hand([chain(40, 5000)], 40, 2)
    counts = matrix[matrix > 0]
    # The vectors start near 0, so each pair's error is its PMI.
    pmi = np.log(counts * matrix.sum() / np.outer(matrix.sum(axis=1), matrix.sum(axis=0))[matrix > 0])
    _, (loss,) = glove_of(matrix, dim=2000, epochs=1, unseen_pairs=False, threads=2)
    assert loss == pytest.approx(np.mean(np.minimum(1, counts / glove.X_MAX) ** 0.75 * pmi**2) / 2, 1e-4)


def test_unseen_pairs_are_new_and_leave_the_others_as_they_were():
    matrix = counted_by_hand([chain(40, 300)], 40, 1)
    pairs = glove.with_unseen(as_pairs(matrix), np.random.default_rng(0)).both_orders()
    assert len(set(zip(pairs.words, pairs.contexts, strict=True))) == len(pairs.counts) > 1.3 * (matrix > 0).sum()
    np.testing.assert_array_equal(pairs.counts, matrix[pairs.words, pairs.contexts])
    assert pairs.counts.sum() == matrix.sum()


def test_unseen_pairs_keep_apart_words_that_never_meet():
    matrix = counted_by_hand([chain(20, 3000), 20 + chain(20, 3000, seed=1)], 40, 2)
    vectors, plain = (glove_of(matrix, epochs=100, unseen_pairs=unseen)[0] for unseen in (True, False))
    assert (vectors[:20] @ vectors[20:].T).mean() < (plain[:20] @ plain[20:].T).mean() - 2


def test_ppmi_svd_is_the_dense_one():
    matrix = counted_by_hand([chain(30, 2000)], 30, 3)
    p_context = matrix.sum(axis=0) ** 0.75 / (matrix.sum(axis=0) ** 0.75).sum()
    left, values, _ = np.linalg.svd(np.log(np.maximum(matrix / matrix.sum(axis=1)[:, None] / p_context, 1)))
    found = ppmi_svd(as_pairs(matrix), dim=6, seed=0)
    np.testing.assert_allclose(np.abs(found), np.abs(left[:, :6] * np.sqrt(values[:6])), atol=1e-6)
    np.testing.assert_allclose(ppmi_svd(as_pairs(matrix), dim=6, seed=1), found, atol=1e-6)


@pytest.mark.parametrize("k", [1, 5])
def test_skip_grams_products_approach_pmi_minus_log_k(k):
    """Levy and Goldberg (2014), where negatives are drawn by plain frequency and the dimension is no limit.

    gensim drops a negative that is the true word, which raises the products by about 1 / the number of words.
    """
    text = chain(30, 60_000)
    counts = counted_by_hand([text], 30, 1)
    pmi = np.log(counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=0)))
    errors = []
    for epochs in (1, 12):
        words, contexts = trained(np.split(text, 60), dim=40, epochs=epochs, negative=k, smoothing=1.0)
        errors.append(np.abs(words @ contexts.T - (pmi - np.log(k))).mean())
    assert errors[1] < 0.1 < np.abs(pmi).mean() / 4
    assert errors[1] < errors[0] / 2


def test_the_end_of_a_long_note_is_trained_on():
    note = np.array([0, 1] * 12_000 + [2, 3] * 200)
    words, contexts = trained([note], epochs=3)
    assert words[2] @ contexts[3] > 1 > 0 > words[2] @ contexts[0]


def test_no_window_crosses_a_break():
    words, contexts = trained([np.array([0, 1, BREAK, 2, 3, BREAK] * 1000)], window=3)
    assert words[0] @ contexts[1] > 0 > -2 > words[1] @ contexts[2]


@pytest.mark.parametrize("kind", [{}, {"architecture": "cbow"}, {"with_subwords": True}])
def test_a_seed_repeats_the_vectors(kind):
    notes = np.split(chain(20, 3000), 10)
    first, again, other = (trained(notes, seed=seed, **kind)[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
    assert np.array_equal(first, trained(notes, seed=1)[0]) == (kind == {})


def test_a_stream_that_fails_or_runs_dry_stops_the_training():
    def failing():
        yield np.array([0, 1])
        raise OSError

    training = Training(dim=2, window=1, epochs=2, negative=1, subsample=0, seed=0, threads=1)
    with pytest.raises(OSError, match=r"^$"):
        train_word2vec(failing, {"a": 1, "b": 1}, training, lambda _: None)
    once = iter([np.array([0, 1])])
    with pytest.raises(RunError, match="read 2 tokens of 4"):
        train_word2vec(lambda: once, {"a": 1, "b": 1}, training, lambda _: None)
