"""The ids of one part of a split: an id a line, or a table whose first column they are. No message quotes one."""

import re

import pandas as pd

from notestat.attrition import Exclusion
from notestat.coding.splits import IdList
from notestat.errors import InputError
from notestat.inputs.columns import Column, Layout
from notestat.inputs.sources import open_table
from notestat.inputs.table import Table
from notestat.inputs.tables.diagnoses import USUAL_COLUMNS
from notestat.store.stages import Counts

_OF_PATIENTS = USUAL_COLUMNS["patient_id"].names
_OF_RECORDS = {
    "encounter": (*USUAL_COLUMNS["encounter_id"].names, "visit_occurrence_id"),
    "note": ("note_id",),
    "patient": (),
}
_OF_EITHER = ("id", "_id", "ids", "doc_id", "case_id")
_FIX = "Give an id a line, under the header patient_id, encounter_id or note_id."


def read_id_list(given: object, role: str, unit: str, patient_col: str | None, encoding: str) -> IdList:
    """The distinct ids. A table with both a record's and a patient's ids gives the record's."""
    names = {
        "record_id": ("record_id", *_OF_RECORDS[unit]),
        "patient_id": (patient_col, *_OF_PATIENTS) if patient_col else _OF_PATIENTS,
        "id": _OF_EITHER,
    }
    columns = {ours: Column(theirs, _FIX, required=False) for ours, theirs in names.items()}
    table = open_table(given, [Layout(columns, names_by_place=_names_by_place)], role=role, encoding=encoding)
    column = next((ours for ours in names if ours in table.names), None)
    if column is None:
        raise InputError(
            f"{table.shown} has no column of {unit}s' or patients' ids. It was given as the {role}. {_FIX}"
        )
    if table.has_column("split"):
        raise InputError(
            f"{table.shown} has a column 'split'. It was given as the {role}, so all of its rows would be in that one "
            "part. Give a list for each part, or join that column to the notes."
        )
    skipped_lines: Counts = {}
    ids = _read_ids(table, column, skipped_lines)
    if ids.empty:
        raise InputError(f"{table.shown} holds no ids. It was given as the {role}. {_FIX}")
    n_lines_above = 0 if table.has_header else skipped_lines.get(Exclusion.ABOVE_HEADER, 0)
    return IdList(table.shown, ids, None if column == "id" else column, n_lines_above)


def _read_ids(table: Table, column: str, skipped_lines: Counts) -> pd.Index:
    if table.batches is None:
        raise InputError(
            f"{table.shown} is in Spark. A list of ids is read on the driver. Pass a file or a pandas table."
        )
    cells = [cell for batch in table.batches(skipped_lines) for cell in batch[column].drop_null().to_pylist()]
    ids = pd.Series(cells, dtype=object).astype(str).str.strip()
    return pd.Index(ids[(ids != "") & (ids != "nan")].unique())


def _names_by_place(cells: list[str]) -> list[str] | None:
    """Our names for a first row that starts with an id: one word with a digit."""
    if not cells or not re.fullmatch(r'[^\s,;|"]*\d[^\s,;|"]*', cells[0].strip()):
        return None
    return ["id", *[""] * (len(cells) - 1)]
