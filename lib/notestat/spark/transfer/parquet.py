"""Spark's side of the store: reading and writing Parquet at a Location."""

import re
from collections.abc import Sequence

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from notestat.errors import InputError
from notestat.store.location import Location
from notestat.store.stages import Stage

# For rows of megabytes. Parquet would otherwise gather a hundred of them before it looks at their size.
_FOR_PACKED_CELLS = {
    "compression": "none",  # the cells are narrow integers, which hardly shrink
    "parquet.block.size": str(16 << 20),
    "parquet.page.size.row.check.min": "1",
    "parquet.enable.dictionary": "false",
    "parquet.column.statistics.enabled": "false",
}


def read(spark: SparkSession, place: Location | Sequence[Location], schema: pa.Schema) -> DataFrame:
    """The rows at one place or several. Spark skips each file or folder within whose name starts with _ or a dot.

    With the schema given, Spark runs no job to find it, and is not upset by other columns' types.
    """
    places = [place] if isinstance(place, Location) else place
    patterns = [_pattern_for(spark, location) for location in places]
    # By default Spark passes over subfolders that are not named key=value, and over files that lie beside such folders.
    return spark.read.schema(from_arrow_schema(schema)).parquet(*patterns, recursiveFileLookup=True)


def read_like(frame: DataFrame, place: Location) -> DataFrame:
    """The rows that `write` made of `frame`."""
    spark = frame.sparkSession
    return spark.read.schema(frame.schema).parquet(_pattern_for(spark, place))


def write(frame: DataFrame, place: Location, *, packed: bool = False) -> None:
    """Write `frame`, and check that the driver sees a committed file. Set `packed` if cells hold whole tables."""
    options = _FOR_PACKED_CELLS if packed else {}
    frame.write.options(**options).parquet(name_for(frame.sparkSession, place))
    committed_files = Stage(place, "", {}).data_files()
    if not any(info.extension == "parquet" for info in committed_files):
        raise InputError(
            f"What Spark wrote to {place} is not there. The driver and the workers must see the same folder. "
            "Put --out and --work-dir on a shared file system."
        )


def name_for(spark: SparkSession, place: Location) -> str:
    """How this Spark names the place. Apache Hadoop knows S3 only as s3a:, and EMR has its own s3:."""
    if not place.shown.startswith("s3:"):
        return place.hadoop_name
    setting = spark.sql("SET fs.s3.impl").collect()[0]  # unlike `spark.conf`, this also looks in Hadoop's files
    if setting["value"] == "<undefined>":
        return place.hadoop_name
    return place.hadoop_name.replace("s3a:", "s3:", 1)


def _pattern_for(spark: SparkSession, place: Location) -> str:
    """The name with wildcards escaped. Spark takes a path that it reads, but not one that it writes, as a glob."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", name_for(spark, place))
