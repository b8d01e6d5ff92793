"""`reembed`, `similarity`, `nearest` and studies of them. None needs Spark."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from scipy import stats
from sklearn.manifold import LocallyLinearEmbedding

import notestat
from notestat.cli import main
from notestat.commands.run.study_file import read_study
from notestat.commands.run.study_plan import plan

ROOT = Path(__file__).parents[2]
WORDS = [a + b + "ine" for a in "bcdfghjklmnp" for b in "aeiouylrwz"]
WINDOW = {"fit_start": 10, "fit_size": 60, "neighbors": 20, "quiet": True}


def save(path, words, matrix):
    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors(words, matrix)
    vectors.save_word2vec_format(str(path))


def load(path):
    return KeyedVectors.load_word2vec_format(str(path))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Synthetic vectors that are off centre, and scores that follow the centred cosines."""
    folder, random = tmp_path_factory.mktemp("vectors"), np.random.default_rng(0)
    truth = random.normal(size=(len(WORDS), 6))
    save(folder / "raw.txt", WORDS, truth + 2)
    save(folder / "fewer.txt", WORDS[20:], truth[20:] + random.normal(size=(100, 6)))
    save(folder / "copies.txt", WORDS, truth[np.arange(len(WORDS)) // 4])
    unit = truth / np.linalg.norm(truth, axis=1, keepdims=True)
    pairs = [(WORDS[a], WORDS[b].upper(), unit[a] @ unit[b]) for a, b in random.integers(len(WORDS), size=(150, 2))]
    more = [
        (f"{WORDS[30]} {WORDS[31]}", f"{WORDS[32]} <b>", 0.5),
        (f"{WORDS[30]} {WORDS[31]}", WORDS[32], 2),
        ("", "x", 1),
    ]
    pd.DataFrame(pairs + more, columns=["a", "b", "score"]).to_csv(folder / "pairs.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def mlle(folder):
    return notestat.reembed(folder / "raw.txt", folder / "mlle", **WINDOW)


@pytest.fixture(scope="module")
def evaluated(folder, mlle):
    sets = [mlle, folder / "raw.txt", folder / "fewer.txt"]
    return notestat.similarity(sets, folder / "evaluated", pairs=folder / "pairs.csv", quiet=True)


def test_reembed_places_every_word_as_scikit_learn_would(folder, mlle):
    raw, found = load(folder / "raw.txt").vectors.astype(float), load(folder / "mlle/vectors.txt")
    oracle = LocallyLinearEmbedding(n_neighbors=20, n_components=6, method="modified", eigen_solver="dense")
    expected = oracle.fit(raw[10:70]).transform(raw)
    assert found.index_to_key == WORDS
    np.testing.assert_allclose(found.vectors @ found.vectors.T, expected @ expected.T, atol=1e-6)
    assert "MLLE with 20 neighbours, fitted on words 11 to 70" in notestat.load(mlle.folder).summary()


def test_the_baselines_are_fitted_on_the_window(folder):
    raw = load(folder / "raw.txt").vectors
    centred = notestat.reembed(folder / "raw.txt", method="center", **WINDOW).vectors
    np.testing.assert_allclose(centred, raw - raw[10:70].mean(axis=0), atol=1e-5)
    white = notestat.reembed(folder / "raw.txt", method="whiten", whiten_power=1, dim=4, fit_size=50, quiet=True)
    np.testing.assert_allclose(white.vectors[35:85].cov(), np.eye(4), atol=1e-5)


def test_a_window_on_the_rarest_words_is_warned_of(folder):
    def warnings(**window):
        return notestat.reembed(folder / "raw.txt", method="center", quiet=True, **window).record["warnings"]

    assert warnings(fit_size=50) == warnings(fit_size=120) == warnings(fit_size=50, fit_start=50) == []
    assert "among the rarest of the 120 words" in warnings(fit_size=50, fit_start=70)[0]


@pytest.mark.parametrize("options", [{}, {"distance": "geodesic", "placement": "multiple"}])
def test_words_with_one_vector_stay_together(folder, options):
    result = notestat.reembed(folder / "copies.txt", fit_start=20, fit_size=100, neighbors=12, quiet=True, **options)
    vectors = result.vectors.to_numpy()
    np.testing.assert_allclose(vectors[1::4], vectors[::4], atol=1e-7)
    assert "which counts once: 75" in result.summary()


def test_correlations_are_gensims_on_the_pairs_that_all_cover(folder, evaluated):
    pairs = pd.read_csv(folder / "pairs.csv").dropna()
    terms = [(a.split(), b.lower().split()) for a, b in zip(pairs.a, pairs.b, strict=True)]
    is_covered = np.array([set(a + b) <= set(WORDS[20:]) for a, b in terms])
    for name, file in {"raw": "raw.txt", "fewer": "fewer.txt", "mlle": "mlle/vectors.txt"}.items():
        vectors = load(folder / file)
        cosines = [vectors.n_similarity(*term) for term, ok in zip(terms, is_covered, strict=True) if ok]
        expected = [measure(pairs.score[is_covered], cosines)[0] for measure in (stats.spearmanr, stats.pearsonr)]
        found = evaluated.metrics[evaluated.metrics.vectors == name]
        assert list(found.value) == pytest.approx(expected, abs=1e-4)
        assert set(found.n) == {is_covered.sum()}
    about = evaluated.record["datasets"]["pairs"]
    assert about["pairs"]["left_out"] == {"incomplete": 1, "not_covered": (~is_covered).sum()}
    assert about["covered_by"] == {"mlle": 151, "raw": 151, "fewer": is_covered.sum()}


def test_a_reembedding_is_evaluated_against_its_source_wherever_that_stands(evaluated):
    values = evaluated.metrics.query("metric == 'spearman'").set_index("vectors").value
    assert evaluated.summary().startswith("MLLE helped.")
    assert re.search(rf"mlle .* raw +\+{values.mlle - values.raw:.3f} \(\+.*better", evaluated.summary())
    assert len(evaluated.comparisons) == 6


def test_the_report_and_the_shared_folder(folder, evaluated, tmp_path):
    page = (folder / "evaluated/report.html").read_text()
    assert all(part in page for part in ("From raw to mlle", "<svg", "The pairs that moved most"))
    assert "<b>" in evaluated.not_covered.term_2.str.cat()
    shutil.copytree(folder / "evaluated", tmp_path / "passed", ignore=shutil.ignore_patterns("private"))
    loaded = notestat.load(tmp_path / "passed")
    assert loaded.not_covered is None
    assert not loaded.cosines.term_2.str.contains("<b>").any()
    assert loaded.summary().split("In /")[0] == evaluated.summary().split("In /")[0]


def test_terms_stay_text_in_the_report(tmp_path):
    words = [f"<i>$w{k}$" for k in range(12)]
    save(tmp_path / "v.txt", words, np.random.default_rng(0).normal(size=(12, 3)))
    (tmp_path / "p.tsv").write_text("".join(f"{words[k - 1]}\t{words[k]}\t{k}\n" for k in range(12)))
    notestat.similarity(tmp_path / "v.txt", tmp_path / "run", pairs=tmp_path / "p.tsv", quiet=True)
    page = (tmp_path / "run/report.html").read_text()
    assert ("&lt;i&gt;$w3$" in page, "<i>" in page) == (True, False)


def test_nearest_is_gensims_most_similar(folder, capsys):
    words, cosines = zip(*load(folder / "raw.txt").most_similar("daine", topn=4), strict=True)
    found = notestat.nearest(folder / "raw.txt", "Daine", top=4).neighbors
    assert (tuple(found.word), tuple(found.cosine)) == (words, pytest.approx(cosines))
    main(["nearest", str(folder / "raw.txt"), "Daine"])
    assert re.search(rf"{words[0]} +{cosines[0]:.3f}", capsys.readouterr().out)


def test_nearest_in_a_pmi_run_is_by_pmi():
    run = ROOT / "tests/store/format-1/study/pmi"
    rows = pd.read_parquet(run / "pmi.parquet").query("word == 'diabet' and context != word and group == 'case'")
    found = notestat.nearest(run, "Diabetes", top=2)
    assert list(found.neighbors.query("group == 'case'").word) == list(rows.nlargest(2, "pmi").context) != []
    assert "The largest PMIs with Diabetes (diabet) in cases" in found.summary()
    with pytest.raises(notestat.InputError, match="Near spellings: diabet"):
        notestat.nearest(run, "diabtes")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("reembed raw.txt --fit-size 60 --neighbors 6", "6, which is not above the dimension, 6"),
        ("reembed raw.txt --fit-size 60 --neighbors 60", "not below the length of the window of 60 words"),
        ("reembed copies.txt --fit-start 0 --fit-size 60 --neighbors 15", "which has 15 distinct vectors"),
        ("reembed raw.txt --fit-start 61 --fit-size 60 --neighbors 9", "words 62 to 121, past the end .* has 120"),
        ("reembed raw.txt", "words 1 to 1,001, past the end"),
        ("reembed raw.txt --fit-size 60 --neighbors 20 --dim 7", "have 6 dimensions"),
        ("reembed pairs.csv", "Line 2 of pairs.csv"),
        ("reembed evaluated", "is a similarity run, which has no vectors.txt"),
        ("reembed nowhere.txt", "no file 'nowhere.txt'"),
        ("similarity raw.txt fewer.txt --pairs few.csv", "0 of the 12 pairs in few .* fewer covers fewest"),
        ("similarity raw.txt --pairs few.csv", "have the same score"),
        ("similarity raw.txt ./raw.txt --pairs pairs.csv", "given twice"),
        ("similarity raw.txt --pairs pairs.csv --score-col mean", "no column 'mean'. Its columns are a, b, score"),
        ("similarity edited --pairs pairs.csv", "not as its run wrote it"),
        ("nearest raw.txt dainne", "Near spellings: daine"),
    ],
)
def test_bad_input_exits_2_with_the_cause(folder, evaluated, arguments, message, monkeypatch, capfd):
    monkeypatch.chdir(folder)
    Path("few.csv").write_text("".join(f"{WORDS[0]},{word},1\n" for word in WORDS[1:13]))
    shutil.copytree("mlle", "edited", dirs_exist_ok=True)
    shutil.copy("raw.txt", "edited/vectors.txt")
    with pytest.raises(SystemExit, match="2"):
        main([*arguments.split(), *([] if "nearest" in arguments else ["--out", "refused", "--quiet"])])
    printed = capfd.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert re.search(message, printed.err)
    assert not Path("refused/run.json").exists()


def test_a_study_takes_a_grid_all_at_once_or_a_point_at_a_time(folder):
    (folder / "study.toml").write_text("""
        out = "study"
        defaults = { pairs = "pairs.csv", fit_size = 60 }
        steps.manifold = { command = "reembed", vectors = "raw.txt", grid = { neighbors = [10, 30] } }
        steps.together = { command = "similarity", vectors = ["raw.txt", "@manifold"] }
        steps.apart = { command = "similarity", vectors = "@manifold" }
    """)
    result = notestat.run(folder / "study.toml", quiet=True)
    values = result.metrics.query("metric == 'spearman'").set_index(["variant", "vectors"]).value
    for point in ("neighbors=10", "neighbors=30"):
        assert values["together", f"study/manifold/{point}"] == values[f"apart/manifold.{point}", point]
    page = (folder / "study/report.html").read_text()
    assert (page.count("By neighbours"), page.count("The pairs that moved most")) == (1, 1)
    assert "AUC" not in result.summary()
    links = [unquote(link) for link in re.findall(r'href="([^"#]+\.html)"', page)]
    assert set(links) == {
        str(path.relative_to(folder / "study")) for path in (folder / "study").glob("*/**/report.html")
    }
    for text in (page, result.summary()):
        assert "MLLE with 30 neighbours, fitted on words 31 to 90" in text
    assert str(folder / "study/manifold") not in page

    def ran():
        steps = notestat.run(folder / "study.toml", quiet=True).record["steps"]
        return {step["command"] for step in steps.values() if not step["skipped"]}

    assert ran() == set()
    (folder / "pairs.csv").touch()
    assert ran() == {"similarity"}


def test_paper_2s_study_is_valid(shared, tmp_path):
    (tmp_path / "data").symlink_to(shared / "data")
    shutil.copytree(ROOT / "conf", tmp_path / "conf")
    path = str(tmp_path / "conf/paper2.toml")
    jobs = plan(read_study(path), path)
    assert {job.options["method"] for job in jobs if job.command == "embed"} == {
        "word2vec",
        "fasttext",
        "glove",
        "ppmi-svd",
    }
