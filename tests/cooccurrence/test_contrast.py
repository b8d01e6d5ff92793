from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from notestat.cooccurrence import tables
from notestat.cooccurrence.contrast import contrast
from tests import kernel, literal

# Cases write "x y", which one control does; controls write "u v", which no case does; few write "r r".
CASES = [[*notes, ["x", "y"]] for notes in kernel.random_corpus(2, 40)] + [[["a"]], [["r", "r"]], [["r", "r"]]]
CONTROLS = [[*notes, ["u", "v"]] for notes in kernel.random_corpus(3, 70, "abcdefa")] + [[["x", "y"]]]


@pytest.fixture(scope="module")
def found():
    return kernel.estimates(CASES, CONTROLS)


def assert_rows_are(table, expected):
    expected = {key: row for key, row in expected.items() if row}
    assert set(table.index) == set(expected)
    assert set(table.status) == {"tested", "rare_in_cases", "rare_in_controls"}
    for key, row in expected.items():
        assert table.loc[key, list(row)].fillna({"n_patients_case": 0}).to_dict() == pytest.approx(row, nan_ok=True)
    tested = table[table.status == "tested"]
    assert list(tested.q_value) == pytest.approx(multipletests(tested.p_value, method="fdr_bh")[1])
    assert table[table.status != "tested"].q_value.isna().all()


def test_pair_contrasts_are_the_literal_ones(found):
    expected = {
        pair: literal.contrast(*(literal.pair_jackknife(group, *pair, 2) for group in (CASES, CONTROLS)))
        for pair in combinations_with_replacement(sorted(found[1]), 2)
    }
    assert expected["r", "r"] is None
    assert_rows_are(tables.contrast_table(*found, 0).set_index(["word", "context"]), expected)


def test_word_contrasts_are_the_literal_ones(found):
    expected = {w: literal.contrast(*(literal.word_jackknife(g, w) for g in (CASES, CONTROLS))) for w in found[1]}
    table = tables.word_contrast_table(*found, 0).rename(columns={"log_rate_ratio": "difference"})
    assert_rows_are(table.set_index("word"), expected)


def test_swapping_the_groups_turns_the_sign(found):
    forward, back = (tables.contrast_table(*f, 1) for f in (found, kernel.estimates(CONTROLS, CASES)))
    np.testing.assert_allclose(back.difference, -forward.difference)
    np.testing.assert_allclose(back.q_value, forward.q_value)


def test_the_bound_hides_rows_and_blanks_counts_but_changes_no_number(found):
    every, bounded = (tables.contrast_table(*found, bound).set_index(["word", "context"]) for bound in (0, 50))
    counts = ["n_patients_case", "n_patients_control"]
    kept = every[every[counts].sum(axis=1) >= 50]

    assert 0 < len(kept) < len(every)
    pd.testing.assert_frame_equal(bounded.drop(columns=counts), kept.drop(columns=counts))
    pd.testing.assert_frame_equal(bounded[counts], kept[counts].where(kept[counts] >= 50))
    assert bounded.n_patients_case.isna().all()


def two_rows(m_1, m_0, se_1=0.1, se_0=0.1):
    columns = {"group": [0, 1], "word": 0, "value": [1.0, 0.0], "n_patients": [m_1, m_0], "se_jackknife": [se_1, se_0]}
    return pd.DataFrame(columns).assign(eff_patients=10.0)


@pytest.mark.parametrize(("m_0", "n_rows"), [(227, 0), (228, 1)])
def test_a_row_needs_eleven_writers_expected_in_the_smaller_group(m_0, n_rows):
    assert len(contrast(two_rows(3, m_0), keys=["word"], value="value", n_patients=(100, 2000))) == n_rows


def test_a_small_groups_variance_is_floored():
    row = contrast(two_rows(30, 300, se_1=0.0), keys=["word"], value="value", n_patients=(100, 900))
    # pooled = 0.01 * 900^2 / 1000 = 8.1, so the cases' variance is 0.081; the controls keep their 0.01.
    assert row.se[0] ** 2 == pytest.approx(0.091)
