"""The baselines. With the dimension kept, MLLE is close to an affine map, and these are the plain ones."""

from collections.abc import Callable

import numpy as np

from notestat.errors import InputError
from notestat.schema import Floats

Map = Callable[[Floats], Floats]


def centring(window: Floats) -> Map:
    mean = window.mean(axis=0)
    return lambda points: points - mean


def whitening(window: Floats, n_components: int, power: float) -> Map:
    """Centre, turn to the window's principal axes, and divide each by its standard deviation to that `power`."""
    mean = window.mean(axis=0)
    _, values, axes = np.linalg.svd(window - mean, full_matrices=False)
    # Vectors are stored to 7 digits, so a direction below that is rounding.
    if (rank := np.count_nonzero(values > 1e-6 * values[0])) < n_components:
        raise InputError(
            f"The window's vectors span {rank} dimensions, and {n_components} were asked for. Whitening would blow "
            "up the rounding in the others. Lower --dim, or raise --fit-size."
        )
    scales = (values[:n_components] / np.sqrt(len(window) - 1)) ** -power
    matrix = axes[:n_components].T * scales
    return lambda points: (points - mean) @ matrix
