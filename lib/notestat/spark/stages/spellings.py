"""How the stems are spelt in the notes, and whether enough patients' notes have each spelling."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.compiled import compiled
from notestat.schema import BREAK, Bools, Ints
from notestat.spark.stages.token_batches import TokenBatch, map_runs_of_token_batches
from notestat.spark.transfer.batches import as_one_array

# From a batch's `spelling` and `stem` columns to a mask of its rows.
WordFilter = Callable[[pa.Table], Bools]

_IN_BATCH = pa.schema(
    {
        "group": pa.int32(),
        "stem": pa.string(),
        "spelling": pa.string(),
        "n_tokens": pa.int64(),
        "n_patients": pa.int64(),
        "patients": pa.list_(pa.string()),  # empty where one batch alone has enough
    }
)


def count_spellings(token_batches: DataFrame, is_wanted: WordFilter, *, enough_patients: int) -> DataFrame:
    """`n_tokens` and `n_patients` for each `group`, `stem` and `spelling` that is wanted. Lazy.

    `n_patients` is counted only up to `enough_patients`, so that few ids are shuffled.
    """

    def count(batches: Iterator[TokenBatch]) -> Iterator[pa.Table]:
        counts = [_count_in_batch(batch, is_wanted(batch.words), enough_patients) for batch in batches]
        yield _add_up(pa.concat_tables(counts), enough_patients)

    in_batches = map_runs_of_token_batches(token_batches, count, _IN_BATCH)
    n_listed = F.size(F.array_distinct(F.flatten(F.collect_list("patients"))))
    n_patients = F.least(F.greatest(F.max("n_patients"), n_listed), F.lit(enough_patients))
    totals = [F.sum("n_tokens").alias("n_tokens"), n_patients.alias("n_patients")]
    return in_batches.groupBy("group", "stem", "spelling").agg(*totals)


def _add_up(counts: pa.Table, enough_patients: int) -> pa.Table:
    """One row for those of a spelling in several batches, since Spark is slow over rows that hold lists."""
    keys = ["group", "stem", "spelling"]
    by_cell = counts.append_column("row", [np.arange(len(counts))]).group_by(keys, use_threads=False)
    totals = by_cell.aggregate([("n_tokens", "sum"), ("n_patients", "max"), ("row", "list")])
    is_short = totals["n_patients_max"].to_numpy() < enough_patients
    rows = as_one_array(totals["row_list"].filter(is_short))
    lists = as_one_array(counts["patients"]).take(rows.flatten())
    list_bounds = np.append(0, np.cumsum(pc.list_value_length(lists)))
    row_bounds = np.append(0, np.cumsum(pc.list_value_length(totals["row_list"]).to_numpy() * is_short))
    patients = pa.ListArray.from_arrays(list_bounds[row_bounds].astype(np.int32), lists.flatten())
    columns = totals.select([*keys, "n_tokens_sum", "n_patients_max"]).columns
    return pa.table([*columns, patients], names=_IN_BATCH.names)


def _count_in_batch(batch: TokenBatch, is_wanted: Bools, enough_patients: int) -> pa.Table:
    patients = batch.ids["patient_id"].combine_chunks().dictionary_encode()
    patient = patients.indices.to_numpy().astype(np.int64)
    group = batch.ids["group"].to_numpy().astype(np.int64)
    n_patients = len(patients.dictionary)
    n_words = len(is_wanted)

    # A cell is a group's use of a spelling.
    tokens_by_cell = np.zeros((group.max(initial=0) + 1) * n_words, np.int64)
    room_by_cell = np.full_like(tokens_by_cell, enough_patients)
    uses = np.empty(len(batch.codes.values), np.int64)
    n_uses = _find_uses(
        batch.codes.values, batch.codes.offsets, np.argsort(patient), patient, group, n_patients,
        np.full(n_words, -1), tokens_by_cell, room_by_cell, uses,
    )  # fmt: skip
    uses = np.sort(uses[:n_uses])
    uses = uses[is_wanted[uses // n_patients % max(n_words, 1)]]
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
            "n_tokens": tokens_by_cell[cells],
            "n_patients": patients_by_cell,
            "patients": pa.ListArray.from_arrays(offsets, listed),
        }
    )


@compiled
def _find_uses(
    codes: Ints, offsets: Ints, notes_by_patient: Ints, patient: Ints, group: Ints, n_patients: int,
    last_patient: Ints, tokens_by_cell: Ints, room_by_cell: Ints, uses: Ints,
) -> int:  # fmt: skip
    """How many `uses` it has filled: `cell * n_patients + patient`, for as many patients as a cell has room for."""
    n_uses = 0
    for note in notes_by_patient:
        first_cell = group[note] * len(last_patient)
        for at in range(offsets[note], offsets[note + 1]):
            word = codes[at]
            if word == BREAK:
                continue
            cell = first_cell + word
            tokens_by_cell[cell] += 1
            if room_by_cell[cell] > 0 and last_patient[word] != patient[note]:
                last_patient[word] = patient[note]
                room_by_cell[cell] -= 1
                uses[n_uses] = cell * n_patients + patient[note]
                n_uses += 1
    return n_uses
