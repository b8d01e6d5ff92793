"""Reading run.json, and the files that it lists. docs/reference/run-folder.md describes the format."""

import json
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from notestat.errors import InputError
from notestat.store.csv_tables import from_csv
from notestat.store.location import Location

FORMAT_VERSION = 1
RECORD = "run.json"
REPORT = "report.html"
FIGURES = "figures"
TABLES = "tables"
PRIVATE = "private"

Record = dict[str, Any]


def read_record(folder: Location) -> Record:
    """The content of a finished run's run.json."""
    if not (folder / RECORD).exists():
        raise InputError(
            f"{folder} has no {RECORD}. That file is written last, so this is not a finished run. "
            "Name the --out folder of a command that succeeded."
        )
    record = read_json(folder / RECORD)
    if isinstance(record, dict) and isinstance(record.get("format_version"), int):
        check_version(folder, record["format_version"], FORMAT_VERSION)
        if _lists_its_own_files(record):
            return record
    raise InputError(
        f"{folder / RECORD} is not the record of a notestat run. It was damaged, or another program wrote it. "
        "Name another folder."
    )


def check_version(stored: Location, version: int, newest_known: int) -> None:
    if version > newest_known:
        raise InputError(
            f"{stored} is in format {version}. This notestat reads formats up to {newest_known}. Upgrade notestat."
        )


def read_json(file: Location) -> Any:
    """The file's content, or None if it is not a file of JSON."""
    if file.size() is None:
        return None
    try:
        return json.loads(file.read_text())
    except ValueError:
        return None


def as_json(record: Record) -> str:
    return json.dumps(record, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def are_inner_names(names: object) -> bool:
    """Whether this is a list of relative paths, of which none can lead out of its folder."""
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return False
    return all(part not in ("", ".", "..") for name in names for part in name.split("/"))


def locate(folder: Location, record: Record, name: str) -> Location | None:
    """Where a run's file is. None if the run wrote no such file, or if it is private and was not shared."""
    if name not in record["files"]:
        return None
    place = folder / name
    if name.startswith(f"{PRIVATE}/"):
        return place if _is_at_hand(place) else None
    if not place.exists():
        raise InputError(f"{place} is missing. The run's {RECORD} lists it. Copy the whole run folder.")
    return place


def read_table(folder: Location, record: Record, name: str) -> pd.DataFrame | None:
    """A run's CSV or Parquet table, or None where `locate` gives None."""
    place = locate(folder, record, name)
    if place is None:
        return None
    if name.endswith(".csv"):
        return from_csv(place.read_text())
    return pq.read_table(place.path, filesystem=place.filesystem).to_pandas()


def _lists_its_own_files(record: Record) -> bool:
    """--overwrite removes the listed files, so none may lie outside the folder."""
    parts = record.get("parts", {})
    if not isinstance(parts, dict) or not isinstance(record.get("forms", {}), dict):
        return False
    return all(are_inner_names(names) for names in [record.get("files"), *parts.values()])


def _is_at_hand(private_file: Location) -> bool:
    try:
        return bool(private_file.files())
    except PermissionError:  # another user's run, whose private/ is closed
        return False
