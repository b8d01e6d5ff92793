"""What a release stored opens in every later one. The folders hold synthetic runs; never write them again."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import notestat
from notestat.commands.run.study_file import read_study
from notestat.commands.run.study_plan import plan

FORMAT_1 = Path(__file__).parent / "format-1"
STUDY = FORMAT_1 / "study"


@pytest.mark.parametrize("step", ["", *(path.parent.name for path in sorted(STUDY.glob("*/run.json")))])
def test_every_stored_table_opens_whole(step):
    result = notestat.load(STUDY / step)
    assert str(STUDY) in result.summary()
    tables = [name for name in result.record["files"] if name.endswith((".csv", ".parquet")) and "model/" not in name]
    for name in set(tables) - {"private/tokens.parquet", "private/pairs.parquet"}:
        stored = (pd.read_csv if name.endswith(".csv") else pd.read_parquet)(STUDY / step / name)
        found = getattr(result, Path(name).stem)[stored.columns]
        assert found.shape == stored.shape
        numbers = stored.dropna(axis=1, how="all").select_dtypes("number").columns
        np.testing.assert_allclose(found[numbers].astype(float), stored[numbers].astype(float))


def test_the_study_file():
    path = str(FORMAT_1 / "study.toml")
    assert [job.name for job in plan(read_study(path), path)] == list(notestat.load(STUDY).steps)


@pytest.mark.usefixtures("spark")
def test_a_tokenize_run():
    result = notestat.load(STUDY / "tokenize")
    assert (result.tokens.count(), len(result.vocabulary)) == (120, 3)
    assert set(result.pairs.collect()) == set(notestat.count_pairs(result).collect()) != set()


def test_a_simulate_run():
    result = notestat.load(FORMAT_1 / "simulate")
    assert (len(pd.read_parquet(result.notes)), pd.read_parquet(result.cohort).label.sum()) == (120, 30)


def test_vectors_give_the_stored_cosines():
    found = notestat.similarity([STUDY / "embed", STUDY / "reembed"], pairs=FORMAT_1 / "words.csv", quiet=True)
    pd.testing.assert_frame_equal(found.cosines, notestat.load(STUDY / "similarity").cosines)


@pytest.mark.usefixtures("spark")
def test_a_model_of_patients_gives_the_stored_probabilities():
    found = notestat.score(FORMAT_1 / "simulate", model=STUDY / "predict", cohort=FORMAT_1 / "simulate", quiet=True)
    pd.testing.assert_frame_equal(found.scores, notestat.load(STUDY / "score").scores)


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize("step", ["code", "linear"])
def test_a_model_of_codes_gives_the_stored_probabilities(step):
    found = notestat.code(FORMAT_1 / "simulate", model=STUDY / step, quiet=True).predictions
    both = notestat.load(STUDY / step).predictions.merge(found, "left", ["record_id", "code"])
    np.testing.assert_allclose(both.probability_x, both.probability_y, atol=1e-5)


def test_a_model_of_sentence_pairs_gives_the_stored_scores():
    found = notestat.match(FORMAT_1 / "sentences.csv", model=STUDY / "match", quiet=True).predictions
    np.testing.assert_allclose(found.prediction, notestat.load(STUDY / "match").predictions.prediction, atol=1e-4)


@pytest.mark.usefixtures("spark")
def test_models_of_format_2_apply_their_choice_of_notes():
    notes, stored = FORMAT_1 / "simulate", FORMAT_1.with_name("format-2")
    scores = notestat.score(notes, model=stored / "predict", cohort=notes, quiet=True).scores
    expected = pd.read_csv(stored / "test-scores.csv", index_col="patient_id").probability
    np.testing.assert_allclose(scores.set_index("patient_id").probability[expected.index], expected)

    codes = notestat.code(notes, model=stored / "code", quiet=True).predictions.set_index(["record_id", "code"])
    expected = pd.read_csv(stored / "test-codes.csv", index_col=["record_id", "code"]).probability
    np.testing.assert_allclose(codes.probability[expected.index], expected, atol=1e-5)
