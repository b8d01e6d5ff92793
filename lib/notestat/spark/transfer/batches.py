"""Running a kernel over a DataFrame's Arrow batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from notestat.disclosure import IS_DEBUGGING
from notestat.schema import Ints
from notestat.spark.failures import in_worker
from notestat.spark.transfer.order import check_order

Group = TypeVar("Group")
Kernel = Callable[[pa.Table], Iterable[pa.Table]]


def map_batches(frame: DataFrame, kernel: Kernel, schema: pa.Schema) -> DataFrame:
    """The rows that `kernel` gives for each batch of `frame`, in the types of `schema`. Lazy."""
    return map_regrouped(frame, lambda batches: map(pa.table, batches), kernel, schema)


def map_whole_groups(frame: DataFrame, key: str, kernel: Kernel, schema: pa.Schema, *, min_bytes: int = 0) -> DataFrame:
    """As `map_batches`, but all rows with one `key` are side by side in one table, with as many other keys as fit.

    Unlike `applyInPandas`, this costs no Python call for each key. `key` has a type that `check_order` takes.
    """
    ordered = frame.repartition(key).sortWithinPartitions(key)
    return map_regrouped(ordered, lambda batches: whole_groups(batches, key, min_bytes), kernel, schema)


def map_regrouped(
    frame: DataFrame,
    regroup: Callable[[Iterable[pa.RecordBatch]], Iterator[Group]],
    kernel: Callable[[Group], Iterable[pa.Table]],
    schema: pa.Schema,
) -> DataFrame:
    """The rows that `kernel` gives for each group that `regroup` makes of a task's batches. Lazy."""
    is_debugging = IS_DEBUGGING.get()  # here, since a worker does not have the driver's context

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with in_worker(is_debugging=is_debugging):
            for group in regroup(batches):
                for result in kernel(group):
                    yield from result.cast(schema).to_batches()

    return frame.mapInArrow(run, from_arrow_schema(schema))


def whole_groups(batches: Iterable[pa.RecordBatch], key: str, min_bytes: int) -> Iterator[pa.Table]:
    """Tables of about `min_bytes` or more that cut no group. Raises RowOrderError unless `key` ascends."""
    held: list[pa.RecordBatch] = []
    n_bytes = 0
    for batch in check_order(batches, [key]):
        n_bytes += batch.nbytes
        last_group_start = group_bounds(batch[key])[-2]  # that group may go on in the next batch
        opens_with_new_key = bool(held) and not held[-1][key][-1].equals(batch[key][0])
        has_whole_group = last_group_start > 0 or opens_with_new_key
        if has_whole_group and n_bytes >= min_bytes:
            yield pa.Table.from_batches([*held, batch[:last_group_start]])
            held = [batch[last_group_start:]]
            n_bytes = held[0].nbytes
        else:
            held.append(batch)
    if held:
        yield pa.Table.from_batches(held)


def group_bounds(keys: pa.Array | pa.ChunkedArray) -> Ints:
    """Where each run of equal keys starts, and where the last one ends."""
    return np.append(0, pc.run_end_encode(as_one_array(keys)).run_ends)


def as_one_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """`column` in one piece, copied only if it has several."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
