"""Pairs of sentences, each perhaps with a score. They can be from notes, so no message quotes a cell."""

import re
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from notestat.errors import InputError
from notestat.inputs.cells import Decimal, looks_numeric, read_numbers, tidy
from notestat.inputs.columns import Column, Layout
from notestat.inputs.sources import open_table
from notestat.inputs.table import Table
from notestat.store.stages import Counts

SENTENCES = ["sentence_1", "sentence_2"]

_STEMS = ["sentence", "sent", "text", "s"]
_SCORES = ("score", "similarity", "similarity_score", "relatedness_score", "gold", "label")


@dataclass(frozen=True)
class SentencePairs:
    table: Table
    pairs: pd.DataFrame  # the SENTENCES and perhaps `score`, by row number from 1
    n_incomplete: int  # rows left out for a blank sentence or score
    skipped_lines: Counts


def read_sentence_pairs(
    given: object,
    role: str,
    *,
    has_scores: bool,
    sentence_cols: list[str],
    score_col: str | None,
    decimal: Decimal | None,
    encoding: str,
) -> SentencePairs:
    """`has_scores` says that scores are needed. If not, any are passed over."""
    usual = [
        tuple(f"{stem}{gap}{mark}" for stem in _STEMS for mark in marks for gap in ("", "_")) for marks in ("1a", "2b")
    ]
    names = [(name,) for name in sentence_cols] or usual
    fix = "Each row needs two sentences and then a score. Name their columns with --sentence-cols and --score-col."
    columns = {ours: Column((*theirs, ours), fix) for ours, theirs in zip(SENTENCES, names, strict=True)}
    if has_scores:
        columns["score"] = Column((score_col, "score") if score_col else _SCORES, fix)
    table = open_table(given, [Layout(columns, names_by_place=_names_by_place)], role=role, encoding=encoding)
    if table.batches is None:
        raise InputError(f"{table.shown} is in Spark. Pairs are matched on the driver. Pass a file or a pandas table.")

    skipped: Counts = {}
    rows = pa.concat_tables([table.schema.empty_table(), *table.batches(skipped)]).to_pandas()
    rows.index += 1
    pairs = rows[SENTENCES].astype("string").fillna("").apply(lambda cells: cells.str.strip()).astype(object)
    if has_scores:
        pairs["score"] = _read_scores(table, rows.score, decimal)
    whole = pairs[(pairs[SENTENCES] != "").all(axis=1)].dropna()
    if whole.empty:
        raise InputError(f"{table.shown} holds no whole pair. {fix}")
    return SentencePairs(table, whole, len(pairs) - len(whole), skipped)


def _read_scores(table: Table, cells: pd.Series, decimal: Decimal | None) -> pd.Series:
    scores = tidy(cells.astype("string").fillna("").astype(object))
    if not (is_number := looks_numeric(scores.dropna())).all():
        raise InputError(
            f"The score of pair {is_number.idxmin():,} in {table.shown} is not a number. A guess would change the "
            "result. Mend it, or blank it to leave that pair out."
        )
    try:
        return read_numbers(scores, table.shown, decimal if cells.dtype == object else "point")
    except InputError:
        raise InputError(
            f"The scores in {table.shown} leave their decimal mark open, or have two. 1,250 could be either of two "
            "numbers. Write them all one way, and say which with --decimal point or --decimal comma."
        ) from None


def _names_by_place(cells: list[str]) -> list[str] | None:
    """A row of data has a number third, or else two sentences where a header has names."""
    if len(cells) not in (2, 3) or re.search(r"[;\t]\s*\d[\d.]*$", cells[1]):  # cut at a decimal comma
        return None
    has_score = len(cells) == 3 and looks_numeric(pd.Series([cells[2].strip()])).all()
    has_sentences = all(len(cell.split()) >= 3 for cell in cells[:2])
    return [*SENTENCES, "score"][: len(cells)] if has_score or has_sentences else None
