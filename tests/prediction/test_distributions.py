import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from notestat.disclosure import MinCellSize
from notestat.prediction.distributions import calibration_bins, pooled_histogram, score_means
from notestat.report.figures import as_svg
from notestat.report.prediction.figures import score_histograms
from notestat.schema import SCORES

ELEVEN = MinCellSize(11)


def patients(n_by_split_and_label):
    rows = [cell for cell, n in n_by_split_and_label.items() for _ in range(n)]
    table = pd.DataFrame(rows, columns=["split", "label"])
    return table.assign(**dict.fromkeys(SCORES, 1.0 + table.index))


def test_the_mean_and_the_sd_of_a_small_group_are_blank():
    means = score_means(patients({("train", 1): 11, ("test", 1): 10}), ELEVEN)
    assert list(means) == ["score", "split", "group", "mean", "sd"]
    np.testing.assert_allclose(means.query("split == 'train'")[["mean", "sd"]], [[6, 11**0.5]] * 4)
    assert means.query("split == 'test'")[["mean", "sd"]].isna().to_numpy().tolist() == [[True, True]] * 4


@given(st.lists(st.floats(0, 20), min_size=11, max_size=200))
def test_each_bar_has_enough_patients_and_its_area_is_their_share(values):
    bars = pooled_histogram(np.array(values), np.arange(22.0), ELEVEN)
    counts, _ = np.histogram(values, bars.edges)
    assert counts.min() >= 11
    assert counts.sum() == len(values)
    np.testing.assert_allclose(bars.heights * np.diff(bars.edges), counts / len(values))


def test_a_small_calibration_bin_joins_its_neighbour():
    log_odds = logit(np.repeat([0.2, 0.9], [38, 2]))
    is_case = np.arange(40) >= 30
    assert list(calibration_bins(is_case, log_odds, MinCellSize(2)).predicted) == pytest.approx([0.2, 0.9])
    (pooled,) = calibration_bins(is_case, log_odds, ELEVEN).itertuples()
    assert (pooled.predicted, pooled.value) == pytest.approx((0.235, 0.25))


def test_the_histograms_hold_nothing_of_a_small_group_or_of_an_extreme_patient():
    def figure(table):
        return as_svg(score_histograms(table, score_means(table, ELEVEN), None, ELEVEN))

    table = patients({("train", 0): 8, ("test", 0): 30, ("train", 1): 3, ("test", 1): 2})
    moved = table.copy()
    moved.loc[moved.label == 1, SCORES] *= 7
    moved.loc[[0, 37], SCORES] += 0.25  # within their bins; the first would move a triangle
    assert figure(moved) == figure(table)
    assert "controls" in figure(table)
