"""Who is in the notes and in the cohort. It reads the ids alone, so bad input is found before the text is read."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

_MARKS_OF_NO_VALUE = ["na", "n/a", "nan", "null", "none", "\\n", "."]


def take_census(notes: DataFrame, cohort: DataFrame | None) -> DataFrame:
    """`patients`, `notes` and `cohort_rows` for each kind of patient: a dozen rows at most.

    `group` is null for a patient who is not in the cohort. All rows with no id count as one patient.
    `doubtful_notes` have an id such as "NULL", which may be how the export wrote a missing one.
    """
    group = F.lit(0 if cohort is None else None).cast("int").alias("group")
    rows = notes.select("patient_id", group, F.lit(1).alias("notes"), F.lit(0).alias("cohort_rows"))
    if cohort is not None:
        rows = rows.union(cohort.select("patient_id", "group", F.lit(0), F.lit(1)))
    sums = [F.sum(name).alias(name) for name in ("notes", "cohort_rows")]
    patients = rows.groupBy("patient_id").agg(F.min("group").alias("group"), *sums)
    return patients.groupBy(
        "group",
        F.col("patient_id").isNotNull().alias("has_id"),
        (F.col("notes") > 0).alias("has_notes"),
        (F.col("cohort_rows") > 1).alias("is_repeated"),
    ).agg(
        F.count("*").alias("patients"),
        *sums,
        F.median("notes").alias("median_notes"),
        F.max("notes").alias("most_notes"),
        F.sum(F.when(F.lower("patient_id").isin(_MARKS_OF_NO_VALUE), F.col("notes")).otherwise(0)).alias(
            "doubtful_notes"
        ),
    )


def with_groups(notes: DataFrame, cohort: DataFrame | None) -> DataFrame:
    """The notes of the cohort's patients, each with its `group`."""
    return notes.withColumn("group", F.lit(0)) if cohort is None else notes.join(cohort, "patient_id")
