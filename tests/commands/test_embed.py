from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

import notestat
from notestat.cli import main
from notestat.commands.embed.settings import EmbedSettings
from notestat.spark.stages import contexts
from notestat.vectors.ppmi import ppmi_svd
from tests.vectors.test_training import as_pairs, counted_by_hand

TOPICS = [["heart", "valve", "murmur", "angina"], ["kidney", "urine", "dialysis", "renal"], ["lung", "cough", "wheeze"]]
SMALL = {"dim": 4, "window": 3, "quiet": True}


def synthetic_notes(seed, patients):
    """Each note keeps to one topic."""
    random = np.random.default_rng(seed)
    texts = [" ".join(random.choice(TOPICS[at % 3], 30)) for at in range(120)]
    return pd.DataFrame({"patient_id": [f"SECRET{k}" for k in random.choice(patients, 120)], "text": texts})


@pytest.fixture(scope="module")
def folder(tmp_path_factory, spark):
    folder = tmp_path_factory.mktemp("embed")
    first, second = synthetic_notes(0, range(30)), synthetic_notes(1, range(20, 45))
    # The same ten patients write a name in both sets, and ten each write a word in one.
    for notes, others in ((first, range(10)), (second, range(30, 40))):
        for k in range(20, 30):
            notes.loc[len(notes)] = [f"SECRET{k}", "zebediah"]
        for k in others:
            notes.loc[len(notes)] = [f"SECRET{k}", "lung stridor"]
    second.loc[len(second)] = ["SECRET20", ""]
    first.to_csv(folder / "first.csv", index=False)
    second.rename(columns={"patient_id": "who"}).to_parquet(folder / "second.parquet")
    pd.concat([first, second]).sample(frac=1, random_state=0).to_parquet(folder / "both.parquet")
    return folder


def embed(folder, **options):
    sets = {"notes": [folder / "first.csv", folder / "second.parquet"], "patient_col": ["patient_id", "who"]}
    return notestat.embed(**sets | SMALL | options, work_dir=folder / "work")


@pytest.fixture(scope="module")
def skip_gram(folder):
    return embed(folder, out=folder / "run", subsample=0)


def test_an_id_in_two_sets_is_one_patient(folder, skip_gram):
    notes = pd.read_parquet(folder / "both.parquet")
    words = (
        notes.assign(word=notes.text.str.split()).explode("word").groupby("word").patient_id.agg(["size", "nunique"])
    )
    expected = words[words["nunique"] >= 11].sort_values("size", ascending=False, kind="stable")
    assert ("stridor" in expected.index, "zebediah" in expected.index) == (True, False)
    assert skip_gram.vocabulary.to_numpy().tolist() == expected.reset_index().to_numpy().tolist()
    counts = skip_gram.record["counts"]
    assert counts["patients"]["used"] == notes.patient_id.nunique()
    assert (counts["notes"]["read"], counts["notes"]["left_out"]["empty"]) == (len(notes), 1)
    assert (counts["tokens"]["read"], counts["tokens"]["used"]) == (words["size"].sum(), expected["size"].sum())


def test_the_folder_holds_no_id_and_no_rare_word(skip_gram):
    files = [path for path in Path(skip_gram.folder).rglob("*") if path.is_file()]
    assert sorted(path.name for path in files) == ["run.json", "vectors.txt", "vocabulary.parquet"]
    assert not any(secret in path.read_bytes() for path in files for secret in (b"SECRET", b"zebediah"))


def test_it_opens_in_gensim_and_loads_again(skip_gram):
    vectors = KeyedVectors.load_word2vec_format(f"{skip_gram.folder}/vectors.txt")
    loaded = notestat.load(skip_gram.folder)
    assert vectors.index_to_key == list(loaded.vectors.index) == list(loaded.vocabulary.word)
    assert np.array_equal(vectors.vectors, loaded.vectors)
    assert np.abs(vectors.vectors.mean(axis=0)).max() < 1e-6
    assert loaded.summary() == skip_gram.summary()


@pytest.mark.parametrize(
    "options", [{}, {"architecture": "cbow"}, {"method": "fasttext"}, {"method": "glove", "epochs": 200}], ids=str
)
def test_words_of_one_topic_are_neighbours(folder, options):
    neighbours = notestat.nearest(embed(folder, subsample=0, **options), "Kidney", top=3).neighbors
    assert set(neighbours.word) == {"urine", "dialysis", "renal"}


@pytest.mark.parametrize(
    ("options", "unused"),
    [
        ({"method": "ppmi-svd"}, "epochs architecture negative subsample threads add_context subwords unseen_pairs"),
        ({"method": "glove"}, "architecture negative subsample add_context subwords"),
        ({"method": "fasttext"}, "add_context unseen_pairs"),
        ({"architecture": "cbow"}, "add_context subwords unseen_pairs"),
        ({}, "subwords unseen_pairs"),
    ],
    ids=str,
)
def test_each_method_knows_the_options_of_the_others(options, unused):
    assert EmbedSettings(notes="notes.csv", **options).unused_options() == unused.split()


def test_nothing_that_was_asked_for_is_passed_over_in_silence(folder):
    (folder / "names.txt").write_text("Zebediah\nOttoline\nQuorvax\n")
    asked = {"epochs": 3, "negative": 9, "exclude_words": folder / "names.txt", "drop_duplicates": True}
    result = embed(folder, method="ppmi-svd", **asked)
    assert "--epochs, --negative had no effect, because the method is ppmi-svd." in result.summary()
    assert "--exclude-words lists 3; 2 matched no word" in result.summary()
    assert "A note that is in two sets counts twice" in result.summary()
    assert "had no effect" not in notestat.nearest(result, "kidney").summary()


def test_a_seed_repeats_the_vectors_whatever_the_order_of_the_notes(folder, skip_gram):
    again = embed(folder, notes=pd.read_parquet(folder / "both.parquet"), patient_col=None, subsample=0)
    pd.testing.assert_frame_equal(again.vectors, skip_gram.vectors, check_exact=True)


def test_spark_counts_what_a_plain_loop_counts(folder, monkeypatch):
    monkeypatch.setattr(contexts, "_PAIRS_A_BLOCK", 5000)
    result = embed(folder, method="ppmi-svd", window=4, center=False)
    place = {word: at for at, word in enumerate(result.vocabulary.word)}
    texts = pd.read_parquet(folder / "both.parquet").text
    matrix = counted_by_hand([[place[w] for w in text.split() if w in place] for text in texts], len(place), 4)
    np.testing.assert_allclose(result.vectors, ppmi_svd(as_pairs(matrix), dim=4, seed=0), atol=1e-6)
    assert result.record["distinct_pairs"] == Counter(np.triu(matrix).ravel() > 0)[True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("first.csv both.parquet --text-col a --text-col b --text-col c", "given 3 times, for 2 sets"),
        ("first.csv first.csv", "given twice"),
        ("first.csv second.parquet", "second.parquet has no column 'patient_id'"),
        ("first.csv --min-count 9999", "0 words are in the vocabulary"),
        ("first.csv --method ppmi-svd", "ppmi-svd needs 101 or more"),
    ],
)
def test_bad_input_exits_2(folder, arguments, message, monkeypatch, capfd):
    monkeypatch.chdir(folder)
    with pytest.raises(SystemExit, match="2"):
        main(["embed", *arguments.split(), "--out", "refused", "--work-dir", "work", "--quiet"])
    assert message in capfd.readouterr().err
    assert not Path("refused/run.json").exists()


def test_notes_of_one_word_teach_nothing(folder):
    notes = pd.DataFrame({"patient_id": range(24), "text": ["cough", "fever"] * 12})
    with pytest.raises(notestat.InputError, match="No note has two words"):
        embed(folder, notes=notes, patient_col=None)


def test_phrases_are_entries_and_are_bounded_as_words_are(folder):
    notes = synthetic_notes(2, range(30))
    endings = [". Congestive heart failure", ". Has shortness of breath.", ". Has fever, chills. Has heart failure"]
    notes["text"] += np.resize(endings, 120)
    # Each name is in many patients' notes, but both together are in those of one.
    notes.loc[len(notes)] = ["SECRET0", "Zebediah Quorvax. " * 60]
    notes.loc[:19, "text"] += ". Zebediah. Quorvax"
    notes.loc[:19, "patient_id"] = [f"SECRET{k}" for k in range(20)]
    result = embed(folder, notes=notes, patient_col=None, method="ppmi-svd", phrases=True, phrase_threshold=0.45)

    counts = result.vocabulary.set_index("word")
    assert {word for word in counts.index if "_" in word} == {
        "congestive_heart_failure",
        "heart_failure",
        "shortness_breath",
    }
    patients = notes.patient_id[notes.text.str.contains("Has heart failure")].nunique()
    assert list(counts.loc["heart_failure"]) == [40, patients]
    assert counts.n_tokens[["zebediah", "fever"]].tolist() == [80, 40]
    assert result.record["counts"]["tokens"]["used"] == result.record["counts"]["tokens"]["read"]
    assert notestat.nearest(result, "Shortness of breath").record["read_as"] == ["shortness_breath"]
