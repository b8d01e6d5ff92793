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
from notestat.spark.transfer.order import check_order
from notestat.spark.transfer.packing import pack, read_packed, widened
from notestat.text.tokens import RaggedArray

PIECES = pa.schema({"key": pa.int32(), "sender": pa.string(), "piece": pa.int32(), "bytes": pa.binary()})
_BYTE = np.dtype(np.uint8)
_ORDER = ["key", "sender", "piece"]
# Spark 3.5 hands Python 10,000 rows at a time, however large they are.
_BYTES_A_PIECE = 4096
_MAX_BYTES_IN_MEMORY = 64 << 20


@dataclass(frozen=True)
class SpillFile:
    """All that was sent to `key`."""

    key: int
    file: IO[bytes]

    def read(self, schemas: Sequence[pa.Schema]) -> Iterator[list[pa.Table]]:
        """Each sender's tables, in the order of the senders' names, so that sums repeat to the last digit."""
        for tables in self.read_narrow(len(schemas)):
            yield list(map(widened, tables, schemas))

    def read_narrow(self, n_tables: int) -> Iterator[list[pa.Table]]:
        """As `read`, with the integers as narrow as they were packed."""
        end = self.file.seek(0, os.SEEK_END)
        self.file.seek(0)
        while self.file.tell() < end:
            yield [read_packed(self.file) for _ in range(n_tables)]


def in_pieces(tables: Sequence[pa.Table], *, key: int, sender: str) -> pa.Table:
    """Rows of `PIECES` that send `tables` to `key`. A sender may send to a key once."""
    packed = np.frombuffer(b"".join(pack(table) for table in tables), _BYTE)
    bounds = np.append(np.arange(0, len(packed), _BYTES_A_PIECE), len(packed))
    pieces = RaggedArray(packed, bounds).as_cells(_BYTE)
    columns = {
        "key": pa.repeat(key, len(pieces)),
        "sender": pa.repeat(sender, len(pieces)),
        "piece": np.arange(len(pieces)),
        "bytes": pieces,
    }
    return pa.table(columns)


def map_spill_files(
    pieces: DataFrame, kernel: Callable[[SpillFile], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    """The rows that `kernel` gives for each key's spill file. Lazy."""
    ordered = pieces.repartition("key").sortWithinPartitions(*_ORDER)
    return map_regrouped(ordered, write_spill_files, kernel, schema)


def write_spill_files(batches: Iterable[pa.RecordBatch]) -> Iterator[SpillFile]:
    """A spill file for each key, which lasts until the next is asked for. Raises RowOrderError unless they ascend."""
    slices = _cut_between_keys(check_order(batches, _ORDER, allow_ties=False))
    for key, slices_of_key in groupby(slices, lambda rows: rows["key"][0].as_py()):
        with tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY, dir=_scratch_folder()) as file:
            for rows in slices_of_key:
                file.write(RaggedArray.from_cells(rows["bytes"], _BYTE).values.data)
            yield SpillFile(key, file)


def _cut_between_keys(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for start, end in pairwise(group_bounds(batch["key"])):
            yield batch[start:end]


def _scratch_folder() -> str | None:
    """The first of the folders that Spark names to its Python workers."""
    return os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None
