import numpy as np
import pandas as pd
import pytest

from notestat import InputError
from notestat.adjustment.terms import build_design, flags_as_categories
from notestat.adjustment.weights import fit_weights
from notestat.disclosure import MinCellSize
from notestat.groups import Groups

GROUPS = Groups.cases_and_controls({})
GROUP = pd.Series(np.repeat([0, 1], 100))
PLACE = np.arange(200)
AGE = np.random.default_rng(0).normal(60, 10, 200)
SEX = np.where(PLACE % 2, "f", "m")


def design(group=GROUP, min_patients=11, **columns):
    values = flags_as_categories(pd.DataFrame(columns)[: len(group)])
    return build_design(values, group, GROUPS, MinCellSize(min_patients))


def weights(**columns):
    return fit_weights(design(**columns).matrix, GROUP, GROUPS)


def blank_where(is_blank, values):
    return pd.Series(values).mask(is_blank)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (np.full(200, np.nan), "'x' is missing for every patient\\."),
        (blank_where(PLACE < 100, AGE), "missing for every patient of the case group"),
        (blank_where(PLACE < 20, AGE), "A missing value of the covariate 'x' occurs in one group only, the case"),
        (np.where(PLACE < 20, "north", SEX), "The level 'north' of the covariate 'x' occurs in one group only"),
        ((PLACE >= 180).astype(float), "The level '1' of the covariate 'x' occurs in one group only, the control"),
        ([f"SECRET{place}" for place in PLACE], "200 levels, and most patients are in a rare one"),
        ([f"site{place % 40}" for place in PLACE], "case group has too few patients for the 39 terms"),
        (AGE + 100 * (PLACE < 100), "The covariate 'x' separates the groups"),
    ],
)
def test_a_covariate_that_cannot_be_balanced_is_refused(column, message):
    with pytest.raises(InputError, match=message) as error:
        weights(x=column)
    assert "SECRET" not in str(error.value)


def test_covariates_that_separate_only_together_are_named_together():
    with pytest.raises(InputError, match="Together, the covariates 'a', 'b' separate"):
        weights(a=AGE, b=AGE + (PLACE < 100))


def test_a_level_under_min_patients_is_not_named():
    with pytest.raises(InputError, match=r"^A level of the covariate 'x' occurs in one group only"):
        design(min_patients=30, x=np.where(PLACE < 20, "north", SEX))


@pytest.mark.parametrize(
    ("column", "message", "n_terms"),
    [
        (np.full(200, 3.0), "'x' is constant", 0),
        (["north"] * 200, "'x' is constant", 0),
        (2020 - AGE, "'x' is redundant: it follows from 'age'", 0),
        (blank_where(PLACE % 10 == 0, AGE**2), "missing for 20 patients. They got the mean of the others, and a", 2),
        (blank_where(PLACE < 3, AGE**2), "missing for under 11 patients. They got the mean of the others, so", 1),
        (blank_where(PLACE % 10 == 0, SEX), "missing for 20 patients. They count as a level", 2),
        (np.where(PLACE < 3, "SECRET", SEX), "For under 11 patients.* count as its commonest level", 1),
        (np.select([PLACE < 3, PLACE > 196], ["SECRET", "b"], SEX), "count together as one level", 2),
        ((PLACE < 3).astype(float), "constant but for them", 0),
        ([f"site{place % 20}" for place in PLACE], "too few patients for the 20 terms .* costs power", 19),
    ],
)
def test_a_covariate_that_needs_care_gets_a_warning(column, message, n_terms):
    built = design(age=AGE, x=column)
    [warning] = built.warnings
    assert pd.Series([warning]).str.contains(message).item(), warning
    assert "SECRET" not in warning
    assert len(built.matrix.columns) == 1 + n_terms


def test_nested_categories_are_partly_redundant():
    built = design(sex=SEX, ward=[f"ward{place % 4}" for place in PLACE])
    assert len(built.matrix.columns) == 3
    assert "'ward' is partly redundant: it partly follows from 'sex'" in built.warnings[0]


def test_a_flag_may_be_one_or_blank():
    assert list(design(x=blank_where(PLACE % 4 > 0, np.ones(200))).matrix.sum()) == [50]


def test_min_patients_changes_no_term():
    site = np.where(PLACE % 50 == 0, "small", SEX)
    pd.testing.assert_frame_equal(design(min_patients=1, x=site).matrix, design(min_patients=150, x=site).matrix)


def test_groups_that_hardly_overlap_get_a_warning():
    assert weights(age=AGE + 10 * (PLACE < 100)).warnings == []
    far_apart = weights(age=AGE + 28 * (PLACE < 100))
    assert "hardly overlap" in far_apart.warnings[0]
