"""What `nearest --notes` prints. A term that few patients have is never named: it is a piece of their notes."""

import posixpath

import pandas as pd

from notestat.errors import plural
from notestat.report.text import count_lines, file_lines, paragraphs, table, warning_lines, wrapped
from notestat.report.vectors.records import ProposalRecord

ALL_TERMS = "private/terms.csv"
SHAREABLE_TERMS = "terms.csv"


def proposal_summary(
    record: ProposalRecord, folder: str, shareable: pd.DataFrame, neighbors: pd.DataFrame | None
) -> str:
    min_patients = record["settings"]["min_patients"]
    rows = [["term", "kind", "patients"]]
    for row in shareable.itertuples():
        n_patients = f"under {min_patients}" if pd.isna(row.n_patients) else f"{row.n_patients:,}"
        rows.append([row.term, row.kind + (", case-sensitive" if row.match_case else ""), n_patients])

    remarks = []
    if n_rare := record["proposal"]["n_rare"]:
        rare = plural(n_rare, "more term is", "more terms are")
        remarks.append(f"{rare} in the notes of under {min_patients} patients, and so only in {ALL_TERMS}.")
    remarks.append("Patients count whether or not a mention is affirmed. Read the list, since a proposal can be wrong.")
    if neighbors is not None and (others := _not_proposed(neighbors, shareable)):
        remarks.append(f"Also near, and perhaps only related: {', '.join(others)}. Add any that belong as seeds.")
    next_step = [f"Next: notestat mentions NOTES --terms {posixpath.join(folder, ALL_TERMS)} --out DIR"]
    opening = [_headline(record), *count_lines(record["counts"])]
    closing = [*file_lines(record, folder), *next_step]
    return paragraphs(opening, table(rows, n_left=2), wrapped(remarks), warning_lines(record), closing)


def _headline(record: ProposalRecord) -> str:
    proposal = record["proposal"]
    seeds = ", ".join(proposal["seeds"])
    if not proposal["n_added"]:
        return f"No other way of writing {seeds} was found."
    added = f"{plural(proposal['n_added'], 'term is', 'terms are')} proposed beside {seeds}"
    if proposal["n_new_patients"] is None:
        return f"{added}. The patients whom that adds are counted in {ALL_TERMS}."
    return f"{added}, which adds {plural(proposal['n_new_patients'], 'patient', 'patients')}."


def _not_proposed(neighbors: pd.DataFrame, terms: pd.DataFrame) -> list[str]:
    """The neighbours that no listed term is or is part of."""
    listed = [f" {term.lower()} " for term in terms.term]
    spelled = [word.replace("_", " ") for word in neighbors.word]
    return [word for word in spelled if not any(term in f" {word} " for term in listed)]
