"""Notes, as `patient_id`, `text` and, where they are wanted, `note_id`."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.errors import InputError
from notestat.inputs.columns import Column
from notestat.inputs.sources import as_id, open_table
from notestat.inputs.table import Table


def open_notes(
    given: object,
    *,
    patient_col: str | None,
    text_col: str | None,
    note_col: str | None,
    encoding: str,
    date_col: str | None = None,
    date_fix: str | None = None,
) -> Table:
    """Dates are read only where there is a `date_fix`: what to do if there are none."""
    wanted = {
        "patient_id": Column(
            (patient_col or "patient_id",),
            "Name the patient's id with --patient-col; a note's id there makes each note its own patient.",
        ),
        "text": Column((text_col or "text",), "Name the notes' text with --text-col."),
        "note_id": Column((note_col or "note_id",), "Name the note's id with --note-col.", required=bool(note_col)),
    }
    if date_fix:
        wanted["date"] = Column((date_col or "date",), date_fix, may_hold_dates=True)
    table = open_table(given, wanted, role="notes", encoding=encoding)
    if table.schema.field("text").type != pa.string():
        raise InputError(
            f"The column {table.names['text']!r} of {table.shown} holds no text. The notes are read from it. "
            "Name their column with --text-col."
        )
    if table.names["patient_id"] == table.names["text"]:
        raise InputError(
            f"The column {table.names['text']!r} was named for both the patient and the text. Ids and notes are "
            "different things. Check --patient-col and --text-col."
        )
    return table


def select_notes(frame: DataFrame, table: Table, *, with_note_ids: bool) -> DataFrame:
    columns = [as_id("patient_id", table.schema.field("patient_id").type), F.col("text").cast("string")]
    if "date" in table.names:
        columns.append(F.col("date").cast("string"))
    if with_note_ids:
        columns.append(as_id("note_id", table.schema.field("note_id").type if "note_id" in table.names else pa.int64()))
    return frame.select(*columns)
