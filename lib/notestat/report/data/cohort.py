"""What `cohort` records and prints."""

import posixpath
from typing import TypedDict

from notestat.attrition import Exclusion
from notestat.report.data.columns import UnusedColumns, unused_column_lines
from notestat.report.text import count_lines, paragraphs, table, warning_lines, wrapped
from notestat.run_record import RunCounts, RunRecord

COHORT_FILE = "private/cohort.parquet"


class CodeMatch(TypedDict):
    """What a code that the user typed matched."""

    systems: list[str]
    rows: int


class GroupSizes(TypedDict):
    case: int
    control: int
    undiagnosed: int  # of the controls, those with notes and no diagnosis row


class CohortRecord(RunRecord, UnusedColumns):
    counts: RunCounts  # of the diagnoses and their patients
    notes: RunCounts | None
    codes: dict[str, CodeMatch]
    groups: GroupSizes
    dates_from: list[str] | None  # None where the cohort has no index dates


def cohort_summary(record: CohortRecord, folder: str) -> str:
    return paragraphs(
        _head(record),
        _code_table(record),
        _attrition_table(record),
        wrapped([_index_dates_in_words(record["dates_from"])]),
        warning_lines(record),
        [f"Give it to pmi or predict as: --cohort {posixpath.join(folder, COHORT_FILE)}"],
    )


def _head(record: CohortRecord) -> list[str]:
    groups = record["groups"]
    lines = [f"A cohort of {groups['case']:,} cases and {groups['control']:,} controls"]
    lines += count_lines({**record["counts"], "patients": None})  # the patients have a table of their own
    lines += unused_column_lines(record)
    notes = record["notes"]
    if notes:
        lines += count_lines({"notes": notes["notes"], "skipped_lines": notes["skipped_lines"]})
    return lines


def _code_table(record: CohortRecord) -> list[str]:
    rows = [["code", "for", "read as", "rows"]]
    for code, match in record["codes"].items():
        purpose = "cases" if code in record["settings"]["codes"] else "exclusion"
        systems = " or ".join(match["systems"]) or "-"
        rows.append([code, purpose, systems, f"{match['rows']:,}"])
    return table(rows, n_left=3)


def _attrition_table(record: CohortRecord) -> list[str]:
    patients = record["counts"]["patients"]
    groups = record["groups"]
    sources = "the diagnoses or the notes" if record["notes"] else "the diagnoses"
    rows = [[f"All patients in {sources}", f"{patients['read']:,}"]]
    for reason, n_patients in patients["left_out"].items():
        if n_patients:
            rows.append([f"  minus those {Exclusion(reason).label}", f"{-n_patients:,}"])
    rows.append(["Cases", f"{groups['case']:,}"])
    rows.append(["Controls", f"{groups['control']:,}"])
    if record["notes"]:
        rows.append(["  of them, with notes and no diagnosis row", f"{groups['undiagnosed']:,}"])
    return table(rows, n_left=1)


def _index_dates_in_words(sources: list[str] | None) -> str:
    if not sources:
        return (
            "The matching diagnoses have no dates, so the cohort has no index date, and a model on it will find "
            "existing diagnoses, not forecast them. MIMIC's dates come from --admissions or --notes."
        )
    return (
        f"A case's index date is the first date of a matching code, from {', or else '.join(sources)}. "
        "Each control's is drawn from the cases'."
    )
