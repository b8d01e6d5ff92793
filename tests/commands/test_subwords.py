"""fastText's subwords, from training to `nearest`, `reembed`, `similarity` and `match`. None needs Spark."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import notestat
from notestat.pipeline.subwords import SUBWORDS
from notestat.pipeline.vectors import open_vectors
from notestat.store.model_folder import pack_arrays, unpack_arrays
from notestat.vectors.subwords import Subwords
from notestat.vectors.word2vec import Training, fit_model
from notestat.vectors.word_vectors import WordVectors
from tests import planted

ENDINGS = ["itis", "oma", "algia", "osis", "opathy", "ectomy", "ology", "otomy"]
WORDS = [organ + ending for organ in ("cardi", "nephr", "hepat", "gastr", "neur", "derm") for ending in ENDINGS]
UNSEEN = ["cardiitiss", "nefropathy", "hépatoma", "zebediahitis"]
WINDOW = {"fit_size": 40, "neighbors": 12, "quiet": True}


@pytest.fixture(scope="module")
def model():
    """Synthetic notes, each about one organ. The dimension is odd, so a bucket can start within a random draw."""
    random = np.random.default_rng(0)
    notes = [8 * (at % 6) + random.integers(8, size=30) for at in range(120)]
    counts = dict(zip(WORDS, np.bincount(np.concatenate(notes)).tolist(), strict=True))
    training = Training(dim=7, window=3, epochs=3, negative=3, subsample=0, seed=5, threads=1, with_subwords=True)
    return fit_model(lambda: notes, counts, training, lambda _: None)


@pytest.fixture(scope="module")
def trained(model, tmp_path_factory):
    """A run folder with the model's vectors, as `embed --no-center` writes them."""
    folder = tmp_path_factory.mktemp("subwords") / "fasttext"
    vectors = WordVectors(WORDS, model.wv[WORDS], subwords=Subwords.of_gensim(model))
    return planted.write_run(folder, vectors)


@pytest.fixture
def shared_copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "passed", ignore=shutil.ignore_patterns("private"))


def vectors_in(folder):
    return open_vectors(str(folder), with_subwords=True).vectors


def test_an_unseen_word_has_gensims_own_vector(model, trained):
    vectors = vectors_in(trained)
    np.testing.assert_allclose(vectors.of_words(UNSEEN), model.wv[UNSEEN], atol=1e-6)
    assert len(vectors.subwords.buckets) < model.wv.bucket / 3


def test_a_word_with_no_trained_subword_has_no_vector(trained):
    vectors = vectors_in(trained)
    strange = [word for word in ("qq", "xw", "zj", "kq") if not vectors.subwords.knows(word)]
    assert strange
    assert np.isnan(vectors.of_words(strange)).all()


def test_nearest_is_gensims_most_similar_and_says_how(model, trained, shared_copy):
    words, cosines = zip(*model.wv.most_similar("nefropathy", topn=4), strict=True)
    found = notestat.nearest(trained, "Nefropathy", top=4)
    assert (tuple(found.neighbors.word), tuple(found.neighbors.cosine)) == (words, pytest.approx(cosines, abs=1e-5))
    assert "1 word was scored by subwords" in found.summary()
    assert "subwords" not in notestat.nearest(shared_copy, "nephroma").summary().replace(str(shared_copy), "")
    with pytest.raises(notestat.InputError, match=r"Near spellings: .*nephropathy.* subwords .* not at hand"):
        notestat.nearest(shared_copy, "nefropathy")


@pytest.mark.parametrize("options", [{}, {"distance": "geodesic", "placement": "multiple", "dim": 4}])
def test_reembedding_places_an_unseen_word_as_it_would_a_listed_one(model, trained, tmp_path, options):
    listed = tmp_path / "listed.txt"
    lines = [f"{word} {' '.join(map(str, model.wv[word]))}\n" for word in WORDS + UNSEEN]
    listed.write_text("".join(lines))

    def twice(source):
        whitened = notestat.reembed(source, method="whiten", fit_start=2, fit_size=40, quiet=True)
        return notestat.reembed(whitened, fit_start=0, **WINDOW, **options)

    placed, expected = twice(trained), twice(listed)
    np.testing.assert_allclose(vectors_in(placed.folder).of_words(UNSEEN), expected.vectors.loc[UNSEEN], atol=1e-4)


def test_similarity_scores_every_pair_and_names_the_rare_ones_only_in_private(model, trained, shared_copy, tmp_path):
    terms = [(WORDS[at], WORDS[(5 * at + 1) % 48]) for at in range(20)] + [(word, "neuroma") for word in UNSEEN]
    pairs = pd.DataFrame(terms, columns=["a", "b"]).assign(score=np.arange(24))
    pairs.to_csv(tmp_path / "pairs.csv", index=False)
    options = {"pairs": tmp_path / "pairs.csv", "quiet": True}

    result = notestat.similarity(trained, tmp_path / "out", **options)
    expected = stats.spearmanr(pairs.score, [model.wv.similarity(*pair) for pair in terms])[0]
    assert (result.metrics.value[0], result.metrics.n[0]) == (pytest.approx(expected), 24)
    assert "fasttext scored 4 words by subwords, in 4 pairs." in result.summary()
    assert list(result.subword_cosines.term_1) == UNSEEN
    assert not set(UNSEEN) & {*result.cosines.term_1, *result.tsne.term}
    assert "zebediah" not in (tmp_path / "out/report.html").read_text()

    without = notestat.similarity(shared_copy, **options)
    assert "The subwords of passed are not at hand" in without.summary()
    assert without.metrics.n[0] == notestat.similarity(trained, subwords=False, **options).metrics.n[0] == 20


def test_a_saved_matcher_keeps_the_subwords(trained, tmp_path):
    random = np.random.default_rng(0)
    sentences = [" ".join(random.choice(WORDS + UNSEEN[:2], 4)) for _ in range(120)]
    pairs = pd.DataFrame({"sentence_1": sentences[:60], "sentence_2": sentences[60:], "score": random.random(60)})
    fitted = notestat.match(pairs[:45], tmp_path / "fit", test=pairs[45:], vectors=trained, method="cosine", quiet=True)
    assert "2 words that the vectors lack were scored by subwords" in " ".join(fitted.summary().split())

    applied = notestat.match(pairs[45:], model=fitted, quiet=True)
    assert applied.record["words_by_subwords"] > 0
    np.testing.assert_allclose(applied.predictions.prediction, fitted.predictions.prediction)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"format_version": 2}, "Upgrade notestat"), ({"digest": "0"}, "belongs to other vectors"), (None, "damaged")],
)
def test_subwords_that_cannot_be_trusted_are_refused(trained, tmp_path, changes, message):
    file = Path(shutil.copytree(trained, tmp_path / "copy"), SUBWORDS)
    stored = file.read_bytes()
    file.write_bytes(pack_arrays(unpack_arrays(stored) | changes) if changes else stored[:100])
    with pytest.raises(notestat.InputError, match=message):
        notestat.nearest(tmp_path / "copy", "nefropathy")


def test_similarity_where_every_pair_needs_subwords(trained, tmp_path):
    centred = notestat.reembed(trained, tmp_path / "centred", method="center", fit_size=40, quiet=True)
    (tmp_path / "pairs.csv").write_text("".join(f"{word}x,neuroma,{at}\n" for at, word in enumerate(WORDS[::4])))
    result = notestat.similarity([trained, centred], pairs=tmp_path / "pairs.csv", quiet=True)
    assert (len(result.cosines), len(result.subword_cosines), set(result.metrics.n)) == (0, 24, {12})
