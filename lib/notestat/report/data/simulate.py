"""What `simulate` records and prints."""

from typing import TypedDict

from notestat.report.text import file_lines, paragraphs
from notestat.run_record import RunRecord


class SyntheticCounts(TypedDict):
    notes: int
    patients: int
    cases: int


class SimulateRecord(RunRecord):
    synthetic: SyntheticCounts


def simulate_summary(record: SimulateRecord, folder: str) -> str:
    counts = record["synthetic"]
    head = (
        f"Synthetic cohort, seed {record['seed']}: {counts['notes']:,} notes of {counts['patients']:,} patients, "
        f"{counts['cases']:,} of them cases."
    )
    return paragraphs([head], file_lines(record, folder))
