"""Opening whatever the user gave as a table."""

import os
import re
import uuid
from collections.abc import Sequence
from dataclasses import replace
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
from notestat.inputs.formats.note_files import open_note_files
from notestat.inputs.formats.parquet import open_parquet
from notestat.inputs.formats.parts import Format, committed_parts, common_format, format_of, open_parts, parts_of
from notestat.inputs.reading import Quoting, Reading
from notestat.inputs.table import Table
from notestat.spark.failures import on_driver
from notestat.spark.session.current import get_session, running_session
from notestat.store.location import Location, PathLike
from notestat.store.run_folder import RECORD, read_record
from notestat.store.stages import file_fingerprint

TABLE_PREFIX = "table:"

_TABLE_NAME = r"\w+(\.\w+){0,2}"
_TABLE_LOGS = ("_delta_log", ".hoodie")


def existing(path: PathLike, role: str) -> Location:
    """The location of a file, folder or pattern that must exist. `role` says what it was given as."""
    location = Location.parse(path)
    if not os.fspath(path) or not (location.exists() or location.matches()):
        raise InputError(f"There is no file {str(location)!r}. It was given as the {role}. Check the path.")
    return location


def source_fingerprint(path: str) -> str:
    """A text that changes when the source does. For a Spark table it always changes, since nothing tells."""
    if path.startswith(TABLE_PREFIX):
        return uuid.uuid4().hex
    return file_fingerprint(Location.parse(path))


def is_spark_frame(given: object) -> TypeGuard[DataFrame]:
    # In pyspark 3.5, Connect's DataFrame is no subclass of DataFrame.
    return hasattr(type(given), "mapInArrow")


def open_table(
    given: object,
    layouts: Sequence[Layout],
    *,
    role: str,
    encoding: str,
    quoting: Quoting = "doubled",
    patient_pattern: str | None = None,
    master: str | None = None,
) -> Table:
    """The table that a DataFrame, a path or a table's name stands for, with its columns found.

    It is read in the first of `layouts` whose signature it has. The last is the plain one, which has none.
    """
    if isinstance(given, pd.DataFrame):
        return open_pandas(given, layouts, f"The {role} DataFrame")
    if is_spark_frame(given):
        return open_spark(given, layouts, f"The {role} DataFrame")
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"A {type(given).__name__} was given as the {role}. It must be a table. "
            "Pass a path, a pandas DataFrame or a Spark DataFrame."
        )
    if isinstance(given, str):
        frame = _catalogue_table(given, role, master)
        if frame is not None:
            return open_spark(frame, layouts, f"The table {given.removeprefix(TABLE_PREFIX)}")
    return _open_path(existing(given, role), layouts, role, Reading(encoding, quoting, patient_pattern))


def _open_path(source: Location, layouts: Sequence[Layout], role: str, reading: Reading) -> Table:
    if source.is_folder() and (source / RECORD).exists():
        source = _table_of_run(source, role)
    if source.exists() and not source.is_folder():
        return _open_files(source, [source], format_of(source), layouts, role, reading)
    if any((source / log).exists() for log in _TABLE_LOGS):
        raise InputError(
            f"{source} is a Delta or Hudi table. Read as plain Parquet, its replaced rows would count again. "
            f"Name it as {TABLE_PREFIX}NAME, or export it to Parquet."
        )
    parts, warnings = committed_parts(source, parts_of(source))
    file_format = common_format(source, parts)
    if role == "notes" and _is_a_file_a_note(source, parts, file_format, reading):
        return open_note_files(source, parts, layouts[-1], reading)
    return replace(_open_files(source, parts, file_format, layouts, role, reading), warnings=warnings)


def _is_a_file_a_note(source: Location, parts: list[Location], file_format: Format, reading: Reading) -> bool:
    if file_format == "XML":
        return True
    if reading.patient_pattern:
        return file_format == "text" or all(format_of(part) == "other" for part in parts)
    return file_format == "text" and _reaches_into_folders(source)


def _table_of_run(folder: Location, role: str) -> Location:
    """The notes or the cohort that a run of `simulate` or `cohort` wrote."""
    record = read_record(folder)
    name = f"private/{role}.parquet"
    if name not in record["files"]:
        raise InputError(
            f"{folder} is a run of {record['command']}, which wrote no {role}. It was given as the {role}. "
            "Give a table, or the folder of a run that wrote one."
        )
    if not (folder / name).exists():
        raise InputError(
            f"{folder / name} is missing. The {role} cannot be read from a run that was shared without private/. "
            "Give the original folder."
        )
    return folder / name


def _reaches_into_folders(source: Location) -> bool:
    """Whether this is a folder or a pattern such as */*.txt, and not a pattern of files side by side."""
    pattern = source.path[len(source.base().path) + 1 :]
    return source.is_folder() or "/" in pattern


def _open_files(
    source: Location, files: list[Location], file_format: Format, layouts: Sequence[Layout], role: str, reading: Reading
) -> Table:
    if file_format == "archive":
        raise InputError(
            f"{source} is an archive or an old Excel file. The {role} must be a table that can be read as a stream. "
            "Unpack it, or save it as CSV or xlsx."
        )
    if file_format == "workbook" and role == "notes":
        raise InputError(
            f"{source} is a workbook. Excel cuts a cell at 32,767 characters, so notes can lose their ends. "
            "Export them from their source as CSV or Parquet."
        )
    if file_format == "XML":
        raise InputError(
            f"{source} is XML. That is read only as a folder of notes, with a file for each. "
            f"Give such a folder, or export the {role} as CSV or Parquet."
        )
    if file_format == "Parquet":
        return open_parquet(source, files, layouts)
    if file_format == "workbook":
        return open_parts(source, files, lambda file: open_workbook(file, layouts))
    if file_format != "JSON lines":
        return open_parts(source, files, lambda file: open_delimited(file, layouts, reading))
    if fhir.is_fhir(files, role, reading.encoding):
        return fhir.open_fhir(source, files, layouts[-1], role, reading.encoding)
    # JSON writers leave out a key that is null, which it can be in all of a part.
    return open_parts(source, files, lambda file: open_json_lines(file, layouts, reading.encoding), may_differ=True)


def _catalogue_table(given: str, role: str, master: str | None) -> DataFrame | None:
    """The Spark table that `given` names, or None if it is to be taken as a path."""
    if given.startswith(TABLE_PREFIX):
        name = given.removeprefix(TABLE_PREFIX)
        frame = _look_up(get_session(master), name)
        if frame is None:
            raise InputError(
                f"Spark knows no table {name!r}. It was given as the {role}. Check the name, and that this session "
                "reaches your catalogue: spark-submit and Spark Connect do, and a Spark that notestat starts does not."
            )
        return frame

    # A bare name is looked up only where no file has it and a session is running: a mistyped path starts no Spark.
    if not re.fullmatch(_TABLE_NAME, given) or Location.parse(given).exists():
        return None
    session = running_session()
    return _look_up(session, given) if session else None


def _look_up(session: SparkSession, name: str) -> DataFrame | None:
    with on_driver():
        try:
            frame = session.table(name)
            return frame if frame.columns else None  # under Connect, only this looks the name up
        except AnalysisException:
            return None
