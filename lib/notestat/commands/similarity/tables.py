"""The tables of a `similarity` run.

Here `pairs` has all the files' pairs, each with its `dataset`. `cosines` has the same rows, and a column for each set
of vectors.
"""

from itertools import chain

import numpy as np
import pandas as pd

from notestat.commands.similarity.measuring import MeasuredSet, map_candidates, terms_of
from notestat.inputs.tables.word_pairs import TERMS
from notestat.report.vectors.findings import before_and_after
from notestat.schema import METRIC_COLUMNS
from notestat.vectors.evaluation import evaluate, tsne_map

_PAIRS_TO_MAP = 20
_MIN_TERMS_TO_MAP = 4


def correlations(pairs: pd.DataFrame, cosines: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """metrics.csv and comparisons.csv, from the pairs that all the sets cover."""
    all_metrics = []
    all_comparisons = []
    for dataset, rows in _covered(pairs, cosines).groupby("dataset", sort=False):
        in_order = rows.sort_values([*TERMS, "score"])  # so that the file's order does not move the intervals
        metrics, comparisons = evaluate(in_order, cosines.loc[in_order.index])
        metrics = metrics.assign(model="cosine", variant="", seed=seed, dataset=dataset, split="all")
        comparisons.insert(0, "dataset", dataset)
        all_metrics.append(metrics[METRIC_COLUMNS])
        all_comparisons.append(comparisons)
    return pd.concat(all_metrics, ignore_index=True), pd.concat(all_comparisons, ignore_index=True)


def covered_cosines(pairs: pd.DataFrame, cosines: pd.DataFrame) -> pd.DataFrame:
    """cosines.parquet: a row for each set, and each pair that all the sets cover."""
    covered = _covered(pairs, cosines)
    each_set = [covered.assign(vectors=name, cosine=cosines.loc[covered.index, name]) for name in cosines]
    return pd.concat(each_set, ignore_index=True)


def not_covered(pairs: pd.DataFrame, cosines: pd.DataFrame) -> pd.DataFrame:
    """not_covered.csv: a row for each set, and each pair that it does not cover."""
    each_set = []
    for name in cosines:
        missing = pairs[cosines[name].isna()]
        each_set.append(missing[["dataset", *TERMS]].assign(vectors=name))
    return pd.concat(each_set, ignore_index=True)


def tsne_maps(pairs: pd.DataFrame, cosines: pd.DataFrame, measured: dict[str, MeasuredSet], seed: int) -> pd.DataFrame:
    """tsne.parquet: for each set that the report maps, the places of the terms of the highest-scored pairs."""
    mapped_pairs = _covered(map_candidates(pairs), cosines).head(_PAIRS_TO_MAP)
    terms = terms_of(mapped_pairs)
    sections = before_and_after({name: vector_set.record for name, vector_set in measured.items()})
    rows = []
    if len(terms) >= _MIN_TERMS_TO_MAP:
        for name in dict.fromkeys(chain.from_iterable(sections)):
            directions = np.array([measured[name].directions[term] for term in terms])
            places = tsne_map(directions, seed)
            rows += [(name, term, x, y) for term, (x, y) in zip(terms, places, strict=True)]
    return pd.DataFrame(rows, columns=["vectors", "term", "x", "y"]).astype({"x": float, "y": float})


def _covered(pairs: pd.DataFrame, cosines: pd.DataFrame) -> pd.DataFrame:
    """Those of `pairs` that all the sets cover."""
    return pairs[cosines.loc[pairs.index].notna().all(axis=1)]
