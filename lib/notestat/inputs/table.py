"""A user's table, once its columns are found and before its rows are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from notestat.errors import InputError
from notestat.inputs.columns import Column, same_name
from notestat.store.location import Location
from notestat.store.stages import Counts

# Fractional numbers keep their type, since how they read as ids depends on it.
_KEPT_TYPES = (pa.float32(), pa.float64(), pa.int32(), pa.int64(), pa.bool_(), pa.date32())


@dataclass(frozen=True, kw_only=True)
class Table:
    """It has `batches`, which the driver can stream, or a `frame`, which Spark reads in place, or both."""

    shown: str  # how messages name it
    layout: str | None
    has_header: bool = True
    header: tuple[str, ...] = field(default=(), repr=False)  # its cells could be data, so it is never shown
    fingerprint: str
    names: dict[str, str]  # our name for each column -> the user's
    only_describing: tuple[str, ...] = ()  # those of `names` that are read for a summary, and must change no result
    unused_columns: tuple[str, ...] = ()  # the user's columns that are not read, as far as their names may be shown
    n_unused_columns: int = 0  # all of those, shown or not
    schema: pa.Schema  # under our names
    is_synthetic: bool = False
    reads_file_names: bool = False  # each file is a note
    has_row_index: bool = False  # it is one Parquet file, so `frame` can tell the place of each row
    location: Location | None = None
    warnings: tuple[str, ...] = ()  # those that opening it gave
    n_rows: int | None = None  # where the source says so without being read
    session: SparkSession | None = None
    batches: Callable[[Counts], Iterator[pa.Table]] | None = None  # counts the lines that it skips
    frame: Callable[[SparkSession], DataFrame] | None = None

    def describe_column(self, ours: str) -> str:
        """The words with which a message about one of its columns starts."""
        return f"The column {self.names[ours]!r} of {self.shown}"

    def has_column(self, name: str) -> bool:
        """Whether the user's header has that column, read or not."""
        return self.has_header and any(same_name(cell, name) for cell in self.header)

    def holds_text(self, ours: str) -> bool:
        return self.schema.field(ours).type == pa.string()


def readable_type(stored: pa.DataType, column: str, source: str, wanted: Column) -> pa.DataType:
    """The type in which a column goes to Spark: text, unless it is one of a few types that are kept."""
    if pa.types.is_dictionary(stored):
        return readable_type(stored.value_type, column, source, wanted)
    has_unwanted_dates = pa.types.is_temporal(stored) and not wanted.may_hold_dates
    if pa.types.is_nested(stored) or has_unwanted_dates:
        raise InputError(
            f"The column {column!r} of {source} holds dates, lists or records. Ids, notes and labels are text or "
            "numbers. Name another column, or turn this one into text."
        )
    if stored in _KEPT_TYPES or pa.types.is_decimal128(stored):
        return stored
    return pa.string()
