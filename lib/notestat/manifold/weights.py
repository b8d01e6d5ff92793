"""Regularised barycentric weights, for many points at once.

The weights that sum to 1 and minimise |x - sum_j w_j x_j|^2 + penalty |w|^2 are a ridge regression. With C the k x d
neighbours minus their mean m,

    w = 1/k + C z,    (C'C + penalty I) z = x - m

Forming and factoring C'C costs k d^2 a point. But every C is some rows of one matrix, so conjugate gradients can
multiply by all the points' C'C with two matrix products, and the penalty makes them converge in a few steps.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import svd

from notestat.compiled import compiled
from notestat.schema import Floats, Ints

_MAX_ERROR = 1e-10  # of a point's weights, in Euclidean norm
_MAX_STEPS = 60


@dataclass(frozen=True)
class Frame:
    """The fitted points, on the axes of their mean neighbourhood. There its C'C is diagonal: a free preconditioner."""

    origin: Floats  # (d,)
    axes: Floats  # (d, d), orthogonal
    spread: Floats  # (d,)
    points: Floats  # (N, d)

    @classmethod
    def around(cls, points: Floats, neighbours: Ints) -> Self:
        """The frame in which each of `points` counts as often as it is one of the `neighbours`."""
        shares = np.bincount(neighbours.ravel(), minlength=len(points)) / len(points)
        origin = shares @ points / shares.sum()
        centred = points - origin
        weighted = centred * np.sqrt(shares)[:, None]
        spread, axes = np.linalg.eigh(weighted.T @ weighted)
        return cls(origin, axes, np.maximum(spread, 0), centred @ axes)

    def enter(self, points: Floats) -> Floats:
        """The coordinates of `points`, (n, d), in this frame."""
        return (points - self.origin) @ self.axes


def barycentric_weights(frame: Frame, targets: Floats, neighbours: Ints, squares: Floats, reg: float) -> Floats:
    """(n, N): each target's weights on the fitted points, which are 0 outside its neighbours.

    `targets` is (n, d) and in the frame, `neighbours` is (n, k), and `squares` has the squared distances, (n, N).
    """
    # As in scikit-learn, the penalty is `reg` times the trace of the local Gram matrix.
    traces = np.take_along_axis(squares, neighbours, axis=1).sum(axis=1, keepdims=True)
    penalties = reg * traces
    is_neighbour = np.zeros(squares.shape)
    np.put_along_axis(is_neighbour, neighbours, 1, axis=1)

    weights = is_neighbour / neighbours.shape[1]
    offsets = targets - weights @ frame.points  # x - m
    solutions, unsolved = _conjugate_gradients(frame, is_neighbour, offsets, penalties)
    weights += _centred_within(solutions @ frame.points.T, is_neighbour)  # C z
    for row in unsolved:
        near = neighbours[row]
        weights[row, near] = _solve_one(frame.points[near], offsets[row], penalties[row, 0])
    return weights


def _conjugate_gradients(frame: Frame, is_neighbour: Floats, offsets: Floats, penalties: Floats) -> tuple[Floats, Ints]:
    """Each row's z, (n, d), and the rows that did not converge."""
    solutions = np.zeros(offsets.shape)
    unsolved = np.arange(len(offsets))
    residuals = offsets.copy()
    directions = np.zeros(offsets.shape)
    last_norms = np.ones((len(offsets), 1))
    for _ in range(_MAX_STEPS):
        # A residual r leaves the weights off by at most |r| / (2 sqrt(penalty)).
        is_unsolved = (_dots(residuals, residuals) > 4 * penalties * _MAX_ERROR**2)[:, 0]
        if not is_unsolved.all():
            unsolved = unsolved[is_unsolved]
            residuals = residuals[is_unsolved]
            directions = directions[is_unsolved]
            last_norms = last_norms[is_unsolved]
            is_neighbour = is_neighbour[is_unsolved]
            penalties = penalties[is_unsolved]
        if not len(unsolved):
            break
        preconditioned = residuals / (frame.spread + penalties)
        norms = _dots(residuals, preconditioned)
        directions = preconditioned + norms / last_norms * directions
        last_norms = norms

        # (C'C + penalty I) times each direction
        images = _centred_within(directions @ frame.points.T, is_neighbour) @ frame.points + penalties * directions
        step_sizes = norms / _dots(directions, images)
        solutions[unsolved] += step_sizes * directions
        residuals -= step_sizes * images
    return solutions, unsolved


def _solve_one(neighbours: Floats, offset: Floats, penalty: float) -> Floats:
    """One target's weights, (k,), by the SVD of C. It is slower, and does not depend on converging."""
    left, singular_values, right = svd(neighbours - neighbours.mean(axis=0), full_matrices=False)
    shrinkage = singular_values / (singular_values**2 + penalty)
    shifts = left @ (shrinkage * (right @ offset))
    return 1 / len(neighbours) + shifts - shifts.mean()


def _dots(first: Floats, second: Floats) -> Floats:
    """(n, 1): the dot product of each row of `first` with the same row of `second`."""
    return np.einsum("ij,ij->i", first, second)[:, None]


def _centred_within(values: Floats, is_neighbour: Floats) -> Floats:
    """`values`, changed in place: each row minus its mean over the neighbours, and 0 elsewhere."""
    n_neighbours = is_neighbour[0].sum()
    means = _dots(values, is_neighbour)[:, 0] / n_neighbours
    _subtract_within(values, means, is_neighbour)
    return values


@compiled
def _subtract_within(values: Floats, means: Floats, is_neighbour: Floats) -> None:
    for row in range(len(values)):
        row_values = values[row]
        row_mask = is_neighbour[row]
        mean = means[row]
        for column in range(len(row_values)):
            row_values[column] = (row_values[column] - mean) * row_mask[column]
