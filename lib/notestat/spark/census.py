"""Who is in the notes and in the cohort. It reads the ids alone, so bad input is found before the text is read."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.schema import CASE, CONTROL

_MARKS_OF_NO_VALUE = ["na", "n/a", "nan", "null", "none", "\\n", "."]


def take_census(notes: DataFrame, cohort: DataFrame | None) -> DataFrame:
    """How many `patients` there are of each kind. Patients are of one kind if they have the same number of notes.

    `label` is null for a patient who is not in the cohort. All rows with no id count as one patient.
    An id such as "NULL" `is_doubtful`: it may be how the export wrote a missing one.
    """
    no_label = F.lit(None).cast("string").alias("label")
    rows = notes.select("patient_id", no_label, F.lit(1).alias("notes"), F.lit(0).alias("cohort_rows"))
    if cohort is not None:
        rows = rows.union(cohort.select("patient_id", "label", F.lit(0), F.lit(1)))
    patients = rows.groupBy("patient_id").agg(
        F.min("label").alias("label"),
        F.max("label").alias("last_label"),
        *(F.sum(name).alias(name) for name in ("notes", "cohort_rows")),
    )
    return patients.groupBy(
        "label",
        F.col("notes").alias("notes_each"),
        F.col("patient_id").isNotNull().alias("has_id"),
        (~F.col("label").eqNullSafe(F.col("last_label"))).alias("has_two_labels"),
        F.coalesce(F.lower("patient_id").isin(_MARKS_OF_NO_VALUE), F.lit(False)).alias("is_doubtful"),
    ).agg(F.count("*").alias("patients"), *(F.sum(name).alias(name) for name in ("notes", "cohort_rows")))


def with_groups(notes: DataFrame, cohort: DataFrame | None, groups: dict[str, int]) -> DataFrame:
    """The notes of the cohort's patients, each with its `group`. `cohort` has one row a patient."""
    if cohort is None:
        return notes.withColumn("group", F.lit(0))
    is_case = F.col("label").isin([label for label, group in groups.items() if group == CASE])
    return notes.join(
        cohort.select("patient_id", F.when(is_case, CASE).otherwise(CONTROL).alias("group")), "patient_id"
    )
