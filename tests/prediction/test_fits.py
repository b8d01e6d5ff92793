import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from notestat.prediction.logistic import fit_logistic
from notestat.prediction.split import draw_folds, draw_split
from notestat.prediction.tfidf import fit_tfidf


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    terms = pd.DataFrame({"year": rng.normal(1960, 15, 200), "score": rng.normal(1, 1e-3, 200)})
    terms["male"] = rng.integers(2, size=200)
    return terms, rng.random(200) < expit((terms.score - 1) * 800 + terms.male).to_numpy()


def test_coefficients_are_statsmodels(patients):
    terms, is_case = patients
    expected, found = sm.Logit(is_case, sm.add_constant(terms)).fit(disp=False), fit_logistic(terms, is_case)
    np.testing.assert_allclose(found.terms.T, [expected.params, expected.bse], rtol=1e-6)
    assert not found.is_penalised


def test_constant_and_redundant_terms_are_named_and_change_nothing(patients):
    terms, is_case = patients
    found = fit_logistic(terms.assign(female=1 - terms.male, age=2020 - terms.year, site=3, zero=0), is_case)
    assert (found.redundant, found.constant) == ({"female": ["male"], "age": ["year"]}, ["site", "zero"])
    pd.testing.assert_frame_equal(found.terms, fit_logistic(terms, is_case).terms)


@given(st.integers(1, 30), st.integers(0, 30), st.integers(1, 300))
def test_under_separation_firths_fit_adds_a_half_to_each_cell(exposed_cases, other_cases, controls):
    sizes = [exposed_cases, other_cases, controls]
    found = fit_logistic(pd.DataFrame({"x": np.repeat([1, 0, 0], sizes)}), np.repeat([True, True, False], sizes))
    baseline = np.log((other_cases + 0.5) / (controls + 0.5))
    assert found.is_penalised
    assert list(found.terms.coefficient) == pytest.approx(
        [baseline, np.log(2 * exposed_cases + 1) - baseline], abs=1e-6
    )


def test_tfidf_is_scikit_learns():
    rng, is_case, folds = np.random.default_rng(0), np.arange(90) < 30, np.arange(90) % 5
    counts = sparse.csr_array(rng.poisson(1 + np.outer(is_case, np.arange(40) < 5)))
    model, held_out, _ = fit_tfidf(counts, is_case, folds)
    rows = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    expected = LogisticRegression(C=model.inverse_penalty, tol=1e-10, max_iter=10_000)
    np.testing.assert_allclose(model.log_odds(counts), expected.fit(rows, is_case).decision_function(rows), atol=1e-3)
    by_fold = cross_val_predict(expected, rows, is_case, cv=PredefinedSplit(folds), method="decision_function")
    np.testing.assert_allclose(held_out, by_fold, atol=1e-3)


@given(st.integers(5, 60), st.integers(5, 60), st.integers(0, 99))
def test_a_split_is_stratified_and_ignores_row_order(n_cases, n_controls, seed):
    patients = pd.DataFrame({"label": np.repeat([1, 0], [n_cases, n_controls])}).rename(index=str)
    split = draw_split(patients, test_share=0.4, seed=seed)
    assert list((split == "test").groupby(patients.label).sum()) == [round(0.4 * n_controls), round(0.4 * n_cases)]
    assert draw_split(patients[::-1], test_share=0.4, seed=seed)[::-1].equals(split)
    assert np.ptp(pd.crosstab(patients.label, draw_folds(patients, n_folds=5, seed=seed)), axis=1).max() <= 1
