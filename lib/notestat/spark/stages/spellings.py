"""How the stems are spelt in the notes, and whether enough patients' notes have each spelling."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.schema import Bools
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches

# From a batch's `spelling` and `stem` columns to a mask of its rows.
WordFilter = Callable[[pa.Table], Bools]

_IN_BATCH = pa.schema(
    {
        "group": pa.int32(),
        "stem": pa.string(),
        "spelling": pa.string(),
        "n_tokens": pa.int64(),
        "n_patients": pa.int64(),
        "patients": pa.list_(pa.string()),  # empty where this batch alone has enough
    }
)


def count_spellings(token_batches: DataFrame, is_wanted: WordFilter, *, enough_patients: int) -> DataFrame:
    """`n_tokens` and `n_patients` for each `group`, `stem` and `spelling` that is wanted. Lazy.

    `n_patients` is counted only up to `enough_patients`, so that few ids are shuffled.
    """

    def count(batch: TokenBatch) -> Iterator[pa.Table]:
        yield _count_in_batch(batch, is_wanted(batch.words), enough_patients)

    in_batches = map_token_batches(token_batches, count, _IN_BATCH)
    n_listed = F.size(F.array_distinct(F.flatten(F.collect_list("patients"))))
    n_patients = F.least(F.greatest(F.max("n_patients"), n_listed), F.lit(enough_patients))
    totals = [F.sum("n_tokens").alias("n_tokens"), n_patients.alias("n_patients")]
    return in_batches.groupBy("group", "stem", "spelling").agg(*totals)


def _count_in_batch(batch: TokenBatch, is_wanted: Bools, enough_patients: int) -> pa.Table:
    patients = batch.ids["patient_id"].combine_chunks().dictionary_encode()
    n_patients, n_words = len(patients.dictionary), len(is_wanted)
    tokens = batch.codes.keep(np.append(is_wanted, False)[batch.codes.values])  # the last entry answers for a break
    patient = np.repeat(patients.indices.to_numpy(), tokens.lengths())
    group = np.repeat(batch.ids["group"].to_numpy(), tokens.lengths())

    # A cell is a group's use of a spelling.
    cell = group.astype(np.int64) * n_words + tokens.values
    uses, tokens_by_use = np.unique(cell * n_patients + patient, return_counts=True)
    cells, cell_of_use, patients_by_cell = np.unique(uses // n_patients, return_inverse=True, return_counts=True)
    is_short = patients_by_cell < enough_patients
    listed = patients.dictionary.take(uses[is_short[cell_of_use]] % n_patients)
    offsets = np.append(0, np.cumsum(patients_by_cell * is_short)).astype(np.int32)
    words = batch.words.take(cells % max(n_words, 1))
    return pa.table(
        {
            "group": cells // max(n_words, 1),
            "stem": words["stem"],
            "spelling": words["spelling"],
            "n_tokens": np.bincount(cell_of_use, tokens_by_use, len(cells)),
            "n_patients": patients_by_cell,
            "patients": pa.ListArray.from_arrays(offsets, listed),
        }
    )
