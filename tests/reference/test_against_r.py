"""Our numbers against R's, on the input in this folder. README.md says how R's were made."""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import notestat
from notestat.metrics.roc import Placements
from notestat.text.tokenizer import TokenRules
from tests import kernel, literal

HERE = Path(__file__).parent
VOCAB_SIZE = 40
KEYS = ["group", "word", "context"]


def read(name):
    return pd.read_csv(HERE / name)


def assert_has_rs_rows(table, *, is_floored):
    expected = read("pmi.csv").set_index(KEYS)
    ours = table.set_index(KEYS).loc[expected.index, expected.columns]
    if is_floored:  # R has the jackknife's upper end, which the floor can only raise
        ours["ci_high"] = ours.ci_high.clip(upper=expected.ci_high)
    assert_frame_equal(ours, expected, rtol=0, atol=1e-9)


@pytest.fixture(scope="module")
def corpus():
    return kernel.corpus_of(read("notes.csv").fillna(""), TokenRules("paper"), VOCAB_SIZE)


@pytest.mark.usefixtures("spark")
def test_the_command_gives_rs_stems():
    result = notestat.tokenize(HERE / "notes.csv", tokenizer="paper", vocab_size=0, min_patients=1)
    assert_frame_equal(result.vocabulary, read("stems.csv"))


@pytest.mark.usefixtures("spark")
def test_the_command_gives_rs_estimates():
    options = {"tokenizer": "paper", "vocab_size": VOCAB_SIZE, "min_patients": 1}
    together = notestat.pmi(HERE / "notes.csv", **options)
    by_group = notestat.pmi(HERE / "notes.csv", cohort=HERE / "patients.csv", **options)
    assert_has_rs_rows(pd.concat([together.pmi, by_group.pmi]), is_floored=True)


def test_the_kernel_gives_rs_estimates(corpus):
    patients = read("patients.csv")
    cases = [corpus[patient] for patient in patients.patient_id[patients.label == 1]]
    controls = [corpus[patient] for patient in patients.patient_id[patients.label == 0]]
    tables = [kernel.pmi_table(*groups, counts_copies=False) for groups in ([cases + controls], [cases, controls])]
    assert_has_rs_rows(pd.concat(tables), is_floored=False)


def test_the_literal_version_gives_rs_estimates(corpus):
    expected = read("pmi.csv").set_index(KEYS).loc["all", "chest", "pain"].to_dict()
    ours = literal.regression_estimates(literal.ordered_pairs(corpus.values(), window=2), "chest", "pain")
    assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_delongs_intervals_and_test_are_procs():
    patients = read("patients.csv")
    is_case = patients.label.to_numpy() == 1
    strong = Placements.of(is_case, patients.strong.to_numpy())
    weak = Placements.of(is_case, patients.weak.to_numpy())
    difference, p_value = strong.minus(weak)

    expected = read("auc.csv").set_index("score")
    for score, ours in {"strong": strong.auc(), "weak": weak.auc(), "strong minus weak": difference}.items():
        rs = expected.loc[score]
        assert [ours.value, ours.ci_low, ours.ci_high] == pytest.approx([rs.value, rs.ci_low, rs.ci_high], abs=1e-12)
    assert p_value == pytest.approx(expected.p_value["strong minus weak"], abs=1e-12)
