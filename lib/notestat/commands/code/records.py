"""From notes and their codes to the records that `code` trains on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.coding.labels import RECORD_KEYS, Labelled, label_records
from notestat.coding.model import Unit
from notestat.commands.code.settings import CodeSettings
from notestat.diagnoses.categories import read_labels
from notestat.diagnoses.codes import ICD9, ICD10, system_named
from notestat.errors import InputError
from notestat.inputs.staged import stage_table
from notestat.inputs.table import Table
from notestat.inputs.tables.diagnoses import CODE_COLUMNS, has_numeric_codes, open_diagnoses, stated_system
from notestat.pipeline import diagnoses as diagnosed
from notestat.pipeline import notes as intake
from notestat.pipeline import tokens as steps
from notestat.pipeline.dates import with_days
from notestat.runs.run import Run, flow
from notestat.runs.staging import hand_to_spark, spark_stage
from notestat.spark.stages import records
from notestat.spark.transfer import driver
from notestat.store.run_folder import Record
from notestat.store.stages import Stage

T = TypeVar("T")

_MAX_TOKENS = 500_000_000  # training takes about 20 bytes for each
_CHARACTERS_A_WORD = 30  # far above the mean, so that the cut falls on words


@dataclass(frozen=True)
class Tables:
    notes: Table
    diagnoses: Table | None
    unit: Unit


def open_tables(settings: CodeSettings, unit: Unit | None = None) -> Tables:
    """`unit` is a saved model's. A flag that names a column serves the diagnoses and the notes, whichever has it."""
    named = {"patient_id": settings.patient_col, "encounter_id": settings.encounter_col}
    diagnoses = None
    if settings.diagnoses is not None:
        reading = settings.model_dump(include={"encoding", "master"})
        diagnoses = open_diagnoses(settings.diagnoses, named | {"code": settings.code_col}, **reading)
    unit = settings.unit or unit or (None if diagnoses else "note")
    also: dict[str, str | None] = {} if unit == "note" else {"date": None, "encounter_id": None}
    if settings.unit == "encounter":
        also["encounter_id"] = "--unit encounter joins the notes of each."
    if settings.codes_col:
        also["codes"] = ""
    in_diagnoses = [ours for ours, name in named.items() if name and diagnoses and diagnoses.names.get(ours) == name]
    notes = intake.open_notes_of(settings, may_lack=in_diagnoses, also=also)
    _check_columns(settings, notes, diagnoses)
    has_encounters = all("encounter_id" in table.names for table in (notes, diagnoses) if table)
    if unit in (None, "encounter"):
        unit = "encounter" if has_encounters else "patient" if diagnoses else "note"
    assert unit
    return Tables(notes, diagnoses, unit)


def load_records(run: Run, settings: CodeSettings, tables: Tables) -> intake.Notes:
    notes = intake.load_notes(run, settings, tables.notes, with_note_ids=True, other_tables=[tables.diagnoses])
    frame = notes.frame
    if tables.unit != "note" and "date" in tables.notes.names:
        frame = with_days(run, frame, tables.notes, settings.date_order, notes.fingerprint)
    return replace(notes, frame=records.with_records(frame, tables.unit), fingerprint=[notes.fingerprint, tables.unit])


def find_labels(run: Run, settings: CodeSettings, tables: Tables, notes: intake.Notes) -> tuple[Labelled, Record]:
    """Also the flow of the diagnoses' rows."""
    counted = notes.frame.groupBy(*RECORD_KEYS).count()
    stage = spark_stage(run, "records", "Listing the records", notes.fingerprint, lambda: counted)
    n_notes = driver.collect(stage, "records", "Train on a sample of the patients.").set_index(RECORD_KEYS)["count"]
    cells, stated, flows = _cells(run, tables, notes, counted)
    distinct = cells[CODE_COLUMNS].drop_duplicates(ignore_index=True)
    version = {9: ICD9, 10: ICD10, None: None}[settings.icd_version]
    named = read_labels(distinct, stated, version, whole=settings.whole_codes).join(distinct, on="row")
    labels = cells.merge(named, on=CODE_COLUMNS).sort_values([*RECORD_KEYS, "label"])
    if labels.empty:
        raise _nothing_joins(tables)
    seed = settings.seed if settings.split_seed is None else settings.split_seed
    choices = settings.model_dump(include={"top_codes", "min_patients"})
    return label_records(n_notes, labels, **choices, seed=seed), flows


def notes_in(run: Run, notes: intake.Notes, chosen: pd.DataFrame) -> intake.Notes:
    """`chosen` are some of `Labelled.records`."""
    ids, shipped = hand_to_spark(run, notes.spark, chosen.index.to_frame())
    frame = notes.frame.drop("codes").join(ids, RECORD_KEYS)
    return replace(notes, frame=frame, n_notes=int(chosen.n_notes.sum()), fingerprint=[notes.fingerprint, shipped])


def stage_tokens(run: Run, corpus: steps.Corpus, words: list[str]) -> Stage:
    title, inputs = f"Gathering the {corpus.whose}records", [corpus.stage, words]
    return spark_stage(run, "gathered", title, inputs, lambda: records.sorted_tokens(corpus.batches, words))


def stage_texts(run: Run, corpus: steps.Corpus, max_tokens: int) -> Stage:
    title, inputs = f"Gathering the {corpus.whose}texts", [corpus.stage, max_tokens]
    n_characters = _CHARACTERS_A_WORD * max_tokens
    return spark_stage(run, "texts", title, inputs, lambda: records.sorted_texts(corpus.notes.frame, n_characters))


def collect(
    labelled: Labelled, stages: list[Stage], stream: Callable[[Stage], Iterator[tuple[pd.DataFrame, list[T]]]]
) -> dict[str, list[T]]:
    """By split, in the order of `labelled.records`."""
    found = np.full(len(labelled.records), None, object)
    for stage in stages:
        for ids, contents in stream(stage):
            for at, content in zip(
                labelled.records.index.get_indexer(pd.MultiIndex.from_frame(ids)), contents, strict=True
            ):
                found[at] = content
    driver.check_complete(stages[-1], sum(content is not None for content in found), len(found), "records")
    return {split: list(found[labelled.records.split == split]) for split in ("train", "validation", "test")}


def check_size(corpora: list[steps.Corpus]) -> None:
    fix = "Train on a sample of the patients, or on one --note-type."
    driver.check_size(sum(corpus.counts["tokens"] for corpus in corpora), "tokens to train on", fix, _MAX_TOKENS)


def _cells(
    run: Run, tables: Tables, notes: intake.Notes, counted: DataFrame
) -> tuple[pd.DataFrame, str | None, Record]:
    """Each record's `CODE_COLUMNS`, the system that a header gives for them, and the flow of the diagnoses."""
    table, fix = tables.diagnoses, "Train on a sample of the patients."
    if table is None:
        own = notes.frame.select(*RECORD_KEYS, F.col("codes").alias("code")).dropna().distinct()
        cells = driver.collect(spark_stage(run, "labels", "", notes.fingerprint, lambda: own), "records", fix)
        return cells.reindex(columns=[*RECORD_KEYS, *CODE_COLUMNS], fill_value=""), _stated_in_notes(tables.notes), {}
    staged = stage_table(table, run.stages, "diagnoses")
    diagnoses = diagnosed.load_diagnoses(run, table, staged.frame(notes.spark))
    rows = diagnoses.frame.withColumn("record_id", F.col(f"{tables.unit}_id")).where(F.col("left_out") == "")
    joined = rows.join(counted, RECORD_KEYS, "left_semi").groupBy(*RECORD_KEYS, *CODE_COLUMNS).count()
    stage = spark_stage(run, "labels", "Joining the codes", [notes.fingerprint, table.fingerprint], lambda: joined)
    cells = driver.collect(stage, "codes of records", fix)
    read = diagnosed.flow_of_rows(diagnoses.distinct)
    n_joined = cells["count"][(cells.code != "") | (cells.concept != "")].sum()
    flows = {"diagnoses": flow(read["read"], **read["left_out"], no_notes=read["used"] - n_joined)}
    return (
        cells,
        stated_system(table),
        flows | {"skipped_lines": notes.skipped_lines | {"diagnoses": staged.skipped_lines}},
    )


def _stated_in_notes(notes: Table) -> str | None:
    return system_named(notes.names["codes"].replace("_", ""))


def _check_columns(settings: CodeSettings, notes: Table, diagnoses: Table | None) -> None:
    if "codes" in notes.names and notes.names["codes"] in (notes.names["patient_id"], notes.names["text"]):
        raise InputError("--codes-col names the column of the patient or the text. Those are no codes. Correct it.")
    is_numeric = "codes" in notes.names and notes.schema.field("codes").type != pa.string()
    if (is_numeric or (diagnoses and has_numeric_codes(diagnoses))) and not settings.whole_codes:
        raise InputError(
            f"The codes of {(diagnoses or notes).shown} are stored as numbers. As numbers 0389 is 389, of another "
            "category. Read or export that column as text. If they are no ICD codes, pass --whole-codes."
        )
    if diagnoses and settings.unit == "encounter" and "encounter_id" not in diagnoses.names:
        raise InputError(
            f"{diagnoses.shown} has no encounters. --unit encounter joins by them. Name them with --encounter-col."
        )


def _nothing_joins(tables: Tables) -> InputError:
    if tables.diagnoses is None:
        return InputError(
            f"No note has a code in the column {tables.notes.names['codes']!r}. There is nothing to learn. "
            "Check --codes-col."
        )
    by_encounter = tables.unit == "encounter"
    return InputError(
        f"No note joins a code of {tables.diagnoses.shown}. They are joined by the patient's id"
        f"{' and the encounter' * by_encounter}, as text: 007 and 7.0 are not 7. Check that both hold the same ids"
        f"{', or pass --unit patient' * by_encounter}."
    )
