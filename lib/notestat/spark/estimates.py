"""From tokens to estimates in two shuffles: by patient to count, then by tile to add up."""

from collections.abc import Iterator
from itertools import pairwise

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from notestat.cooccurrence.counts import PAIRS, PATIENTS, WORDS, PatientCounts
from notestat.cooccurrence.estimates import Estimates, estimate
from notestat.cooccurrence.tiles import Tiling
from notestat.spark import driver
from notestat.spark.batches import group_bounds, map_whole_groups
from notestat.spark.packing import one_row, unpack
from notestat.spark.patients import map_patient_counts
from notestat.store.stages import Stage

_SHARES = pa.schema({"tile": pa.int32(), "patients": pa.binary(), "words": pa.binary(), "pairs": pa.binary()})
_TILES = pa.schema(
    {"tile": pa.int32(), "n_rows": pa.int64(), "pairs": pa.binary(), "words": pa.binary(), "groups": pa.binary()}
)


def estimate_tiles(
    blocks: DataFrame, vocabulary: list[str], tiling: Tiling, *, window: int, n_groups: int, fewest_writers: int
) -> DataFrame:
    n_words = len(vocabulary)

    def share_out(counts: PatientCounts) -> Iterator[pa.Table]:
        for tile, share in tiling.split(counts):
            yield one_row(tile=tile, patients=share.patients, words=share.words, pairs=share.pairs)

    def add_up(shares: pa.Table) -> Iterator[pa.Table]:
        for start, stop in pairwise(group_bounds(shares["tile"])):
            tile, counts = shares["tile"][start].as_py(), _stack(shares[start:stop])
            found = estimate(
                counts,
                n_groups=n_groups,
                n_words=n_words,
                fewest_writers=fewest_writers,
                with_words=tiling.owns_its_words(tile),
            )
            tables = {"pairs": found.pairs, "words": found.words, "groups": found.groups}
            packed = {
                name: pa.Table.from_pandas(table, preserve_index=False, nthreads=1) for name, table in tables.items()
            }
            yield one_row(tile=tile, n_rows=len(found.pairs), **packed)

    shares = map_patient_counts(blocks, vocabulary, share_out, _SHARES, window=window)
    return map_whole_groups(shares, "tile", add_up, _TILES)


def _stack(shares: pa.Table) -> PatientCounts:
    rows = zip(shares["patients"], shares["words"], shares["pairs"], strict=True)
    # Shares arrive in any order. Adding them up in a fixed one repeats a run to the last digit.
    ordered = sorted(rows, key=lambda row: (row[0].as_py(), row[1].as_py()))
    return PatientCounts.stack([PatientCounts(*map(unpack, row, (PATIENTS, WORDS, PAIRS))) for row in ordered])


def collect_estimates(tiles: Stage, tiling: Tiling) -> Estimates:
    sizes = [size for batch in driver.stream(tiles, ["n_rows"]) for size in batch["n_rows"].to_pylist()]
    driver.check_complete(tiles, len(sizes), tiling.n_tiles, "tiles of pairs")
    driver.check_size(sum(sizes), "pairs to report", "Raise --min-patients, or lower --vocab-size.")
    names = ["pairs", "words", "groups"]
    rows = [row for batch in driver.stream(tiles, names, rows=1) for row in zip(*batch.columns, strict=True)]
    pairs, words, groups = (pa.concat_tables(map(unpack, cells)).to_pandas() for cells in zip(*rows, strict=True))
    return Estimates(pairs, words, _merge_totals(groups))


def _merge_totals(by_tile: pd.DataFrame) -> pd.DataFrame:
    """Every tile knows all the patients, but only its own pairs."""
    groups = by_tile.groupby("group")
    return groups.first().assign(distinct_pairs=groups.distinct_pairs.sum()).reset_index()
