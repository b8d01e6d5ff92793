"""The truncated SVD of the positive PMI matrix (Levy, Goldberg and Dagan, 2015)."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import svds

from notestat.errors import InputError
from notestat.schema import Singles
from notestat.vectors.counts import Cooccurrences

# Contexts count as their frequency to this power, or the rare ones would have all the largest PMIs.
SMOOTHING = 0.75


def ppmi_matrix(pairs: Cooccurrences) -> csr_matrix:
    words, contexts, counts, n_words = pairs.both_orders()
    totals = pairs.totals()
    smoothed = totals**SMOOTHING
    pmi = np.log(counts * smoothed.sum() / totals[words] / smoothed[contexts])
    kept = pmi > 0
    return csr_matrix((pmi[kept], (words[kept], contexts[kept])), shape=(n_words, n_words))


def ppmi_svd(pairs: Cooccurrences, *, dim: int, seed: int) -> Singles:
    """U sqrt(S), with the largest singular value first and each column's largest entry positive."""
    matrix = ppmi_matrix(pairs)
    if not matrix.nnz:
        raise InputError("No two words go together more than by chance. There is nothing to factor. Add notes.")
    left, values, _ = svds(matrix, dim, v0=np.random.default_rng(seed).normal(size=pairs.n_words))
    order = np.argsort(-values)
    vectors = left[:, order] * np.sqrt(values[order])
    return (vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(dim)])).astype(np.float32)
