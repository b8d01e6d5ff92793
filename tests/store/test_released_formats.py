"""What a release stored opens in every later one. The folders hold synthetic runs; never write them again."""

from pathlib import Path

import pandas as pd
import pytest

import notestat

FORMAT_1 = Path(__file__).parent / "format-1"


def test_a_pmi_run():
    result = notestat.load(FORMAT_1 / "pmi")
    for name in ("vocabulary", "pmi", "contrast", "word_contrast", "anchor"):
        stored = pd.read_parquet(FORMAT_1 / f"pmi/{name}.parquet")
        assert len(stored) > 0
        pd.testing.assert_frame_equal(getattr(result, name)[stored.columns], stored)
    assert "diabetes (diabet) in cases: 15 wrote it" in result.summary()


@pytest.mark.usefixtures("spark")
def test_a_tokenize_run():
    result = notestat.load(FORMAT_1 / "tokenize")
    assert (result.tokens.count(), len(result.vocabulary)) == (50, 3)
    assert set(result.pairs.collect()) == set(notestat.count_pairs(result).collect()) != set()
    assert "50 read, 50 used" in result.summary()


def test_a_simulate_run():
    result = notestat.load(FORMAT_1 / "simulate")
    assert (len(pd.read_parquet(result.notes)), pd.read_parquet(result.cohort).label.sum()) == (50, 25)
    assert "Synthetic cohort" in result.summary()
