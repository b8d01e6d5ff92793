"""A neighbourhood's leading directions, and MLLE's multiple weights in terms of them (Zhang and Wang, 2006).

G is the k x d matrix of a point's neighbours less the point. Its s near-null left singular vectors V give s weight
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
_WORST_CONDITION = 1e8


class WeightSums(NamedTuple):
    n_vectors: int  # s
    total: Floats  # W 1
    null_part: Floats  # q


def weight_sums(leading: Floats, regularised: Floats) -> WeightSums:
    """`leading` is U, (k, k - s), with s above 0. `regularised` is w."""
    n_vectors = leading.shape[0] - leading.shape[1]
    projected = 1 - leading @ leading.sum(axis=0)
    alpha = np.linalg.norm(projected) / np.sqrt(n_vectors)
    # With alpha 0 every H would do, and q is 0 on average over them.
    null_part = projected / alpha if alpha > 1e-9 else np.zeros_like(projected)
    return WeightSums(n_vectors, null_part + n_vectors * (1 - alpha) * regularised, null_part)


def leading_directions(offsets: Floats, eta: float, n: int | None = None) -> Floats:
    """U: the first `n` directions of G, or else as many as `count_leading` says."""
    if eta == 0:
        return _column_space(offsets)
    values, vectors = np.linalg.eigh(_gram(offsets))
    n = n or count_leading(_descending(values), eta)
    if len(vectors) == len(offsets):
        return vectors[:, -n:]
    if values[-1] > _WORST_CONDITION * values[-n]:
        return svd(offsets, full_matrices=False)[0][:, :n]
    return offsets @ (vectors[:, -n:] / np.sqrt(values[-n:]))


def spectrum(offsets: Floats) -> Floats:
    """G's squared singular values, largest first."""
    return _descending(np.linalg.eigvalsh(_gram(offsets)).astype(float))


def spectrum_as_scikit_learn(offsets: Floats) -> Floats:
    """The same by scikit-learn's route, and so to the last bit."""
    k, d = offsets.shape
    return _descending(svd(offsets)[1][::-1] ** 2 if k > d else eigh(np.dot(offsets, offsets.T))[0])


def count_leading(values: Floats, eta: float) -> int:
    """All the directions but those last few whose eigenvalues sum to under `eta` times the others'."""
    sums = np.cumsum(values)
    return int(min(1 + np.count_nonzero(sums[-1] / sums[:-1] - 1 >= eta), np.count_nonzero(values)))


def _gram(offsets: Floats) -> Floats:
    """The smaller of G'G and G G'."""
    k, d = offsets.shape
    return offsets.T @ offsets if k > d else offsets @ offsets.T


def _descending(values: Floats) -> Floats:
    return np.where(values > _NOISE * values.sum(), values, 0)[::-1]


def _column_space(offsets: Floats) -> Floats:
    """Any orthonormal basis gives the same P, so no eigenvectors are needed."""
    if (basis := orthonormalised(offsets, _WORST_CONDITION)) is not None:
        return basis
    left, values, _ = svd(offsets, full_matrices=False)
    return left[:, values**2 > _NOISE * (values**2).sum()]
