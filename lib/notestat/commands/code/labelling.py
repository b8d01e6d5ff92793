"""Finding each record's codes, in the notes' own column or in a table of diagnoses."""

from dataclasses import dataclass, field

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.attrition import Exclusion, attrition
from notestat.coding.labels import RECORD_KEYS, LabelledRecords, label_records
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.diagnoses.categories import read_labels
from notestat.diagnoses.codes import ICD9, ICD10, system_named
from notestat.diagnoses.lost_zeros import NumericCodes
from notestat.diagnoses.procedures import names_procedures, procedure_forms
from notestat.errors import InputError
from notestat.inputs.staged import stage_table
from notestat.inputs.table import Table
from notestat.inputs.tables.code_columns import stated_system
from notestat.inputs.tables.diagnoses import CODE_COLUMNS
from notestat.inputs.tables.id_checks import check_joined_ids, id_rows
from notestat.pipeline.diagnoses import diagnosis_attrition, load_diagnoses
from notestat.pipeline.notes import Notes
from notestat.pipeline.scores import dataset_name
from notestat.report.supervised.records import Categories
from notestat.run_record import RunCounts
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.spark.transfer import driver

_ICD_VERSIONS = {9: ICD9, 10: ICD10, None: None}
_IF_TOO_MANY = "Train on a sample of the patients."


@dataclass(frozen=True)
class Labelling:
    labelled: LabelledRecords
    categories: Categories | None  # where codes were cut
    counts: RunCounts  # of the diagnoses' rows, where there are any


@dataclass(frozen=True)
class _CodeCells:
    rows: pd.DataFrame  # RECORD_KEYS and CODE_COLUMNS
    table: Table
    column_name: str  # the user's
    stated_system: str | None  # by the header
    counts: RunCounts = field(default_factory=RunCounts)
    id_warnings: list[str] = field(default_factory=list)


def find_labels(run: Run, settings: CodeSettings, sources: Sources, notes: Notes) -> Labelling:
    """The records' codes and their split."""
    records = notes.frame.groupBy(*RECORD_KEYS).count()
    stage = spark_stage(run, "records", "Listing the records", notes.fingerprint, lambda: records)
    n_notes = driver.collect(stage, "records", _IF_TOO_MANY).set_index(RECORD_KEYS)["count"]
    if sources.diagnoses:
        cells = _cells_of_diagnoses(run, sources.diagnoses, f"{sources.unit}_id", notes, records, n_notes)
    else:
        cells = _cells_of_notes(run, notes)

    distinct = cells.rows[CODE_COLUMNS].drop_duplicates(ignore_index=True)
    labels = read_labels(distinct, cells.stated_system, _ICD_VERSIONS[settings.icd_version], whole=settings.whole_codes)
    record_labels = cells.rows.merge(labels.table.join(distinct, on="row"), on=CODE_COLUMNS)
    if record_labels.empty:
        raise _nothing_joins(sources, cells.id_warnings)
    run.warn(*cells.id_warnings)
    categories = None
    if labels.is_any_cut:
        categories = Categories(codes=labels.n_icd_codes, categories=labels.n_categories)
        _warn_of_procedures(run, cells, distinct)
        run.warn(*NumericCodes.of(cells.rows.assign(n_rows=1), cells.stated_system).warnings())

    labelled = label_records(
        n_notes,
        record_labels.sort_values([*RECORD_KEYS, "label"]),
        top_codes=settings.top_codes,
        min_cell_size=settings.min_cell_size,
        seed=settings.seed if settings.split_seed is None else settings.split_seed,
    )
    return Labelling(labelled, categories, cells.counts)


def _cells_of_notes(run: Run, notes: Notes) -> _CodeCells:
    codes = notes.frame.select(*RECORD_KEYS, F.col("codes").alias("code")).dropna().distinct()
    stage = spark_stage(run, "labels", "", notes.fingerprint, lambda: codes)
    rows = driver.collect(stage, "records", _IF_TOO_MANY)
    rows = rows.reindex(columns=[*RECORD_KEYS, *CODE_COLUMNS], fill_value="")
    column_name = notes.table.names["codes"]
    return _CodeCells(rows, notes.table, column_name, system_named(column_name.replace("_", "")))


def _cells_of_diagnoses(
    run: Run, table: Table, record_column: str, notes: Notes, records: DataFrame, n_notes: pd.Series
) -> _CodeCells:
    staged = stage_table(table, run.stages, "diagnoses")
    run.warn(*staged.warnings)
    diagnoses = load_diagnoses(run, table, staged.frame(notes.spark))
    usable = diagnoses.frame.withColumn("record_id", F.col(record_column)).where(F.col("left_out") == "")
    joined = usable.join(records, RECORD_KEYS, "left_semi").groupBy(*RECORD_KEYS, *CODE_COLUMNS).count()
    stage = spark_stage(run, "labels", "Joining the codes", [notes.fingerprint, table.fingerprint], lambda: joined)
    rows = driver.collect(stage, "codes of records", _IF_TOO_MANY)

    before_join = diagnosis_attrition(diagnoses.distinct)
    has_code = (rows.code != "") | (rows.concept != "")
    left_out = {Exclusion(reason): n for reason, n in before_join["left_out"].items()}
    without_notes = {Exclusion.NO_NOTES: before_join["used"] - rows["count"][has_code].sum()}
    counts = RunCounts(
        diagnoses=attrition(before_join["read"], left_out, without_notes),
        skipped_lines=notes.skipped_lines | {"diagnoses": staged.skipped_lines},
    )
    id_warnings = _check_ids(run, usable, table, record_column, n_notes)
    return _CodeCells(rows, table, table.names.get("code", ""), stated_system(table), counts, id_warnings)


def _check_ids(run: Run, diagnoses: DataFrame, table: Table, record_column: str, n_notes: pd.Series) -> list[str]:
    """Warnings of ids that miss the notes' for how they are written. `n_notes` is by RECORD_KEYS."""
    listed = diagnoses.select(*RECORD_KEYS).distinct()
    stage = spark_stage(run, "ids", "", [table.fingerprint, record_column], lambda: listed)
    ids = driver.collect(stage, "records of the diagnoses", _IF_TOO_MANY)
    nouns = {"patient_id": "id"}
    if record_column == "encounter_id":
        nouns["record_id"] = "encounter id"
    warnings = []
    for key, noun in nouns.items():
        rows = id_rows(n_notes.index.unique(key).dropna(), ids[key].dropna().unique())
        warnings += check_joined_ids(rows, table.shown, noun)
    return warnings


def _warn_of_procedures(run: Run, cells: _CodeCells, distinct: pd.DataFrame) -> None:
    signs = []
    if names_procedures(dataset_name(cells.table)):
        signs.append("the file's name says so")
    if names_procedures(cells.column_name):
        signs.append("the column's name says so")
    if any(map(names_procedures, distinct.system.unique())):
        signs.append("the column of code systems says so")
    signs += [f"some have the form of {kind}" for kind in procedure_forms(distinct.code)]
    if signs:
        run.warn(
            f"These codes may be of procedures: {', and '.join(signs)}. They were read as diagnosis codes and cut to "
            "categories, which merges unrelated procedures under a disease's code. Pass --whole-codes to keep them "
            "apart."
        )


def _nothing_joins(sources: Sources, causes: list[str]) -> InputError:
    if sources.diagnoses is None:
        return InputError(
            f"No note has a code in the column {sources.notes.names['codes']!r}. There is nothing to learn. "
            "Check --codes-col."
        )
    if causes:
        return InputError(" ".join([f"No note joins a code of {sources.diagnoses.shown}.", *causes]))
    keys = "the patient's id"
    fix = "Check that both hold the same ids"
    if sources.unit == "encounter":
        keys += " and the encounter"
        fix += ", or pass --unit patient"
    return InputError(
        f"No note joins a code of {sources.diagnoses.shown}. They are joined by {keys}, as text: 007 and 7.0 are not "
        f"7. {fix}."
    )
