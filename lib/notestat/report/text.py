"""Plain-text tables and counts, for the summaries."""

import posixpath
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from notestat.store.run_folder import REPORT

REASONS = {
    "not_in_cohort": "missing from the cohort",
    "empty": "empty",
    "no_words": "with no words",
    "no_notes": "with no notes",
    "no_pairs": "with no pair of words",
    "no_score": "with no word of the vocabulary",
    "outside_subgroup": "outside the subgroup",
    "no_notes_in_period": "with no note in the period before their index date",
    "no_date": "with no date",
    "too_late": "not before the index date and its gap",
    "too_early": "older than the look-back",
    "marked_error": "marked as errors",
    "replaced": "replaced by a later version",
    "only_url": "given only by a url",
    "not_text": "not in a text format",
    "other_type": "of another type",
    "outside_dates": "outside the dates",
    "duplicate": "repeating a note of the same patient",
    "lines_missing": "with lines missing",
    "further_lines": "joined to it",
    "no_notes_left": "whose notes are all left out",
    "refuted": "refuted",
    "no_code": "with no code",
    "no_learnt_code": "with none of the codes that were learnt",
    "no_record": "whose records are all left out",
    "blank_cell": "with a blank sentence or score",
    "no_diagnosis": "with no diagnosis row",
    "excluded_code": "with an excluding code",
    "undated_code": "who have the code, but with no date",
    "too_few_dates": "who have the code on too few dates",
    "not_sampled": "not drawn as controls",
    "other_resource": "with another resource",
    "repeated": "repeating a patient",
    "outside_vocabulary": "outside the vocabulary",
    "under_min_patients": "under --min-patients",
    "under_min_count": "under --min-count",
    "repeated_word": "repeating a word",
    "incomplete": "with a blank term or score",
    "not_covered": "not covered",
    "above_header": "above the header",
    "blank": "blank",
    "repeated_header": "repeating the header",
}
# What the row is called, and the words for its `read`, `used` and `left_out`.
FLOWS = {
    "diagnoses": ("Diagnoses", "read", "used", "left out"),
    "rows": ("Rows", "read", "begin a note", "the others"),
    "notes": ("Notes", "read", "used", "left out"),
    "patients": ("Patients", "read", "used", "left out"),
    "records": ("Records", "found", "used", "left out"),
    "cohort": ("Cohort", "read", "used", "left out"),
    "tokens": ("Tokens", "read", "used", "left out"),
    "words": ("Words", "counted", "written", "hidden"),
    "pairs": ("Pairs", "counted", "written", "hidden"),
    "vectors": ("Vectors", "read", "placed", "left out"),
    "train_pairs": ("Training", "pairs read", "used", "left out"),
    "validation_pairs": ("Tuning", "pairs read", "used", "left out"),
    "test_pairs": ("Test", "pairs read", "used", "left out"),
    "all_pairs": ("Pairs", "read", "scored", "left out"),
}


WHO = {"all": "all patients", "case": "cases", "control": "controls"}


def table(rows: Sequence[Sequence[str]], *, n_left: int) -> list[str]:
    """The first `n_left` columns are words, set to the left. The rest are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = "<" * n_left + ">" * (len(widths) - n_left)
    return ["  " + "  ".join(map("{:{}{}}".format, row, aligns, widths)).rstrip() for row in rows]


def number(value: Any, form: str = ".2f") -> str:
    return "-" if pd.isna(value) else format(value, form)


def interval(low: float, high: float) -> str:
    return "-" if pd.isna(low) else f"{low:5.2f} to {high:5.2f}"


def with_interval(row: Any, form: str = ".3f", value: str = "value") -> str:
    """`row` has the value, `ci_low` and `ci_high`."""
    bounds = "" if pd.isna(row["ci_low"]) else f" ({row['ci_low']:{form}} to {row['ci_high']:{form}})"
    return number(row[value], form) + bounds


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, ".3f")


def paragraphs(*blocks: Sequence[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def wrapped(sentences: Iterable[str], indent: str = "") -> list[str]:
    return [textwrap.fill(text, 110, initial_indent=indent, subsequent_indent=indent + "  ") for text in sentences]


def warning_lines(record: Mapping[str, Any]) -> list[str]:
    return [f"Warning: {warning}" for warning in record.get("warnings", [])]


def file_lines(record: Mapping[str, Any], folder: str) -> list[str]:
    lines = [f"In {folder}: {', '.join(name for name in record['files'] if name != REPORT)}, run.json"]
    return [*lines, f"The report: {posixpath.join(folder, REPORT)}"] if REPORT in record["files"] else lines


def count_lines(counts: Mapping[str, Any]) -> list[str]:
    """run.json's `counts`: how many rows were read, used and left out, by reason."""
    lines = [f"  Layout    {counts['layout']}"] if counts.get("layout") else []
    for key, (name, read, used, left_out) in FLOWS.items():
        if flow := counts.get(key):
            reasons = _reasons(flow["left_out"])
            line = f"  {name:<9} {flow['read']:,} {read}, {flow['used']:,} {used}"
            lines.append(f"{line}; {left_out}: {reasons}" if reasons else line)
    if any((copies := counts.get("copies", {})).values()):
        own = f"{copies['repeats']:,} notes repeat one of the same patient"
        hint = " (see --drop-duplicates)" if copies["repeats"] else ""
        lines.append(f"  Copies    {own}{hint}; {copies['shared']:,} are under several patients")
    if counts.get("markup"):
        lines.append(f"  Markup    HTML or RTF was taken out of {counts['markup']:,} notes")
    for source, skipped in counts.get("skipped_lines", {}).items():
        if reasons := _reasons(skipped):
            lines.append(f"  Lines skipped in the {source} file: {reasons}")
    return lines


def _reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {REASONS[reason]}" for reason, n in counts.items() if n)
