"""All the metrics of a coder: on the codes that it learnt, on every label, and by how frequent a code is."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from notestat.coding.scores import Scores
from notestat.disclosure import DEFAULT_MIN_PATIENTS, MinCellSize
from notestat.metrics import multilabel
from notestat.metrics.draws import N_DRAWS, Draws, draw_weights
from notestat.metrics.resampled import DRAWS_SEED
from notestat.schema import Bools, Floats, Ints, Singles

BANDS = ("common", "uncommon", "rare", "unseen")
METRICS_OF_BAND = ("micro_f1", "macro_f1", "recall")

_MIN_COMMON = 101


def band_edges(min_cell_size: MinCellSize) -> list[int]:
    """The fewest training patients of an uncommon code, and of a common one. Neither tells of a small count."""
    min_uncommon = max(min_cell_size.min_patients, DEFAULT_MIN_PATIENTS)
    return [min_uncommon, max(min_uncommon, _MIN_COMMON)]


def bands_of(n_patients: pd.Series, edges: list[int]) -> list[str]:
    """The band of each learnt code, by its training patients."""
    return [("rare", "uncommon", "common")[place] for place in np.searchsorted(edges, n_patients, side="right")]


def counts_every_label(metric: str) -> bool:
    """Whether a metric is of all records. The others are of those that have a learnt code."""
    return metric in ("mean_average_precision", "r_precision") or metric.endswith(("_all_labels", *BANDS))


@dataclass(frozen=True)
class EvaluationSet:
    """Records that each have a label."""

    ids: pd.DataFrame  # `patient_id` and `record_id`
    codes: pd.Index  # those that were learnt, then any that have only a description, then the other labels
    n_learnt: int
    truth: sparse.csr_array  # (records, codes)
    bands: list[str] | None  # of the learnt codes; an older model did not save them
    n_draws: int = N_DRAWS

    @cached_property
    def patients(self) -> Ints:
        """Each record's patient, numbered from 0."""
        numbers, _ = pd.factorize(self.ids.patient_id)
        return numbers

    @cached_property
    def weights(self) -> Singles:
        return draw_weights(self.patients, DRAWS_SEED, self.n_draws)

    @cached_property
    def learnt_truth(self) -> Bools:
        return self.truth[:, : self.n_learnt].toarray()

    @property
    def has_learnt_code(self) -> Bools:
        return self.learnt_truth.sum(axis=1) > 0

    def shareable_bands(self, min_cell_size: MinCellSize) -> dict[str, Ints]:
        """The codes of each band in which enough of these patients have a label."""
        if self.bands is None:
            return {}
        band_of_code = np.array([*self.bands, *["unseen"] * (len(self.codes) - self.n_learnt)])
        bands: dict[str, Ints] = {}
        for band in BANDS:
            codes = np.flatnonzero(band_of_code == band)
            records, _ = self.truth[:, codes].nonzero()
            if min_cell_size.allows(len(np.unique(self.patients[records]))):
                bands[band] = codes
        return bands


def evaluate(test: EvaluationSet, scores: Scores, threshold: float, min_cell_size: MinCellSize) -> dict[str, Floats]:
    """Each metric's value, and then its draws."""
    assigned = scores.assigned(threshold, len(test.codes))
    seed = zlib.crc32(np.packbits(scores.learnt >= threshold).tobytes())
    draws = Draws(test.patients, test.weights, np.random.default_rng(seed))

    has_learnt = test.has_learnt_code
    truth = test.learnt_truth[has_learnt]
    log_odds = scores.learnt[has_learnt]
    learnt_draws = draws.of_records(has_learnt)
    metrics = multilabel.evaluate(truth, log_odds, threshold, learnt_draws)

    decisions = multilabel.decision_scores(test.truth, assigned, draws)
    metrics |= {f"{name}_all_labels": decisions[name] for name in ("micro_f1", "macro_f1")}
    metrics |= multilabel.ranking_scores(scores.true_cells(test.truth), scores.log_odds, test.truth.sum(axis=1), draws)
    rankings = multilabel.ranking_scores(truth, log_odds, truth.sum(axis=1), learnt_draws)
    metrics |= {f"{name}_learnt": values for name, values in rankings.items()}

    for band, codes in test.shareable_bands(min_cell_size).items():
        decisions = multilabel.decision_scores(test.truth[:, codes], assigned[:, codes], draws)
        metrics |= {f"{name}_{band}": decisions[name] for name in METRICS_OF_BAND}
    return metrics
