"""The steps of `cohort`: match the codes, date the diagnoses, and choose the cases and controls."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, ClassVar

import pandas as pd

from notestat.attrition import attrition
from notestat.commands.cohort.codes import match_codes
from notestat.commands.cohort.settings import CohortSettings
from notestat.commands.cohort.tables import CohortTables, open_tables, read_code_sets
from notestat.diagnoses.groups import CohortSelection, choose_groups
from notestat.errors import InputError, plural
from notestat.inputs.cells import tidy
from notestat.inputs.staged import Staged, stage_table
from notestat.inputs.table import Table
from notestat.inputs.tables.id_checks import check_joined_ids, id_rows, no_id_in_common
from notestat.pipeline.accounts import note_attrition
from notestat.pipeline.diagnoses import (
    date_diagnoses,
    diagnosis_attrition,
    load_diagnoses,
    summarise_patients,
)
from notestat.pipeline.notes import load_notes
from notestat.report.data.cohort import COHORT_FILE, CohortRecord, GroupSizes, cohort_summary
from notestat.run_record import RunCounts
from notestat.runs.command import Topic, command
from notestat.runs.result import Result, Stored
from notestat.runs.run import Run, start_run
from notestat.runs.staging import check_cluster, session_for

_NOTES_OPTIONS = (
    "text_col",
    "note_col",
    "type_col",
    "note_type",
    "since",
    "until",
    "backslashes",
    "undiagnosed_controls",
    "patient_pattern",
    "cut_length",
)


@dataclass(frozen=True, repr=False, eq=False)
class CohortResult(Result):
    """`cohort` holds ids. It is None for a folder that was shared without `private/`."""

    record: CohortRecord
    cohort: Annotated[pd.DataFrame | None, Stored(COHORT_FILE)]

    _offers: ClassVar = {"cohort": COHORT_FILE}

    def summary(self) -> str:
        return cohort_summary(self.record, self.folder)


@command(CohortSettings, Topic.DATA, check=open_tables)
def cohort(settings: CohortSettings) -> CohortResult:
    """Build a cohort of cases and controls, with index dates, from diagnosis codes."""
    tables = open_tables(settings)
    with start_run(settings, CohortResult) as run:
        check_cluster(run, settings.master, *tables)
        staged = _stage(run, tables)
        for table in staged.values():
            run.warn(*table.warnings)
        spark = session_for(run, settings.master, *tables)
        diagnoses = load_diagnoses(run, tables.diagnoses, staged["diagnoses"].frame(spark))
        code_roles, code_matches = match_codes(run, settings, diagnoses, read_code_sets(settings))

        notes = None
        if tables.notes:
            notes = load_notes(run, settings, tables.notes, other_tables=tables)
            run.warn(*notes.counts.warnings(copies_harm=None))
        admissions = None
        if tables.admissions:
            admissions = (tables.admissions, staged["admissions"].frame(spark))
        dated = date_diagnoses(run, diagnoses, admissions, notes, settings.date_order)
        patients = summarise_patients(run, dated, code_roles, notes)
        _check_ids(run, patients, tables)

        selection = _choose(settings, patients, tables.diagnoses)
        _warn_of_groups(run, settings, selection)
        _warn_of_unused_options(run, settings, tables, dated.date_sources)
        record = CohortRecord(
            **run.base_record("cohort"),
            counts=RunCounts(
                layout=tables.diagnoses.layout,
                diagnoses=diagnosis_attrition(diagnoses.distinct),
                patients=attrition(len(patients), selection.left_out),
                skipped_lines={role: table.skipped_lines for role, table in staged.items()},
            ),
            unused_columns=list(tables.diagnoses.unused_columns),
            n_unused_columns=tables.diagnoses.n_unused_columns,
            notes=note_attrition(notes) if notes else None,
            codes=code_matches,
            groups=_group_sizes(selection),
            dates_from=dated.date_sources if selection.has_index_dates else None,
        )
        return run.finish(CohortResult, record, {"cohort": _cohort_table(selection)})


def _stage(run: Run, tables: CohortTables) -> dict[str, Staged]:
    staged = {"diagnoses": stage_table(tables.diagnoses, run.stages, "diagnoses")}
    if tables.admissions:
        staged["admissions"] = stage_table(tables.admissions, run.stages, "admissions")
    return staged


def _check_ids(run: Run, patients: pd.DataFrame, tables: CohortTables) -> None:
    of_notes = patients.index[patients.has_notes] if tables.notes else []
    warnings = check_joined_ids(id_rows(of_notes, patients.index[patients.has_rows]), tables.diagnoses.shown)
    if not (patients.has_rows & patients.has_notes).any():
        fact = f"The notes and {tables.diagnoses.shown} have no id in common, so everyone would be a control."
        raise no_id_in_common(fact, warnings)
    run.warn(*warnings)


def _choose(settings: CohortSettings, patients: pd.DataFrame, diagnoses: Table) -> CohortSelection:
    if settings.min_dates > 1 and patients.first_day.isna().all():
        raise InputError(
            f"The matching diagnoses in {diagnoses.shown} have no dates. --min-dates counts separate dates. Name them "
            "with --date-col or, for MIMIC, give --admissions or --notes."
        )
    selection = choose_groups(
        patients,
        min_dates=settings.min_dates,
        control_ratio=settings.control_ratio,
        undiagnosed_controls=settings.undiagnosed_controls,
        seed=settings.seed,
    )
    n_with_codes = int((patients.n_matches > 0).sum())
    if selection.cases.empty:
        raise _empty_group("case", len(patients), f"{n_with_codes:,} have")
    if selection.controls.empty:
        raise _empty_group("control", len(patients), f"{len(patients) - n_with_codes:,} lack")
    return selection


def _empty_group(group: str, n_patients: int, how_many_qualify: str) -> InputError:
    return InputError(
        f"No {group} is left. Of {plural(n_patients, 'patient', 'patients')}, {how_many_qualify} the codes, before "
        "any is left out. Loosen --exclude-codes, --min-dates or --control-ratio. If the table lists only cases, "
        "give --notes, whose other patients become the controls."
    )


def _warn_of_groups(run: Run, settings: CohortSettings, selection: CohortSelection) -> None:
    cases = selection.cases
    n_partly_dated = int((cases.n_dated < cases.n_matches).sum())
    if selection.has_index_dates and n_partly_dated:
        run.warn(
            f"{plural(n_partly_dated, 'case also has', 'cases also have')} the code with no date. "
            "It may precede the index date."
        )
    if settings.admissions is not None and not selection.has_index_dates:
        run.warn("--admissions dated no case. Check that it has the diagnoses' admission ids, written the same way.")
    if settings.control_ratio and len(selection.controls) < round(settings.control_ratio * len(cases)):
        run.warn(f"There are too few controls for {settings.control_ratio:g} a case, so all were kept.")
    n_doubtful = int(tidy(selection.patients.index.to_series()).isna().sum())
    if n_doubtful:
        run.warn(
            f"{plural(n_doubtful, 'patient has', 'patients have')} an id that reads like a mark for a missing value. "
            "Ids are text, so each such mark counts as one patient. If the ids are missing, remove those rows."
        )


def _warn_of_unused_options(run: Run, settings: CohortSettings, tables: CohortTables, date_sources: list[str]) -> None:
    if tables.notes is None:
        run.warn_unused(*_NOTES_OPTIONS, because="it is for the notes, not the diagnoses, and there is no --notes")
    if "date" in tables.diagnoses.names and len(date_sources) == 1:
        run.warn_unused("encounter_col", because="the diagnoses have dates of their own")
    if not date_sources:
        run.warn_unused("encounter_col", because="no table gives the admissions' dates")
        chooses_notes_by_date = tables.notes is not None and (settings.since or settings.until)
        if not chooses_notes_by_date:
            run.warn_unused("date_col", "date_order", because="this run reads no dates")


def _group_sizes(selection: CohortSelection) -> GroupSizes:
    controls = selection.controls
    return GroupSizes(case=len(selection.cases), control=len(controls), undiagnosed=int((~controls.has_rows).sum()))


def _cohort_table(selection: CohortSelection) -> pd.DataFrame:
    table = selection.patients[["label"]]
    if selection.has_index_dates:
        table = table.assign(index_date=selection.patients.index_day.map(date.fromordinal))
    return table.reset_index()
