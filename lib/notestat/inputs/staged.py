"""Handing a table to Spark."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from notestat.inputs.table import Table
from notestat.spark.transfer import parquet
from notestat.store.location import Location
from notestat.store.stages import Counts, Stages


@dataclass(frozen=True)
class Staged:
    """A table that Spark can read."""

    frame: Callable[[SparkSession], DataFrame]
    skipped_lines: Counts


def stage_table(table: Table, stages: Stages, role: str, *, number_as: str | None = None) -> Staged:
    """Stream the table to Parquet, unless Spark can read it in place. `number_as` names a column of row numbers."""
    batches, in_place = table.batches, table.frame
    if in_place and not number_as:
        return Staged(in_place, {})
    if in_place and number_as and not batches:
        return Staged(lambda spark: in_place(spark).withColumn(number_as, F.monotonically_increasing_id() + 1), {})
    assert batches
    schema = table.schema.append(pa.field(number_as, pa.int64())) if number_as else table.schema

    def write(folder: Location) -> Counts:
        skipped: Counts = {}
        n_rows = 0
        with (
            (folder / "rows.parquet").create() as file,
            pq.ParquetWriter(file, schema, use_dictionary=False, write_statistics=False) as writer,
        ):
            for batch in batches(skipped):
                numbers = np.arange(n_rows, n_rows + len(batch)) + 1
                writer.write_table(batch.append_column(number_as, [numbers]) if number_as else batch)
                n_rows += len(batch)
                stages.report(f"{n_rows:,} rows")
        return skipped

    stage = stages.make(role, f"Reading the {role}", [table.fingerprint, number_as], write)
    return Staged(lambda spark: parquet.read(spark, stage.folder, schema), stage.tallies)


def as_id(name: str, kind: pa.DataType) -> Column:
    """Text without surrounding spaces; null where it is blank, or a number that may have been rounded."""
    column = F.col(name)
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):  # R and pandas store the id 7 as 7.0
        largest = {pa.float32(): 2.0**24, pa.float64(): 2.0**53}.get(kind, 1e38)
        column = F.when((F.abs(column) < largest) & (column % 1 == 0), column.cast("decimal(38, 0)"))
    trimmed = F.btrim(column.cast("string"), F.lit(" \t\r\n\u00a0\ufeff"))
    return F.when(trimmed != "", trimmed).alias(name)
