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

_ROWS_A_BATCH = 10_000


def open_pandas(frame: pd.DataFrame, layouts: Sequence[Layout], shown: str) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    header = [str(name) for name in frame.columns]
    layout = recognise(layouts, header)
    wanted = layout.columns
    columns = find_columns(wanted, header, shown)
    table = pa.table(
        {ours: _to_arrow(frame.iloc[:, at], header[at], shown, wanted[ours]) for ours, at in columns.items()}
    )

    def batches(_: Counts) -> Iterator[pa.Table]:
        return map(pa.table, table.to_batches(_ROWS_A_BATCH))

    names = {ours: header[at] for ours, at in columns.items()}
    return Table(
        shown=shown,
        layout=layout.name,
        fingerprint=content_fingerprint(table),
        names=names,
        schema=table.schema,
        batches=batches,
    )


def content_fingerprint(table: pa.Table) -> str:
    digest = hashlib.sha256(table.schema.serialize())
    for batch in table.to_batches(_ROWS_A_BATCH):
        digest.update(batch.serialize())
    return digest.hexdigest()


def _to_arrow(column: pd.Series, name: str, shown: str, wanted: Column) -> pa.Array:
    try:
        try:
            values = pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # numbers among the text, as a spreadsheet leaves them
            values = pa.array(column.astype("string"), from_pandas=True)
        return values.cast(readable_type(values.type, name, shown, wanted))
    except (pa.ArrowException, UnicodeError):
        raise InputError(
            f"The column {name!r} of {shown} holds something that is not Unicode text. It was decoded wrongly, or "
            "not at all. Read the file again with its right encoding."
        ) from None


def open_spark(frame: DataFrame, layouts: Sequence[Layout], shown: str) -> Table:
    fields = frame.schema.fields
    layout = recognise(layouts, frame.columns)
    wanted = layout.columns
    columns = find_columns(wanted, frame.columns, shown)
    types = {
        ours: readable_type(arrow_type(fields[at].dataType), fields[at].name, shown, wanted[ours])
        for ours, at in columns.items()
    }
    return Table(
        shown=shown,
        layout=layout.name,
        fingerprint=uuid.uuid4().hex,  # what a DataFrame holds cannot be known without reading it
        names={ours: fields[at].name for ours, at in columns.items()},
        schema=pa.schema(types),
        session=frame.sparkSession,
        frame=lambda _: select_by_place(frame, columns),
    )


def arrow_type(kind: DataType) -> pa.DataType:
    if not isinstance(kind, AtomicType | NullType):
        return pa.struct([])
    return pa.string() if kind.typeName() in {"char", "varchar"} else to_arrow_type(kind)


def select_by_place(frame: DataFrame, columns: dict[str, int]) -> DataFrame:
    """By place, since Spark reads a dot or a backtick in a name as syntax."""
    numbered = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
    return numbered.select(*(F.col(f"c{at}").alias(ours) for ours, at in columns.items()))
