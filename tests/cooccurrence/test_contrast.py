from collections import Counter
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from notestat.cooccurrence import tables
from notestat.cooccurrence.contrast import MIN_PATIENTS_TO_TEST, contrast_pairs
from notestat.cooccurrence.estimates import Estimates
from notestat.disclosure import MinCellSize
from notestat.groups import Groups
from notestat.schema import CONTRAST_COLUMNS
from notestat.simulation.notes import write_notes
from notestat.simulation.patients import draw_patients
from tests import kernel, literal

# Cases write "x y", which one control does; controls write "u v", which no case does; few write "r r".
CASES = [[*notes, ["x", "y"]] for notes in kernel.random_corpus(2, 40)] + [[["a"]], [["r", "r"]], [["r", "r"]]]
CONTROLS = [[*notes, ["u", "v"]] for notes in kernel.random_corpus(3, 70, "abcdefa")] + [[["x", "y"]]]
COUNTS = ["n_patients_case", "n_patients_control"]
RATES = [column for column in CONTRAST_COLUMNS if "rate" in column]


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
    pd.testing.assert_frame_equal(*(table[is_tested].drop(columns=COUNTS + RATES) for table in (shown, kept)))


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
    blanked = [*COUNTS, f"pmi_{rare}", "difference", "excess", *(rate for rate in RATES if rate.endswith(rare))]

    assert every[f"n_patients_{rare}"] == 1
    assert every[blanked].notna().all()
    assert shown[blanked].isna().all()
    pd.testing.assert_series_equal(shown.drop(blanked), every.drop(blanked))


def one_pair(m_1, m_0, sizes, se_1=0.1, se_0=0.1, effective_sizes=None):
    pairs = pd.DataFrame({"group": [0, 1], "pmi": [1.0, 0.0], "n_patients": [m_1, m_0], "se_jackknife": [se_1, se_0]})
    pairs = pairs.assign(word=0, context=1, n=50.0, eff_patients=10.0)
    groups = {"group": [0, 1], "patients_with_pairs": sizes, "effective_patients": effective_sizes or sizes, "T": 1e4}
    return contrast_pairs(Estimates(pairs, pd.DataFrame(), pd.DataFrame(groups)), 0, 1, removes_shift=True).rows


@pytest.mark.parametrize(("m_0", "n_rows"), [(227, 0), (228, 1)])
def test_a_row_needs_eleven_patients_expected_in_the_smaller_group(m_0, n_rows):
    assert len(one_pair(3, m_0, (100, 2000))) == n_rows
    assert len(one_pair(3, m_0, (100, 2000), effective_sizes=(90, 300))) == n_rows


@pytest.mark.parametrize("sizes", [(100, 900), (150, 3000)])
def test_a_small_groups_variance_is_floored_by_the_effective_sizes(sizes):
    row = one_pair(30, 300, sizes, se_1=0.0, effective_sizes=(100, 900))
    # pooled = 0.01 * 900^2 / 1000 = 8.1, so the cases' variance is 0.081; the controls keep their 0.01.
    assert row.se[0] ** 2 == pytest.approx(0.091)


def test_rates_are_counted_from_the_text(estimates):
    table = kernel.contrast_table(estimates, 1)
    for side, corpus in [("case", CASES), ("control", CONTROLS)]:
        pairs = Counter(pair[1:] for pair in literal.ordered_pairs(corpus, 2))
        tokens = Counter(word for notes in corpus for note in notes for word in note)
        expected = [1000 * pairs[pair] / pairs.total() for pair in zip(table.word, table.context, strict=True)]
        assert list(table[f"rate_{side}"]) == pytest.approx(expected)
        for column in ("word", "context"):
            expected = [1000 * tokens[word] / tokens.total() for word in table[column]]
            assert list(table[f"{column}_rate_{side}"]) == pytest.approx(expected)


@pytest.mark.parametrize("min_patients", [2, 11, 38])
def test_a_rate_is_blank_where_its_group_has_too_few_patients(estimates, min_patients):
    every, shown = (kernel.contrast_table(estimates, size) for size in (1, min_patients))
    every = every[every[COUNTS].sum(axis=1) >= min_patients].reset_index(drop=True)
    for side, corpus in [("case", CASES), ("control", CONTROLS)]:
        users = Counter(word for notes in corpus for word in {word for note in notes for word in note})
        patients_behind = {
            f"rate_{side}": every[f"n_patients_{side}"],
            f"word_rate_{side}": every.word.map(users),
            f"context_rate_{side}": every.context.map(users),
        }
        for column, n_patients in patients_behind.items():
            assert shown[column].isna().any()
            pd.testing.assert_series_equal(shown[column], every[column].where(n_patients >= min_patients))


def test_each_of_several_groups_is_compared_with_the_reference_alone():
    letters = "abcdefghijklmnopqrst"
    corpora = [kernel.random_corpus(seed, size, letters) for seed, size in enumerate([70, 120, 45])]
    groups = Groups(("north", "south", "west"), reference=1)
    estimates = kernel.estimates(*corpora, min_patients=MIN_PATIENTS_TO_TEST)
    table, shifts = tables.contrast_table(*estimates, groups, MinCellSize(11), removes_shift=True)

    assert list(shifts) == ["north", "west"]
    assert set(table.reference) == {"south"}
    for name, corpus in [("north", corpora[0]), ("west", corpora[2])]:
        rows = table[table.group == name].drop(columns=["group", "reference"])
        alone = kernel.contrast_table(kernel.estimates(corpus, corpora[1]), 11)
        assert 0 < shifts[name]["n_rows"] == len(alone) < len(letters) * (len(letters) + 1) / 2
        pd.testing.assert_frame_equal(*(t.set_index(["word", "context"]).sort_index() for t in (rows, alone)))


def test_a_contrast_with_no_row_is_an_empty_table():
    estimates = kernel.estimates(CASES[:5], CONTROLS[:5], min_patients=11)
    table, shifts = tables.contrast_table(*estimates, kernel.COHORT, MinCellSize(11), removes_shift=True)
    assert table.empty
    assert list(table) == ["group", "reference", *CONTRAST_COLUMNS]
    assert shifts == {"case": {"value": None, "removed": False, "n_rows": 0}}


def test_too_few_rows_have_no_shift(estimates):
    table, shifts = tables.contrast_table(*estimates, kernel.COHORT, MinCellSize(1), removes_shift=True)
    assert shifts == {"case": {"value": None, "removed": False, "n_rows": (table.status == "tested").sum()}}
    np.testing.assert_array_equal(table.excess, table.difference)


def test_more_text_of_the_cases_own_is_a_shift_and_no_discovery():
    controls = kernel.random_corpus(4, 400, "abcdefghijklmnop")
    # Each case is a control who has every note again in words of the cases' own, which doubles the ordered pairs.
    cases = [notes + [["z"] * len(note) for note in notes] for notes in controls]
    estimates = kernel.estimates(cases, controls)
    results = {
        removes_shift: tables.contrast_table(*estimates, kernel.COHORT, MinCellSize(11), removes_shift=removes_shift)
        for removes_shift in (True, False)
    }
    for removes_shift, (_, shifts) in results.items():
        assert shifts == {"case": {"value": pytest.approx(np.log(2)), "removed": removes_shift, "n_rows": 136}}
    removed, kept = (table[table.status == "tested"] for table, _ in results.values())

    assert (kept.q_value < 0.05).mean() > 0.9
    np.testing.assert_array_equal(kept.excess, kept.difference)
    np.testing.assert_allclose(removed.excess, 0, atol=1e-9)
    np.testing.assert_allclose(removed.q_value, 1)
    tests = ["excess", "p_value", "q_value"]
    pd.testing.assert_frame_equal(removed.drop(columns=tests), kept.drop(columns=tests))


def test_the_simulators_default_cohort_differs_in_diabetes_and_not_in_how_notes_open():
    patients = list(draw_patients(n_patients=400, n_notes=12_000))
    notes = pd.DataFrame(note for patient in patients for note in write_notes(patient))
    corpus = kernel.corpus_of(notes, vocab_size=1500)
    groups = [[corpus[patient.patient_id] for patient in patients if patient.label == label] for label in (1, 0)]
    rows = kernel.contrast_table(kernel.estimates(*groups, min_patients=MIN_PATIENTS_TO_TEST), 11)
    rows = rows.set_index(["word", "context"])

    assert rows.ci_low["old", "woman"] > 0.1
    assert rows.p_value["old", "woman"] > 0.5
    least_excess = rows.excess.abs() - (rows.ci_high - rows.ci_low) / 2
    largest = least_excess[rows.q_value < 0.05].nlargest(4)
    assert all({"diabet", "albumin", "foot"} & set(pair) for pair in largest.index)
