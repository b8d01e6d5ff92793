"""Patients' scores and probabilities in a form that is shareable: each mean and each bin rests on enough patients."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from notestat.disclosure import MinCellSize
from notestat.metrics.intervals import wilson
from notestat.schema import SCORES, Bools, Floats

_MIN_CALIBRATION_BINS = 2
_MAX_CALIBRATION_BINS = 10
_PATIENTS_PER_CALIBRATION_BIN = 20


def score_means(patients: pd.DataFrame, min_cell_size: MinCellSize) -> pd.DataFrame:
    """The upper half of the paper's Table 1: each score's `mean` and `sd`, by `split` and `group`.

    Both are blank for a small group: the mean and the SD of two patients give the score of each.
    """
    grouped = patients.assign(group=patients.label.map({1: "case", 0: "control"}))
    scores = grouped.melt(["split", "group"], SCORES, var_name="score")
    table = scores.groupby(["score", "split", "group"], sort=False).value.agg(mean="mean", sd="std", n_patients="count")
    return min_cell_size.blank(table[["mean", "sd"]], table.n_patients).reset_index()


class Histogram(NamedTuple):
    edges: Floats
    heights: Floats  # the share of the patients in a bar, divided by the number of the grid's bins that it spans


def pooled_histogram(values: Floats, grid: Floats, min_cell_size: MinCellSize) -> Histogram:
    """The histogram of `values`, with the even bins between the edges in `grid` joined until each is shareable.

    There must be enough values for one bar.
    """
    counts, _ = np.histogram(np.clip(values, grid[0], grid[-1]), grid)
    occupied = np.flatnonzero(counts)
    first, last = occupied[0], occupied[-1]
    counts = counts[first : last + 1]

    bounds = np.array(min_cell_size.pool_neighbours(counts))
    shares = np.add.reduceat(counts, bounds[:-1]) / len(values)
    return Histogram(edges=grid[first + bounds], heights=shares / np.diff(bounds))


def calibration_bins(is_case: Bools, log_odds: Floats, min_cell_size: MinCellSize) -> pd.DataFrame:
    """For groups of like predictions, the mean `predicted` probability, and the share of cases with its interval."""
    n_patients = len(is_case)
    n_bins = np.clip(n_patients // _PATIENTS_PER_CALIBRATION_BIN, _MIN_CALIBRATION_BINS, _MAX_CALIBRATION_BINS)
    patients = pd.DataFrame({"predicted": expit(log_odds), "is_case": is_case})
    bin_of_patient = (patients.predicted.rank() - 1) * n_bins // n_patients  # ties stay together
    bins = [members for _, members in patients.groupby(bin_of_patient)]

    rows = []
    for start, end in pairwise(min_cell_size.pool_neighbours([len(members) for members in bins])):
        members = pd.concat(bins[start:end])
        share_of_cases = wilson(int(members.is_case.sum()), len(members))
        rows.append({"predicted": members.predicted.mean(), **share_of_cases._asdict()})
    return pd.DataFrame(rows)
