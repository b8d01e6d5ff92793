"""The baselines. With the dimension kept, MLLE is close to an affine map, and these are the plain ones."""

from dataclasses import asdict, dataclass

import numpy as np

from notestat.errors import InputError
from notestat.schema import Floats

# Vectors are stored to 7 digits, so a singular value under this share of the largest is rounding.
_NOISE = 1e-6


@dataclass(frozen=True)
class AffineMap:
    mean: Floats  # (old dimension,)
    matrix: Floats  # (old dimension, new dimension)

    def transform(self, points: Floats) -> Floats:
        return (points - self.mean) @ self.matrix

    def as_arrays(self) -> dict[str, Floats]:
        return asdict(self)


def centring(window: Floats) -> AffineMap:
    """The map that subtracts the window's mean."""
    return AffineMap(window.mean(axis=0), np.eye(window.shape[1]))


def whitening(window: Floats, n_components: int, power: float) -> AffineMap:
    """The map that centres, turns to the window's principal axes, and divides each by its SD to that `power`."""
    mean = window.mean(axis=0)
    _, singular_values, axes = np.linalg.svd(window - mean, full_matrices=False)
    rank = np.count_nonzero(singular_values > _NOISE * singular_values[0])
    if rank < n_components:
        raise InputError(
            f"The window's vectors span {rank} dimensions, and {n_components} were asked for. Whitening would blow "
            "up the rounding in the others. Lower --dim, or raise --fit-size."
        )
    deviations = singular_values[:n_components] / np.sqrt(len(window) - 1)
    return AffineMap(mean, axes[:n_components].T * deviations**-power)
