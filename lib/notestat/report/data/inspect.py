"""What `inspect` records and prints."""

from typing import TypedDict

from notestat.report.data.columns import UnusedColumns, unused_column_lines
from notestat.report.text import count_lines, paragraphs, table, warning_lines
from notestat.run_record import RunCounts, RunRecord, Spread

_COLUMN_LABELS = {
    "patient_id": "patient",
    "text": "text",
    "note_id": "note",
    "encounter_id": "encounter",
    "date": "date",
    "note_type": "type",
}


class DateSpan(TypedDict):
    first: str | None  # None where every note is undated
    last: str | None
    undated: int


class TypeCounts(TypedDict):
    shown: dict[str, int]  # the notes of each common type that is shareable
    other_notes: int


class InspectRecord(RunRecord, UnusedColumns):
    source: str
    columns: dict[str, str]  # our name for each column that was read -> the user's
    counts: RunCounts
    spread: Spread
    longest_note_bytes: int
    dates: DateSpan | None
    note_types: TypeCounts | None
    next: str  # the command to run


def inspect_summary(record: InspectRecord) -> str:
    counts = record["counts"]
    layout = counts["layout"] or "a plain table"
    facts = [record["source"], *count_lines({**counts, "layout": layout})]
    if not any(counts["copies"].values()):
        facts.append("  Copies    none of whole notes")
    facts += [
        f"  Spread    {_spread_in_words(record['spread'])}",
        f"  Longest   {record['longest_note_bytes']:,} bytes",
        f"  Dates     {_dates_in_words(record['dates'])}",
        f"  Columns   {_columns_in_words(record['columns'])}",
        *unused_column_lines(record),
    ]
    next_step = ["Next:", f"  {record['next']}"]
    return paragraphs(facts, _type_table(record["note_types"]), warning_lines(record), next_step)


def _spread_in_words(spread: Spread) -> str:
    return (
        f"notes a patient: {spread['median_notes']:g} at the median, {spread['most_notes']:,} at most; "
        f"the busiest tenth have {spread['top_tenth_share']:.0%} of them"
    )


def _dates_in_words(dates: DateSpan | None) -> str:
    if not dates or not dates["first"]:
        return "none read"
    span = f"{dates['first']} to {dates['last']}"
    if dates["undated"]:
        return f"{span}; {dates['undated']:,} undated"
    return span


def _columns_in_words(columns: dict[str, str]) -> str:
    return ", ".join(f"{label} = {columns[ours]}" for ours, label in _COLUMN_LABELS.items() if ours in columns)


def _type_table(types: TypeCounts | None) -> list[str]:
    if types is None:
        return []
    rows = [["note type", "notes"]]
    rows += [[name, f"{n_notes:,}"] for name, n_notes in types["shown"].items()]
    if types["other_notes"]:
        rows.append(["(others, or none)", f"{types['other_notes']:,}"])
    return table(rows, n_left=1)
