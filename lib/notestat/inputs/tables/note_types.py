"""The notes' types. A title, or a column that was named by mistake, can hold a name or a note."""

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.inputs.table import Table

_LONGEST_SHOWN = 60
_MIN_PATIENTS = 11
_FROM_A_FIXED_LIST = {"note_type", "category", "note_class_concept_id", "ip_note_type_c"}


def count_note_types(notes: DataFrame) -> DataFrame:
    cut = F.substring(F.coalesce("note_type", F.lit("")), 1, 1000).alias("note_type")
    return notes.groupBy(cut).agg(F.count("*").alias("n_notes"), F.count_distinct("patient_id").alias("n_patients"))


def type_key(name: str) -> str:
    return " ".join(name.casefold().split())


def showable_types(types: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Of `count_note_types`, the commonest first."""
    is_safe = (types.n_patients >= _MIN_PATIENTS) | (table.names["note_type"].lower() in _FROM_A_FIXED_LIST)
    is_name = types.note_type.str.len().between(1, _LONGEST_SHOWN) & types.note_type.map(str.isprintable)
    return types[is_safe & is_name].sort_values(["n_notes", "note_type"], ascending=[False, True])
