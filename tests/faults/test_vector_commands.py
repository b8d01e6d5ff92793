"""The commands that read vectors lose no input, and pass over no option or row in silence. None needs Spark."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import notestat
from notestat.commands.similarity import measuring
from notestat.pipeline.vectors import open_vectors

WORDS = [a + b + "ine" for a in "bcdfg" for b in "aeioulrw"]
CENTER = {"method": "center", "fit_size": 12, "quiet": True}
FORMAT_1 = Path(__file__).parents[1] / "store/format-1/study"


def write_vectors(path, words, seed=0, encoding="utf-8"):
    matrix = np.random.default_rng(seed).normal(size=(len(words), 4))
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, matrix, strict=True)]
    Path(path).write_text("\n".join(lines), encoding=encoding)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    """Synthetic vectors as `raw.txt` and as the run `v`, and `pairs.csv`."""
    monkeypatch.chdir(tmp_path)
    write_vectors("raw.txt", WORDS)
    pairs = pd.DataFrame({"term1": WORDS[:20], "term2": WORDS[20:], "score": range(20)})
    pairs.to_csv("pairs.csv", index=False)
    notestat.reembed("raw.txt", "v", **CENTER)


@pytest.mark.parametrize("vectors", ["v", "v/vectors.txt"])
def test_reembed_never_replaces_its_own_vectors(vectors):
    before = contents("v")
    with pytest.raises(notestat.InputError, match="input"):
        notestat.reembed(vectors, "v", overwrite=True, **CENTER)
    assert contents("v") == before


@pytest.mark.parametrize("vectors", ["v", "v/vectors.txt"])
def test_similarity_never_replaces_its_own_vectors(vectors):
    before = contents("v")
    with pytest.raises(notestat.InputError, match="input"):
        notestat.similarity(["raw.txt", vectors], "v", pairs="pairs.csv", overwrite=True, quiet=True)
    assert contents("v") == before


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({"neighbors": 9, "reg": 0.1}, "--neighbors, --reg had no effect, because the method is center."),
        ({"method": "whiten", "distance": "geodesic"}, "--distance had no effect, because the method is whiten."),
        ({"method": "mlle", "neighbors": 9, "whiten_power": 1}, "--whiten-power had no effect"),
        ({"seed": 3}, "--seed had no effect"),
        ({"encoding": "cp1252"}, "--encoding had no effect"),
    ],
    ids=str,
)
def test_reembed_names_the_options_that_had_no_effect(options, warning):
    result = notestat.reembed("v", **CENTER | options)
    assert len(result.record["warnings"]) == 1
    assert warning in result.summary()


def test_later_runs_repeat_warnings_about_the_notes_and_not_those_about_options():
    first = notestat.reembed(FORMAT_1 / "embed", seed=3, **CENTER)
    second = notestat.reembed(first, **CENTER)
    assert second.record["warnings"] == ["These notes are synthetic. They say nothing about real patients."]


def test_an_encoding_with_no_text_file_to_apply_to_is_named():
    pd.read_csv("pairs.csv").to_excel("pairs.xlsx", index=False)
    options = {"encoding": "cp1252", "quiet": True}
    assert "--encoding had no effect" in notestat.similarity("v", pairs="pairs.xlsx", **options).summary()
    assert "--encoding" not in notestat.similarity("v", pairs="pairs.csv", **options).summary()
    assert "--encoding had no effect" in notestat.nearest("v", "baine", encoding="cp1252").summary()


@pytest.mark.parametrize(
    ("saved_as", "read_as", "is_garbled"),
    [("utf-8", "cp1252", True), ("cp1252", "cp1252", False), ("utf-8", "utf-8", False), ("utf-16", "utf-16", False)],
)
def test_vectors_that_an_encoding_garbles_are_warned_of(saved_as, read_as, is_garbled):
    write_vectors("accents.txt", [*WORDS, "ménière"], encoding=saved_as)
    assert ("seems to be UTF-8" in notestat.nearest("accents.txt", "baine", encoding=read_as).summary()) == is_garbled


def test_nearest_counts_the_rows_that_repeat_a_word():
    write_vectors("repeats.txt", WORDS + WORDS[:3])
    assert "3 rows were left out for repeating a word" in notestat.nearest("repeats.txt", "baine").summary()


def test_similarity_says_that_a_first_pair_was_taken_for_a_header():
    Path("bare.csv").write_text(Path("pairs.csv").read_text().replace("term1,term2,score", "Ottoline,Marsh,#DIV/0!"))
    result = notestat.similarity("v", "out", pairs="bare.csv", quiet=True)
    assert "was read as a header" in result.summary()
    assert not any(b"Ottoline" in content for content in contents("out").values())


def test_an_encoder_does_not_take_the_place_of_a_file_of_its_name(monkeypatch):
    write_vectors("encoded.txt", WORDS, seed=1)
    monkeypatch.setattr("notestat.commands.similarity.command.check_extras", lambda **_: None)
    monkeypatch.setattr(measuring, "encode_terms", lambda *_: open_vectors("encoded.txt"))
    result = notestat.similarity("raw.txt", pairs="pairs.csv", pretrained="raw", quiet=True)
    assert list(result.metrics.vectors.unique()) == ["raw", "raw (pretrained)"]


@pytest.mark.parametrize("step", ["embed", "reembed"])
def test_a_run_that_was_shared_without_private_works_as_a_result(step):
    shutil.copytree(FORMAT_1 / step, "shared", ignore=shutil.ignore_patterns("private"))
    loaded = notestat.load("shared")
    word = loaded.vectors.index[0]
    from_file = notestat.nearest("shared/vectors.txt", word).neighbors
    pd.testing.assert_frame_equal(notestat.nearest(loaded, word).neighbors, from_file)
    assert list(notestat.reembed(loaded, **CENTER).vectors.index) == list(loaded.vectors.index)
