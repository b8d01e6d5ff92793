"""Carrying a whole table through Spark in one cell.

Spark converts, sorts and shuffles row by row, so millions of counts cross it far faster as a few opaque cells.
"""

from typing import IO

import numpy as np
import pyarrow as pa


def pack(table: pa.Table) -> bytes:
    """`table` as an Arrow stream, with each column of integers in the narrowest type that holds it."""
    narrow = pa.table([_narrowed(column) for column in table.columns], names=table.column_names)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, narrow.schema) as writer:
        writer.write_table(narrow)
    return sink.getvalue().to_pybytes()


def unpack(cell: pa.BinaryScalar, schema: pa.Schema | None = None) -> pa.Table:
    """The table in `cell`. Integers come back as int64, or as `schema` says."""
    return widened(read_packed(cell.as_buffer()), schema)


def read_packed(source: pa.Buffer | IO[bytes]) -> pa.Table:
    """The next table in `source`, with its integers still narrow. A file is left at that table's end."""
    return pa.ipc.open_stream(source).read_all()


def widened(table: pa.Table, schema: pa.Schema | None = None) -> pa.Table:
    """`table` with its integers as int64, or as `schema` says."""
    wide = (field.with_type(pa.int64()) if pa.types.is_integer(field.type) else field for field in table.schema)
    return table.cast(schema or pa.schema(wide))


def one_row(**cells: object) -> pa.Table:
    """A table of one row. A cell that is a table is packed; any other is taken as it is."""
    columns = {}
    for name, cell in cells.items():
        columns[name] = [pack(cell) if isinstance(cell, pa.Table) else cell]
    return pa.table(columns)


def _narrowed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_integer(column.type) or len(column) == 0:
        return column
    values = column.drop_null().to_numpy()
    low = int(values.min(initial=0))
    high = int(values.max(initial=0))
    # A signed type holds `high` if it holds -high - 1.
    widest_value = high if low >= 0 else min(low, -high - 1)
    return column.cast(pa.from_numpy_dtype(np.min_scalar_type(widest_value)), safe=False)
