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
    """The threshold eta, and how many leading directions each point has by it, where that is known by now.

    eta is the median, over the points, of the eigenvalues past `n_components` against those within it.
    """
    n_points, dim = points.shape
    if n_components == dim:
        return 0.0, [None] * n_points

    def spectrum_of(point: int) -> Floats:
        return tangents.spectrum(points[neighbours[point]] - points[point])

    spectra = np.array(in_threads(spectrum_of, range(n_points)))
    # Of an odd number of points, one's own ratio is the median, and rounding decides whether it is under it. Only
    # the same arithmetic as scikit-learn's rounds the same way.
    middle = np.argsort(_tail_ratios(spectra, n_components))[n_points // 2]
    offsets = points[neighbours[middle]] - points[middle]
    nearest_first = np.argsort(np.linalg.norm(offsets, axis=1))
    spectra[middle] = tangents.spectrum_as_scikit_learn(offsets[nearest_first])

    eta = float(np.median(_tail_ratios(spectra, n_components)))
    return eta, [tangents.count_leading(spectrum, eta) for spectrum in spectra]


def alignment_matrix(points: Floats, neighbours: Ints, weights: Floats, eta: float, ranks: list[int | None]) -> Floats:
    """The lower triangle of M, (N, N). `neighbours` is (N, k) with rising rows, and `weights` is (N, N)."""
    n_points, k = neighbours.shape
    mean_parts = np.zeros((n_points, n_points))  # a row a point: sqrt(s) t
    null_parts = np.zeros((n_points, n_points))  # a row a point: q / sqrt(s)

    def sum_projectors(share: Ints) -> Floats:
        """The sum of P over some of the points. It fills their rows of the two matrices above, too."""
        total = np.zeros((n_points, n_points))
        products = np.empty((k, k))
        for point in share:
            near = neighbours[point]
            offsets = points[near]
            offsets -= points[point]
            leading = np.ascontiguousarray(tangents.leading_directions(offsets, eta, ranks[point]))
            if leading.shape[1] == k:  # no near-null space, and so no weights
                continue
            lower_products(leading, products)
            _add_projector(total, near, products)

            sums = tangents.weight_sums(leading, weights[point, near])
            root_s = sums.n_vectors**0.5
            mean_parts[point, near] = sums.total / root_s
            mean_parts[point, point] = -root_s
            null_parts[point, near] = sums.null_part / root_s
        return total

    # Each thread adds up in a matrix of its own, so memory limits their number.
    n_shares = int(np.clip(_BYTES_OF_PARTIAL_SUMS // mean_parts.nbytes, 1, n_threads()))
    projectors = sum(in_threads(sum_projectors, np.array_split(np.arange(n_points), n_shares)))
    return projectors + mean_parts.T @ mean_parts - null_parts.T @ null_parts


def bottom_directions(matrix: Floats, n_components: int) -> Floats:
    """The eigenvectors of the smallest eigenvalues, but for the constant one. Each one's largest entry is positive."""
    # The constant is moved up. Skipping the first would go wrong where several eigenvalues are near 0.
    above_those_wanted = 2 * np.trace(matrix) / (len(matrix) - n_components)
    lifted = matrix + above_those_wanted / len(matrix)
    _, vectors = eigh(lifted, lower=True, subset_by_index=(0, n_components - 1), overwrite_a=True)
    largest_entries = vectors[np.abs(vectors).argmax(axis=0), np.arange(n_components)]
    return vectors * np.sign(largest_entries)


def _tail_ratios(spectra: Floats, n_components: int) -> Floats:
    return spectra[:, n_components:].sum(axis=1) / spectra[:, :n_components].sum(axis=1)


@compiled
def _add_projector(total: Floats, near: Ints, products: Floats) -> None:
    """Add I - U U' to `total` at the neighbours' rows and columns, below the diagonal and on it."""
    for a in range(len(near)):
        total_row = total[near[a]]
        product_row = products[a]
        for b in range(a + 1):
            # Unsigned, so that numba does not check for an index from the end.
            total_row[np.uint64(near[b])] -= product_row[b]
        total_row[near[a]] += 1
