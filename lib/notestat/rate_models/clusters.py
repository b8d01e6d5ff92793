"""The clusters of rows that are not independent, and how their variances make one standard error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from notestat.rate_models.rows import NO_AUTHOR, Rows
from notestat.schema import Floats, Ints


def find_clusterings(rows: Rows) -> list[Ints]:
    """Each row's patient and, if there are authors, its author and its pair of the two. All are numbered from 0.

    A patient's notes with no author are taken to have one who writes about nobody else.
    """
    patient = _numbered(rows.column("patient"))
    author: Ints = rows.column("author").astype(np.int64)
    if (author == NO_AUTHOR).all():
        return [patient]
    author = _numbered(np.where(author == NO_AUTHOR, author.max() + 1 + patient, author))
    return [patient, author, _numbered(patient * (author.max() + 1) + author)]


def _numbered(keys: Ints) -> Ints:
    return np.unique(keys, return_inverse=True)[1]


class OneWay(NamedTuple):
    """Of some contrasts, under one clustering."""

    variance: Floats  # CR3
    eff_clusters: Floats


def combine(one_way: Sequence[OneWay]) -> tuple[Floats, Floats]:
    """The standard errors and their degrees of freedom. `one_way` is in the order of `find_clusterings`."""
    if len(one_way) == 1:
        return np.sqrt(one_way[0].variance), one_way[0].eff_clusters
    patient, author, pair = one_way
    # The sum alone can fall below either of its parts, and even below 0.
    two_way = patient.variance + author.variance - pair.variance
    variance = np.maximum.reduce([patient.variance, author.variance, two_way])
    return np.sqrt(variance), np.minimum(patient.eff_clusters, author.eff_clusters)


@dataclass(frozen=True)
class ClusterCells:
    """Sums rows by cluster and cell, where a cell is a group, or a group in a period.

    An entry is a cluster and a cell that share a row.
    """

    entry_of_row: Ints
    cell: Ints  # of each entry
    first_entries: Ints  # of each cluster
    n_cells: int

    @classmethod
    def of(cls, cluster: Ints, cell: Ints, n_cells: int) -> Self:
        keys, entry_of_row = np.unique(cluster.astype(np.int64) * n_cells + cell, return_inverse=True)
        clusters, cells = np.divmod(keys, n_cells)
        return cls(entry_of_row, cells, np.append(0, np.cumsum(np.bincount(clusters))), n_cells)

    def by_entry(self, of_row: Floats) -> Floats:
        return np.bincount(self.entry_of_row, of_row, len(self.cell)).astype(float)

    def by_cell(self, of_entry: Floats) -> Floats:
        return np.bincount(self.cell, of_entry, self.n_cells).astype(float)

    def count_clusters(self, of_row: Floats) -> Ints:
        """For each cell, how many clusters have a positive sum."""
        return np.bincount(self.cell[self.by_entry(of_row) > 0], minlength=self.n_cells)

    def as_matrix(self, of_entry: Floats) -> sparse.csr_array:
        """Clusters x cells."""
        shape = (len(self.first_entries) - 1, self.n_cells)
        return sparse.csr_array((of_entry, self.cell, self.first_entries), shape=shape)
