"""Shuffling more tables to one key than memory holds. They wait on the worker's disk, to be read as often as needed."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import IO

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from notestat.spark.transfer.batches import group_bounds, map_regrouped
from notestat.spark.transfer.packing import pack, read_packed

PIECES = pa.schema({"key": pa.int32(), "sender": pa.string(), "piece": pa.int32(), "bytes": pa.binary()})
# Spark 3.5 hands Python 10,000 rows at a time, however large they are.
_BYTES_A_PIECE = 4096
_BYTES_IN_MEMORY = 64 << 20


@dataclass(frozen=True)
class SpillFile:
    key: int
    file: IO[bytes]

    def read(self, schemas: Sequence[pa.Schema]) -> Iterator[list[pa.Table]]:
        """Each sender's tables, in the order of the senders' names, so that sums repeat to the last digit."""
        end = self.file.seek(0, os.SEEK_END)
        self.file.seek(0)
        while self.file.tell() < end:
            yield [read_packed(self.file, schema) for schema in schemas]


def in_pieces(tables: Sequence[pa.Table], *, key: int, sender: str) -> pa.Table:
    """Rows for `map_spill_files`. A sender may send to a key once."""
    packed = b"".join(map(pack, tables))
    pieces = [packed[start : start + _BYTES_A_PIECE] for start in range(0, len(packed), _BYTES_A_PIECE)]
    n = len(pieces)
    return pa.table([pa.repeat(key, n), pa.repeat(sender, n), np.arange(n), pieces], names=PIECES.names)


def map_spill_files(
    pieces: DataFrame, kernel: Callable[[SpillFile], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    ordered = pieces.repartition("key").sortWithinPartitions("key", "sender", "piece")
    return map_regrouped(ordered.select("key", "bytes"), spools, kernel, schema)


def spools(batches: Iterable[pa.RecordBatch]) -> Iterator[SpillFile]:
    runs = (batch[a:b] for batch in filter(len, batches) for a, b in pairwise(group_bounds(batch["key"])))
    scratch = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None  # Spark sets it for its Python workers
    for key, own in groupby(runs, lambda run: run["key"][0].as_py()):
        with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY, dir=scratch) as file:
            for run in own:
                file.write(b"".join(run["bytes"].to_pylist()))
            yield SpillFile(key, file)
