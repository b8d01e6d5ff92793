"""From tokens to estimates in two shuffles: by patient to count, then by tile to add up."""

from collections.abc import Iterator
from itertools import pairwise

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from notestat.cooccurrence.counts import PAIRS, PATIENTS, WORDS, PatientCounts
from notestat.cooccurrence.estimates import Estimates, estimate
from notestat.cooccurrence.tiles import Tiling
from notestat.cooccurrence.weights import Weighing
from notestat.schema import Floats
from notestat.spark import driver
from notestat.spark.batches import group_bounds, map_whole_groups
from notestat.spark.packing import one_row, unpack
from notestat.spark.patients import PatientNotes, map_patients
from notestat.store.stages import Stage

_SHARES = pa.schema({"tile": pa.int32(), "patients": pa.binary(), "words": pa.binary(), "pairs": pa.binary()})
_TILES = pa.schema(
    {"tile": pa.int32(), "n_rows": pa.int64(), **dict.fromkeys(["pairs", "words", "groups", "weights"], pa.binary())}
)


def estimate_tiles(
    blocks: DataFrame,
    vocabulary: list[str],
    tiling: Tiling,
    *,
    window: int,
    n_groups: int,
    fewest_writers: int,
    weighing: Weighing | None = None,
) -> DataFrame:
    n_words = len(vocabulary)

    def share_out(patients: PatientNotes) -> Iterator[pa.Table]:
        for tile, share in tiling.split(patients.count(window)):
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
            weights = weighing.of_tile(counts) if weighing else pd.DataFrame()
            tables = {"pairs": found.pairs, "words": found.words, "groups": found.groups, "weights": weights}
            packed = {
                name: pa.Table.from_pandas(table, preserve_index=False, nthreads=1) for name, table in tables.items()
            }
            yield one_row(tile=tile, n_rows=len(found.pairs), **packed)

    shares = map_patients(blocks, vocabulary, share_out, _SHARES)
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
