"""What `inspect` records and prints."""

from typing import TypedDict

from notestat.report.data.columns import UnusedColumns, unused_column_lines
from notestat.report.text import count_lines, paragraphs, table, warning_lines, wrapped
from notestat.run_record import RunCounts, RunRecord, Spread
from notestat.text.assertions import NO_SECTION, OTHER_SECTION

_COLUMN_LABELS = {
    "patient_id": "patient",
    "text": "text",
    "note_id": "note",
    "encounter_id": "encounter",
    "date": "date",
    "note_type": "type",
}
_SECTION_LABELS = {
    NO_SECTION: f"{NO_SECTION} (before any heading)",
    OTHER_SECTION: f"{OTHER_SECTION} (under an unlisted heading)",
}


class DateSpan(TypedDict):
    first: str | None  # None where every note is undated
    last: str | None
    undated: int


class TypeCounts(TypedDict):
    shown: dict[str, int]  # the notes of each common type that is shareable
    other_notes: int


class SectionShare(TypedDict):
    notes: float  # the share of the notes with words that have it
    words: float  # the share of the tokens that are in it


class SectionShares(TypedDict):
    """The commonest that are shareable, in that order."""

    is_estimate: bool
    sections: dict[str, SectionShare]
    other_headings: dict[str, SectionShare]  # those that the rules do not list, which make up the section `other`
    not_affirmed: float  # a share of the tokens


class InspectRecord(RunRecord, UnusedColumns):
    source: str
    columns: dict[str, str]  # our name for each column that was read -> the user's
    counts: RunCounts
    spread: Spread
    longest_note_bytes: int
    dates: DateSpan | None
    note_types: TypeCounts | None
    sections: SectionShares | None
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
    sections = _section_blocks(record["sections"]) if record["sections"] else []
    return paragraphs(facts, _type_table(record["note_types"]), *sections, warning_lines(record), next_step)


def _spread_in_words(spread: Spread) -> str:
    return (
        f"notes a patient: {spread['median_notes']:g} at the median, {spread['most_notes']:,} at most; "
        f"the top 10% of patients have {spread['top_tenth_share']:.0%} of them"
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


def _section_blocks(shares: SectionShares) -> list[list[str]]:
    about = "About " if shares["is_estimate"] else ""
    remarks = [
        f"{about}{shares['not_affirmed']:.0%} of the words are negated, uncertain, hypothetical or of the family. "
        "--assertions mark keeps those apart from the others."
    ]
    if not shares["sections"].keys() - {NO_SECTION}:
        return [wrapped(["No section heading is common in these notes.", *remarks], "  ")]
    remarks.append("--sections and --skip-sections take the sections' names.")
    if shares["other_headings"]:
        remarks[-1] += " To give an unlisted heading a section, add it with --cues."
    if shares["is_estimate"]:
        remarks[-1] += " The shares are estimates from a sample."
    sections = {_SECTION_LABELS.get(name, name): share for name, share in shares["sections"].items()}
    tables = [_share_table("section", sections), _share_table("unlisted heading", shares["other_headings"])]
    return [*tables, wrapped(remarks, "  ")]


def _share_table(title: str, shares: dict[str, SectionShare]) -> list[str]:
    rows = [[name, _percent(share["notes"]), _percent(share["words"])] for name, share in shares.items()]
    return table([[title, "notes", "words"], *rows], n_left=1) if rows else []


def _percent(share: float) -> str:
    return "<1%" if share < 0.01 else f"{share:.0%}"


def _type_table(types: TypeCounts | None) -> list[str]:
    if types is None:
        return []
    rows = [["note type", "notes"]]
    rows += [[name, f"{n_notes:,}"] for name, n_notes in types["shown"].items()]
    if types["other_notes"]:
        rows.append(["(others, or none)", f"{types['other_notes']:,}"])
    return table(rows, n_left=1)
