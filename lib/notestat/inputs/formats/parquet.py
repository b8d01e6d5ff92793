"""Parquet: a file, or a folder of parts."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.dataset as ds
from pyspark.sql import DataFrame, SparkSession

from notestat.errors import InputError
from notestat.inputs.columns import Layout, find_columns, recognise
from notestat.inputs.formats.dataframes import select_by_place
from notestat.inputs.table import Table, readable_type
from notestat.schema import SYNTHETIC
from notestat.spark.transfer import parquet
from notestat.store.location import Location
from notestat.store.stages import Counts, file_fingerprint, fingerprint


def open_parquet(place: Location, files: Sequence[Location], layouts: Sequence[Layout]) -> Table:
    try:
        dataset = _dataset(place, files)
        parts = [(part.physical_schema, part.metadata.num_rows) for part in dataset.get_fragments()]
    except (pa.ArrowException, OSError):
        raise _unreadable(place) from None
    layout = recognise(layouts, dataset.schema.names)
    wanted = layout.columns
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

    def batches(_: Counts) -> Iterator[pa.Table]:
        chosen = {ours: ds.field(field.name) for ours, field in theirs.items()}
        try:
            for batch in dataset.to_batches(columns=chosen, batch_size=10_000, use_threads=False):
                yield pa.table(batch).cast(schema)
        except (pa.ArrowException, OSError):
            raise _unreadable(place) from None

    def frame(spark: SparkSession) -> DataFrame:
        stored = pa.schema({field.name: schema.field(ours).type for ours, field in theirs.items()})
        places = {ours: stored.names.index(field.name) for ours, field in theirs.items()}
        return select_by_place(parquet.read(spark, [place] if place.exists() else files, stored), places)

    # Spark passes over a file whose name starts with "_" or ".", and fails on a colon.
    has_plain_name = not any(file.path.rpartition("/")[2].startswith(("_", ".")) or ":" in file.path for file in files)
    has_plain_types = all(types == {schema.field(ours).type} for ours, types in stored_types.items())
    return Table(
        shown=str(place),
        layout=layout.name,
        fingerprint=fingerprint([file_fingerprint(place), columns]),
        names={ours: field.name for ours, field in theirs.items()},
        schema=schema,
        is_synthetic=SYNTHETIC in (dataset.schema.metadata or {}),
        location=place,
        n_rows=sum(n_rows for _, n_rows in parts),
        batches=batches,
        frame=frame if has_plain_name and has_plain_types else None,
    )


def _dataset(place: Location, files: Sequence[Location]) -> ds.Dataset:
    paths, base = [file.path for file in files], place.base().path
    opened = partial(ds.dataset, paths, filesystem=place.filesystem, partition_base_dir=base)
    if paths == [place.path]:
        return opened()
    stored, every = opened().schema.names, opened(partitioning="hive").schema.names
    # As text, or the folder patient_id=007 would become patient 7.
    in_folder_names = pa.schema({name: pa.string() for name in every if name not in stored})
    return opened(partitioning=ds.partitioning(in_folder_names, flavor="hive"))


def _type_in(stored: pa.Schema, name: str) -> pa.DataType | None:
    if name not in stored.names:
        return None
    return pa.string() if stored.field(name).type == pa.large_string() else stored.field(name).type


def _unreadable(place: Location) -> InputError:
    return InputError(
        f"{place} cannot be read as Parquet. It is damaged or in another format, or it is a folder that holds "
        "something other than the parts of one table. Name the parts by a pattern, or write it again."
    )
