"""Modified locally linear embedding, as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from notestat.errors import InputError
from notestat.manifold import tangents
from notestat.manifold.alignment import alignment_matrix, bottom_directions, choose_eta
from notestat.manifold.dense import in_threads
from notestat.manifold.neighbours import Geodesics, others_only, smallest, squared_distances
from notestat.manifold.weights import Frame, barycentric_weights
from notestat.schema import Floats, Ints

Distance = Literal["euclidean", "geodesic"]
Placement = Literal["barycentric", "multiple"]

_FIT_REG = 1e-3  # scikit-learn's `reg` reaches only its transform
_ROWS_A_BATCH = 128


class MLLE(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Modified locally linear embedding (Zhang and Wang, 2006).

    With the default `distance` and `placement` it gives what scikit-learn's
    `LocallyLinearEmbedding(method="modified")` gives, up to a rotation. It holds a few N x N matrices, so it suits
    a fit on some thousands of points. `fit_transform(X)` is `fit(X).transform(X)`: one rule places every point.

    Parameters
    ----------
    n_neighbors : int
        Above `n_components`, and below the number of distinct points.
    n_components : int or None
        The dimension of the result. None keeps the input's.
    reg : float
        How strongly `transform` regularises the weights.
    distance : "euclidean" or "geodesic"
        How neighbours are chosen. Geodesic distances are divided by the root of both points' mean distances.
    placement : "barycentric" or "multiple"
        Whether `transform` takes one weight vector, or the mean of MLLE's several.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        The fitted points. Equal points count once, and get equal rows.
    n_distinct_ : int
        How many distinct points were fitted.
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 500,
        n_components: int | None = None,
        reg: float = 1e-3,
        distance: Distance = "euclidean",
        placement: Placement = "barycentric",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.reg = reg
        self.distance = distance
        self.placement = placement

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """`X` is (n_samples, n_features)."""
        points, row_of = distinct_rows(validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=2))
        n_components = self._checked_dimension(*points.shape)
        centred = points - points.mean(axis=0)
        squares = squared_distances(centred, centred)
        self._geodesics = Geodesics.among(squares, self.n_neighbors) if self.distance == "geodesic" else None
        distances = self._geodesics.between_fitted() if self._geodesics else squares
        neighbours = smallest(others_only(distances), self.n_neighbors)
        frame = Frame.around(points, neighbours)

        def weigh(rows: slice) -> Floats:
            return barycentric_weights(frame, frame.points[rows], neighbours[rows], squares[rows], _FIT_REG)

        weights = np.concatenate(in_threads(weigh, _batches(len(points))))
        self._eta, ranks = choose_eta(points, neighbours, n_components)
        self._embedded = bottom_directions(
            alignment_matrix(points, neighbours, weights, self._eta, ranks), n_components
        )
        self._frame, self._n_features_out = frame, n_components
        self.embedding_, self.n_distinct_ = self._embedded[row_of], len(points)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """(n, n_features) to (n, n_components)."""
        check_is_fitted(self)
        points = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return np.concatenate(in_threads(lambda rows: self._place(points[rows]), _batches(len(points))))

    def _place(self, points: Floats) -> Floats:
        targets = self._frame.enter(points)
        squares = squared_distances(targets, self._frame.points)
        neighbours = smallest(self._geodesics.from_new(squares) if self._geodesics else squares, self.n_neighbors)
        weights = barycentric_weights(self._frame, targets, neighbours, squares, self.reg)
        if self.placement == "multiple":
            for target, near, row in zip(targets, neighbours, weights, strict=True):
                row[near] = self._mean_weights(self._frame.points[near] - target, row[near])
        return weights @ self._embedded

    def _mean_weights(self, offsets: Floats, regularised: Floats) -> Floats:
        """The paper's equation 6 sums |y - Y'w|^2 over the weight vectors w. Their mean minimises it."""
        leading = tangents.leading_directions(offsets, self._eta)
        if leading.shape[1] == len(offsets):
            return regularised
        sums = tangents.weight_sums(leading, regularised)
        return sums.total / sums.n_vectors

    def _checked_dimension(self, n_points: int, n_features: int) -> int:
        k, n_components = self.n_neighbors, n_features if self.n_components is None else self.n_components
        if self.distance not in ("euclidean", "geodesic") or self.placement not in ("barycentric", "multiple"):
            raise InputError("distance must be 'euclidean' or 'geodesic', and placement 'barycentric' or 'multiple'.")
        if not (isinstance(self.reg, Real) and 0 < self.reg < np.inf):
            raise InputError(f"reg is {self.reg!r}. The weights are unique only with a penalty. Make it above 0.")
        if not (isinstance(n_components, Integral) and 1 <= n_components <= n_features):
            raise InputError(
                f"n_components is {n_components!r}, and n_features = {n_features}. MLLE adds no dimensions. "
                f"Give a whole number from 1 to {n_features}."
            )
        if not (isinstance(k, Integral) and k > n_components):
            raise InputError(
                f"n_neighbors is {k!r}, which is no whole number above n_components ({n_components}). MLLE's weights "
                "come from the directions that are left over, and there would be none. Raise n_neighbors."
            )
        if k >= n_points:
            raise InputError(
                f"n_neighbors is {k}, and there are {n_points:,} distinct points. A point's neighbours are other "
                "points. Lower n_neighbors, or fit on more points."
            )
        return int(n_components)


def distinct_rows(points: Floats) -> tuple[Floats, Ints]:
    """In the order of their first appearance, and the one that each row of `points` is."""
    places: dict[bytes, int] = {}
    row_of = np.array([places.setdefault(row.tobytes(), len(places)) for row in points + 0.0])  # -0.0 + 0.0 is 0.0
    return points[np.unique(row_of, return_index=True)[1]], row_of


def _batches(n_rows: int) -> list[slice]:
    return [slice(start, start + _ROWS_A_BATCH) for start in range(0, n_rows, _ROWS_A_BATCH)]
