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
    """(words, contexts): the PMI where it is positive, and 0 elsewhere."""
    words, contexts, counts, n_words = pairs.both_orders()
    totals = pairs.totals()
    smoothed = totals**SMOOTHING
    pmi = np.log(counts * smoothed.sum() / totals[words] / smoothed[contexts])
    is_positive = pmi > 0
    return csr_matrix((pmi[is_positive], (words[is_positive], contexts[is_positive])), shape=(n_words, n_words))


def ppmi_svd(pairs: Cooccurrences, *, dim: int, seed: int) -> Singles:
    """U sqrt(S), as (words, dim). The largest singular value is first, and each column's largest entry is positive."""
    matrix = ppmi_matrix(pairs)
    if not matrix.nnz:
        raise InputError("No two words go together more than by chance. There is nothing to factor. Add notes.")
    starting_vector = np.random.default_rng(seed).normal(size=pairs.n_words)
    left, singular_values, _ = svds(matrix, dim, v0=starting_vector)
    order = np.argsort(-singular_values)
    vectors = left[:, order] * np.sqrt(singular_values[order])
    largest_entries = vectors[np.abs(vectors).argmax(axis=0), np.arange(dim)]
    return (vectors * np.sign(largest_entries)).astype(np.float32)
