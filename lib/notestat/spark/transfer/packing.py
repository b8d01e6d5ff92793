"""Carrying a whole table through Spark in one cell.

Spark converts, sorts and shuffles row by row, so millions of counts cross it far faster as a few opaque cells.
"""

from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def pack(table: pa.Table) -> bytes:
    narrow = pa.table([_narrowed(column) for column in table.columns], names=table.column_names)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, narrow.schema) as writer:
        writer.write_table(narrow)
    return sink.getvalue().to_pybytes()


def unpack(cell: pa.BinaryScalar, schema: pa.Schema | None = None) -> pa.Table:
    return read_packed(cell.as_py(), schema)


def read_packed(source: bytes | IO[bytes], schema: pa.Schema | None = None) -> pa.Table:
    """Integers come back as int64, or as `schema` says. A file is left at the table's end."""
    table = pa.ipc.open_stream(source).read_all()
    widened = [field.with_type(pa.int64()) if pa.types.is_integer(field.type) else field for field in table.schema]
    return table.cast(schema or pa.schema(widened))


def one_row(**cells: object) -> pa.Table:
    """A table's cell is packed; any other is taken as it is."""
    return pa.table({name: [pack(cell) if isinstance(cell, pa.Table) else cell] for name, cell in cells.items()})


def _narrowed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_integer(column.type) or len(column) == 0:
        return column
    low, high = (bound.as_py() for bound in pc.min_max(column).values())
    narrowest = np.min_scalar_type(high if low >= 0 else min(low, -high - 1))
    return column.cast(pa.from_numpy_dtype(narrowest), safe=False)
