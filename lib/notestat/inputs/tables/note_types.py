"""The notes' types. A title, or a column that was named by mistake, can hold a name or a note."""

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.disclosure import MinCellSize

_MAX_TYPE_LENGTH = 1000


def count_note_types(notes: DataFrame) -> DataFrame:
    """Each `note_type`, blank where there is none, with its `n_notes` and `n_patients`."""
    note_type = F.substring(F.coalesce("note_type", F.lit("")), 1, _MAX_TYPE_LENGTH).alias("note_type")
    n_notes = F.count("*").alias("n_notes")
    n_patients = F.count_distinct("patient_id").alias("n_patients")
    return notes.groupBy(note_type).agg(n_notes, n_patients)


def shareable_types(types: pd.DataFrame, min_cell_size: MinCellSize) -> pd.DataFrame:
    """The rows of `count_note_types` that may be shown, the commonest first."""
    shareable = types[min_cell_size.shareable_labels(types.note_type, types.n_patients)]
    return shareable.sort_values(["n_notes", "note_type"], ascending=[False, True])
