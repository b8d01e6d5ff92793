"""A neighbourhood's leading directions, and MLLE's multiple weights in terms of them (Zhang and Wang, 2006).

G is the k x d matrix of a point's neighbours minus the point. Its s near-null left singular vectors V give s weight
vectors, the columns of

    W = (1 - alpha) w 1' + V H,    alpha = |V'1| / sqrt(s),    H the reflection that takes V'1 to alpha 1

With U the other singular vectors and P = I - U U' = V V', neither V nor H is needed:

    W 1  = q + s (1 - alpha) w,    q = V H 1 = P 1 / alpha
    W W' = P + (W 1)(W 1)' / s - q q' / s
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, svd

from notestat.manifold.dense import orthonormalised
from notestat.schema import Floats

# An eigenvalue of G'G under this share of their sum is rounding.
_NOISE = 1e-13
# Going through G'G loses as many digits as its condition number has.
_MAX_CONDITION = 1e8
_MIN_ALPHA = 1e-9


class WeightSums(NamedTuple):
    n_vectors: int  # s
    total: Floats  # W 1
    null_part: Floats  # q


def weight_sums(leading: Floats, regularised: Floats) -> WeightSums:
    """s, W 1 and q. `leading` is U, (k, k - s), with s above 0. `regularised` is w, (k,)."""
    k, n_leading = leading.shape
    n_vectors = k - n_leading
    projected_ones = 1 - leading @ leading.sum(axis=0)  # P 1
    alpha = np.linalg.norm(projected_ones) / np.sqrt(n_vectors)
    # With alpha 0 every H would do, and q is 0 on average over them.
    null_part = projected_ones / alpha if alpha > _MIN_ALPHA else np.zeros(k)
    total = null_part + n_vectors * (1 - alpha) * regularised
    return WeightSums(n_vectors, total, null_part)


def leading_directions(offsets: Floats, eta: float, n: int | None = None) -> Floats:
    """U, (k, n): the first `n` directions of G, which is `offsets`; or else as many as `count_leading` says."""
    if eta == 0:
        return _column_space(offsets)
    eigenvalues, eigenvectors = np.linalg.eigh(_gram(offsets))  # the smallest first
    n = n or count_leading(_descending(eigenvalues), eta)
    if len(eigenvectors) == len(offsets):  # those of G G' are U itself
        return eigenvectors[:, -n:]
    if eigenvalues[-1] > _MAX_CONDITION * eigenvalues[-n]:
        left, _, _ = svd(offsets, full_matrices=False)
        return left[:, :n]
    return offsets @ (eigenvectors[:, -n:] / np.sqrt(eigenvalues[-n:]))


def spectrum(offsets: Floats) -> Floats:
    """G's squared singular values, largest first."""
    eigenvalues = np.linalg.eigvalsh(_gram(offsets))
    return _descending(eigenvalues.astype(float))


def spectrum_as_scikit_learn(offsets: Floats) -> Floats:
    """`spectrum`, by scikit-learn's route, and so equal to its values to the last bit."""
    k, d = offsets.shape
    if k > d:
        _, singular_values, _ = svd(offsets)
        return _descending(singular_values[::-1] ** 2)
    eigenvalues, _ = eigh(np.dot(offsets, offsets.T))
    return _descending(eigenvalues)


def count_leading(eigenvalues: Floats, eta: float) -> int:
    """The number of directions, without those last few whose eigenvalues sum to under `eta` times the others'."""
    sums = np.cumsum(eigenvalues)
    tail_ratios = sums[-1] / sums[:-1] - 1
    n_leading = 1 + np.count_nonzero(tail_ratios >= eta)
    return int(min(n_leading, np.count_nonzero(eigenvalues)))


def _gram(offsets: Floats) -> Floats:
    """The smaller of G'G and G G'."""
    k, d = offsets.shape
    return offsets.T @ offsets if k > d else offsets @ offsets.T


def _descending(eigenvalues: Floats) -> Floats:
    """Rising eigenvalues in reverse, with 0 for those that are rounding."""
    is_real = eigenvalues > _NOISE * eigenvalues.sum()
    return np.where(is_real, eigenvalues, 0)[::-1]


def _column_space(offsets: Floats) -> Floats:
    """An orthonormal basis of G's columns. Any gives the same P, so no eigenvectors are needed."""
    basis = orthonormalised(offsets, _MAX_CONDITION)
    if basis is not None:
        return basis
    left, singular_values, _ = svd(offsets, full_matrices=False)
    eigenvalues = singular_values**2
    return left[:, eigenvalues > _NOISE * eigenvalues.sum()]
