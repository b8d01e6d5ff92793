import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat.disclosure import MinCellSize
from notestat.inputs.tables.covariates import detect_covariate, missing_mark_warnings, read_covariate
from notestat.prediction.covariates import Covariate, CovariateEncoding
from notestat.prediction.model import Terms
from notestat.prediction.training import fit_regressions
from notestat.schema import BASELINES, SCORES


def learn(values, kind, min_patients):
    values = pd.Series(values, dtype=object if kind == "category" else float)
    return CovariateEncoding.learn(Covariate(name="x", kind=kind), values, MinCellSize(min_patients))


def terms_of(encoding, values):
    return {name: list(term) for name, term in encoding.terms(pd.Series(values)).items()}


def read(cells, covariate=None):
    cells = pd.Series(cells, name="x")
    covariate = covariate or detect_covariate(cells)
    values = read_covariate(cells, covariate, "cohort.csv", decimal=None, date_order=None)
    return [None if pd.isna(value) else value for value in values], missing_mark_warnings(cells, values, covariate)


def test_a_category_hides_its_rare_levels_and_keeps_missing_as_one():
    encoding = learn(["a"] * 5 + ["b"] * 3 + [None] * 3 + ["x", "y", "z"], "category", min_patients=3)
    assert terms_of(encoding, ["a", "b", None, "x", "new"]) == {
        "x=(missing)": [0, 0, 1, 0, 0],
        "x=b": [0, 1, 0, 0, 0],
        "x=(rare levels)": [0, 0, 0, 1, 1],
    }


def test_a_missing_number_gets_the_training_mean():
    encoding = learn([20, 30, None], "number", min_patients=1)
    assert terms_of(encoding, [100, None]) == {"x": [100, 25], "x=(missing)": [0, 1]}


@pytest.mark.parametrize("kind", ["number", "date"])
@pytest.mark.parametrize("n_present", [0, 1, 10])
def test_a_number_that_few_have_is_left_out(kind, n_present):
    values = [73519.25] * n_present + [None] * 50
    encoding = learn(values, kind, min_patients=11)
    assert terms_of(encoding, values) == {}
    assert "73519" not in encoding.model_dump_json()
    assert "was left out" in encoding.describe(pd.Series(values))


@given(st.lists(st.floats(8, 1e6), min_size=1, max_size=10), st.integers(11, 50))
def test_a_number_in_which_few_differ_is_left_out(few, n_alike):
    assert learn([7] * n_alike + few, "number", min_patients=11).is_left_out


def test_a_rare_flag_stays_and_its_mode_fills_a_gap():
    encoding = learn([1] * 30 + [0] * 3, "number", min_patients=11)
    assert terms_of(encoding, [None, 0]) == {"x": [1, 0]}
    assert "1 missing got the training mode" in encoding.describe(pd.Series([None, 0]))


@pytest.mark.parametrize(
    ("values", "fill"), [([0] * 11 + [2] * 11, 1), (list(range(11)), 5), ([3] * 11, 3), ([0] * 10 + [1], 0)]
)
def test_the_fill_at_the_edges_of_the_minimum_cell_size(values, fill):
    assert learn(values, "number", min_patients=11).fill == fill


@pytest.mark.parametrize("positive", ["+", "++", "2+", "+/-"])
def test_beside_a_plus_a_minus_is_a_level(positive):
    assert read([positive, " - ", None, " "]) == ([positive, "-", None, None], [])


def test_a_minus_stays_a_level_where_new_patients_have_no_plus():
    assert read(["-", "-"], detect_covariate(pd.Series(["+", "-"], name="x"))) == (["-", "-"], [])


def test_a_model_of_format_1_reads_a_minus_as_it_was_trained_to_and_says_so():
    saved = CovariateEncoding(name="x", kind="category", fill=0.0, reference="(missing)", levels=["+"])
    values, (warning,) = read(["+", "-", None], saved)
    assert values == ["+", None, None]
    assert "'-' in 1 cell" in warning


def test_the_marks_that_a_category_takes_for_gaps_are_named():
    values, (warning,) = read(["EU", "NA", "NA", "-", "", None])
    assert values == ["eu", None, None, None, None, None]
    assert "'-' in 1 cell, 'NA' in 2 cells." in warning


def test_a_mark_among_numbers_is_just_a_gap():
    assert read(["1.5", "NA", "-", "2"]) == ([1.5, None, None, 2], [])


def test_where_every_covariate_is_left_out_their_model_is_the_share_of_cases():
    features = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (40, 8)), columns=[*SCORES, *BASELINES])
    values = pd.DataFrame({"x": [73519.25] + [None] * 39})
    terms = Terms.learn(features, [learn(values.x, "number", min_patients=11)], "ratio")
    regressions = fit_regressions(terms, features, values, is_case=np.arange(40) < 10).regressions
    assert regressions["covariates"].coefficients == pytest.approx({"intercept": np.log(10 / 30)})
    assert regressions["combined"].covariates == []
