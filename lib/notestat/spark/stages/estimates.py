"""From tokens to estimates in two shuffles: by patient to count, then by block of the pair matrix to add up."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from notestat.cooccurrence.blocks import PairBlocks
from notestat.cooccurrence.counts import PatientCounts
from notestat.cooccurrence.estimates import Estimates, estimate
from notestat.cooccurrence.totals import total_up
from notestat.cooccurrence.weights import Weighing
from notestat.schema import Floats
from notestat.spark.stages.patients import PatientNotes, map_patients
from notestat.spark.transfer import driver
from notestat.spark.transfer.packing import one_row
from notestat.spark.transfer.spill_files import PIECES, SpillFile, in_pieces, map_spill_files
from notestat.store.stages import Stage

_ROWS_A_PART = 500_000  # a block is read a part at a time, so its memory does not grow with the patients
_BLOCKS = pa.schema(
    {
        "block": pa.int32(),
        "n_pairs": pa.int64(),
        "pairs": pa.binary(),
        "words": pa.binary(),
        "groups": pa.binary(),
        "weights": pa.binary(),
    }
)


def estimate_blocks(
    token_batches: DataFrame,
    vocabulary: list[str],
    blocks: PairBlocks,
    *,
    window: int,
    n_groups: int,
    min_patients: int,
    weighing: Weighing | None = None,
    patient_weights: DataFrame | None = None,
) -> DataFrame:
    """A row for each of `blocks`, with its estimates and, given a `weighing`, its part of the words' weights. Lazy.

    `patient_weights` has one row for each `patient_id`, with a `weight` above zero.
    """
    n_folds = weighing.n_folds if weighing else 1

    def send_to_blocks(patients: PatientNotes) -> Iterator[pa.Table]:
        sender = patients.ids["patient_id"][0].as_py()
        for block, counts in blocks.split(patients.count(window)):
            yield in_pieces(counts.as_tables(), key=block, sender=sender)

    def estimate_block(spill_file: SpillFile) -> Iterator[pa.Table]:
        parts = partial(_read_in_parts, spill_file)
        totals = total_up(parts(), n_groups=n_groups, n_words=len(vocabulary), n_folds=n_folds)
        is_column = blocks.column_words(spill_file.key, len(vocabulary))
        estimates = estimate(parts(), totals, min_patients=min_patients, is_column=is_column)
        weights = weighing.of_block(totals) if weighing else pd.DataFrame()
        yield one_row(
            block=spill_file.key,
            n_pairs=len(estimates.pairs),
            pairs=_as_arrow(estimates.pairs),
            words=_as_arrow(estimates.words),
            groups=_as_arrow(estimates.groups),
            weights=_as_arrow(weights),
        )

    pieces = map_patients(token_batches, vocabulary, send_to_blocks, PIECES, patient_weights)
    return map_spill_files(pieces, estimate_block, _BLOCKS)


def collect_estimates(stage: Stage, blocks: PairBlocks) -> Estimates:
    """The estimates of all blocks in a stage of `estimate_blocks`."""
    n_blocks = sum(len(batch) for batch in driver.stream(stage, ["block"]))
    driver.check_complete(stage, n_blocks, blocks.n_blocks, "blocks of pairs")
    n_pairs = driver.column_total(stage, "n_pairs")
    driver.check_size(n_pairs, "pairs to report", "Raise --min-patients, or lower --vocab-size.")
    return Estimates(
        pairs=_collect(stage, "pairs"),
        words=_collect(stage, "words"),
        groups=_merge_group_totals(_collect(stage, "groups")),
    )


def collect_weights(stage: Stage, weighing: Weighing) -> Floats:
    """The weights of the patient scores, (sets, words, scores), from a stage of `estimate_blocks`."""
    return weighing.add_up(_collect(stage, "weights"))


def _read_in_parts(spill_file: SpillFile) -> Iterator[PatientCounts]:
    held = []
    n_rows = 0
    for tables in spill_file.read_narrow(n_tables=3):
        held.append(tables)
        n_rows += sum(len(table) for table in tables)
        if n_rows >= _ROWS_A_PART:
            yield PatientCounts.from_tables(held)
            held = []
            n_rows = 0
    if held:
        yield PatientCounts.from_tables(held)


def _as_arrow(table: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(table, preserve_index=False, nthreads=1)


def _collect(stage: Stage, column: str) -> pd.DataFrame:
    return driver.collect_packed(stage, column, key="block").to_pandas()


def _merge_group_totals(by_block: pd.DataFrame) -> pd.DataFrame:
    """A row a group. Every block knows all the patients, but only its own pairs."""
    by_group = by_block.groupby("group")
    return by_group.first().assign(distinct_pairs=by_group.distinct_pairs.sum()).reset_index()
