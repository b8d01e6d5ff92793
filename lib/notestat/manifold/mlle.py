"""Modified locally linear embedding, as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from notestat.errors import InputError
from notestat.manifold.alignment import alignment_matrix, bottom_directions, choose_eta
from notestat.manifold.dense import in_threads
from notestat.manifold.placement import Distance, NeighbourGraph, Placement, Placer, batches
from notestat.manifold.weights import barycentric_weights
from notestat.schema import Floats, Ints

_FIT_REG = 1e-3  # scikit-learn's `reg` reaches only its transform


class MLLE(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Modified locally linear embedding (Zhang and Wang, 2006).

    With the default `distance` and `placement` it gives what scikit-learn's
    `LocallyLinearEmbedding(method="modified")` gives, up to a rotation. It holds a few N x N matrices, so it suits
    a fit on some thousands of points. `fit_transform(X)` is `fit(X).transform(X)`: one rule places every point.

    Parameters
    ----------
    n_neighbors : int, default 500
        Above `n_components`, and below the number of distinct points.
    n_components : int or None, default None
        The dimension of the result. None keeps the input's.
    reg : float, default 0.001
        How strongly `transform` regularises the weights.
    distance : "euclidean" or "geodesic", default "euclidean"
        How neighbours are chosen. Geodesic distances are divided by the root of both points' mean distances.
    placement : "barycentric" or "multiple", default "barycentric"
        Whether `transform` takes one weight vector, or the mean of MLLE's several.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        The fitted points. Equal points count once, and get equal rows.
    n_distinct_ : int
        How many distinct points were fitted.
    n_features_in_ : int
        The dimension of the fitted points.
    """

    embedding_: Floats
    n_distinct_: int
    n_features_in_: int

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
        """This estimator, fitted on the points `X`, of shape (n_samples, n_features). `y` is ignored."""
        given = validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=2)
        points, row_of = distinct_rows(given)
        n_points, n_features = points.shape
        n_components = n_features if self.n_components is None else self.n_components
        self._check_choices()
        self._check_sizes(n_points, n_features, n_components)

        graph = NeighbourGraph.among(points, self.n_neighbors, self.distance)
        eta, ranks = choose_eta(points, graph.neighbours, n_components)
        alignment = alignment_matrix(points, graph.neighbours, _fitted_weights(graph), eta, ranks)
        embedded = bottom_directions(alignment, n_components)
        self._placer = Placer(graph, embedded, eta, self.reg, self.placement)

        self._n_features_out = int(n_components)
        self.embedding_ = embedded[row_of]
        self.n_distinct_ = n_points
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The embedding of the points `X`: from shape (n, n_features) to (n, n_components)."""
        check_is_fitted(self)
        points = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return self._placer.transform(points)

    def _check_choices(self) -> None:
        if self.distance not in get_args(Distance) or self.placement not in get_args(Placement):
            raise InputError("distance must be 'euclidean' or 'geodesic', and placement 'barycentric' or 'multiple'.")
        if not (isinstance(self.reg, Real) and 0 < self.reg < np.inf):
            raise InputError(f"reg is {self.reg!r}. The weights are unique only with a penalty. Make it above 0.")

    def _check_sizes(self, n_points: int, n_features: int, n_components: int) -> None:
        if not (isinstance(n_components, Integral) and 1 <= n_components <= n_features):
            raise InputError(
                f"n_components is {n_components!r}, and n_features = {n_features}. MLLE adds no dimensions. "
                f"Give a whole number from 1 to {n_features}."
            )
        if not (isinstance(self.n_neighbors, Integral) and self.n_neighbors > n_components):
            raise InputError(
                f"n_neighbors is {self.n_neighbors!r}, which is no whole number above n_components ({n_components}). "
                "MLLE's weights come from the directions that are left over, and there would be none. "
                "Raise n_neighbors."
            )
        if self.n_neighbors >= n_points:
            raise InputError(
                f"n_neighbors is {self.n_neighbors}, and there are {n_points:,} distinct points. A point's neighbours "
                "are other points. Lower n_neighbors, or fit on more points."
            )


def distinct_rows(points: Floats) -> tuple[Floats, Ints]:
    """The distinct rows, in the order of their first appearance; and which of them each row of `points` is."""
    numbers: dict[bytes, int] = {}
    with_one_zero = points + 0.0  # -0.0 has other bytes than 0.0, and -0.0 + 0.0 is 0.0
    row_of = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in with_one_zero])
    _, first_rows = np.unique(row_of, return_index=True)
    return points[first_rows], row_of


def fit_placer(model: MLLE, points: Floats) -> Placer:
    """What places any point, once `model` is fitted on `points`."""
    return model.fit(points)._placer


def _fitted_weights(graph: NeighbourGraph) -> Floats:
    """(N, N): each fitted point's regularised weights on its neighbours."""
    frame = graph.frame

    def weigh(rows: slice) -> Floats:
        return barycentric_weights(frame, frame.points[rows], graph.neighbours[rows], graph.squares[rows], _FIT_REG)

    return np.concatenate(in_threads(weigh, batches(len(graph.points))))
