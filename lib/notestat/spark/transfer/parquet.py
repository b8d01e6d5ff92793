"""Spark's side of the store: reading and writing Parquet at a Location."""

from collections.abc import Sequence

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from notestat.errors import InputError
from notestat.store.location import Location

# For rows of megabytes. Parquet would otherwise gather a hundred of them before it looks at their size.
_FOR_PACKED_CELLS = {
    "parquet.block.size": str(16 << 20),
    "parquet.page.size.row.check.min": "1",
    "parquet.enable.dictionary": "false",
    "parquet.column.statistics.enabled": "false",
}


def read(spark: SparkSession, place: Location | Sequence[Location], schema: pa.Schema) -> DataFrame:
    """With the schema given, Spark runs no job to find it, and is not upset by other columns' types."""
    # By default Spark passes over subfolders that are not named key=value, and over files that lie beside such folders.
    patterns = [each.hadoop_pattern for each in ([place] if isinstance(place, Location) else place)]
    return spark.read.schema(from_arrow_schema(schema)).parquet(*patterns, recursiveFileLookup=True)


def read_like(frame: DataFrame, place: Location) -> DataFrame:
    """What `write` made of `frame`."""
    return frame.sparkSession.read.schema(frame.schema).parquet(place.hadoop_pattern)


def write(frame: DataFrame, place: Location, *, packed: bool = False) -> None:
    frame.write.options(**(_FOR_PACKED_CELLS if packed else {})).parquet(place.hadoop_name)
    if not any(info.extension == "parquet" for info in place.files()):
        raise InputError(
            f"What Spark wrote to {place} is not there. The driver and the workers must see the same folder. "
            "Put --out and --work-dir on a shared file system."
        )
