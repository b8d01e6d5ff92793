"""Opening the tables of `cohort`, and checking them against its options."""

from typing import NamedTuple

from notestat.commands.cohort.settings import CohortSettings
from notestat.diagnoses.codes import ICD9
from notestat.errors import InputError
from notestat.inputs.columns import same_name
from notestat.inputs.table import Table
from notestat.inputs.tables.code_columns import has_numeric_codes
from notestat.inputs.tables.code_lists import CodeSet, read_code_set
from notestat.inputs.tables.diagnoses import open_admissions, open_diagnoses
from notestat.pipeline.notes import open_notes_of
from notestat.runs.settings import flag

# Each of these options serves the diagnoses and the notes, whichever has the column that it names.
_SHARED_OPTIONS = {"patient_id": "patient_col", "date": "date_col", "encounter_id": "encounter_col"}


class CohortTables(NamedTuple):
    diagnoses: Table
    notes: Table | None
    admissions: Table | None


def open_tables(settings: CohortSettings) -> CohortTables:
    """The tables with their columns found. No row is read."""
    named = {ours: getattr(settings, option) for ours, option in _SHARED_OPTIONS.items() if getattr(settings, option)}
    diagnoses = open_diagnoses(
        settings.diagnoses,
        named | {"code": settings.code_col},
        encoding=settings.encoding,
        quoting=settings.quoting,
        master=settings.master,
    )
    _check_codes(settings, diagnoses)

    named_in_diagnoses = {ours for ours, name in named.items() if same_name(name, diagnoses.names.get(ours, ""))}
    notes = _open_notes(settings, diagnoses, named_in_diagnoses)
    for ours, name in named.items():
        is_in_notes = notes is not None and ours in notes.names
        if ours not in named_in_diagnoses and not is_in_notes:
            raise InputError(
                f"{diagnoses.shown} has no column {name!r}. It was named in {flag(_SHARED_OPTIONS[ours])}. Correct it."
            )
    return CohortTables(diagnoses, notes, _open_admissions(settings, diagnoses))


def read_code_sets(settings: CohortSettings) -> list[CodeSet]:
    """The entries of --codes and --exclude-codes, with any files read."""
    return [read_code_set(entry, settings.encoding) for entry in settings.all_codes]


def _check_codes(settings: CohortSettings, diagnoses: Table) -> None:
    has_only_numbers = has_numeric_codes(diagnoses) and "concept" not in diagnoses.names
    for code_set in read_code_sets(settings):
        if has_only_numbers and any(ICD9 in wanted.systems for wanted in code_set.codes):
            raise InputError(
                f"The codes of {diagnoses.shown} are stored as numbers. As numbers 042 is 42 and 250.00 is 250, so "
                f"{code_set.shown} cannot be matched safely. Read or export that column as text."
            )


def _open_notes(settings: CohortSettings, diagnoses: Table, named_in_diagnoses: set[str]) -> Table | None:
    if settings.notes is None:
        return None
    # A diagnosis that has no date takes that of its admission's first note.
    has_only_own_dates = "date" in diagnoses.names and "encounter_id" not in diagnoses.names
    optional_columns = [] if has_only_own_dates else ["date", "encounter_id"]
    return open_notes_of(settings, may_lack=named_in_diagnoses, also=dict.fromkeys(optional_columns))


def _open_admissions(settings: CohortSettings, diagnoses: Table) -> Table | None:
    if settings.admissions is None:
        return None
    if "date" in diagnoses.names or "encounter_id" not in diagnoses.names:
        raise InputError(
            f"{diagnoses.shown} has dates of its own, or no admission ids. --admissions would have no effect. "
            "Leave it out, or name the admission with --encounter-col."
        )
    return open_admissions(
        settings.admissions, encoding=settings.encoding, quoting=settings.quoting, master=settings.master
    )
