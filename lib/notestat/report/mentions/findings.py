"""What the summary and the page of `mentions` both say. It is made from the shareable files alone."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from notestat.attrition import Exclusion
from notestat.errors import plural
from notestat.report.mentions.record import MentionSummary
from notestat.report.text import group_name
from notestat.text.terms.assertion import ASSERTIONS

Tables = Mapping[str, pd.DataFrame]

HIDDEN = "-"


def affirmed(table: pd.DataFrame) -> pd.DataFrame:
    return table[table.assertion == "affirmed"].drop(columns="assertion").reset_index(drop=True)


def main_table(record: Mapping[str, Any], concepts: pd.DataFrame) -> pd.DataFrame:
    """A row a concept, those with most patients first: who has an affirmed mention, and the mentions by assertion."""
    rows = affirmed(concepts)
    table = rows[["concept", "n_patients"]].assign(
        share_of_patients=rows.n_patients / sum(record["mentions"]["n_patients"].values()),
        n_notes=rows.n_notes,
    )
    for assertion in ASSERTIONS:
        table[assertion] = concepts.n_mentions[concepts.assertion == assertion].array
    return most_first(table, "n_patients")


def group_table(record: Mapping[str, Any], groups: pd.DataFrame, concepts: pd.Series) -> pd.DataFrame:
    """A row for each of `concepts` and each group: the patients who have an affirmed mention, and their share."""
    rows = concepts.to_frame().merge(affirmed(groups))
    sizes = rows.group.map(record["mentions"]["n_patients"])
    return rows.assign(n_in_group=sizes, share_of_patients=rows.n_patients / sizes)


def group_names(record: Mapping[str, Any]) -> dict[str, str]:
    return {group: group_name(record, group) for group in record["mentions"]["n_patients"]}


def most_first(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """A hidden count is above 0, so its row comes before those with none."""
    order = rows[column].astype(float).fillna(0.5).sort_values(ascending=False, kind="stable").index
    return rows.loc[order].reset_index(drop=True)


def is_shown(n: Any) -> bool:
    """Whether a count is above 0, and not hidden."""
    return bool(pd.notna(n) and n > 0)


def count(n: Any) -> str:
    return HIDDEN if pd.isna(n) else f"{int(n):,}"


def count_and_share(n: Any, share: Any) -> str:
    return HIDDEN if pd.isna(n) or pd.isna(share) else f"{int(n):,} ({share:.1%})"


def headline(record: Mapping[str, Any], main: pd.DataFrame) -> str:
    """The sentence with which the summary and the page open. `main` is the `main_table`."""
    summary = record["mentions"]
    if main.n_patients.fillna(0).gt(0).any():
        top = main.iloc[0]
        n_patients = sum(summary["n_patients"].values())
        rank = f", the commonest of {summary['n_concepts']:,} concepts" if summary["n_concepts"] > 1 else ""
        return f"{count(top.n_patients)} of {n_patients:,} patients have an affirmed mention of {top.concept}{rank}."
    if main.n_patients.isna().any():
        return f"No concept is affirmed in the notes of {record['settings']['min_patients']} or more patients."
    return "The notes have no affirmed mention of these terms."


def list_in_words(summary: MentionSummary) -> str:
    """`12 terms in 4 concepts, with 1 excluded phrase`."""
    words = f"{plural(summary['n_terms'], 'term', 'terms')} in {plural(summary['n_concepts'], 'concept', 'concepts')}"
    if summary["n_excluded_phrases"]:
        words += f", with {plural(summary['n_excluded_phrases'], 'excluded phrase', 'excluded phrases')}"
    return words


def left_out_in_words(summary: MentionSummary) -> str:
    """`120 in copied sentences, some in templates`, or "" where every match counts."""
    parts = []
    for reason, n in summary["left_out"].items():
        parts.append(f"{'some' if n is None else format(n, ',')} {Exclusion(reason).label}")
    return ", ".join(parts)


def hiding_in_words(record: Mapping[str, Any], tables: Tables) -> list[str]:
    """What a reader must know of the counts that are hidden, if any is."""
    min_patients = record["settings"]["min_patients"]
    sentences = []
    if any(
        tables[name].n_mentions.isna().any() for name in ("concepts", "terms", "sections", "groups") if name in tables
    ):
        sentences.append(
            f"A dash hides a count that rests on under {min_patients} patients (--min-patients), or from which such a "
            "count would follow."
        )
    if n_unnamed := record["mentions"]["n_unnamed_terms"]:
        sentences.append(
            f"The table of terms leaves out {plural(n_unnamed, 'term', 'terms')} with so few patients. "
            "private/term_counts.parquet has every count."
        )
    return sentences


def unmatched_in_words(unmatched: pd.DataFrame, max_named: int) -> list[str]:
    """A sentence for the terms that match nothing, and one for such excluded phrases."""
    sentences = []
    for is_excluded, noun in [(False, "term"), (True, "excluded phrase")]:
        terms = unmatched.term[unmatched.exclude == is_excluded].drop_duplicates()
        if terms.empty:
            continue
        named = ", ".join(f'"{term}"' for term in terms.head(max_named))
        if len(terms) > max_named:
            named += f" and {len(terms) - max_named:,} more, which unmatched.parquet lists"
        sentences.append(f"{plural(len(terms), f'{noun} matches', f'{noun}s match')} nothing: {named}.")
    if unmatched.term.str.contains(r"\*\S|^\*|\W\*|[|\\^$%?\[]").any():
        sentences.append("A term is text, and no pattern. Only a * at the end of a word stands for any ending.")
    return sentences
