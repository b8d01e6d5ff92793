"""What `mentions` prints."""

import pandas as pd

from notestat.report import text
from notestat.report.mentions import findings
from notestat.report.mentions.findings import Tables, count, count_and_share
from notestat.report.mentions.record import MentionsRecord
from notestat.report.review.summary import review_lines
from notestat.text.terms.assertion import ASSERTIONS

_MAX_CONCEPTS = 20
_MAX_GROUPS = 6
_MAX_UNMATCHED = 20
_MAX_NAME_LENGTH = 40


def mentions_summary(record: MentionsRecord, folder: str, tables: Tables) -> str:
    main = findings.main_table(record, tables["concepts"])
    return text.paragraphs(
        [findings.headline(record, main)],
        _head(record),
        text.warning_lines(record),
        _concept_lines(main),
        _group_lines(record, tables["groups"], main) if "groups" in tables else [],
        text.wrapped(findings.hiding_in_words(record, tables)),
        text.wrapped(findings.unmatched_in_words(tables["unmatched"], _MAX_UNMATCHED)),
        review_lines(record, folder, tables.get("ppv")),
        text.file_lines(record, folder),
    )


def _head(record: MentionsRecord) -> list[str]:
    summary = record["mentions"]
    lines = [f"Mentions of {findings.list_in_words(summary)}", *text.count_lines(record["counts"])]
    lines.append(f"  Words     {summary['n_words_read']:,} read, {summary['n_words']:,} used")
    if left_out := findings.left_out_in_words(summary):
        lines.append(f"  Matches   left out: {left_out}")
    return lines


def _concept_lines(main: pd.DataFrame) -> list[str]:
    if main[list(ASSERTIONS)].fillna(1).eq(0).all(axis=None):
        return ["No mention was found."]
    rows = [["concept", "patients", "notes", *ASSERTIONS]]
    for row in main.head(_MAX_CONCEPTS).to_dict("records"):
        patients = count_and_share(row["n_patients"], row["share_of_patients"])
        rows.append([_short(row["concept"]), patients, *(count(row[name]) for name in ["n_notes", *ASSERTIONS])])
    lines = ["Patients and notes with an affirmed mention, and the mentions by assertion", *text.table(rows, n_left=1)]
    if len(main) > _MAX_CONCEPTS:
        lines.append(f"  and {len(main) - _MAX_CONCEPTS:,} more in concepts.parquet")
    return lines


def _group_lines(record: MentionsRecord, groups: pd.DataFrame, main: pd.DataFrame) -> list[str]:
    sizes = record["mentions"]["n_patients"]
    names = list(findings.group_names(record).items())[:_MAX_GROUPS]
    rows = [["concept", *(f"{name} ({sizes[group]:,})" for group, name in names)]]
    by_group = findings.group_table(record, groups, main.concept.head(_MAX_CONCEPTS))
    for concept, of_concept in by_group.groupby("concept", sort=False):
        cells = map(count_and_share, of_concept.n_patients, of_concept.share_of_patients)
        rows.append([_short(concept), *list(cells)[:_MAX_GROUPS]])
    lines = ["Patients with an affirmed mention, by group", *text.table(rows, n_left=1)]
    if len(sizes) > _MAX_GROUPS:
        lines.append(f"  and {len(sizes) - _MAX_GROUPS:,} more in groups.parquet")
    return [*lines, "  These are counts. To compare the groups, with intervals and adjustment, use notestat rates."]


def _short(name: str) -> str:
    return name if len(name) <= _MAX_NAME_LENGTH else name[: _MAX_NAME_LENGTH - 3] + "..."
