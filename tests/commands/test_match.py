import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer

import notestat
from notestat.neural import extras
from tests import planted

TRAIN, VALIDATION, TEST = (planted.scored_pairs(n, seed) for seed, n in enumerate([120, 20, 40]))


def match(train=TRAIN, **options):
    return notestat.match(train, **{"test": TEST, "validation": VALIDATION, "quiet": True} | options)


def value(result, model, metric="spearman"):
    return result.metrics.set_index(["split", "model", "metric"]).value["test", model, metric]


def test_the_baseline_and_the_metrics_are_scikit_learns_and_scipys(planted_vectors):
    result = match(vectors=planted_vectors)
    rows = result.predictions
    words = TfidfVectorizer(sublinear_tf=True).fit([*TRAIN.sentence_1, *TRAIN.sentence_2])
    cosines = words.transform(rows.sentence_1).multiply(words.transform(rows.sentence_2)).sum(axis=1).A1
    assert pearsonr(rows.tfidf, cosines)[0] == pytest.approx(1, abs=1e-9)
    for model in ("tfidf", "cosine", "blend"):
        expected = [correlation(rows.score, rows[model])[0] for correlation in (spearmanr, pearsonr)]
        assert [value(result, model), value(result, model, "pearson")] == pytest.approx(expected)
    assert (rows.prediction - rows.score).abs().mean() < 0.2
    shared = " ".join(path.read_text(errors="ignore") for path in Path(result.folder).glob("*.*")) + result.summary()
    assert not any(word in shared for word in planted.FILLERS)


def test_the_blend_learns_what_tfidf_cannot(planted_vectors):
    def negated(pairs):
        is_negated = pairs.index % 2 == 0
        return pairs.assign(
            sentence_2=np.where(is_negated, "not ", "very ") + pairs.sentence_2, score=pairs.score * ~is_negated
        )

    result = match(negated(TRAIN), validation=negated(VALIDATION), test=negated(TEST))
    assert value(result, "blend", "pearson") > 0.95 > 0.7 > value(result, "tfidf", "pearson")
    assert "above the" in result.summary().splitlines()[0]


@pytest.mark.parametrize("method", ["cosine", "blend", "esim", "pretrained"])
def test_a_saved_model_gives_the_same_predictions(method, planted_vectors, tiny_encoder, tmp_path):
    vectors = shutil.copy(planted_vectors, tmp_path)
    options = (
        {"pretrained": tiny_encoder} if method == "pretrained" else {"method": method, "vectors": vectors, "epochs": 1}
    )
    trained = match(**options)
    Path(vectors).unlink()
    applied = notestat.match(TEST[["sentence_1", "sentence_2"]][:15], model=trained.folder, quiet=True)
    expected = trained.predictions.set_index("row")[method][applied.predictions.row]
    np.testing.assert_allclose(applied.predictions.prediction, expected, atol=1e-4)
    assert notestat.load(applied.folder).summary().startswith(f"{method} scored 15 pairs.")


def test_the_test_pairs_change_nothing_in_the_model():
    folders = [Path(match(test=test, validation=None).folder, "private/model") for test in (TEST, TRAIN[:9])]
    assert len({b"".join(path.read_bytes() for path in sorted(folder.iterdir())) for folder in folders}) == 1
    assert "9 test pairs are in training too" in match(test=TRAIN[:9]).summary()


def test_similarity_judges_an_encoder(tiny_encoder, planted_vectors, tmp_path):
    TEST.to_csv(pairs := tmp_path / "pairs.csv", header=False, index=False)
    alone = notestat.similarity(pairs=pairs, pretrained=tiny_encoder, quiet=True)
    expected = match(pretrained=tiny_encoder)
    assert alone.metrics.query("metric == 'pearson'").value.item() == pytest.approx(
        value(expected, "pretrained", "pearson"), abs=1e-5
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": None}, "--test is missing"),
        ({"method": "cosine"}, "Add --vectors"),
        ({"train": TRAIN[:5]}, "5 pairs: too few"),
        ({"test": TEST.assign(score=1)}, "the same score"),
        ({"model": "."}, "--test is for training"),
        ({"pretrained": "."}, "cannot be loaded"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(notestat.InputError, match=message):
        match(**options)


def test_vectors_of_other_words_are_refused(tmp_path):
    (tmp_path / "other.txt").write_text("fiebre 1 2\ntos 3 1\n")
    with pytest.raises(notestat.InputError, match="0% of the words in the training text have a vector"):
        match(vectors=tmp_path / "other.txt")


def test_a_missing_gpu_or_extra_is_named(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(notestat.InputError, match="finds no GPU"):
        match(method="esim", device="cuda")
    monkeypatch.setattr(extras, "find_spec", lambda name: name == "torch")
    with pytest.raises(notestat.InputError, match=r"needs transformers, .* pip install '.\[bert\]'"):
        match(pretrained="any")
