"""Crude rates and ratios. With one coefficient a cell the information is diagonal, so all has a closed form."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from notestat.rate_models.clusters import ClusterCells, OneWay, combine
from notestat.rate_models.contrasts import Estimate, Family, Fit, all_contrasts, as_fit, judge_rarity
from notestat.schema import Floats, Ints


class CrudeModel:
    """A rate for each cell: a group, or a group in a period. Every cell has a row."""

    def __init__(self, cell: Ints, size: Floats, clusterings: Sequence[Ints], family: Family) -> None:
        self._family = family
        self._size = size
        self._clusterings = [_Clustering(ClusterCells.of(ids, cell, int(cell.max()) + 1), size) for ids in clusterings]
        self.patients = self._clusterings[0].cells

    def eff_patients(self) -> Floats:
        """For each cell, how many patients with equally many rows would be as informative."""
        sizes = self._clusterings[0].size
        return self.patients.by_cell(sizes) ** 2 / self.patients.by_cell(sizes**2)

    def rates(self, outcome: Floats) -> Estimate:
        rates = self._rates(outcome)
        return Estimate(rates, *self._errors(outcome, rates, sparse.eye_array(len(rates), format="csr")))

    def fit(self, outcome: Floats, reference: int) -> Fit:
        """The cells are the groups."""
        rates = self._rates(outcome)
        identity = np.eye(len(rates))
        contrasts = all_contrasts(identity, identity, self._family.variance(rates), reference)
        se, df = self._errors(outcome, rates, sparse.csr_array(contrasts))
        status = judge_rarity(self.patients, outcome, self._size, self._family, reference)
        return as_fit(rates, self._family.link(rates), se, df, status, reference)

    def _rates(self, outcome: Floats) -> Floats:
        return self.patients.by_cell(self.patients.by_entry(outcome)) / self._clusterings[0].total_size

    def _errors(self, outcome: Floats, rates: Floats, contrasts: sparse.csr_array) -> tuple[Floats, Floats]:
        # A rate of 0 or 1 has no finite coefficient. The NaN spreads to the contrasts that have it, and no others.
        variances = self._family.variance(rates)
        variances = np.where(variances > 0, variances, np.nan)
        return combine([clustering.one_way(outcome, rates, variances, contrasts) for clustering in self._clusterings])


class _Clustering:
    def __init__(self, cells: ClusterCells, size_of_row: Floats) -> None:
        self.cells = cells
        self.size = cells.by_entry(size_of_row)
        self.total_size = cells.by_cell(self.size)
        others = self.total_size[cells.cell] - self.size
        # The pseudo-inverse: a cluster that is a whole cell does not move it.
        self._inverse_of_others = np.divide(1, others, out=np.zeros(len(others)), where=others > 0)
        self._shares = cells.as_matrix(self.size / self.total_size[cells.cell])

    def one_way(self, outcome: Floats, rates: Floats, variances: Floats, contrasts: sparse.csr_array) -> OneWay:
        cell = self.cells.cell
        # (H - H_g)^-1 s_g
        scores = self.cells.by_entry(outcome) - self.size * rates[cell]
        shifts = self.cells.as_matrix(scores * self._inverse_of_others / variances[cell])
        # a_g = c' H^-1 H_g H^-1 c
        terms = sparse.diags_array(1 / (variances * self.total_size)) @ contrasts.power(2)
        with np.errstate(invalid="ignore"):
            eff_clusters = terms.sum(axis=0) ** 2 / _sums_of_squares(self._shares @ terms)
        return OneWay(_sums_of_squares(shifts @ contrasts), eff_clusters)


def _sums_of_squares(matrix: sparse.csr_array) -> Floats:
    """By column."""
    return np.bincount(matrix.indices, matrix.data**2, matrix.shape[1]).astype(float)
