"""From tokens to estimates in two shuffles: by patient to count, then by tile to add up."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from notestat.cooccurrence.blocks import PairBlocks
from notestat.cooccurrence.counts import PAIRS, PATIENTS, WORDS, PatientCounts
from notestat.cooccurrence.estimates import Estimates, estimate
from notestat.cooccurrence.totals import total_up
from notestat.cooccurrence.weights import Weighing
from notestat.schema import Floats
from notestat.spark.stages.patients import PatientNotes, map_patients
from notestat.spark.transfer import driver
from notestat.spark.transfer.packing import one_row, unpack
from notestat.spark.transfer.spill_files import PIECES, SpillFile, in_pieces, map_spill_files
from notestat.store.stages import Stage

_ROWS_A_PART = 1_000_000  # a tile is read a part at a time, so its memory does not grow with the patients
_TILES = pa.schema(
    {"tile": pa.int32(), "n_rows": pa.int64(), **dict.fromkeys(["pairs", "words", "groups", "weights"], pa.binary())}
)


def estimate_blocks(
    blocks: DataFrame,
    vocabulary: list[str],
    tiling: PairBlocks,
    *,
    window: int,
    n_groups: int,
    min_patients: int,
    weighing: Weighing | None = None,
) -> DataFrame:
    n_folds = weighing.n_folds if weighing else 1

    def share_out(patients: PatientNotes) -> Iterator[pa.Table]:
        sender = patients.ids["patient_id"][0].as_py()
        for tile, share in tiling.split(patients.count(window)):
            yield in_pieces([share.patients, share.words, share.pairs], key=tile, sender=sender)

    def add_up(shares: SpillFile) -> Iterator[pa.Table]:
        totals = total_up(_parts(shares), n_groups=n_groups, n_words=len(vocabulary), n_folds=n_folds)
        with_words = tiling.owns_its_words(shares.key)
        found = estimate(_parts(shares), totals, min_patients=min_patients, with_words=with_words)
        weights = weighing.of_block(totals) if weighing else pd.DataFrame()
        tables = {"pairs": found.pairs, "words": found.words, "groups": found.groups, "weights": weights}
        packed = {name: pa.Table.from_pandas(table, preserve_index=False, nthreads=1) for name, table in tables.items()}
        yield one_row(tile=shares.key, n_rows=len(found.pairs), **packed)

    return map_spill_files(map_patients(blocks, vocabulary, share_out, PIECES), add_up, _TILES)


def _parts(shares: SpillFile) -> Iterator[PatientCounts]:
    held, n_rows = [], 0
    for tables in shares.read([PATIENTS, WORDS, PAIRS]):
        held.append(PatientCounts(*tables))
        n_rows += sum(map(len, tables))
        if n_rows >= _ROWS_A_PART:
            yield PatientCounts.stack(held)
            held, n_rows = [], 0
    if held:
        yield PatientCounts.stack(held)


def collect_estimates(tiles: Stage, tiling: PairBlocks) -> Estimates:
    sizes = [size for batch in driver.stream(tiles, ["n_rows"]) for size in batch["n_rows"].to_pylist()]
    driver.check_complete(tiles, len(sizes), tiling.n_tiles, "tiles of pairs")
    driver.check_size(sum(sizes), "pairs to report", "Raise --min-patients, or lower --vocab-size.")
    return Estimates(_gather(tiles, "pairs"), _gather(tiles, "words"), _merge_totals(_gather(tiles, "groups")))


def collect_weights(tiles: Stage, weighing: Weighing) -> Floats:
    return weighing.add_up(_gather(tiles, "weights"))


def _gather(tiles: Stage, name: str) -> pd.DataFrame:
    """In the tiles' order, so that sums over them repeat to the last digit."""
    cells = {row["tile"][0].as_py(): row[name][0] for row in driver.stream(tiles, ["tile", name], rows=1)}
    return pa.concat_tables(unpack(cells[tile]) for tile in sorted(cells)).to_pandas()


def _merge_totals(by_tile: pd.DataFrame) -> pd.DataFrame:
    """Every tile knows all the patients, but only its own pairs."""
    groups = by_tile.groupby("group")
    return groups.first().assign(distinct_pairs=groups.distinct_pairs.sum()).reset_index()
