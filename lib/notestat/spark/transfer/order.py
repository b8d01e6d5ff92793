"""Checking that rows come in the order that Spark was asked for, since a stage that relied on it would be wrong.

A key that comes back after its group has ended breaks the order, so comparing each row with the one before finds it.
Spark and Arrow both order integers by value, and binary and plain strings by their bytes. So sort by no other type,
nor by a string that could have the collation of a user's column.
"""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from notestat.spark.failures import RowOrderError


def check_order(
    batches: Iterable[pa.RecordBatch], keys: Sequence[str], *, allow_ties: bool = True
) -> Iterator[pa.RecordBatch]:
    """The `batches` that have rows, each once it is seen to ascend by `keys`. Raises RowOrderError otherwise.

    The first key may be null, in one group at either end.
    """
    last_row: list[pa.RecordBatch] = []
    n_edges_of_nulls = 0
    for batch in batches:
        if len(batch) == 0:
            continue
        rows = pa.Table.from_batches([*last_row, batch]).select(list(keys))
        earlier = rows.slice(0, len(rows) - 1)
        later = rows.slice(1)
        n_edges_of_nulls += _count_true(pc.xor(earlier[keys[0]].is_null(), later[keys[0]].is_null()))
        if n_edges_of_nulls > 1 or not _ascend(earlier, later, allow_ties):
            raise RowOrderError
        last_row = [batch[-1:]]
        yield batch


def _ascend(earlier: pa.Table, later: pa.Table, allow_ties: bool) -> bool:
    """Whether each row of `later` may follow that of `earlier`. A column decides where those before it are tied."""
    is_tied = pa.repeat(True, len(earlier))
    for before, after in zip(earlier.columns, later.columns, strict=True):
        if _count_true(pc.and_(is_tied, pc.greater(before, after))):
            return False
        are_both_null = pc.and_(before.is_null(), after.is_null())
        is_tied = pc.and_(is_tied, pc.coalesce(pc.equal(before, after), are_both_null))
    return allow_ties or not _count_true(is_tied)


def _count_true(mask: pa.Array | pa.ChunkedArray) -> int:
    return pc.sum(mask, min_count=0).as_py()
