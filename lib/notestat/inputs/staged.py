"""Handing a table to Spark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from notestat.inputs.doubts import warnings_of, without_doubts
from notestat.inputs.table import Table
from notestat.spark.transfer import parquet
from notestat.store.location import Location
from notestat.store.stages import Counts, Stages

# From here on, a float no longer holds every whole number.
_FIRST_INEXACT = {pa.float32(): 2.0**24, pa.float64(): 2.0**53}
_DECIMAL_LIMIT = 1e38
_SPACES = " \t\r\n\u00a0\ufeff"


@dataclass(frozen=True)
class Staged:
    """A table that Spark can read."""

    frame: Callable[[SparkSession], DataFrame]
    skipped_lines: Counts
    warnings: Sequence[str] = ()


def stage_table(table: Table, stages: Stages, role: str, *, number_as: str | None = None) -> Staged:
    """The table where Spark can read it: in place, or else streamed to a stage of Parquet.

    `number_as` names a further column, of row numbers. Only a stream or a single file gives consecutive ones.
    """
    read_in_place = table.frame
    if read_in_place and not number_as:
        return Staged(read_in_place, {}, table.warnings)
    if read_in_place and number_as and (table.has_row_index or not table.batches):
        return Staged(lambda spark: _numbered(read_in_place(spark), number_as, table), {}, table.warnings)
    return _stream_to_parquet(table, stages, role, number_as)


def as_id(name: str, stored_type: pa.DataType) -> Column:
    """The column as text without surrounding spaces; null where it is blank, or a number that may have been rounded."""
    column = F.col(name)
    if pa.types.is_floating(stored_type) or pa.types.is_decimal(stored_type):  # R and pandas store the id 7 as 7.0
        is_exact = F.abs(column) < _FIRST_INEXACT.get(stored_type, _DECIMAL_LIMIT)
        is_whole = column % 1 == 0
        column = F.when(is_exact & is_whole, column.cast("decimal(38, 0)"))
    trimmed = F.btrim(column.cast("string"), F.lit(_SPACES))
    return F.nullif(trimmed, F.lit("")).alias(name)


def _numbered(frame: DataFrame, name: str, table: Table) -> DataFrame:
    place = F.col("_metadata.row_index") if table.has_row_index else F.monotonically_increasing_id()
    return frame.withColumn(name, place + 1)


def _stream_to_parquet(table: Table, stages: Stages, role: str, number_as: str | None) -> Staged:
    schema = table.schema.append(pa.field(number_as, pa.int64())) if number_as else table.schema

    def write(folder: Location) -> Counts:
        assert table.batches
        skipped_lines: Counts = {}
        n_rows = 0
        with (
            (folder / "rows.parquet").create() as file,
            pq.ParquetWriter(file, schema, use_dictionary=False, write_statistics=False) as writer,
        ):
            for batch in table.batches(skipped_lines):
                if number_as:
                    row_numbers = n_rows + 1 + np.arange(len(batch))
                    batch = batch.append_column(number_as, [row_numbers])
                writer.write_table(batch)
                n_rows += len(batch)
                stages.report(f"{n_rows:,} rows")
        return skipped_lines

    stage = stages.make(role, f"Reading the {role}", [table.fingerprint, number_as], write)
    warnings = [*table.warnings, *warnings_of(stage.counts, table.shown)]
    return Staged(lambda spark: parquet.read(spark, stage.folder, schema), without_doubts(stage.counts), warnings)
