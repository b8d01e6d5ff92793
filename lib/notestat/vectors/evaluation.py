"""Judging sets of vectors by people's scores: on the pairs that all cover, and with the same resamples."""

from itertools import combinations

import numpy as np
import pandas as pd

from notestat.errors import InputError
from notestat.metrics.correlation import METRICS, bootstrap, percentile_interval
from notestat.schema import Floats
from notestat.vectors.word_vectors import WordVectors

MIN_PAIRS = 10


def pair_cosines(vectors: WordVectors, pairs: pd.DataFrame) -> Floats:
    """NaN where a term is not covered."""
    first, second = (vectors.directions_of(list(pairs[side])) for side in ("term_1", "term_2"))
    return np.einsum("ij,ij->i", first, second).round(12)  # so that equal cosines tie


def check_enough(dataset: str, scores: pd.Series, cosines: pd.DataFrame) -> None:
    """`cosines` has a column for each set of vectors, and all the pairs."""
    covered = cosines.dropna()
    if len(covered) < MIN_PAIRS:
        worst = cosines.count().idxmin()
        whose = f"by all the vectors; {worst} covers fewest, {cosines[worst].count():,}" if cosines.shape[1] > 1 else ""
        raise InputError(
            f"{len(covered):,} of the {len(cosines):,} pairs in {dataset} are covered {whose or f'by {worst}'}. A "
            f"correlation needs {MIN_PAIRS} or more, and a pair is covered if all its words have a vector. Use "
            "vectors with more words, or other pairs."
        )
    for what, values in [("score", scores[covered.index]), *((f"cosine in {n}", covered[n]) for n in covered)]:
        if values.nunique() == 1:
            raise InputError(
                f"All the covered pairs in {dataset} have the same {what}. Nothing correlates with a constant. "
                "Check the columns of the pairs, and the vectors."
            )


def evaluate(scores: pd.Series, cosines: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each set's correlations; and for every two sets, the later one's less the earlier one's."""
    names = list(cosines)
    values, resampled = bootstrap(scores.to_numpy(float), cosines.to_numpy(float).T, seed)
    own, differences = [], []
    for metric, value, draws in zip(METRICS, values, resampled, strict=True):
        own += [(name, metric, value[at], *percentile_interval(draws[at])) for at, name in enumerate(names)]
        differences += [
            (names[b], names[a], metric, value[b] - value[a], *percentile_interval(draws[b] - draws[a]))
            for a, b in combinations(range(len(names)), 2)
        ]
    interval = ["ci_low", "ci_high"]
    return (
        pd.DataFrame(own, columns=["vectors", "metric", "value", *interval]).assign(n=len(scores)),
        pd.DataFrame(differences, columns=["vectors", "reference", "metric", "difference", *interval])
        .astype(dict.fromkeys(["difference", *interval], float))
        .assign(n=len(scores)),
    )


def flat_map(directions: Floats, seed: int) -> Floats:
    """t-SNE of a few terms' unit vectors, as (terms, 2)."""
    from sklearn.manifold import TSNE  # slow to import

    perplexity = min(8.0, (len(directions) - 1) / 3)
    # With so few points the automatic rate is too high, and flings some of them out.
    tsne = TSNE(perplexity=perplexity, method="exact", init="random", learning_rate=10.0, random_state=seed % 2**32)
    return tsne.fit_transform(directions).astype(float)
