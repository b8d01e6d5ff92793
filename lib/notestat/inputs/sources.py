"""Opening whatever the user gave as a table."""

import os
import re
import uuid
from collections.abc import Sequence
from typing import TypeGuard

import pandas as pd
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from notestat.errors import InputError
from notestat.inputs.columns import Layout
from notestat.inputs.formats import fhir
from notestat.inputs.formats.dataframes import open_pandas, open_spark
from notestat.inputs.formats.delimited import open_delimited, open_workbook
from notestat.inputs.formats.json_lines import open_json_lines
from notestat.inputs.formats.parquet import open_parquet
from notestat.inputs.formats.parts import Format, common_format, format_of, open_parts, open_text_files, parts_of
from notestat.inputs.table import Table
from notestat.spark.failures import on_driver
from notestat.spark.session.current import get_session, running_session
from notestat.store.location import Location, PathLike
from notestat.store.run_folder import RECORD, locate, read_record
from notestat.store.stages import file_fingerprint

TABLE_PREFIX = "table:"

_READERS = {"JSON lines": open_json_lines, "workbook": open_workbook}


def existing(path: PathLike, role: str) -> Location:
    place = Location.parse(path)
    if not os.fspath(path) or not (place.exists() or place.matches()):
        raise InputError(f"There is no file {str(place)!r}. It was given as the {role}. Check the path.")
    return place


def source_fingerprint(path: str) -> str:
    """Nothing tells whether a Spark table has changed."""
    return uuid.uuid4().hex if path.startswith(TABLE_PREFIX) else file_fingerprint(Location.parse(path))


def open_table(
    given: object, layouts: Sequence[Layout], *, role: str, encoding: str, master: str | None = None
) -> Table:
    """The table is read in the first of `layouts` whose signs it has. The last is the plain one, and has none."""
    if isinstance(given, pd.DataFrame):
        return open_pandas(given, layouts, f"The {role} DataFrame")
    if is_spark_frame(given):
        return open_spark(given, layouts, f"The {role} DataFrame")
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"A {type(given).__name__} was given as the {role}. It must be a table. "
            "Pass a path, a pandas DataFrame or a Spark DataFrame."
        )
    if isinstance(given, str) and (frame := _spark_table(given, role, master)):
        return open_spark(frame, layouts, f"The table {given.removeprefix(TABLE_PREFIX)}")
    source = existing(given, role)
    if source.is_folder() and (source / RECORD).exists():  # a run of `cohort` or `simulate`
        source = locate(source, read_record(source), f"private/{role}.parquet") or source
    if source.exists() and not source.is_folder():
        return _open_files(source, [source], format_of(source), layouts, role, encoding)
    if any((source / log).exists() for log in ("_delta_log", ".hoodie")):
        raise InputError(
            f"{source} is a Delta or Hudi table. Read as plain Parquet, its replaced rows would count again. "
            f"Name it as {TABLE_PREFIX}NAME, or export it to Parquet."
        )
    parts = parts_of(source)
    kind = common_format(source, parts)
    if kind == "text" and role == "notes" and (source.is_folder() or "/" in source.path[len(source.base().path) + 1 :]):
        return open_text_files(source, parts, layouts[-1], encoding)
    return _open_files(source, parts, kind, layouts, role, encoding)


def is_spark_frame(given: object) -> TypeGuard[DataFrame]:
    # In pyspark 3.5, Connect's DataFrame is no subclass of DataFrame.
    return hasattr(type(given), "mapInArrow")


def _open_files(
    source: Location, files: list[Location], kind: Format, layouts: Sequence[Layout], role: str, encoding: str
) -> Table:
    if kind == "archive":
        raise InputError(
            f"{source} is an archive or an old Excel file. The {role} must be a table that can be read as a stream. "
            "Unpack it, or save it as CSV or xlsx."
        )
    if kind == "workbook" and role == "notes":
        raise InputError(
            f"{source} is a workbook. Excel cuts a cell at 32,767 characters, so notes can lose their ends. "
            "Export them from their source as CSV or Parquet."
        )
    if kind == "Parquet":
        return open_parquet(source, files, layouts)
    if kind == "JSON lines" and role in fhir.RESOURCES and any(fhir.first_resource_type(f, encoding) for f in files):
        return fhir.open_fhir(source, files, layouts[-1], role, encoding)
    reader = _READERS.get(kind, open_delimited)
    return open_parts(source, files, lambda file: reader(file, layouts, encoding))


def _spark_table(given: str, role: str, master: str | None) -> DataFrame | None:
    """A bare name is a table only where no file has it and a session is running: a mistyped path starts no Spark."""
    name = given.removeprefix(TABLE_PREFIX)
    session: SparkSession | None = get_session(master) if name != given else None
    if re.fullmatch(r"\w+(\.\w+){0,2}", given) and not Location.parse(given).exists():
        session = running_session()
    if session is None:
        return None
    with on_driver():
        try:
            frame = session.table(name)
            return frame if frame.columns else None  # under Connect, only this looks the name up
        except AnalysisException:
            if name == given:
                return None
            raise InputError(
                f"Spark knows no table {name!r}. It was given as the {role}. Check the name, and that this session "
                "reaches your catalogue: spark-submit and Spark Connect do, and a Spark that notestat starts does not."
            ) from None
