"""A user's table, once its columns are found and before its rows are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from notestat.errors import InputError
from notestat.inputs.columns import Column
from notestat.store.location import Location
from notestat.store.stages import Counts


@dataclass(frozen=True, kw_only=True)
class Table:
    """It has `batches`, which the driver can stream, or a `frame`, which Spark reads in place, or both."""

    shown: str
    layout: str | None
    has_header: bool = True
    fingerprint: str
    names: dict[str, str]  # our name for each column -> the user's
    schema: pa.Schema  # under our names
    is_synthetic: bool = False
    location: Location | None = None
    n_rows: int | None = None  # where the source says so without being read
    session: SparkSession | None = None
    batches: Callable[[Counts], Iterator[pa.Table]] | None = None  # counts the lines that it skips
    frame: Callable[[SparkSession], DataFrame] | None = None


def readable_type(given: pa.DataType, column: str, source: str, wanted: Column) -> pa.DataType:
    """The type in which a column goes to Spark. Fractional numbers keep theirs: how they read as ids depends on it."""
    if pa.types.is_dictionary(given):
        return readable_type(given.value_type, column, source, wanted)
    if pa.types.is_nested(given) or (pa.types.is_temporal(given) and not wanted.may_hold_dates):
        raise InputError(
            f"The column {column!r} of {source} holds dates, lists or records. Ids, notes and labels are text or "
            "numbers. Name another column, or turn this one into text."
        )
    if pa.types.is_float32(given) or pa.types.is_float64(given) or pa.types.is_boolean(given) or given == pa.date32():
        return given
    if pa.types.is_decimal128(given) or (pa.types.is_integer(given) and given in (pa.int32(), pa.int64())):
        return given
    return pa.string()
