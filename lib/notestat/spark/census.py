"""Who is in the notes and in the cohort, and which notes repeat. It runs no Python, so bad input is found early."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from notestat.schema import CASE, CONTROL, LEFT_OUT

_MARKS_OF_NO_VALUE = ["na", "n/a", "nan", "null", "none", "\\n", "."]
# `notes` are those that are not left out. Of them, some are `blank`, `repeats` of the patient's own, or `shared`.
_COUNTS = ["rows", "notes_read", "notes", "blank", "repeats", "shared", *LEFT_OUT]


def take_census(notes: DataFrame, cohort: DataFrame | None) -> DataFrame:
    """How many `patients` there are of each kind. Patients are of one kind if they have the same number of notes.

    `label` is null for a patient who is not in the cohort. All rows with no id count as one patient.
    An id such as "NULL" `is_doubtful`: it may be how the export wrote a missing one.
    """
    rows = _distinct_texts(notes, cohort).withColumns({"label": F.lit(None).cast("string"), "cohort_rows": F.lit(0)})
    if cohort is not None:
        listed = cohort.select("patient_id", "label", F.lit(1).alias("cohort_rows"))
        rows = rows.unionByName(listed, allowMissingColumns=True)
    totals = [F.coalesce(F.sum(name), F.lit(0)).alias(name) for name in [*_COUNTS, "cohort_rows"]]
    totals.append(F.coalesce(F.max("longest"), F.lit(0)).alias("longest"))
    patients = rows.groupBy("patient_id").agg(F.min("label").alias("label"), F.max("label").alias("last"), *totals)
    return patients.groupBy(
        "label",
        F.col("notes").alias("notes_each"),
        (F.col("notes_read") > 0).alias("is_read"),
        F.col("patient_id").isNotNull().alias("has_id"),
        (~F.col("label").eqNullSafe(F.col("last"))).alias("has_two_labels"),
        F.coalesce(F.lower("patient_id").isin(_MARKS_OF_NO_VALUE), F.lit(False)).alias("is_doubtful"),
    ).agg(F.count("*").alias("patients"), *totals)


def _distinct_texts(notes: DataFrame, cohort: DataFrame | None) -> DataFrame:
    """`_COUNTS` for each patient and text. Only a hash of the text is shuffled."""
    text, reason, n = F.col("text"), F.col("left_out"), F.col("notes_read")
    digest = F.when(reason.isNull() & text.rlike(r"(?U)\S"), F.xxhash64(text))
    hashed = notes.select("patient_id", "left_out", "n_rows", digest.alias("hash"), F.octet_length(text).alias("size"))
    texts = (
        hashed.repartition("hash")
        .groupBy("hash", "patient_id", "left_out")
        .agg(F.count("*").alias("notes_read"), F.sum("n_rows").alias("rows"), F.max("size").alias("longest"))
    )
    alike = [F.col("hash")]
    if cohort is not None:  # a text that is shared only with patients outside it does no harm
        texts = texts.join(cohort.select("patient_id", F.lit(1).alias("is_in")).distinct(), "patient_id", "left")
        alike.append(F.col("is_in"))
    has_text, n_writers = F.col("hash").isNotNull(), F.count("*").over(Window.partitionBy(*alike))
    return texts.withColumns(
        {
            "notes": F.when(reason.isNull(), n),
            "blank": F.when(reason.isNull() & ~has_text, n),
            "repeats": F.when(has_text, n - 1),
            "shared": F.when(has_text & (n_writers > 1), n),
            "longest": F.when(reason.isNull(), F.col("longest")),
            **{name: F.when(reason == name, n) for name in LEFT_OUT},
        }
    )


def with_groups(notes: DataFrame, cohort: DataFrame | None, groups: dict[str, int]) -> DataFrame:
    """The notes of the cohort's patients, each with its `group`. `cohort` has one row a patient."""
    if cohort is None:
        return notes.withColumn("group", F.lit(0))
    is_case = F.col("label").isin([label for label, group in groups.items() if group == CASE])
    return notes.join(
        cohort.select("patient_id", F.when(is_case, CASE).otherwise(CONTROL).alias("group")), "patient_id"
    )
