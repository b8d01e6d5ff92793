"""Regularised barycentric weights, for many points at once.

The weights that sum to 1 and minimise |x - sum_j w_j x_j|^2 + penalty |w|^2 are a ridge regression. With C the k x d
neighbours less their mean m,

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

_LARGEST_ERROR = 1e-10  # of a point's weights, in Euclidean norm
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
        shares = np.bincount(neighbours.ravel(), minlength=len(points)) / len(points)
        origin = shares @ points / shares.sum()
        weighted = (points - origin) * np.sqrt(shares)[:, None]
        spread, axes = np.linalg.eigh(weighted.T @ weighted)
        return cls(origin, axes, np.maximum(spread, 0), (points - origin) @ axes)

    def enter(self, points: Floats) -> Floats:
        return (points - self.origin) @ self.axes


def barycentric_weights(frame: Frame, targets: Floats, neighbours: Ints, squares: Floats, reg: float) -> Floats:
    """(n, N), zero outside each target's neighbours. `targets` are in the frame, and `squares` their distances."""
    # As in scikit-learn, the penalty is `reg` times the trace of the local Gram matrix.
    penalties = reg * np.take_along_axis(squares, neighbours, axis=1).sum(axis=1, keepdims=True)
    is_neighbour = np.zeros(squares.shape)
    np.put_along_axis(is_neighbour, neighbours, 1, axis=1)
    weights = is_neighbour / neighbours.shape[1]
    offsets = targets - weights @ frame.points
    solutions, unsolved = _conjugate_gradients(frame, is_neighbour, offsets, penalties)
    weights += _centred_within(solutions @ frame.points.T, is_neighbour)
    for at in unsolved:
        weights[at, neighbours[at]] = _solve_one(frame.points[neighbours[at]], offsets[at], penalties[at, 0])
    return weights


def _conjugate_gradients(frame: Frame, is_neighbour: Floats, offsets: Floats, penalties: Floats) -> tuple[Floats, Ints]:
    """Each row's z, and the rows that did not converge."""
    solutions, rows = np.zeros(offsets.shape), np.arange(len(offsets))
    residuals, directions, last = offsets.copy(), np.zeros(offsets.shape), np.ones((len(offsets), 1))
    for _ in range(_MAX_STEPS):
        # A residual r leaves the weights off by at most |r| / (2 sqrt(penalty)).
        goes_on = (_dots(residuals, residuals) > 4 * penalties * _LARGEST_ERROR**2)[:, 0]
        if not goes_on.all():
            rows, state = rows[goes_on], (residuals, directions, last, is_neighbour, penalties)
            residuals, directions, last, is_neighbour, penalties = (part[goes_on] for part in state)
        if not len(rows):
            break
        scaled = residuals / (frame.spread + penalties)
        now = _dots(residuals, scaled)
        directions, last = scaled + now / last * directions, now
        images = _centred_within(directions @ frame.points.T, is_neighbour) @ frame.points + penalties * directions
        steps = now / _dots(directions, images)
        solutions[rows] += steps * directions
        residuals -= steps * images
    return solutions, rows


def _solve_one(neighbours: Floats, offset: Floats, penalty: float) -> Floats:
    left, values, right = svd(neighbours - neighbours.mean(axis=0), full_matrices=False)
    shifts = left @ (values / (values**2 + penalty) * (right @ offset))
    return 1 / len(neighbours) + shifts - shifts.mean()


def _dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->i", first, second)[:, None]


def _centred_within(values: Floats, is_neighbour: Floats) -> Floats:
    """In place: each row less its mean over the neighbours, and zero elsewhere."""
    _subtract_within(values, _dots(values, is_neighbour)[:, 0] / is_neighbour[0].sum(), is_neighbour)
    return values


@compiled
def _subtract_within(values: Floats, means: Floats, is_neighbour: Floats) -> None:
    for row in range(len(values)):
        own, mean, mask = values[row], means[row], is_neighbour[row]
        for at in range(len(own)):
            own[at] = (own[at] - mean) * mask[at]
