"""`notestat simulate`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Annotated, Any, ClassVar, Self

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field, model_validator

from notestat.report.data.simulate import SimulateRecord, SyntheticCounts, simulate_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Result, Stored
from notestat.runs.run import Run, start_run
from notestat.runs.settings import RunOptions
from notestat.schema import SYNTHETIC
from notestat.simulation.notes import Note, write_notes
from notestat.simulation.patients import Patient, draw_patients
from notestat.store.location import Location
from notestat.store.run_folder import locate

_NOTES = "private/notes.parquet"
_COHORT = "private/cohort.parquet"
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
_ROW_GROUP_SIZE = 10_000


class SimulateSettings(RunOptions):
    n_patients: int = Field(400, ge=1, description="How many patients.")
    n_notes: int = Field(12_000, ge=1, description="How many notes in all.")
    case_share: float = Field(0.5, ge=0, le=1, description="The share of patients who have type 2 diabetes.")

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
    """`notes` and `cohort` are paths, ready for `pmi`; or None, for a folder shared without `private/`."""

    record: SimulateRecord
    notes: Annotated[str | None, Stored(_NOTES, read=_path_of)]
    cohort: Annotated[str | None, Stored(_COHORT, read=_path_of)]

    _offers: ClassVar = {"notes": _NOTES, "cohort": _COHORT}

    def summary(self) -> str:
        return simulate_summary(self.record, self.folder)


@command(SimulateSettings, Topic.START)
def simulate(settings: SimulateSettings) -> SimulateResult:
    """Write a synthetic cohort with and without type 2 diabetes, and its notes."""
    with start_run(settings, SimulateResult) as run:
        with run.progress.step("Writing synthetic notes"):
            notes = chain.from_iterable(map(write_notes, _patients(settings)))
            n_notes = _write_rows(run, _NOTES, _NOTE_COLUMNS, notes)
            n_patients = _write_rows(run, _COHORT, _COHORT_COLUMNS, _patients(settings))
            n_cases = sum(patient.label for patient in _patients(settings))
        counts = SyntheticCounts(notes=n_notes, patients=n_patients, cases=n_cases)
        record = SimulateRecord(**run.base_record("simulate"), synthetic=counts)
        return run.finish(SimulateResult, record)


def _patients(settings: SimulateSettings) -> Iterator[Patient]:
    """The same patients at each call, so that none has to be kept in memory."""
    return draw_patients(
        n_patients=settings.n_patients, n_notes=settings.n_notes, case_share=settings.case_share, seed=settings.seed
    )


def _write_rows(run: Run, name: str, schema: pa.Schema, rows: Iterator[Note | Patient]) -> int:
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
