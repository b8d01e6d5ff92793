import numpy as np
import pandas as pd
import pytest

from notestat.adjustment.balance import balance_table, imbalance_warnings, length_warnings
from notestat.disclosure import MinCellSize
from notestat.groups import Groups

NUMBERS = ["value_case", "value_control", "smd_before", "weighted_case", "weighted_control", "smd_after"]


def balance(*by_group, name="x", weights=None, min_patients=11):
    """The table of one covariate, whose values are given group by group. The last group is the reference."""
    values = pd.DataFrame({name: [value for values in by_group for value in values]})
    group = pd.Series(np.repeat(range(len(by_group)), list(map(len, by_group))))
    groups = Groups(tuple("abc"[: len(by_group)]), reference=len(by_group) - 1)
    if weights is None:
        return balance_table(values, group, None, groups, MinCellSize(min_patients))
    return balance_table(values, group, pd.Series(weights), groups, MinCellSize(min_patients), [name])


def levels(**counts):
    return [level for level, n in counts.items() for _ in range(n)]


def test_a_number_by_hand():
    table = balance([1.0, 2, 3], [2.0, 4, 6], weights=[1, 1, 4, 2, 1, 1], min_patients=1)
    sd = ((1 + 4) / 2) ** 0.5
    assert list(table.loc[0, NUMBERS]) == pytest.approx([2, 4, -2 / sd, 2.5, 3.5, -1 / sd])
    assert list(table.iloc[0, :6]) == ["a", "b", "x", None, "mean", True]
    assert "up to 0.63" in imbalance_warnings(table)[0]


def test_a_category_by_hand():
    table = balance(levels(f=20, m=30), levels(f=35, m=15)).set_index("level")
    assert list(table.loc["f", NUMBERS[:3]]) == pytest.approx([0.4, 0.7, -0.3 / ((0.24 + 0.21) / 2) ** 0.5])
    assert table[NUMBERS[3:]].isna().all(axis=None)


def test_missing_numbers_have_a_row_of_their_own():
    table = balance([*np.arange(30.0), *[np.nan] * 20], [*np.arange(20.0), *[np.nan] * 20])
    assert list(table.level) == [None, "(missing)"]
    assert table[NUMBERS[:2]].to_numpy().tolist() == [[14.5, 9.5], [0.4, 0.5]]


def test_a_small_level_is_pooled_so_that_its_count_follows_from_nothing():
    table = balance(levels(a=40, b=20, SECRET=3), levels(a=40, b=30, SECRET=30))
    assert list(table.level) == ["a", "(other levels)"]
    assert list(table.value_case) == pytest.approx([40 / 63, 23 / 63])


def test_two_contrasts_do_not_give_away_a_small_cell_of_the_reference():
    reference = levels(w=50, x=20, y=30, z=4)
    table = balance(levels(w=50, x=12, y=40, z=30), levels(w=50, x=40, y=5, z=30), reference)
    shown = table[table.level != "(other levels)"]
    assert set(shown.level) == {"w", "y"}  # with x too, the rest of the reference's 104 would be z


@pytest.mark.parametrize(
    "values",
    [
        levels(f=47, m=3),
        levels(f=50),
        [0.0] * 47 + [1.0, 2.5, 7.0],
        [0.0] * 24 + [1.0] * 24 + [2.0] * 2,
        list(np.arange(10.0)),
        ["a note " * 20] * 50,
    ],
)
def test_what_rests_on_a_few_patients_is_blank(values):
    reference = levels(f=25, m=25) if isinstance(values[0], str) else list(np.arange(50.0))
    table = balance(values, reference)
    assert table[["level", *NUMBERS]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("ratio", "sd", "n", "advice"),
    [
        (3, 1.0, 200, "3.00 times as long in the a group as in the b group.* add --adjust record_length"),
        (3, 0.1, 200, "adjusting cannot remove"),
        (1.05, 0.01, 200, None),
        (1.5, 1.0, 15, None),
    ],
)
def test_records_that_differ_much_in_length_get_a_warning(ratio, sd, n, advice):
    log_lengths = np.random.default_rng(0).normal(6, sd, n)
    table = balance(log_lengths + np.log(ratio), log_lengths, name="record_length")
    assert (table.value_case / table.value_control).item() == pytest.approx(ratio)
    warnings = length_warnings(table, pd.Series({"a": n, "b": n}))
    assert list(pd.Series(warnings, dtype=str).str.contains(advice or "")) == ([True] if advice else [])
