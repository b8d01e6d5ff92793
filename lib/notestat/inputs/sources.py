"""Opening whatever the user gave as a table, and handing it to Spark."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from notestat.errors import InputError
from notestat.inputs.columns import Wanted
from notestat.inputs.dataframes import open_pandas, open_spark
from notestat.inputs.delimited import open_delimited
from notestat.inputs.parquet import open_parquet
from notestat.inputs.table import Table
from notestat.spark import parquet
from notestat.store.location import Location, PathLike
from notestat.store.stages import Stages, Tallies

_PARQUET = (".parquet", ".parq", ".pq", ".parquet.gzip", ".parquet.snappy")
_NOT_TABLES = (".tar", ".tar.gz", ".tar.bz2", ".tgz", ".zip", ".7z", ".xz", ".xls", ".xlsx")


@dataclass(frozen=True)
class Staged:
    """A table that Spark can read."""

    frame: Callable[[SparkSession], DataFrame]
    skipped_lines: Tallies


def existing(path: PathLike, role: str) -> Location:
    place = Location.parse(path)
    if not os.fspath(path) or not place.exists():
        raise InputError(f"There is no file {str(place)!r}. It was given as the {role}. Check the path.")
    return place


def open_table(given: object, wanted: Wanted, *, role: str, encoding: str) -> Table:
    if isinstance(given, pd.DataFrame):
        return open_pandas(given, wanted, f"The {role} DataFrame")
    if is_spark_frame(given):
        return open_spark(given, wanted, f"The {role} DataFrame")
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"A {type(given).__name__} was given as the {role}. It must be a table. "
            "Pass a path, a pandas DataFrame or a Spark DataFrame."
        )
    place = existing(given, role)
    if place.is_folder() or place.path.lower().endswith(_PARQUET):
        return open_parquet(place, wanted)
    if place.path.lower().endswith(_NOT_TABLES):
        raise InputError(
            f"{place} is an archive or a workbook. The {role} must be CSV (plain or gzipped) or Parquet. "
            "Unpack it, or save it as CSV."
        )
    return open_delimited(place, wanted, encoding)


def is_spark_frame(given: object) -> TypeGuard[DataFrame]:
    # In pyspark 3.5, Connect's DataFrame is no subclass of DataFrame.
    return hasattr(type(given), "mapInArrow")


def stage_table(table: Table, stages: Stages, role: str, *, number_as: str | None = None) -> Staged:
    """Stream the table to Parquet, unless Spark can read it in place. `number_as` names a column of row numbers."""
    batches, in_place = table.batches, table.frame
    if in_place and not number_as:
        return Staged(in_place, {})
    if in_place and number_as and not batches:
        return Staged(lambda spark: in_place(spark).withColumn(number_as, F.monotonically_increasing_id() + 1), {})
    assert batches
    schema = table.schema.append(pa.field(number_as, pa.int64())) if number_as else table.schema

    def write(folder: Location) -> Tallies:
        skipped: Tallies = {}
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
