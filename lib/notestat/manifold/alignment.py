"""MLLE's alignment matrix, M = sum_i (W_i - e_i 1')(W_i - e_i 1')', and the embedding that it gives.

With t = W_i 1 / s - e_i, a point adds P - q q' / s + s t t'. `tangents` defines those.
"""

import numpy as np
from scipy.linalg import eigh

from notestat.compiled import compiled
from notestat.manifold import tangents
from notestat.manifold.dense import in_threads, lower_products, n_threads
from notestat.schema import Floats, Ints

_BYTES_OF_PARTIAL_SUMS = 256 << 20


def choose_eta(points: Floats, neighbours: Ints, n_components: int) -> tuple[float, list[int | None]]:
    """The median, over the points, of the eigenvalues past `n_components` against those within it.

    And how many leading directions each point then has, where that is known by now.
    """
    if n_components == points.shape[1]:
        return 0.0, [None] * len(points)

    def ratios() -> Floats:
        return spectra[:, n_components:].sum(axis=1) / spectra[:, :n_components].sum(axis=1)

    spectra = np.array(
        in_threads(lambda at: tangents.spectrum(points[neighbours[at]] - points[at]), range(len(points)))
    )
    # Of an odd number of points, one's own ratio is the median, and rounding decides whether it is under it. Only
    # the same arithmetic as scikit-learn's rounds the same way.
    middle = np.argsort(ratios())[len(points) // 2]
    offsets = points[neighbours[middle]] - points[middle]
    spectra[middle] = tangents.spectrum_as_scikit_learn(offsets[np.argsort(np.linalg.norm(offsets, axis=1))])
    eta = float(np.median(ratios()))
    return eta, [tangents.count_leading(values, eta) for values in spectra]


def alignment_matrix(points: Floats, neighbours: Ints, weights: Floats, eta: float, ranks: list[int | None]) -> Floats:
    """The lower triangle of M. `neighbours` is (N, k) with rising rows, and `weights` is (N, N)."""
    n_points, k = neighbours.shape
    means, null_parts = np.zeros((2, n_points, n_points))  # a row a point: sqrt(s) t, and q / sqrt(s)

    def add_up(share: Ints) -> Floats:
        total, products = np.zeros((n_points, n_points)), np.empty((k, k))
        for at in share:
            near = neighbours[at]
            offsets = points[near]
            offsets -= points[at]
            leading = np.ascontiguousarray(tangents.leading_directions(offsets, eta, ranks[at]))
            if leading.shape[1] == k:  # no near-null space, and so no weights
                continue
            lower_products(leading, products)
            _add_projector(total, near, products)
            s, weight_sum, null_part = tangents.weight_sums(leading, weights[at, near])
            means[at, near], means[at, at], null_parts[at, near] = weight_sum / s**0.5, -(s**0.5), null_part / s**0.5
        return total

    n_shares = int(np.clip(_BYTES_OF_PARTIAL_SUMS // (8 * n_points**2), 1, n_threads()))
    matrix = sum(in_threads(add_up, np.array_split(np.arange(n_points), n_shares)))
    return matrix + means.T @ means - null_parts.T @ null_parts


def bottom_directions(matrix: Floats, n_components: int) -> Floats:
    """The eigenvectors of the smallest eigenvalues, but for the constant one. Each one's largest entry is positive."""
    # The constant is moved up. Skipping the first would go wrong where several eigenvalues are near 0.
    above_those_wanted = 2 * np.trace(matrix) / (len(matrix) - n_components)
    lifted = matrix + above_those_wanted / len(matrix)
    vectors = eigh(lifted, lower=True, subset_by_index=(0, n_components - 1), overwrite_a=True)[1]
    return vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(n_components)])


@compiled
def _add_projector(total: Floats, near: Ints, products: Floats) -> None:
    """Adds I - U U' at the neighbours' rows and columns, below the diagonal and on it."""
    for a in range(len(near)):
        row, own = total[near[a]], products[a]
        for b in range(a + 1):
            row[np.uint64(near[b])] -= own[b]  # unsigned, so that numba does not check for an index from the end
        row[near[a]] += 1
