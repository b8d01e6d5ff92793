"""Running a kernel over a DataFrame's Arrow batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from notestat.schema import Ints
from notestat.spark.failures import in_worker

Group = TypeVar("Group")
Kernel = Callable[[pa.Table], Iterable[pa.Table]]


def map_batches(frame: DataFrame, kernel: Kernel, schema: pa.Schema) -> DataFrame:
    return map_regrouped(frame, lambda batches: (pa.table(batch) for batch in batches), kernel, schema)


def map_whole_groups(frame: DataFrame, key: str, kernel: Kernel, schema: pa.Schema, *, min_bytes: int = 0) -> DataFrame:
    """As `map_batches`, but all rows with one `key` are side by side in one table, with as many other keys as fit.

    Unlike `applyInPandas`, this costs no Python call for each key.
    """
    ordered = frame.repartition(key).sortWithinPartitions(key)
    return map_regrouped(ordered, lambda batches: whole_groups(batches, key, min_bytes), kernel, schema)


def map_regrouped(
    frame: DataFrame,
    regroup: Callable[[Iterable[pa.RecordBatch]], Iterator[Group]],
    kernel: Callable[[Group], Iterable[pa.Table]],
    schema: pa.Schema,
) -> DataFrame:
    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with in_worker():
            for group in regroup(batches):
                for result in kernel(group):
                    yield from result.cast(schema).to_batches()

    return frame.mapInArrow(run, from_arrow_schema(schema))


def whole_groups(batches: Iterable[pa.RecordBatch], key: str, min_bytes: int) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    n_bytes = 0
    for batch in filter(len, batches):
        n_bytes += batch.nbytes
        last_group = group_bounds(batch[key])[-2]  # it may go on in the next batch
        starts_here = last_group > 0 or (held and not held[-1][key][-1].equals(batch[key][0]))
        if starts_here and n_bytes >= min_bytes:
            yield pa.Table.from_batches([*held, batch[:last_group]])
            held = [batch[last_group:]]
            n_bytes = held[0].nbytes
        else:
            held.append(batch)
    if held:
        yield pa.Table.from_batches(held)


def group_bounds(keys: pa.Array | pa.ChunkedArray) -> Ints:
    """Where each run of equal keys starts, and where the last one ends."""
    return np.append(0, pc.run_end_encode(as_one_array(keys)).run_ends)


def as_one_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
