"""Evaluating sets of vectors against people's scores: on the pairs that all cover, so that differences are paired."""

from itertools import combinations

import numpy as np
import pandas as pd

from notestat.errors import InputError
from notestat.metrics.correlation import METRICS
from notestat.metrics.pair_jackknife import PairJackknife
from notestat.schema import Floats
from notestat.vectors.word_vectors import WordVectors

MIN_PAIRS = 10

_MAX_PERPLEXITY = 8.0
# With so few points t-SNE's automatic rate is too high, and flings some of them out.
_TSNE_LEARNING_RATE = 10.0


def pair_cosines(vectors: WordVectors, pairs: pd.DataFrame) -> Floats:
    """The cosine of `term_1` and `term_2` in each row of `pairs`, or NaN where a term is not covered."""
    first = vectors.directions_of(list(pairs.term_1))
    second = vectors.directions_of(list(pairs.term_2))
    cosines = np.einsum("ij,ij->i", first, second)
    return cosines.round(12)  # so that equal cosines tie


def check_enough(dataset: str, scores: pd.Series, cosines: pd.DataFrame) -> None:
    """Refuse a file of pairs that gives no correlation. `cosines` has all its pairs, and a column a set of vectors."""
    covered = cosines.dropna()
    if len(covered) < MIN_PAIRS:
        raise _too_few_covered(dataset, cosines, len(covered))
    if scores[covered.index].nunique() == 1:
        raise _constant(dataset, "score")
    for name in covered:
        if covered[name].nunique() == 1:
            raise _constant(dataset, f"cosine in {name}")


def evaluate(pairs: pd.DataFrame, cosines: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each set's correlations; and for every two sets, the later one's minus the earlier one's. With 95% intervals."""
    names = list(cosines)
    scores = pairs.score.to_numpy(float)
    jackknife = PairJackknife.of(scores, cosines.to_numpy(float).T, list(pairs.term_1), list(pairs.term_2))
    metric_rows = []
    difference_rows = []
    for at, metric in enumerate(METRICS):
        for place, name in enumerate(names):
            metric_rows.append((name, metric, *jackknife.estimate(at, place)))
        for earlier, later in combinations(range(len(names)), 2):
            difference_rows.append((names[later], names[earlier], metric, *jackknife.difference(at, later, earlier)))

    metrics = pd.DataFrame(metric_rows, columns=["vectors", "metric", "value", "ci_low", "ci_high"])
    numbers = ["difference", "ci_low", "ci_high"]
    differences = pd.DataFrame(difference_rows, columns=["vectors", "reference", "metric", *numbers])
    differences = differences.astype(dict.fromkeys(numbers, float))  # with one set there are no rows to tell by
    return metrics.assign(n=len(scores)), differences.assign(n=len(scores))


def tsne_map(directions: Floats, seed: int) -> Floats:
    """t-SNE of a few terms' unit vectors, as (terms, 2)."""
    from sklearn.manifold import TSNE  # slow to import

    tsne = TSNE(
        perplexity=min(_MAX_PERPLEXITY, (len(directions) - 1) / 3),
        method="exact",
        init="random",
        learning_rate=_TSNE_LEARNING_RATE,
        random_state=seed % 2**32,
    )
    return tsne.fit_transform(directions).astype(float)


def _too_few_covered(dataset: str, cosines: pd.DataFrame, n_covered: int) -> InputError:
    n_covered_by = cosines.count()
    worst = n_covered_by.idxmin()
    by_whom = worst
    if len(n_covered_by) > 1:
        by_whom = f"all the vectors; {worst} covers fewest, {n_covered_by[worst]:,}"
    return InputError(
        f"{n_covered:,} of the {len(cosines):,} pairs in {dataset} are covered by {by_whom}. A correlation needs "
        f"{MIN_PAIRS} or more, and a pair is covered if all its words have a vector. Use vectors with more words, or "
        "other pairs."
    )


def _constant(dataset: str, quantity: str) -> InputError:
    return InputError(
        f"All the covered pairs in {dataset} have the same {quantity}. Nothing correlates with a constant. "
        "Check the columns of the pairs, and the vectors."
    )
