"""Finding each record's codes, in the notes' own column or in tables of diagnoses and procedures."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import cast

import pandas as pd
from pyspark.sql import functions as F

from notestat.attrition import Attrition, Exclusion, attrition
from notestat.coding.labels import RECORD_KEYS
from notestat.coding.model import LabelRules
from notestat.commands.code.sources import Sources
from notestat.diagnoses import procedures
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
from notestat.store.stages import Counts

ICD_VERSIONS = {9: ICD9, 10: ICD10, None: None}
_IF_TOO_MANY = "Train on a sample of the patients."


@dataclass(frozen=True)
class Labelling:
    n_notes: pd.Series  # by RECORD_KEYS, of every record
    labels: pd.DataFrame  # RECORD_KEYS, `label`, `is_code` and `version`
    split_cells: list[tuple[Table, pd.DataFrame]]  # RECORD_KEYS and `split`, of each table that has that column
    categories: Categories | None  # where codes were cut
    counts: RunCounts  # of the rows of the tables of codes


@dataclass(frozen=True)
class _CodeCells:
    rows: pd.DataFrame  # RECORD_KEYS and CODE_COLUMNS
    table: Table
    column_name: str  # the user's
    stated_system: str | None  # by the header
    account: Attrition | None = None
    skipped_lines: Counts = field(default_factory=dict)
    id_warnings: list[str] = field(default_factory=list)
    splits: pd.DataFrame | None = None


def find_labels(run: Run, sources: Sources, notes: Notes, rules: LabelRules) -> Labelling:
    """The records, their codes, and what the tables say of their split."""
    split_column = ["split"] if "split" in sources.notes.names else []
    records = notes.frame.groupBy(*RECORD_KEYS, *split_column).count()
    stage = spark_stage(run, "records", "Listing the records", notes.fingerprint, lambda: records)
    listed = driver.collect(stage, "records", _IF_TOO_MANY)
    n_notes = listed.groupby(RECORD_KEYS)["count"].sum()

    by_role = {"notes": _cells_of_notes(run, notes)} if "codes" in sources.notes.names else {}
    for role, table in sources.code_tables.items():
        by_role[role] = _cells_of_table(run, role, table, f"{sources.unit}_id", notes, n_notes)
    parts, cuts = zip(*(_labels_of(run, sources, cells, rules) for cells in by_role.values()), strict=True)
    labels = pd.concat(parts).sort_values([*RECORD_KEYS, "label"], ignore_index=True)

    split_cells = [(cells.table, cells.splits) for cells in by_role.values() if cells.splits is not None]
    if split_column:
        split_cells.append((sources.notes, listed.drop(columns="count")))
    of_tables = {role: cells for role, cells in by_role.items() if cells.account}
    counts = cast(RunCounts, {role: cells.account for role, cells in of_tables.items()})
    if of_tables:
        counts["skipped_lines"] = notes.skipped_lines | {role: cells.skipped_lines for role, cells in of_tables.items()}
    return Labelling(n_notes, labels, split_cells, next(filter(None, cuts), None), counts)


def _labels_of(
    run: Run, sources: Sources, cells: _CodeCells, rules: LabelRules
) -> tuple[pd.DataFrame, Categories | None]:
    """The records' labels in one table, and how its codes were cut, if they were."""
    rows = cells.rows.assign(system="procedures") if cells.table is sources.procedures else cells.rows
    distinct = rows[CODE_COLUMNS].drop_duplicates(ignore_index=True)
    labels = read_labels(distinct, cells.stated_system, ICD_VERSIONS[rules.icd_version], whole=rules.whole_codes)
    record_labels = rows.merge(labels.table.join(distinct, on="row"), on=CODE_COLUMNS)
    if record_labels.empty:
        raise _nothing_joins(sources, cells)
    run.warn(*cells.id_warnings)
    categories = None
    if labels.is_any_cut:
        categories = Categories(codes=labels.n_icd_codes, categories=labels.n_categories)
        of_diagnoses = record_labels[~record_labels.label.str.startswith(procedures.PREFIX)]
        _warn_of_procedures(run, cells, of_diagnoses.code[~of_diagnoses.code.str.contains(procedures.PREFIX)].unique())
        diagnosis_rows = rows[rows.system.isin(of_diagnoses.system.unique())]
        run.warn(*NumericCodes.of(diagnosis_rows.assign(n_rows=1), cells.stated_system).warnings())
    return record_labels[[*RECORD_KEYS, "label", "is_code", "version"]], categories


def _cells_of_notes(run: Run, notes: Notes) -> _CodeCells:
    codes = notes.frame.select(*RECORD_KEYS, F.col("codes").alias("code")).dropna().distinct()
    stage = spark_stage(run, "labels", "", notes.fingerprint, lambda: codes)
    rows = driver.collect(stage, "records", _IF_TOO_MANY)
    rows = rows.reindex(columns=[*RECORD_KEYS, *CODE_COLUMNS], fill_value="")
    column_name = notes.table.names["codes"]
    return _CodeCells(rows, notes.table, column_name, system_named(column_name.replace("_", "")))


def _cells_of_table(
    run: Run, role: str, table: Table, record_column: str, notes: Notes, n_notes: pd.Series
) -> _CodeCells:
    staged = stage_table(table, run.stages, role)
    run.warn(*staged.warnings)
    diagnoses = load_diagnoses(run, table, staged.frame(notes.spark))
    usable = diagnoses.frame.withColumn("record_id", F.col(record_column)).where(F.col("left_out") == "")
    records = notes.frame.select(*RECORD_KEYS)
    joined = usable.join(records, RECORD_KEYS, "left_semi").groupBy(*RECORD_KEYS, *CODE_COLUMNS).count()
    stage = spark_stage(run, "labels", f"Joining the {role}", [notes.fingerprint, table.fingerprint], lambda: joined)
    rows = driver.collect(stage, "codes of records", _IF_TOO_MANY)

    before_join = diagnosis_attrition(diagnoses.distinct)
    has_code = (rows.code != "") | (rows.concept != "")
    left_out = {Exclusion(reason): n for reason, n in before_join["left_out"].items()}
    without_notes = {Exclusion.NO_NOTES: before_join["used"] - rows["count"][has_code].sum()}

    listed = usable.select(*RECORD_KEYS, *(["split"] if "split" in table.names else [])).distinct()
    stage = spark_stage(run, "ids", "", [table.fingerprint, record_column], lambda: listed)
    ids = driver.collect(stage, f"records of the {role}", _IF_TOO_MANY)
    return _CodeCells(
        rows,
        table,
        column_name=table.names.get("code", ""),
        stated_system=stated_system(table),
        account=attrition(before_join["read"], left_out, without_notes),
        skipped_lines=staged.skipped_lines,
        id_warnings=_check_ids(ids, table, record_column, n_notes),
        splits=ids if "split" in ids else None,
    )


def _check_ids(ids: pd.DataFrame, table: Table, record_column: str, n_notes: pd.Series) -> list[str]:
    """Warnings of ids that miss the notes' for how they are written. `n_notes` is by RECORD_KEYS."""
    nouns = {"patient_id": "id"}
    if record_column == "encounter_id":
        nouns["record_id"] = "encounter id"
    warnings = []
    for key, noun in nouns.items():
        rows = id_rows(n_notes.index.unique(key).dropna(), ids[key].dropna().unique())
        warnings += check_joined_ids(rows, table.shown, noun)
    return warnings


def _warn_of_procedures(run: Run, cells: _CodeCells, codes: Iterable[str]) -> None:
    signs = []
    if names_procedures(dataset_name(cells.table)):
        signs.append("the file's name says so")
    if names_procedures(cells.column_name):
        signs.append("the column's name says so")
    signs += [f"some have the form of {kind}" for kind in procedure_forms(codes)]
    if signs:
        run.warn(
            f"These codes may be of procedures: {', and '.join(signs)}. They were read as diagnosis codes and cut to "
            "categories, which merges unrelated procedures under a disease's code. Give them as --procedures, or pass "
            "--whole-codes to keep them apart."
        )


def _nothing_joins(sources: Sources, cells: _CodeCells) -> InputError:
    if cells.table is sources.notes:
        return InputError(
            f"No note has a code in the column {sources.notes.names['codes']!r}. There is nothing to go by. "
            "Check --codes-col."
        )
    if cells.id_warnings:
        return InputError(" ".join([f"No note joins a code of {cells.table.shown}.", *cells.id_warnings]))
    keys = "the patient's id"
    fix = "Check that both hold the same ids"
    if sources.unit == "encounter":
        keys += " and the encounter"
        fix += ", or pass --unit patient"
    return InputError(
        f"No note joins a code of {cells.table.shown}. They are joined by {keys}, as text: 007 and 7.0 are not "
        f"7. {fix}."
    )
