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
    """(n, N), from `points`, (n, d), to `fitted`, (N, d). Both lie about the fitted mean, so little cancels."""
    # |x - y|^2 = |x|^2 - 2 x.y + |y|^2
    squares = -2 * points @ fitted.T
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", fitted, fitted)
    return np.maximum(squares, 0, out=squares)


def smallest(distances: Floats, k: int) -> Ints:
    """(n, k): the columns of each row's k smallest entries, in rising order of column."""
    columns = np.argpartition(distances, k - 1, axis=1)[:, :k]
    return np.sort(columns, axis=1)


def others_only(distances: Floats) -> Floats:
    """The distances among the fitted points with an infinite diagonal, so that none is its own neighbour."""
    return np.where(np.eye(len(distances), dtype=bool), np.inf, distances)


@dataclass(frozen=True)
class Geodesics:
    """The paper's equation 3: f(i, j) / sqrt(d(i) d(j)), where f is a shortest path and d(i) the mean of f(i, .)."""

    paths: Floats  # f, (N, N)
    n_links: int

    @classmethod
    def among(cls, squares: Floats, n_neighbours: int) -> Self:
        """The shortest paths among points that have these squared distances, (N, N).

        Each point is linked to its nearest few. A minimum spanning tree joins what that leaves apart.
        """
        lengths = np.maximum(np.sqrt(squares), np.finfo(float).tiny)  # to SciPy, a length of 0 is no edge
        spanning_tree = minimum_spanning_tree(csr_matrix(np.triu(lengths, 1)))
        is_edge = spanning_tree.toarray() > 0

        n_links = min(GRAPH_NEIGHBOURS, n_neighbours)
        nearest = smallest(others_only(squares), n_links)
        np.put_along_axis(is_edge, nearest, True, axis=1)

        graph = csr_matrix(np.where(is_edge, lengths, 0))
        return cls(shortest_path(graph, method="D", directed=False), n_links)

    def between_fitted(self) -> Floats:
        """(N, N): the distances among the fitted points."""
        return self._scaled(self.paths)

    def from_new(self, squares: Floats) -> Floats:
        """(n, N): the distances of new points, from their squared straight ones. Each enters by its nearest few."""
        paths = np.full(squares.shape, np.inf)
        for entry in smallest(squares, self.n_links).T:
            first_step = np.sqrt(np.take_along_axis(squares, entry[:, None], axis=1))
            np.minimum(paths, first_step + self.paths[entry], out=paths)
        return self._scaled(paths)

    def _scaled(self, paths: Floats) -> Floats:
        # d(i) is the same for all of i's candidates, so it changes no choice.
        return paths / np.sqrt(self.paths.mean(axis=0))
