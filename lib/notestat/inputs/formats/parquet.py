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
from notestat.store.location import Location, is_hidden
from notestat.store.stages import Counts, file_fingerprint, fingerprint

_BATCH_ROWS = 10_000
_PANDAS_ROW_NUMBERS = "__index_level_0__"


def open_parquet(source: Location, files: Sequence[Location], layouts: Sequence[Layout]) -> Table:
    """The files as one table. Spark reads them in place if it can, and else the driver streams them."""
    try:
        dataset = _dataset(source, files)
        parts = list(dataset.get_fragments())
        part_schemas = [part.physical_schema for part in parts]
        n_rows = sum(part.metadata.num_rows for part in parts)
    except (pa.ArrowException, OSError):
        raise _unreadable(source) from None

    header = ["" if name == _PANDAS_ROW_NUMBERS else name for name in dataset.schema.names]
    layout = recognise(layouts, header)
    columns = find_columns(layout.columns, header, str(source), is_schema=True)

    types = {}
    spark_can_read = _spark_finds_all(source, files)
    for ours, place in columns.places.items():
        field = dataset.schema.field(place)
        types[ours] = readable_type(field.type, field.name, str(source), layout.columns[ours])
        if _stored_types(source, part_schemas, field.name) != {types[ours]}:
            spark_can_read = False
    schema = pa.schema(types)

    return Table(
        shown=str(source),
        layout=layout.name,
        fingerprint=fingerprint([file_fingerprint(source), columns.places]),
        header=columns.header,
        names=columns.names,
        unused_columns=columns.unused,
        n_unused_columns=columns.n_unused,
        schema=schema,
        is_synthetic=SYNTHETIC in (dataset.schema.metadata or {}),
        has_row_index=len(files) == 1,
        location=source,
        n_rows=n_rows,
        batches=partial(_stream, source, dataset, columns.names, schema),
        frame=partial(_read_in_place, source, files, columns.names, schema) if spark_can_read else None,
    )


def _dataset(source: Location, files: Sequence[Location]) -> ds.Dataset:
    """The files, with the columns that their folders' names give, as in year=2024."""
    paths = [file.path for file in files]
    open_dataset = partial(ds.dataset, paths, filesystem=source.filesystem, partition_base_dir=source.base().path)
    if paths == [source.path]:
        return open_dataset()
    stored_names = open_dataset().schema.names
    all_names = open_dataset(partitioning="hive").schema.names
    # As text, or the folder patient_id=007 would become patient 7.
    in_folder_names = pa.schema({name: pa.string() for name in all_names if name not in stored_names})
    return open_dataset(partitioning=ds.partitioning(in_folder_names, flavor="hive"))


def _stored_types(source: Location, part_schemas: list[pa.Schema], name: str) -> set[pa.DataType]:
    """The types in which the parts store a column: none, if it comes from their folders' names."""
    types = [schema.field(name).type for schema in part_schemas if name in schema.names]
    if 0 < len(types) < len(part_schemas):
        raise InputError(
            f"Some parts of {source} have no column {name!r}. Their rows would look empty. "
            "Give every part the same columns."
        )
    return {pa.string() if stored == pa.large_string() else stored for stored in types}


def _spark_finds_all(source: Location, files: Sequence[Location]) -> bool:
    """Spark passes over a file or a folder whose name starts with "_" or ".", and fails on a colon."""
    above = source.base().parent
    return not any(is_hidden(above.name_of(file.path)) or ":" in file.path for file in files)


def _stream(
    source: Location, dataset: ds.Dataset, names: dict[str, str], schema: pa.Schema, _: Counts
) -> Iterator[pa.Table]:
    renamed = {ours: ds.field(theirs) for ours, theirs in names.items()}
    try:
        for batch in dataset.to_batches(columns=renamed, batch_size=_BATCH_ROWS, use_threads=False):
            yield pa.table(batch).cast(schema)
    except (pa.ArrowException, OSError):
        raise _unreadable(source) from None


def _read_in_place(
    source: Location, files: Sequence[Location], names: dict[str, str], schema: pa.Schema, spark: SparkSession
) -> DataFrame:
    stored_schema = pa.schema({theirs: schema.field(ours).type for ours, theirs in names.items()})
    places = {ours: stored_schema.names.index(theirs) for ours, theirs in names.items()}
    visible = [file for file in source.files() if not is_hidden(source.name_of(file.path))]
    is_whole_source = len(visible) == len(files)  # and not a pattern, or a folder with parts that are left out
    frame = parquet.read(spark, [source] if is_whole_source else files, stored_schema)
    return select_by_place(frame, places)


def _unreadable(source: Location) -> InputError:
    return InputError(
        f"{source} cannot be read as Parquet. It is damaged or in another format, or it is a folder that holds "
        "something other than the parts of one table. Name the parts by a pattern, or write it again. Text files with "
        "no suffix are read as notes with --patient-pattern."
    )
