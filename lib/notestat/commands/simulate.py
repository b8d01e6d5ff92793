"""`notestat simulate`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field, model_validator

from notestat.report.data.simulate import SimulateRecord, SyntheticCounts, simulate_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Result, Stored
from notestat.runs.run import Run, start_run
from notestat.runs.settings import RunOptions
from notestat.schema import SYNTHETIC
from notestat.simulation.notes import write_notes
from notestat.simulation.patients import Patient, draw_patients
from notestat.simulation.remarks import CONCEPTS, Clinic, SignedNote, TermUse
from notestat.store.location import Location
from notestat.store.run_folder import locate

_NOTES = "private/notes.parquet"
_COHORT = "private/cohort.parquet"
_DIAGNOSES = "private/diagnoses.parquet"
_TERMS = "terms.csv"
_NOTE_COLUMNS = pa.schema(
    {
        "patient_id": pa.string(),
        "note_id": pa.string(),
        "date": pa.date32(),
        "note_type": pa.string(),
        "text": pa.string(),
    }
)
_COHORT_COLUMNS = pa.schema(
    {
        "patient_id": pa.string(),
        "label": pa.int64(),
        "sex": pa.string(),
        "age": pa.int64(),
        "bmi": pa.float64(),
        "died": pa.int64(),
    }
)
_DIAGNOSIS_COLUMNS = pa.schema({"patient_id": pa.string(), "code": pa.string()})
_ROW_GROUP_SIZE = 10_000


class _Diagnosis(NamedTuple):
    patient_id: str
    code: str


class SimulateSettings(RunOptions):
    n_patients: int = Field(400, ge=1, description="How many patients.")
    n_notes: int = Field(12_000, ge=1, description="How many notes in all.")
    case_share: float = Field(0.5, ge=0, le=1, description="The share of patients who have type 2 diabetes.")
    n_authors: int | None = Field(None, ge=1, le=100_000, description="Add a column author_id, with so many authors.")
    term_ratio: float | None = Field(
        None,
        ge=0.01,
        le=100,
        description="Add remarks such as 'noncompliant', and terms.csv to find them. Two of its concepts have this "
        "odds ratio in cases.",
    )
    term_trend: float | None = Field(
        None, ge=0.1, le=10, description="Add those remarks. The two concepts have this odds ratio from year to year."
    )

    @property
    def term_use(self) -> TermUse | None:
        if self.term_ratio is None and self.term_trend is None:
            return None
        return TermUse(self.term_ratio or 1, self.term_trend or 1)

    @model_validator(mode="after")
    def _a_note_each(self) -> Self:
        if self.n_notes < self.n_patients:
            raise ValueError(
                f"{self.n_notes:,} notes are too few for {self.n_patients:,} patients. Every patient has at least "
                "one. Raise --n-notes."
            )
        return self


def _path_of(folder: Location, record: Any, name: str) -> str | None:
    file = locate(folder, record, name)
    return str(file) if file else None


@dataclass(frozen=True, repr=False, eq=False)
class SimulateResult(Result):
    """`notes`, `cohort` and `diagnoses` are paths; or None, for a folder that was shared without `private/`.

    `terms` is the path of the list for `rates`, where the notes have remarks.
    """

    record: SimulateRecord
    notes: Annotated[str | None, Stored(_NOTES, read=_path_of)]
    cohort: Annotated[str | None, Stored(_COHORT, read=_path_of)]
    terms: Annotated[str | None, Stored(_TERMS, read=_path_of)] = None
    diagnoses: Annotated[str | None, Stored(_DIAGNOSES, read=_path_of)] = None

    _offers: ClassVar = {"notes": _NOTES, "cohort": _COHORT, "diagnoses": _DIAGNOSES, "terms": _TERMS}

    def summary(self) -> str:
        return simulate_summary(self.record, self.folder)


@command(SimulateSettings, Topic.START)
def simulate(settings: SimulateSettings) -> SimulateResult:
    """Write synthetic patients with and without type 2 diabetes, their notes and their codes."""
    with start_run(settings, SimulateResult) as run:
        with run.progress.step("Writing synthetic notes"):
            columns = _NOTE_COLUMNS.append(pa.field("author_id", pa.string())) if settings.n_authors else _NOTE_COLUMNS
            n_notes = _write_rows(run, _NOTES, columns, _notes(settings))
            n_patients = _write_rows(run, _COHORT, _COHORT_COLUMNS, _patients(settings))
            _write_rows(run, _DIAGNOSES, _DIAGNOSIS_COLUMNS, _diagnoses(settings))
            n_cases = sum(patient.label for patient in _patients(settings))
        if settings.term_use:
            terms = [(concept.name, term) for concept in CONCEPTS for term in concept.terms]
            run.writer.write_table(_TERMS, pd.DataFrame(terms, columns=["concept", "term"]))
        counts = SyntheticCounts(notes=n_notes, patients=n_patients, cases=n_cases)
        record = SimulateRecord(**run.base_record("simulate"), synthetic=counts)
        return run.finish(SimulateResult, record)


def _patients(settings: SimulateSettings) -> Iterator[Patient]:
    """The same patients at each call, so that none has to be kept in memory."""
    return draw_patients(
        n_patients=settings.n_patients, n_notes=settings.n_notes, case_share=settings.case_share, seed=settings.seed
    )


def _notes(settings: SimulateSettings) -> Iterator[SignedNote]:
    clinic = Clinic(settings.n_authors or 1, settings.term_use, settings.seed)
    return chain.from_iterable(clinic.sign(patient, write_notes(patient)) for patient in _patients(settings))


def _diagnoses(settings: SimulateSettings) -> Iterator[_Diagnosis]:
    for patient in _patients(settings):
        for condition in patient.conditions:
            yield _Diagnosis(patient.patient_id, condition.code)


def _write_rows(run: Run, name: str, schema: pa.Schema, rows: Iterator[object]) -> int:
    """How many rows there were. Each column is the rows' attribute of that name."""
    n_rows = 0
    with (
        run.writer.place_for(name).create() as file,
        pq.ParquetWriter(file, schema.with_metadata({SYNTHETIC: "1"})) as writer,
    ):
        while batch := list(islice(rows, _ROW_GROUP_SIZE)):
            columns = {column: [getattr(row, column) for row in batch] for column in schema.names}
            writer.write_table(pa.table(columns, schema=schema))
            n_rows += len(batch)
            run.progress.report(f"{n_rows:,} rows")
    return n_rows
