"""What each patient's diagnoses say. Spark finds the distinct codes, the driver matches them, and Spark joins back."""

from dataclasses import dataclass

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from notestat.attrition import Attrition, Exclusion, attrition
from notestat.errors import InputError, plural
from notestat.inputs.dates import DateOrder
from notestat.inputs.table import Table
from notestat.inputs.tables.code_columns import code_columns, one_code_a_row, unread_columns_warning
from notestat.inputs.tables.diagnoses import CODE_COLUMNS, as_text
from notestat.inputs.tables.note_counts import no_id
from notestat.pipeline.dates import with_days
from notestat.pipeline.notes import Notes
from notestat.runs.run import Run
from notestat.runs.staging import hand_to_spark, spark_stage
from notestat.spark.transfer import driver

_KEYS = [*CODE_COLUMNS, "left_out"]
_TOO_MANY_CODES = "Check which column holds the codes."


@dataclass(frozen=True)
class Diagnoses:
    table: Table
    frame: DataFrame  # its rows as text, with all the `CODE_COLUMNS` and `left_out`
    distinct: pd.DataFrame  # the `CODE_COLUMNS`, `left_out` (blank for a row that counts) and `n_rows`
    has_undated_encounters: bool  # whether a row lacks a date, and has an encounter that could give it one


@dataclass(frozen=True)
class DatedDiagnoses:
    frame: DataFrame  # with a `day`, which is null where no date was found
    date_sources: list[str]  # in words, in the order in which they were tried
    fingerprint: object


def load_diagnoses(run: Run, table: Table, rows: DataFrame) -> Diagnoses:
    """The table's `rows` as text, and their distinct codes. A table with no rows, or a row with no id, is refused."""
    _check_further_columns(run, table, rows)
    run.warn(*unread_columns_warning(table))
    frame = one_code_a_row(as_text(rows, table, _KEYS), table)
    counted = frame.groupBy(*_KEYS).agg(
        F.count("*").alias("n_rows"),
        F.count("patient_id").alias("n_with_id"),
        F.max(_lacks_date_of_encounter(table)).alias("is_undated"),
    )
    stage = spark_stage(run, "codes", "Listing the codes", table.fingerprint, lambda: counted)
    distinct = driver.collect(stage, "distinct codes", _TOO_MANY_CODES)
    if distinct.empty:
        raise InputError(f"{table.shown} has no rows. There are no diagnoses to choose from. Check the export.")
    n_without_id = (distinct.n_rows - distinct.n_with_id)[distinct.left_out == ""].sum()
    if n_without_id:
        verb = "has" if n_without_id == 1 else "have"
        raise InputError(
            f"{plural(n_without_id, 'row', 'rows')} of {table.shown} {verb} {no_id(table)}. "
            "A diagnosis must belong to a patient. Remove those rows."
        )
    has_undated_encounters = bool(distinct.is_undated.any())
    distinct = distinct.drop(columns=["n_with_id", "is_undated"]).sort_values(_KEYS, ignore_index=True)
    return Diagnoses(table, frame.where(F.col("patient_id").isNotNull()), distinct, has_undated_encounters)


def _lacks_date_of_encounter(table: Table) -> Column:
    if "encounter_id" not in table.names:
        return F.lit(False)
    has_date = F.coalesce(F.col("date").rlike(r"\d"), F.lit(False)) if "date" in table.names else F.lit(False)
    return F.col("encounter_id").isNotNull() & ~has_date


def _check_further_columns(run: Run, table: Table, rows: DataFrame) -> None:
    """Beside a column of text, a numeric one must be empty. pandas and R give that type to a column with no value."""
    numeric = [ours for ours in code_columns(table) if not table.holds_text(ours)]
    if not numeric or "code" in numeric:  # the commands judge a table whose first codes are numbers
        return
    n_filled = [F.count(F.when(F.col(ours).cast("string") != "NaN", 1)).alias(ours) for ours in numeric]
    stage = spark_stage(run, "filled", "", table.fingerprint, lambda: rows.agg(*n_filled))
    for ours, n_cells in driver.collect(stage, "columns").iloc[0].items():
        if n_cells:
            raise InputError(
                f"{table.describe_column(str(ours))} has codes that are stored as numbers. As numbers 042 is 42 and "
                "250.00 is 250. Read or export that column as text."
            )


def diagnosis_attrition(distinct: pd.DataFrame) -> Attrition:
    """The attrition of the diagnoses' rows, from `Diagnoses.distinct`."""
    has_no_code = (distinct.left_out == "") & (distinct.code == "") & (distinct.concept == "")
    reasons = distinct.left_out.mask(has_no_code, Exclusion.NO_CODE.value)
    n_rows_by_reason = distinct.n_rows[reasons != ""].groupby(reasons).sum()
    return attrition(distinct.n_rows.sum(), {Exclusion(reason): n for reason, n in n_rows_by_reason.items()})


def count_codes(run: Run, diagnoses: Diagnoses) -> pd.DataFrame:
    """Each `code` and `concept` of the rows that count, with its `n_rows` and `n_patients`."""
    rows = diagnoses.frame.where(F.col("left_out") == "")
    totals = [F.count("*").alias("n_rows"), F.count_distinct("patient_id").alias("n_patients")]
    counted = rows.groupBy("code", "concept").agg(*totals)
    stage = spark_stage(run, "coded", "", diagnoses.table.fingerprint, lambda: counted)
    return driver.collect(stage, "distinct codes", _TOO_MANY_CODES)


def date_diagnoses(
    run: Run,
    diagnoses: Diagnoses,
    admissions: tuple[Table, DataFrame] | None,
    notes: Notes | None,
    order: DateOrder | None,
) -> DatedDiagnoses:
    """Each diagnosis with its own date, or else that of its admission, or else of its first note."""
    table = diagnoses.table
    fingerprint: list[object] = [table.fingerprint, order]
    frame = diagnoses.frame.withColumn("day", F.lit(None).cast("long"))
    own_dates = []
    if "date" in table.names:
        frame = with_days(run, diagnoses.frame, table, order)
        own_dates.append(f"the column {table.names['date']}")
    if own_dates and not diagnoses.has_undated_encounters:
        return DatedDiagnoses(frame, own_dates, fingerprint)

    dated_encounters = {}
    if admissions:
        admission_table, rows = admissions
        dated_encounters["the admissions"] = with_days(run, as_text(rows, admission_table, []), admission_table, order)
        fingerprint.append(admission_table.fingerprint)
    if notes and "encounter_id" in table.names and {"encounter_id", "date"} <= notes.table.names.keys():
        try:
            dated_notes = with_days(run, notes.frame, notes.table, order, notes.fingerprint)
        except InputError as error:
            if not own_dates:
                raise
            run.warn(f"The notes could not date the diagnoses that have no date. {error}")
        else:
            dated_encounters["each admission's first note"] = dated_notes
            fingerprint.append(notes.fingerprint)

    for encounters in dated_encounters.values():
        starts = encounters.groupBy("encounter_id").agg(F.min("day").alias("start"))
        frame = frame.join(starts, "encounter_id", "left")
        frame = frame.withColumn("day", F.coalesce("day", "start")).drop("start")
    return DatedDiagnoses(frame, [*own_dates, *dated_encounters], fingerprint)


def summarise_patients(run: Run, dated: DatedDiagnoses, code_roles: pd.DataFrame, notes: Notes | None) -> pd.DataFrame:
    """A row for each patient in the diagnoses or the notes, by id, as `choose_groups` takes them.

    `code_roles` has the distinct codes that matter, with `is_match` and `is_excluded`. A patient `is_suspected` if
    any row matches, even an unconfirmed one.
    """
    spark = dated.frame.sparkSession
    roles, roles_stage = hand_to_spark(run, spark, code_roles[[*_KEYS, "is_match", "is_excluded"]])
    rows = dated.frame.join(roles, _KEYS, "left")
    is_confirmed_match = F.col("is_match") & (F.col("left_out") == "")
    day_of_match = F.when(is_confirmed_match, F.col("day"))
    patients = rows.groupBy("patient_id").agg(
        F.count(F.when(is_confirmed_match, 1)).alias("n_matches"),
        F.max("is_match").alias("is_suspected"),
        F.count(day_of_match).alias("n_dated"),
        F.size(F.collect_set(day_of_match)).alias("n_dates"),
        F.min(day_of_match).alias("first_day"),
        F.max("is_excluded").alias("is_excluded"),
        F.lit(True).alias("has_rows"),
    )
    if notes:
        with_notes = notes.frame.select("patient_id", F.lit(True).alias("has_notes")).distinct()
        patients = patients.join(with_notes, "patient_id", "full")
    else:
        patients = patients.withColumn("has_notes", F.lit(True))
    patients = patients.fillna(False).fillna(0, ["n_matches", "n_dated", "n_dates"])

    inputs = [dated.fingerprint, roles_stage, notes.fingerprint if notes else None]
    stage = spark_stage(run, "diagnosed", "Finding the cases", inputs, lambda: patients)
    return driver.collect(stage, "patients", "Take a sample of them.").set_index("patient_id").sort_index()
