"""`notestat simulate`."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar, Self

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field, model_validator

from notestat.report.pmi.summary import simulate_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Result
from notestat.runs.run import start_run_old
from notestat.runs.settings import RunOptions
from notestat.schema import SYNTHETIC
from notestat.simulation.notes import write_notes
from notestat.simulation.patients import draw_patients
from notestat.store.location import Location
from notestat.store.run_folder import Record, locate

_NOTES, _COHORT = "private/notes.parquet", "private/cohort.parquet"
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
_ROWS_A_GROUP = 10_000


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


@dataclass(frozen=True, repr=False, eq=False)
class SimulateResult(Result):
    """`notes` and `cohort` are paths, ready for `pmi`."""

    notes: str
    cohort: str

    _offers: ClassVar = {"notes": _NOTES, "cohort": _COHORT}

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        return cls(str(folder), record, *(str(locate(folder, record, name)) for name in (_NOTES, _COHORT)))

    def summary(self) -> str:
        return simulate_summary(self.record, self.folder)


@command(SimulateSettings, Topic.START)
def simulate(settings: SimulateSettings) -> SimulateResult:
    """Write a synthetic cohort with and without type 2 diabetes, and its notes."""
    cohort = settings.model_dump(include={"n_patients", "n_notes", "case_share", "seed"})
    with start_run_old(settings, [_NOTES, _COHORT]) as run, run.progress.step("Writing synthetic notes"):

        def write(name: str, schema: pa.Schema, rows: Any) -> int:
            n_rows = 0
            with (
                run.writer.place_for(name).create() as file,
                pq.ParquetWriter(file, schema.with_metadata({SYNTHETIC: "1"})) as writer,
            ):
                while batch := list(islice(rows, _ROWS_A_GROUP)):
                    writer.write_table(
                        pa.table([[getattr(row, n) for row in batch] for n in schema.names], schema=schema)
                    )
                    n_rows += len(batch)
                    run.progress.report(f"{n_rows:,} rows")
            return n_rows

        # The same seed draws the same patients again, so none has to be kept.
        made = {
            "notes": write(_NOTES, _NOTE_COLUMNS, (note for p in draw_patients(**cohort) for note in write_notes(p))),
            "patients": write(_COHORT, _COHORT_COLUMNS, draw_patients(**cohort)),
            "cases": sum(patient.label for patient in draw_patients(**cohort)),
        }
        return SimulateResult._load(run.writer.folder, run.writer.finish(run.record("simulate", synthetic=made)))
