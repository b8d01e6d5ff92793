"""Parquet: a file, or a folder of parts."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.dataset as ds
from pyspark.sql import DataFrame, SparkSession

from notestat.errors import InputError
from notestat.inputs.columns import Wanted, find_columns
from notestat.inputs.dataframes import select_by_place
from notestat.inputs.table import Table, readable_type
from notestat.schema import SYNTHETIC
from notestat.spark import parquet
from notestat.store.location import Location
from notestat.store.stages import Tallies, file_fingerprint, fingerprint


def open_parquet(place: Location, wanted: Wanted) -> Table:
    if place.is_folder() and any((place / log).exists() for log in ("_delta_log", ".hoodie")):
        raise InputError(
            f"{place} is a Delta or Hudi table. Read as plain Parquet, its replaced rows would count again. "
            "Read it with Spark and pass the DataFrame, or export it to Parquet."
        )
    try:
        dataset = _dataset(place)
        parts = [(part.physical_schema, part.metadata.num_rows) for part in dataset.get_fragments()]
    except (pa.ArrowException, OSError):
        raise _unreadable(place) from None
    if not parts:
        raise _unreadable(place)
    columns = find_columns(wanted, dataset.schema.names, str(place))
    theirs = {ours: dataset.schema.field(at) for ours, at in columns.items()}
    schema = pa.schema(
        {ours: readable_type(field.type, field.name, str(place), wanted[ours]) for ours, field in theirs.items()}
    )
    stored_types = {ours: {_type_in(stored, field.name) for stored, _ in parts} for ours, field in theirs.items()}
    for ours, types in stored_types.items():
        if None in types and len(types) > 1:
            raise InputError(
                f"Some parts of {place} have no column {theirs[ours].name!r}. Their rows would look empty. "
                "Give every part the same columns."
            )

    def batches(_: Tallies) -> Iterator[pa.Table]:
        chosen = {ours: ds.field(field.name) for ours, field in theirs.items()}
        try:
            for batch in dataset.to_batches(columns=chosen, batch_size=10_000, use_threads=False):
                yield pa.table(batch).cast(schema)
        except (pa.ArrowException, OSError):
            raise _unreadable(place) from None

    def frame(spark: SparkSession) -> DataFrame:
        stored = pa.schema({field.name: schema.field(ours).type for ours, field in theirs.items()})
        places = {ours: stored.names.index(field.name) for ours, field in theirs.items()}
        return select_by_place(parquet.read(spark, place, stored), places)

    # Spark passes over a file whose name starts with "_" or ".", and fails on a colon.
    has_plain_name = not (place.path.rpartition("/")[2].startswith(("_", ".")) or ":" in place.path)
    has_plain_types = all(types == {schema.field(ours).type} for ours, types in stored_types.items())
    return Table(
        shown=str(place),
        fingerprint=fingerprint([file_fingerprint(place), columns]),
        names={ours: field.name for ours, field in theirs.items()},
        schema=schema,
        is_synthetic=SYNTHETIC in (dataset.schema.metadata or {}),
        location=place,
        n_rows=sum(n_rows for _, n_rows in parts),
        batches=batches,
        frame=frame if has_plain_name and has_plain_types else None,
    )


def _dataset(place: Location) -> ds.Dataset:
    if not place.is_folder():
        return ds.dataset(place.path, filesystem=place.filesystem)
    stored = ds.dataset(place.path, filesystem=place.filesystem).schema.names
    every = ds.dataset(place.path, filesystem=place.filesystem, partitioning="hive").schema.names
    # As text, or the folder patient_id=007 would become patient 7.
    in_folder_names = pa.schema({name: pa.string() for name in every if name not in stored})
    partitioning = ds.partitioning(in_folder_names, flavor="hive")
    return ds.dataset(place.path, filesystem=place.filesystem, partitioning=partitioning)


def _type_in(stored: pa.Schema, name: str) -> pa.DataType | None:
    if name not in stored.names:
        return None
    return pa.string() if stored.field(name).type == pa.large_string() else stored.field(name).type


def _unreadable(place: Location) -> InputError:
    return InputError(
        f"{place} cannot be read as Parquet. It is damaged or in another format, or it is a folder that holds "
        "something other than the parts of one table. Name one CSV or Parquet file, or write it again."
    )
