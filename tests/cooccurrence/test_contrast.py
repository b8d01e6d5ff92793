from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from notestat.cooccurrence.contrast import contrast
from tests import kernel, literal

# Cases write "x y", which one control does; controls write "u v", which no case does; few write "r r".
CASES = [[*notes, ["x", "y"]] for notes in kernel.random_corpus(2, 40)] + [[["a"]], [["r", "r"]], [["r", "r"]]]
CONTROLS = [[*notes, ["u", "v"]] for notes in kernel.random_corpus(3, 70, "abcdefa")] + [[["x", "y"]]]
COUNTS = ["n_patients_case", "n_patients_control"]


@pytest.fixture(scope="module")
def estimates():
    return kernel.estimates(CASES, CONTROLS)


def assert_rows_are(table, expected):
    expected = {key: row for key, row in expected.items() if row}
    assert set(table.index) == set(expected)
    assert set(table.status) == {"tested", "rare_in_cases", "rare_in_controls"}
    for key, row in expected.items():
        assert table.loc[key, list(row)].to_dict() == pytest.approx(row, nan_ok=True)
    tested = table[table.status == "tested"]
    assert list(tested.q_value) == pytest.approx(multipletests(tested.p_value, method="fdr_bh")[1])
    assert table[table.status != "tested"].q_value.isna().all()


def test_pair_contrasts_are_the_literal_ones(estimates):
    expected = {
        pair: literal.contrast(*(literal.pair_jackknife(group, *pair, 2) for group in (CASES, CONTROLS)))
        for pair in combinations_with_replacement(sorted(estimates[1]), 2)
    }
    assert expected["r", "r"] is None
    assert_rows_are(kernel.contrast_table(estimates, 1).set_index(["word", "context"]), expected)


def test_swapping_the_groups_turns_the_sign(estimates):
    forward, back = (kernel.contrast_table(f, 1) for f in (estimates, kernel.estimates(CONTROLS, CASES)))
    np.testing.assert_allclose(back.difference, -forward.difference)
    np.testing.assert_allclose(back.q_value, forward.q_value)


def test_the_minimum_cell_size_hides_rows_but_changes_no_test(estimates):
    every, shown = (kernel.contrast_table(estimates, size).set_index(["word", "context"]) for size in (1, 50))
    kept = every[every[COUNTS].sum(axis=1) >= 50]

    assert 0 < len(kept) < len(every)
    pd.testing.assert_frame_equal(shown[["status", "p_value", "q_value"]], kept[["status", "p_value", "q_value"]])
    is_tested = kept.status == "tested"
    pd.testing.assert_frame_equal(shown[is_tested].drop(columns=COUNTS), kept[is_tested].drop(columns=COUNTS))


@pytest.mark.parametrize("min_patients", [2, 11, 38])
def test_where_one_groups_count_is_blank_so_is_the_others(estimates, min_patients):
    every = kernel.contrast_table(estimates, 1)
    kept = every[every[COUNTS].sum(axis=1) >= min_patients].reset_index(drop=True)
    has_small_cell = kept[COUNTS].min(axis=1) < min_patients
    shown = kernel.contrast_table(estimates, min_patients)

    assert every[COUNTS].notna().all(axis=None)
    assert has_small_cell.any()
    assert shown.loc[has_small_cell, COUNTS].isna().all(axis=None)
    pd.testing.assert_frame_equal(shown.loc[~has_small_cell, COUNTS], kept.loc[~has_small_cell, COUNTS])


@pytest.mark.parametrize(("groups", "rare"), [((CASES, CONTROLS), "control"), ((CONTROLS, CASES), "case")])
def test_one_patients_estimate_is_blank_as_that_of_none_is(groups, rare):
    estimates = kernel.estimates(*groups)
    every, shown = (
        kernel.contrast_table(estimates, size).set_index(["word", "context"]).loc["x", "y"] for size in (1, 2)
    )
    blanked = [*COUNTS, f"pmi_{rare}", "difference"]

    assert every[f"n_patients_{rare}"] == 1
    assert every[blanked].notna().all()
    assert shown[blanked].isna().all()
    pd.testing.assert_series_equal(shown.drop(blanked), every.drop(blanked))


def two_rows(m_1, m_0, se_1=0.1, se_0=0.1):
    columns = {"group": [0, 1], "word": 0, "value": [1.0, 0.0], "n_patients": [m_1, m_0], "se_jackknife": [se_1, se_0]}
    return pd.DataFrame(columns).assign(eff_patients=10.0)


@pytest.mark.parametrize(("m_0", "n_rows"), [(227, 0), (228, 1)])
def test_a_row_needs_eleven_patients_expected_in_the_smaller_group(m_0, n_rows):
    assert len(contrast(two_rows(3, m_0), keys=["word"], value="value", n_patients=(100, 2000))) == n_rows


def test_a_small_groups_variance_is_floored():
    row = contrast(two_rows(30, 300, se_1=0.0), keys=["word"], value="value", n_patients=(100, 900))
    # pooled = 0.01 * 900^2 / 1000 = 8.1, so the cases' variance is 0.081; the controls keep their 0.01.
    assert row.se[0] ** 2 == pytest.approx(0.091)
