"""Choosing a point's neighbours among the fitted points: by straight distance, or along the manifold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path

from notestat.schema import Floats, Ints

# With an edge to each of k neighbours, their paths would all be one step long, and geodesic would mean straight.
GRAPH_NEIGHBOURS = 10


def squared_distances(points: Floats, fitted: Floats) -> Floats:
    """(n, d) and (N, d) to (n, N). Both are about the fitted points' mean, so little cancels."""
    squares = -2 * points @ fitted.T
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", fitted, fitted)
    return np.maximum(squares, 0, out=squares)


def smallest(distances: Floats, k: int) -> Ints:
    """The columns of each row's k smallest entries, in rising order of column."""
    return np.sort(np.argpartition(distances, k - 1, axis=1)[:, :k], axis=1)


def others_only(distances: Floats) -> Floats:
    """Among the fitted points, none is its own neighbour."""
    return np.where(np.eye(len(distances), dtype=bool), np.inf, distances)


@dataclass(frozen=True)
class Geodesics:
    """The paper's equation 3: f(i, j) / sqrt(d(i) d(j)), where f is a shortest path and d(i) the mean of f(i, .)."""

    paths: Floats  # (N, N)
    n_links: int

    @classmethod
    def among(cls, squares: Floats, n_neighbours: int) -> Self:
        """Each point is linked to its nearest few. A minimum spanning tree joins what that leaves apart."""
        n_links = min(GRAPH_NEIGHBOURS, n_neighbours)
        lengths = np.maximum(np.sqrt(squares), np.finfo(float).tiny)  # to SciPy, a length of 0 is no edge
        is_edge = minimum_spanning_tree(csr_matrix(np.triu(lengths, 1))).toarray() > 0
        np.put_along_axis(is_edge, smallest(others_only(squares), n_links), True, axis=1)
        return cls(shortest_path(csr_matrix(lengths * is_edge), method="D", directed=False), n_links)

    def between_fitted(self) -> Floats:
        return self._scaled(self.paths)

    def from_new(self, squares: Floats) -> Floats:
        """A new point enters the graph by its nearest few."""
        paths = np.full(squares.shape, np.inf)
        for entry in smallest(squares, self.n_links).T:
            first_step = np.sqrt(np.take_along_axis(squares, entry[:, None], axis=1))
            np.minimum(paths, first_step + self.paths[entry], out=paths)
        return self._scaled(paths)

    def _scaled(self, paths: Floats) -> Floats:
        # d(i) is the same for all of i's candidates, so it changes no choice.
        return paths / np.sqrt(self.paths.mean(axis=0))
