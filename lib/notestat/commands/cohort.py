"""`notestat cohort`."""

from dataclasses import dataclass
from datetime import date
from typing import ClassVar, Literal, Self

import pandas as pd
from pydantic import Field

from notestat.diagnoses.codes import ICD9, ICD10, Wanted
from notestat.diagnoses.groups import Flow, choose_groups
from notestat.diagnoses.matching import match, read_entries
from notestat.errors import InputError, plural
from notestat.inputs.columns import same_name
from notestat.inputs.staged import stage_table
from notestat.inputs.table import Table
from notestat.inputs.tables.diagnoses import (
    describe_codes,
    has_numeric_codes,
    open_admissions,
    open_diagnoses,
    stated_system,
)
from notestat.pipeline import accounts
from notestat.pipeline import diagnoses as diagnosed
from notestat.pipeline import notes as intake
from notestat.report.data.summary import cohort_summary
from notestat.runs.command import Topic, command
from notestat.runs.options import Names, TableGiven
from notestat.runs.result import Result
from notestat.runs.run import flow, start_run_old
from notestat.runs.settings import NotesOptions, flag
from notestat.runs.staging import check_cluster, session_for
from notestat.store.location import Location
from notestat.store.run_folder import Record, read_table

_COHORT = "private/cohort.parquet"
_SHARED_FLAGS = {"patient_id": "patient_col", "date": "date_col", "encounter_id": "encounter_col"}


class CohortSettings(NotesOptions):
    by_position: ClassVar = ("diagnoses",)
    not_offered: ClassVar = ("drop_duplicates",)

    diagnoses: TableGiven = Field(description="The diagnoses: of MIMIC, OMOP or FHIR, or a patient, a code and a date.")
    codes: Names = Field(
        min_length=1,
        description="The cases' codes, with commas between: ICD prefixes or patterns (E11, 250.x0), SNOMED or OMOP.",
    )
    exclude_codes: Names = Field([], description="Patients with any of these codes are in neither group.")
    icd_version: Literal[9, 10] | None = Field(
        None, description="The version of E and V codes that could be of either."
    )
    min_dates: int = Field(1, ge=1, description="A case needs the code on this many separate dates.")
    notes: TableGiven = Field(None, description="The notes. Only patients who have some are kept.")
    undiagnosed_controls: bool = Field(True, description="Patients with notes and no diagnosis at all are controls.")
    admissions: TableGiven = Field(None, description="MIMIC's admissions, whose dates the diagnoses take.")
    control_ratio: float | None = Field(None, gt=0, lt=1e9, description="Draw this many controls for each case.")
    code_col: str | None = Field(None, description="The diagnoses' column of codes.")


@dataclass(frozen=True, repr=False, eq=False)
class CohortResult(Result):
    """`cohort` holds ids. It is None for a folder that was passed on without `private/`."""

    cohort: pd.DataFrame | None

    _offers: ClassVar = {"cohort": _COHORT}

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        return cls(str(folder), record, read_table(folder, record, _COHORT))

    def summary(self) -> str:
        return cohort_summary(self.record, self.folder)


def open_inputs(settings: CohortSettings) -> tuple[Table, Table | None, Table | None]:
    """A flag that names a column serves the diagnoses and the notes, whichever has it."""
    named = {ours: getattr(settings, option) for ours, option in _SHARED_FLAGS.items()}
    reading = settings.model_dump(include={"encoding", "master"})
    table = open_diagnoses(settings.diagnoses, named | {"code": settings.code_col}, **reading)
    found = {ours for ours, name in named.items() if name and same_name(name, table.names.get(ours, ""))}
    for code in [*settings.codes, *settings.exclude_codes]:
        wanted = Wanted.parse(code)
        if has_numeric_codes(table) and ICD9 in wanted.systems and "concept" not in table.names:
            raise InputError(
                f"The codes of {table.shown} are stored as numbers. As numbers 042 is 42 and 250.00 is 250, so "
                f"{code} cannot be matched safely. Read or export that column as text."
            )
    notes = None
    if settings.notes is not None:
        also = {} if "date" in table.names else dict.fromkeys(["date", "encounter_id"])
        notes = intake.open_notes_of(settings, may_lack=found, also=also)
    for ours, name in named.items():
        if name and ours not in found and not (notes and ours in notes.names):
            raise InputError(
                f"{table.shown} has no column {name!r}. It was named in {flag(_SHARED_FLAGS[ours])}. Correct it."
            )
    if settings.admissions is None:
        return table, notes, None
    if "date" in table.names or "encounter_id" not in table.names:
        raise InputError(
            f"{table.shown} has dates of its own, or no admission ids. --admissions would have no effect. "
            "Leave it out, or name the admission with --encounter-col."
        )
    return table, notes, open_admissions(settings.admissions, **reading)


@command(CohortSettings, Topic.DATA, check=open_inputs)
def cohort(settings: CohortSettings) -> CohortResult:
    """Build a cohort of cases and controls, with index dates, from diagnosis codes."""
    table, note_table, admission_table = tables = open_inputs(settings)
    with start_run_old(settings, [_COHORT], intake.locations(*tables)) as run:
        check_cluster(run, settings.master, *tables)
        staged = stage_table(table, run.stages, "diagnoses")
        admissions = (
            (admission_table, stage_table(admission_table, run.stages, "admissions")) if admission_table else None
        )
        diagnoses = diagnosed.load_diagnoses(run, table, staged.frame(session_for(run, settings.master, *tables)))
        roles, matched, warnings = _match(settings, diagnoses)
        notes = intake.load_notes(run, settings, note_table, other_tables=tables) if note_table else None
        frame, dates_from = diagnosed.dated(run, diagnoses, admissions, notes, settings.date_order)
        inputs = [[each and each.fingerprint for each in tables], notes and notes.fingerprint, settings.date_order]
        patients = diagnosed.by_patient(run, frame, roles, notes, inputs)

        groups = _choose(settings, patients, table)
        chosen = groups.patients
        cases, controls = chosen[chosen.label == 1], chosen[chosen.label == 0]
        record = run.record(
            "cohort",
            counts={
                "layout": table.layout,
                "diagnoses": diagnosed.flow_of_rows(diagnoses.distinct),
                "patients": flow(len(patients), **groups.left_out),
                "skipped_lines": {"diagnoses": staged.skipped_lines},
            },
            notes=notes and accounts.note_attrition(notes),
            codes=matched,
            groups={"case": len(cases), "control": len(controls), "undiagnosed": int((~controls.has_rows).sum())},
            dates_from=dates_from if "index_day" in chosen else None,
            warnings=warnings + _group_warnings(settings, cases, controls),
        )
        written = chosen[["label"]]
        if "index_day" in chosen:
            written = written.assign(index_date=chosen.index_day.map(date.fromordinal))
        run.writer.write_table(_COHORT, written.reset_index())
        return CohortResult._load(run.writer.folder, run.writer.finish(record))


def _match(settings: CohortSettings, diagnoses: diagnosed.Diagnoses) -> tuple[pd.DataFrame, Record, list[str]]:
    """The distinct codes that matter, what each wanted code was read as, and any doubts."""
    table, version = diagnoses.table, {9: ICD9, 10: ICD10, None: None}[settings.icd_version]
    distinct = diagnoses.distinct.query("left_out == ''").reset_index(drop=True)
    entries = read_entries(distinct, stated_system(table), version)
    found = {code: match(Wanted.parse(code), entries, version) for code in [*settings.codes, *settings.exclude_codes]}
    roles = distinct.assign(
        is_match=distinct.index.isin([row for code in settings.codes for row in found[code].rows]),
        is_excluded=distinct.index.isin([row for code in settings.exclude_codes for row in found[code].rows]),
    )
    if not roles.is_match.any():
        raise InputError(
            f"No diagnosis in {table.shown} matches {', '.join(settings.codes)}. There would be no cases. "
            f"{describe_codes(distinct, table)} Give --codes in that system, and check any --icd-version."
        )
    matched = {
        code: {"systems": own.systems, "rows": int(distinct.n_rows[list(own.rows)].sum())}
        for code, own in found.items()
    }
    return roles[roles.is_match | roles.is_excluded], matched, [own.warning for own in found.values() if own.warning]


def _choose(settings: CohortSettings, patients: pd.DataFrame, table: Table) -> Flow:
    if not (patients.has_rows & patients.has_notes).any():
        raise InputError(
            f"The notes and {table.shown} have no id in common, so everyone would be a control. Ids are matched as "
            "text: 007 and 7.0 are not 7. Check that both hold the same ids, written the same way."
        )
    if settings.min_dates > 1 and patients.first_day.isna().all():
        raise InputError(
            f"The matching diagnoses in {table.shown} have no dates. --min-dates counts separate dates. Name them "
            "with --date-col or, for MIMIC, give --admissions or --notes."
        )
    rules = settings.model_dump(include={"min_dates", "control_ratio", "undiagnosed_controls", "seed"})
    groups = choose_groups(patients, **rules)
    for label, name in ((1, "case"), (0, "control")):
        if not (groups.patients.label == label).any():
            n = int(((patients.n_matches > 0) == label).sum())
            raise InputError(
                f"No {name} is left. Of {plural(len(patients), 'patient', 'patients')}, {n:,} "
                f"{'have' if label else 'lack'} the codes, before any is left out. Loosen --exclude-codes, "
                "--min-dates or --control-ratio. If the table lists only cases, give --notes, whose other patients "
                "become the controls."
            )
    return groups


def _group_warnings(settings: CohortSettings, cases: pd.DataFrame, controls: pd.DataFrame) -> list[str]:
    warnings = []
    if "index_day" in cases and (n := int((cases.n_dated < cases.n_matches).sum())):
        warnings.append(
            f"{plural(n, 'case also has', 'cases also have')} the code with no date. It may precede the index date."
        )
    if settings.control_ratio and len(controls) < round(settings.control_ratio * len(cases)):
        warnings.append(f"There are too few controls for {settings.control_ratio:g} a case, so all were kept.")
    return warnings
