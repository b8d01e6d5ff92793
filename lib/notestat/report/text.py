"""Plain-text tables and counts, for the summaries."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

_REASONS = {
    "not_in_cohort": "missing from the cohort",
    "empty": "empty",
    "no_words": "with no words",
    "no_notes": "with no notes",
    "no_pairs": "with no pair of words",
    "outside_vocabulary": "outside the vocabulary",
    "under_min_patients": "under --min-patients",
    "above_header": "above the header",
    "blank": "blank",
    "repeated_header": "repeating the header",
}
# What the row is called, and the words for its `read`, `used` and `left_out`.
_FLOWS = {
    "notes": ("Notes", "read", "used", "left out"),
    "patients": ("Patients", "read", "used", "left out"),
    "cohort": ("Cohort", "read", "used", "left out"),
    "tokens": ("Tokens", "read", "used", "left out"),
    "words": ("Words", "counted", "written", "hidden"),
    "pairs": ("Pairs", "counted", "written", "hidden"),
}


def table(rows: Sequence[Sequence[str]], *, n_left: int) -> list[str]:
    """The first `n_left` columns are words, set to the left. The rest are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = "<" * n_left + ">" * (len(widths) - n_left)
    return ["  " + "  ".join(map("{:{}{}}".format, row, aligns, widths)).rstrip() for row in rows]


def number(value: Any, form: str = ".2f") -> str:
    return "-" if pd.isna(value) else format(value, form)


def interval(low: float, high: float) -> str:
    return "-" if pd.isna(low) else f"{low:5.2f} to {high:5.2f}"


def count_lines(counts: Mapping[str, Any]) -> list[str]:
    """run.json's `counts`: how many rows were read, used and left out, by reason."""
    lines = []
    for key, (name, read, used, left_out) in _FLOWS.items():
        if flow := counts.get(key):
            reasons = _reasons(flow["left_out"])
            line = f"  {name:<9} {flow['read']:,} {read}, {flow['used']:,} {used}"
            lines.append(f"{line}; {left_out}: {reasons}" if reasons else line)
    for source, skipped in counts.get("skipped_lines", {}).items():
        if reasons := _reasons(skipped):
            lines.append(f"  Lines skipped in the {source} file: {reasons}")
    return lines


def _reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {_REASONS[reason]}" for reason, n in counts.items() if n)
