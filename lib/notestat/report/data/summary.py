"""What `inspect` and `cohort` print."""

import posixpath

from notestat.report.text import REASONS, count_lines, paragraphs, table, warning_lines, wrapped
from notestat.store.run_folder import Record

_COLUMNS = {
    "patient_id": "patient",
    "text": "text",
    "note_id": "note",
    "encounter_id": "encounter",
    "date": "date",
    "note_type": "type",
}


def inspect_summary(record: Record) -> str:
    spread, counts = record["spread"], record["counts"]
    columns = ", ".join(
        f"{ours} = {record['columns'][key]}" for key, ours in _COLUMNS.items() if key in record["columns"]
    )
    head = [
        record["source"],
        *count_lines(counts | {"layout": counts["layout"] or "a plain table"}),
        *([] if any(counts["copies"].values()) else ["  Copies    none"]),
        f"  Spread    notes a patient: {spread['median_notes']:g} at the median, {spread['most_notes']:,} at most; "
        f"the busiest tenth have {spread['top_tenth_share']:.0%} of them",
        f"  Longest   {record['longest_note_bytes']:,} bytes",
        f"  Dates     {_span(record['dates'])}",
        f"  Columns   {columns}",
    ]
    return paragraphs(head, _types(record["note_types"]), warning_lines(record), ["Next:", f"  {record['next']}"])


def cohort_summary(record: Record, folder: str) -> str:
    groups, patients, settings = record["groups"], record["counts"]["patients"], record["settings"]
    head = [f"A cohort of {groups['case']:,} cases and {groups['control']:,} controls"]
    head += count_lines({key: counts for key, counts in record["counts"].items() if key != "patients"})
    head += count_lines({"notes": record["notes"]["notes"]} if record["notes"] else {})
    codes = [
        [
            code,
            "cases" if code in settings["codes"] else "exclusion",
            " or ".join(own["systems"]) or "-",
            f"{own['rows']:,}",
        ]
        for code, own in record["codes"].items()
    ]
    steps = [
        [f"All patients in the diagnoses{' or the notes' if record['notes'] else ''}", f"{patients['read']:,}"],
        *([f"  less those {REASONS[reason]}", f"{-n:,}"] for reason, n in patients["left_out"].items() if n),
        ["Cases", f"{groups['case']:,}"],
        ["Controls", f"{groups['control']:,}"],
        *([["  of them, with notes and no diagnosis row", f"{groups['undiagnosed']:,}"]] if record["notes"] else []),
    ]
    return paragraphs(
        head,
        table([["code", "for", "read as", "rows"], *codes], n_left=3),
        table(steps, n_left=1),
        wrapped([_index_dates(record["dates_from"])]),
        warning_lines(record),
        [f"Give it to pmi or predict as: --cohort {posixpath.join(folder, 'private/cohort.parquet')}"],
    )


def _span(dates: Record | None) -> str:
    if not dates or not dates["first"]:
        return "none read"
    return f"{dates['first']} to {dates['last']}" + (f"; {dates['undated']:,} undated" if dates["undated"] else "")


def _types(types: Record | None) -> list[str]:
    if types is None:
        return []
    counts = [*types["shown"].items(), ("(others, or none)", types["other_notes"])]
    return table([["note type", "notes"], *([name, f"{n:,}"] for name, n in counts if n)], n_left=1)


def _index_dates(sources: list[str] | None) -> str:
    if not sources:
        return (
            "The matching diagnoses have no dates, so the cohort has no index date, and a model on it will find "
            "existing diagnoses, not forecast them. MIMIC's dates come from --admissions or --notes."
        )
    return (
        f"A case's index date is the first date of a matching code, from {', or else '.join(sources)}. "
        "Each control's is drawn from the cases'."
    )
