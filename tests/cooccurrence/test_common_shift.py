import numpy as np
import pytest
from scipy import stats

from notestat.cooccurrence.common_shift import estimate_shift


def rows(seed, n_rows=2000, shift=0.2, share_changed=0.0):
    """The changed rows all lie below the shift, by up to 1."""
    rng = np.random.default_rng(seed)
    ses = rng.lognormal(-2.3, 0.7, n_rows)
    changes = np.where(rng.random(n_rows) < share_changed, rng.uniform(-1, -0.1, n_rows), 0)
    return shift + changes + ses * rng.standard_normal(n_rows), ses


@pytest.mark.parametrize("share_changed", [0, 0.3, 0.6])
def test_the_shift_is_that_of_the_unchanged_rows(share_changed):
    differences, ses = rows(0, share_changed=share_changed)
    assert estimate_shift(differences, ses) == pytest.approx(0.2, abs=0.012)
    assert share_changed == 0 or np.median(differences) < 0.17


def test_the_shift_is_the_highest_point_of_the_summed_densities():
    differences, ses = rows(1, n_rows=300, share_changed=0.5)
    ses = np.maximum(ses, 0.05)
    grid = np.linspace(-1, 1, 4001)
    heights = stats.norm.pdf(grid[:, None], differences, ses).sum(axis=1)
    assert estimate_shift(differences, ses) == pytest.approx(grid[heights.argmax()], abs=5e-4)


def test_a_few_rows_with_no_error_do_not_decide_it():
    differences, ses = rows(2)
    differences[:5] = 3.0
    ses[:5] = 0.0
    assert estimate_shift(differences, ses) == pytest.approx(0.2, abs=0.012)


def test_rows_that_all_agree_exactly_give_their_value():
    assert estimate_shift(np.full(100, -0.5), np.zeros(100)) == -0.5


def test_under_a_hundred_usable_rows_give_no_shift():
    differences, ses = rows(3, n_rows=101)
    differences[0] = np.inf
    assert estimate_shift(differences, ses) is not None
    ses[1] = np.nan
    assert estimate_shift(differences, ses) is None


def test_the_order_of_rows_changes_nothing_and_swapping_the_groups_turns_the_sign():
    differences, ses = rows(4, share_changed=0.3)
    shift = estimate_shift(differences, ses)
    assert estimate_shift(differences[::-1], ses[::-1]) == shift
    assert estimate_shift(-differences, ses) == pytest.approx(-shift, abs=1e-8)
