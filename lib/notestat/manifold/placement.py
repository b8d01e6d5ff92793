"""Placing any point in a fitted MLLE: at the weighted mean of its neighbours' places."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from notestat.manifold import tangents
from notestat.manifold.dense import in_threads
from notestat.manifold.neighbours import Geodesics, others_only, smallest, squared_distances
from notestat.manifold.weights import Frame, barycentric_weights
from notestat.schema import Floats, Ints

Distance = Literal["euclidean", "geodesic"]
Placement = Literal["barycentric", "multiple"]

_ROWS_A_BATCH = 128


@dataclass(frozen=True)
class NeighbourGraph:
    """The fitted points, each with its nearest others."""

    points: Floats  # (N, d), distinct
    squares: Floats  # (N, N), their squared distances
    neighbours: Ints  # (N, k)
    geodesics: Geodesics | None
    frame: Frame

    @classmethod
    def among(cls, points: Floats, n_neighbors: int, distance: Distance) -> Self:
        centred = points - points.mean(axis=0)
        squares = squared_distances(centred, centred)
        geodesics = Geodesics.among(squares, n_neighbors) if distance == "geodesic" else None
        distances = geodesics.between_fitted() if geodesics else squares
        neighbours = smallest(others_only(distances), n_neighbors)
        return cls(points, squares, neighbours, geodesics, Frame.around(points, neighbours))

    @property
    def n_neighbors(self) -> int:
        return self.neighbours.shape[1]


@dataclass(frozen=True)
class Placer:
    graph: NeighbourGraph
    embedded: Floats  # (N, new dimension): the fitted points' places
    eta: float
    reg: float
    placement: Placement

    def transform(self, points: Floats) -> Floats:
        """From (n, d) to (n, new dimension)."""
        return np.concatenate(in_threads(self._place, [points[rows] for rows in batches(len(points))]))

    def as_arrays(self) -> dict[str, NDArray[Any]]:
        """All that `from_arrays` needs. The places are among it, since another fit could come out rotated."""
        stored = {
            "points": self.graph.points,
            "n_neighbors": self.graph.n_neighbors,
            "distance": "geodesic" if self.graph.geodesics else "euclidean",
            "embedded": self.embedded,
            "eta": self.eta,
            "reg": self.reg,
            "placement": self.placement,
        }
        return {name: np.asarray(value) for name, value in stored.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        graph = NeighbourGraph.among(arrays["points"], arrays["n_neighbors"].item(), arrays["distance"].item())
        return cls(graph, arrays["embedded"], arrays["eta"].item(), arrays["reg"].item(), arrays["placement"].item())

    def _place(self, points: Floats) -> Floats:
        frame = self.graph.frame
        targets = frame.enter(points)
        squares = squared_distances(targets, frame.points)
        distances = self.graph.geodesics.from_new(squares) if self.graph.geodesics else squares
        neighbours = smallest(distances, self.graph.n_neighbors)
        weights = barycentric_weights(frame, targets, neighbours, squares, self.reg)
        if self.placement == "multiple":
            for target, near, row in zip(targets, neighbours, weights, strict=True):
                row[near] = self._mean_weights(frame.points[near] - target, row[near])
        return weights @ self.embedded

    def _mean_weights(self, offsets: Floats, regularised: Floats) -> Floats:
        """The mean of a point's weight vectors w. It minimises the paper's equation 6, the sum of |y - Y'w|^2."""
        leading = tangents.leading_directions(offsets, self.eta)
        if leading.shape[1] == len(offsets):  # no near-null space, and so no other weights
            return regularised
        sums = tangents.weight_sums(leading, regularised)
        return sums.total / sums.n_vectors


def batches(n_rows: int) -> list[slice]:
    return [slice(start, start + _ROWS_A_BATCH) for start in range(0, n_rows, _ROWS_A_BATCH)]
