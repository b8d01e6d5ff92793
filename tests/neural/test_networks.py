from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from notestat.matching.sentences import Sentences
from notestat.metrics.multilabel import best_threshold
from notestat.neural import coders, esim, layers
from notestat.neural.encoder import Encoder
from notestat.neural.training import Schedule, train
from notestat.store.location import Location
from tests import planted

SHAPE = coders.Shape(
    n_words=40, n_codes=3, dim=16, filters=12, filter_width=4, dropout=0.1, word_dropout=0.05, max_tokens=99
)
SCHEDULE = Schedule(epochs=8, patience=8, batch_size=16, learning_rate=0.02, seed=0, device="cpu")


def records(n, seed):
    """Code c belongs to the texts that have the word c."""
    random = np.random.default_rng(seed)
    texts = [random.integers(40, size=random.integers(1, 30)) for _ in range(n)]
    return texts, np.array([[code in text for code in range(3)] for text in texts])


def fit(method, folder, schedule=SCHEDULE, vectors=None, is_frozen=False, report=len):
    task = coders.coding_task(method, SHAPE, records(400, 0), records(60, 1), vectors, is_frozen=is_frozen)
    return train(task, schedule, Location.parse(folder / "last.pt"), report)


@pytest.fixture(scope="module", params=list(coders.NETWORKS))
def network(request, tmp_path_factory):
    return fit(request.param, tmp_path_factory.mktemp("epochs"))[0]


def test_a_network_learns_a_planted_rule(network):
    texts, truth = records(200, 2)
    assert best_threshold(truth, coders.log_odds(network, texts))[1] > 0.97
    if isinstance(network, coders.CAML):
        attention = coders.mean_attention(network, texts, truth, np.arange(3))
        assert [(own.argmax(), round(own.sum(), 3)) for own in attention.values()] == [(0, 1), (1, 1), (2, 1)]
        assert min(own.max() for own in attention.values()) > 0.5


def test_padding_and_batch_size_change_no_prediction(network):
    texts = [*records(20, 3)[0], np.zeros(0, int)]
    alone = np.concatenate([coders.log_odds(network, [text]) for text in texts])
    np.testing.assert_allclose(coders.log_odds(network, texts), alone, atol=1e-4, equal_nan=False)


def test_caml_is_the_papers_formula():
    network, text = coders.CAML(SHAPE).eval(), np.array([5, 0, 7, 7, 39, 2])
    weights = layers.weights_of(network)
    vectors = np.pad(weights["embedding.weight"][text + 1], [(1, 2), (0, 0)])
    windows = [np.einsum("fdw,wd->f", weights["convolution.weight"], vectors[at : at + 4]) for at in range(6)]
    H = np.tanh(np.array(windows) + weights["convolution.bias"])
    alpha = np.exp(weights["queries"] @ H.T)
    summaries = alpha / alpha.sum(axis=1, keepdims=True) @ H
    expected = (summaries * weights["output.weight"]).sum(axis=1) + weights["output.bias"]
    np.testing.assert_allclose(coders.log_odds(network, [text])[0], expected, atol=1e-5)


def test_the_bilstm_is_torchs_on_unpadded_texts():
    ours, theirs = layers.BiLSTM(3, 2), torch.nn.LSTM(3, 2, bidirectional=True)
    theirs.load_state_dict(
        ours.onwards.state_dict() | {f"{k}_reverse": v for k, v in ours.backwards.state_dict().items()}
    )
    inputs = torch.randn(1, 6, 3)
    torch.testing.assert_close(ours(inputs, torch.arange(6)[None] < 4)[0, :4], theirs(inputs[0, :4])[0])


def test_training_resumes_to_the_same_result(tmp_path):
    schedule, said = replace(SCHEDULE, epochs=3), []

    def stop_in_epoch_3(line):
        if line.startswith("epoch 3 of 3, batch 5"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit("caml", tmp_path / "cut", schedule, report=stop_in_epoch_3)
    resumed, whole = (
        fit("caml", tmp_path / "cut", schedule, report=said.append),
        fit("caml", tmp_path / "whole", schedule),
    )
    assert said[0].startswith("epoch 3 of 3, batch 1 ")
    assert resumed[1] == whole[1]
    torch.testing.assert_close(resumed[0].state_dict(), whole[0].state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("is_frozen", [True, False])
def test_vectors_are_frozen_or_tuned_and_their_scale_is_nothing(tmp_path, is_frozen):
    vectors, schedule = np.random.default_rng(0).normal(size=(40, 16)).astype(np.float32), replace(SCHEDULE, epochs=1)
    small, large = (fit("cnn", tmp_path / str(k), schedule, k * vectors, is_frozen)[0] for k in (1, 64))
    torch.testing.assert_close(small.state_dict(), large.state_dict())
    kept = layers.weights_of(small)["embedding.weight"][1:]
    assert (np.corrcoef(kept.ravel(), vectors.ravel())[0, 1] > 0.9999) == is_frozen


def test_esim_learns_a_planted_rule_in_any_batch_and_either_order(tmp_path):
    def scored(n, seed):
        table = planted.scored_pairs(n, seed)
        own = Sentences.of(table, None)
        return esim.Pairs(
            5 * own.directions(np.zeros(100, np.float32)), own.rows[:n], own.rows[n:]
        ), table.score.to_numpy()

    schedule = replace(SCHEDULE, epochs=4, learning_rate=2e-3)
    network, _ = train(
        esim.matching_task(scored(400, 0), scored(40, 1)), schedule, Location.parse(tmp_path / "last.pt"), len
    )
    pairs, scores = scored(60, 2)
    assert spearmanr(esim.predict(network, pairs), scores)[0] > 0.9

    first = [text[: at % 6] for at, text in enumerate(pairs.first[:8])]
    swapped = [
        esim.predict(network, esim.Pairs(pairs.vectors, [b], [a]))[0] for a, b in zip(first, pairs.second, strict=False)
    ]
    together = esim.predict(network, esim.Pairs(pairs.vectors, first, pairs.second[:8]))
    np.testing.assert_allclose(together, swapped, atol=1e-4, equal_nan=False)


def test_an_encoder_reads_all_of_a_long_text_in_pieces(tiny_encoder):
    from transformers import AutoModel, AutoTokenizer

    model, tokenizer = AutoModel.from_pretrained(tiny_encoder), AutoTokenizer.from_pretrained(tiny_encoder)
    pieces = [" ".join(planted.FILLERS[:10]), " ".join(planted.FILLERS[10:13])]
    long, short = (model(**tokenizer(piece, return_tensors="pt"))[0][0].sum(0).detach().numpy() for piece in pieces)
    expected = [own / np.linalg.norm(own) for own in (short, long + short)]
    np.testing.assert_allclose(Encoder(tiny_encoder).encode([pieces[1], " ".join(pieces)]), expected, atol=1e-5)


@pytest.mark.parametrize("method", coders.NETWORKS)
def test_the_words_effects_add_up_to_the_change_in_log_odds(method, monkeypatch):
    monkeypatch.setattr(coders, "_STEPS_OF_INTEGRAL", 200)
    torch.manual_seed(0)
    sizes = {"n_words": 9, "n_codes": 3, "dim": 6, "filters": 5, "filter_width": 4, "max_tokens": 7}
    network = coders.NETWORKS[method](coders.Shape(**sizes, dropout=0.5, word_dropout=0.5)).eval()
    text, codes = np.arange(9), np.array([2, 0])
    effects = coders.word_effects(network, text, codes)
    with_words = coders.log_odds(network, [text])[0]
    network.embedding.weight.data[:] = 0
    change = with_words - coders.log_odds(network, [text])[0]
    assert effects.sum(axis=1) == pytest.approx(change[codes], abs=1e-3)
    assert not effects[:, 7:].any()
