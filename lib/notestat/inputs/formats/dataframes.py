"""pandas and Spark DataFrames."""

import hashlib
import uuid
from collections.abc import Iterator, Sequence

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import AtomicType, DataType, NullType

from notestat.errors import InputError
from notestat.inputs.columns import Column, Layout, find_columns, recognise
from notestat.inputs.table import Table, readable_type
from notestat.store.stages import Counts

_BATCH_ROWS = 10_000


def open_pandas(frame: pd.DataFrame, layouts: Sequence[Layout], shown: str) -> Table:
    """A pandas DataFrame as a table. A named index counts as a column."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    header = [str(name) for name in frame.columns]
    layout = recognise(layouts, header)
    columns = find_columns(layout.columns, header, shown, is_schema=True)

    arrays = {}
    for ours, place in columns.places.items():
        arrays[ours] = _to_arrow(frame.iloc[:, place], header[place], shown, layout.columns[ours])
    table = pa.table(arrays)

    def batches(_: Counts) -> Iterator[pa.Table]:
        return map(pa.table, table.to_batches(_BATCH_ROWS))

    return Table(
        shown=shown,
        layout=layout.name,
        fingerprint=content_fingerprint(table),
        header=columns.header,
        names=columns.names,
        unused_columns=columns.unused,
        n_unused_columns=columns.n_unused,
        schema=table.schema,
        batches=batches,
    )


def open_spark(frame: DataFrame, layouts: Sequence[Layout], shown: str) -> Table:
    """A Spark DataFrame as a table. None of its rows is read."""
    layout = recognise(layouts, frame.columns)
    columns = find_columns(layout.columns, frame.columns, shown, is_schema=True)

    types = {}
    for ours, place in columns.places.items():
        field = frame.schema.fields[place]
        types[ours] = readable_type(arrow_type(field.dataType), field.name, shown, layout.columns[ours])

    return Table(
        shown=shown,
        layout=layout.name,
        fingerprint=uuid.uuid4().hex,  # what a DataFrame holds cannot be known without reading it
        header=columns.header,
        names=columns.names,
        unused_columns=columns.unused,
        n_unused_columns=columns.n_unused,
        schema=pa.schema(types),
        session=frame.sparkSession,
        frame=lambda _: select_by_place(frame, columns.places),
    )


def content_fingerprint(table: pa.Table) -> str:
    """A hash of the table's schema and cells."""
    digest = hashlib.sha256(table.schema.serialize())
    for batch in table.to_batches(_BATCH_ROWS):
        digest.update(batch.serialize())
    return digest.hexdigest()


def arrow_type(spark_type: DataType) -> pa.DataType:
    """The Arrow type for a Spark type. An empty record stands for every nested one, as all are refused alike."""
    if not isinstance(spark_type, AtomicType | NullType):
        return pa.struct([])
    if spark_type.typeName() in {"char", "varchar"}:
        return pa.string()
    return to_arrow_type(spark_type)


def select_by_place(frame: DataFrame, places: dict[str, int]) -> DataFrame:
    """The columns at `places`, under our names. Selected by name, a dot or a backtick would be read as syntax."""
    numbers = [f"c{place}" for place in range(len(frame.columns))]
    renamed = [F.col(numbers[place]).alias(ours) for ours, place in places.items()]
    return frame.toDF(*numbers).select(renamed)


def _to_arrow(column: pd.Series, name: str, shown: str, wanted: Column) -> pa.Array:
    try:
        values = _as_array(column)
        return values.cast(readable_type(values.type, name, shown, wanted))
    except (pa.ArrowException, UnicodeError):
        raise InputError(
            f"The column {name!r} of {shown} holds something that is not Unicode text. It was decoded wrongly, or "
            "not at all. Read the file again with its right encoding."
        ) from None


def _as_array(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # numbers among the text, as a spreadsheet leaves them
        return pa.array(column.astype("string"), from_pandas=True)
