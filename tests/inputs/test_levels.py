import pandas as pd
import pytest

from notestat import InputError
from notestat.disclosure import MinCellSize
from notestat.inputs.tables.cohort import open_cohort
from notestat.inputs.tables.levels import Grouping, choose_groups, name_levels
from notestat.inputs.tables.notes import open_notes


@pytest.fixture(scope="module")
def groups_of():
    notes = open_notes(pd.DataFrame({"patient_id": [1], "text": ["x"]}), {}, encoding="utf-8")
    table = open_cohort(pd.DataFrame({"patient_id": [1], "site": [1]}), notes=notes, label_col="site", encoding="utf-8")

    def groups_of(n_patients, **choices):
        n_patients = pd.Series(n_patients)
        grouping = Grouping(**choices)
        level_of_label = name_levels(n_patients, table, grouping)
        return choose_groups(level_of_label, n_patients.groupby(level_of_label).sum(), table, grouping)

    return groups_of


@pytest.mark.parametrize(
    ("n_patients", "names", "reference"),
    [
        ({"White": 20, "white": 5, "WHITE": 20, "Black": 30}, ("Black", "WHITE"), "WHITE"),
        ({"Ear  nose": 6, "Ear\u00a0nose": 6, "Cafe\u0301": 6, "Café": 6}, ("Café", "Ear nose"), "Café"),
        ({"2.0": 10, "2": 5, "10.0": 30, "-1": 11}, ("-1", "2", "10"), "10"),
        ({"true": 8, "Yes": 4, "false": 40}, ("false", "true"), "false"),
        ({"F": 20, "N": 20, "M": 30}, ("F", "M", "N"), "M"),
        ({"all": 20, "control": 20, "case": 30}, ("all", "case", "control"), "case"),
        ({"+": 20, "-": 30, "": 50, "NA": 50}, ("+", "-"), "-"),
        ({"a": 11, "b": 11, "SECRET": 10}, ("a", "b"), "a"),
    ],
)
def test_levels_are_read_as_people_write_them_in_any_order(groups_of, n_patients, names, reference):
    groups = groups_of(n_patients)
    assert (groups.names, groups.names[groups.reference]) == (names, reference)
    assert groups_of(dict(reversed(n_patients.items()))) == groups


@pytest.mark.parametrize(
    ("levels", "typed", "reference"),
    [("Black White", " white ", "White"), ("1 2", "2.0", "2"), ("false true", "1", "true"), ("EU NA", "NA", "NA")],
)
def test_the_reference_is_read_as_a_cell_is(groups_of, levels, typed, reference):
    groups = groups_of(dict.fromkeys(levels.split(), 20), reference=typed)
    assert groups.names[groups.reference] == reference


@pytest.mark.parametrize(
    ("n_patients", "choices", "message"),
    [
        ({"a": 20, "b": 20, "SECRET": 3}, {"reference": "c"}, "'c' is not a group.* Name one of 'a', 'b'\\.$"),
        ({"a": 20, "b": 20, "c": 3}, {"reference": "c"}, "'c' is not a group"),
        ({"a": 20, "A": 20, "": 20}, {}, "has the same value for every patient"),
        ({"": 20, "NA": 20}, {}, "is blank for every patient"),
        ({"a": 20, "SECRET": 10}, {}, "only one of them has 11 or more"),
        ({"a": 20, "SECRET": 1}, {"min_cell_size": MinCellSize(1)}, "only one of them has 2 or more"),
        ({f"SECRET{n}": 1 for n in range(500)}, {}, "500 levels, and none of them"),
        ({str(age): 50 for age in range(18, 90)}, {}, "72 different numbers"),
        ({f"2020-01-{day:02}": 50 for day in range(1, 31)}, {}, "30 different dates"),
        ({f"site {n}": 20 for n in range(130)}, {}, "130 groups. At most 100"),
        ({"a": 20, "SECRET " * 20: 20}, {}, "too long for a name"),
    ],
)
def test_a_column_that_gives_no_groups_is_refused(groups_of, n_patients, choices, message):
    with pytest.raises(InputError, match=message) as error:
        groups_of(n_patients, **choices)
    assert "SECRET" not in str(error.value)


def test_many_numbers_can_be_declared_to_be_codes(groups_of):
    assert len(groups_of({str(code): 20 for code in range(30)}, is_categorical=True)) == 30
