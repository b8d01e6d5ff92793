"""What each patient's diagnoses say. Spark finds the distinct codes, the driver matches them, and Spark joins back."""

from dataclasses import dataclass

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.errors import InputError, plural
from notestat.inputs.dates import DateOrder
from notestat.inputs.staged import Staged
from notestat.inputs.table import Table
from notestat.inputs.tables.diagnoses import CODE_COLUMNS, as_text
from notestat.inputs.tables.note_counts import no_id
from notestat.pipeline.dates import with_days
from notestat.pipeline.notes import Notes
from notestat.runs.run import Run, flow
from notestat.runs.staging import hand_to_spark, spark_stage
from notestat.spark.transfer import driver
from notestat.store.run_folder import Record

_KEYS = [*CODE_COLUMNS, "left_out"]


@dataclass(frozen=True)
class Diagnoses:
    table: Table
    frame: DataFrame
    distinct: pd.DataFrame  # the `CODE_COLUMNS`, `left_out` (blank for a row that counts) and `n_rows`


def load_diagnoses(run: Run, table: Table, rows: DataFrame) -> Diagnoses:
    frame = as_text(rows, table, _KEYS)
    counts = [F.count("*").alias("n_rows"), F.count("patient_id").alias("n_ids")]
    stage = spark_stage(
        run, "codes", "Listing the codes", table.fingerprint, lambda: frame.groupBy(*_KEYS).agg(*counts)
    )
    distinct = driver.collect(stage, "distinct codes", "Check which column holds the codes.")
    if distinct.empty:
        raise InputError(f"{table.shown} has no rows. There are no diagnoses to choose from. Check the export.")
    if missing := (distinct.n_rows - distinct.n_ids).sum():
        raise InputError(
            f"{plural(missing, 'row', 'rows')} of {table.shown} {'has' if missing == 1 else 'have'} {no_id(table)}. "
            "A diagnosis must belong to a patient. Remove those rows."
        )
    return Diagnoses(table, frame, distinct.drop(columns="n_ids").sort_values(_KEYS, ignore_index=True))


def flow_of_rows(distinct: pd.DataFrame) -> Record:
    reasons = distinct.left_out.mask((distinct[["left_out", "code", "concept"]] == "").all(axis=1), "no_code")
    return flow(distinct.n_rows.sum(), **distinct.n_rows[reasons != ""].groupby(reasons).sum().to_dict())


def dated(
    run: Run,
    diagnoses: Diagnoses,
    admissions: tuple[Table, Staged] | None,
    notes: Notes | None,
    order: DateOrder | None,
) -> tuple[DataFrame, list[str]]:
    """The diagnoses with a `day`, and where the days came from: their own, or else those of their encounter."""
    table, frame = diagnoses.table, diagnoses.frame
    if "date" in table.names:
        return with_days(run, frame, table, order), [f"the column {table.names['date']}"]
    visits = {}
    if admissions:
        rows = as_text(admissions[1].frame(frame.sparkSession), admissions[0], [])
        visits["the admissions"] = with_days(run, rows, admissions[0], order)
    if notes and "encounter_id" in table.names and {"encounter_id", "date"} <= notes.table.names.keys():
        visits["each admission's first note"] = with_days(run, notes.frame, notes.table, order, notes.fingerprint)
    frame = frame.withColumn("day", F.lit(None).cast("long"))
    for rows in visits.values():
        starts = rows.groupBy("encounter_id").agg(F.min("day").alias("start"))
        frame = frame.join(starts, "encounter_id", "left").withColumn("day", F.coalesce("day", "start")).drop("start")
    return frame, list(visits)


def by_patient(run: Run, frame: DataFrame, roles: pd.DataFrame, notes: Notes | None, inputs: object) -> pd.DataFrame:
    """As `choose_groups` takes them. `roles` has the distinct codes that matter, with `is_match` and `is_excluded`."""
    chosen, shipped = hand_to_spark(run, frame.sparkSession, roles[[*_KEYS, "is_match", "is_excluded"]])
    day = F.when(F.col("is_match"), F.col("day"))
    patients = (
        frame.join(chosen, _KEYS, "left")
        .groupBy("patient_id")
        .agg(
            F.count(F.when(F.col("is_match"), 1)).alias("n_matches"),
            F.count(day).alias("n_dated"),
            F.size(F.collect_set(day)).alias("n_dates"),
            F.min(day).alias("first_day"),
            F.max("is_excluded").alias("is_excluded"),
            F.lit(True).alias("has_rows"),
        )
    )
    if notes:
        writers = notes.frame.select("patient_id", F.lit(True).alias("has_notes")).distinct()
        patients = patients.join(writers, "patient_id", "full")
    else:
        patients = patients.withColumn("has_notes", F.lit(True))
    filled = patients.fillna(False).fillna(0, ["n_matches", "n_dated", "n_dates"])
    stage = spark_stage(run, "diagnosed", "Finding the cases", [inputs, shipped], lambda: filled)
    return driver.collect(stage, "patients", "Take a sample of them.").set_index("patient_id").sort_index()
