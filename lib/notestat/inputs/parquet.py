"""Parquet: a file, or a folder of parts."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.dataset as ds
from pyspark.sql import DataFrame, SparkSession

from notestat.errors import InputError
from notestat.inputs.columns import Wanted, find_columns
from notestat.inputs.dataframes import select_by_place
from notestat.inputs.table import Table, readable_type
from notestat.spark import parquet
from notestat.store.location import Location
from notestat.store.stages import Tallies, file_fingerprint, fingerprint


def open_parquet(place: Location, wanted: Wanted) -> Table:
    dataset = _dataset(place)
    columns = find_columns(wanted, dataset.schema.names, str(place))
    theirs = {ours: dataset.schema.field(at) for ours, at in columns.items()}
    schema = pa.schema({ours: readable_type(field.type, field.name, str(place)) for ours, field in theirs.items()})

    def batches(_: Tallies) -> Iterator[pa.Table]:
        chosen = {ours: ds.field(field.name) for ours, field in theirs.items()}
        try:
            for batch in dataset.to_batches(columns=chosen, batch_size=10_000, use_threads=False):
                yield pa.table(batch).cast(schema)
        except (pa.ArrowException, OSError):
            raise _unreadable(place) from None

    def frame(spark: SparkSession) -> DataFrame:
        stored = pa.schema({field.name: schema.field(ours).type for ours, field in theirs.items()})
        read = parquet.read(spark, place, stored)  # it moves the columns that are in folder names to the end
        return select_by_place(read, {ours: read.columns.index(field.name) for ours, field in theirs.items()})

    # Spark passes over a file whose name starts with "_" or ".", and fails on a colon.
    name = place.path.rpartition("/")[2]
    spark_can_read = not (name.startswith(("_", ".")) or ":" in place.path) and all(
        field.type in (schema.field(ours).type, pa.large_string()) for ours, field in theirs.items()
    )
    return Table(
        shown=str(place),
        fingerprint=fingerprint([file_fingerprint(place), columns]),
        names={ours: field.name for ours, field in theirs.items()},
        schema=schema,
        location=place,
        batches=batches,
        frame=frame if spark_can_read else None,
    )


def _dataset(place: Location) -> ds.Dataset:
    try:
        if not place.is_folder():
            return ds.dataset(place.path, filesystem=place.filesystem)
        found = ds.dataset(place.path, filesystem=place.filesystem, partitioning="hive")
        if not found.files:
            raise _unreadable(place)
        stored = next(found.get_fragments()).physical_schema.names
        # As text, or the folder patient_id=007 would become patient 7.
        in_folder_names = pa.schema({name: pa.string() for name in found.schema.names if name not in stored})
        partitioning = ds.partitioning(in_folder_names, flavor="hive")
        return ds.dataset(place.path, filesystem=place.filesystem, partitioning=partitioning)
    except (pa.ArrowException, OSError):
        raise _unreadable(place) from None


def _unreadable(place: Location) -> InputError:
    return InputError(
        f"{place} cannot be read as Parquet. It is damaged or in another format, or it is a folder that holds "
        "something other than the parts of one table. Name one CSV or Parquet file, or write it again."
    )
