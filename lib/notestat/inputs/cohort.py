"""The cohort, as `patient_id` and `group`."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.inputs.columns import Column
from notestat.inputs.sources import as_id, open_table
from notestat.inputs.table import Table
from notestat.schema import BAD_LABEL, CASE, CONTROL

LABEL_SPELLINGS = "1 and 0, true and false, yes and no, or case and control"
_IS_CASE = r"(?iU)^\s*(1([.,]0*)?|true|t|yes|y|cases?)\s*$"
_IS_CONTROL = r"(?iU)^\s*(0([.,]0*)?|false|f|no|n|controls?)\s*$"


def open_cohort(given: object, *, notes: Table, label_col: str, encoding: str) -> Table:
    wanted = {
        "patient_id": Column((notes.names["patient_id"].strip(), "patient_id"), "Give the patient's id that name."),
        "label": Column((label_col,), "Name the column that tells cases from controls with --label-col."),
    }
    return open_table(given, wanted, role="cohort", encoding=encoding)


def select_cohort(frame: DataFrame, table: Table) -> DataFrame:
    label = F.col("label").cast("string")
    group = F.when(label.rlike(_IS_CASE), CASE).when(label.rlike(_IS_CONTROL), CONTROL).otherwise(BAD_LABEL)
    return frame.select(as_id("patient_id", table.schema.field("patient_id").type), group.alias("group"))
