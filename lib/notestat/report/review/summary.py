"""What a command prints of its review."""

import posixpath
from collections.abc import Mapping
from typing import Any

import pandas as pd

from notestat.report import text
from notestat.report.review.findings import PAGE, SHEET, ReviewFindings, lost_in_words, share_in_words
from notestat.review.ppv import ALL, NOT_AFFIRMED
from notestat.review.sample import AFFIRMED

_MAX_CONCEPTS = 20
_MAX_NAME_LENGTH = 40


def review_lines(record: Mapping[str, Any], folder: str, ppv: pd.DataFrame | None) -> list[str]:
    """Empty for a run with no review."""
    if ppv is not None:
        findings = ReviewFindings(record["review"], ppv, record["settings"]["min_patients"])
        sentences = text.wrapped([*findings.results(), *findings.remarks()], "  ")
        return ["The review, with 95% intervals", *_concept_lines(findings), *sentences]
    if "review" not in record:
        return []
    return [
        f"To review: up to {record['review']['size']:,} mentions a concept",
        f"  Open {posixpath.join(folder, PAGE)} in a browser, or {SHEET} in a spreadsheet.",
        "  Then run this command again with --reviewed and the saved file, and with --overwrite or another --out.",
    ]


def _concept_lines(findings: ReviewFindings) -> list[str]:
    lost = {row["concept"]: lost_in_words(row) for row in findings.rows(NOT_AFFIRMED).to_dict("records")}
    affirmed = findings.rows(AFFIRMED)
    affirmed = affirmed[affirmed.concept != ALL]
    if affirmed.empty:
        return []
    rows = [["concept", "affirmed", "answers", "blank", "PPV", "true mentions lost"]]
    for row in affirmed.head(_MAX_CONCEPTS).to_dict("records"):
        counts = [f"{row[name]:,}" for name in ("n_mentions", "n_answers", "n_blank")]
        rows.append([row["concept"][:_MAX_NAME_LENGTH], *counts, share_in_words(row), lost.get(row["concept"], "-")])
    lines = text.table(rows, n_left=1)
    if len(affirmed) > _MAX_CONCEPTS:
        lines.append(f"  and {len(affirmed) - _MAX_CONCEPTS:,} more in tables/ppv.csv")
    return lines
