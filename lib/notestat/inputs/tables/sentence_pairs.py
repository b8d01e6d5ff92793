"""Pairs of sentences, each perhaps with a score. They can be from notes, so no message quotes a cell."""

import re
from dataclasses import dataclass
from itertools import product

import pandas as pd
import pyarrow as pa

from notestat.errors import InputError
from notestat.inputs.cells import Decimal, looks_numeric
from notestat.inputs.columns import Column, Layout
from notestat.inputs.doubts import warnings_of, without_doubts
from notestat.inputs.reading import Quoting
from notestat.inputs.sources import open_table
from notestat.inputs.table import Table
from notestat.inputs.tables.scored_pairs import ScoredPairs, complete_pairs, read_scores
from notestat.store.stages import Counts

SENTENCES = ["sentence_1", "sentence_2"]

# A column of sentences is usually named by a stem and a suffix, as in text_a.
_STEMS = ["sentence", "sent", "text", "s"]
_SUFFIXES = {"sentence_1": ["1", "_1", "a", "_a"], "sentence_2": ["2", "_2", "b", "_b"]}
_SCORE_NAMES = ("score", "similarity", "similarity_score", "relatedness_score", "gold", "label")
_FIX = "Each row needs two sentences and then a score. Name their columns with --sentence-cols and --score-col."

_CUT_AT_DECIMAL_COMMA = re.compile(r"[;\t]\s*\d[\d.]*$")
_MIN_WORDS_OF_SENTENCE = 3


@dataclass(frozen=True, kw_only=True)
class SentencePairs(ScoredPairs):
    """`pairs` has the SENTENCES and perhaps `score`, by row number from 1."""

    table: Table
    warnings: list[str]


def read_sentence_pairs(
    given: object,
    role: str,
    *,
    has_scores: bool,
    sentence_cols: list[str],
    score_col: str | None,
    decimal: Decimal | None,
    encoding: str,
    quoting: Quoting = "doubled",
) -> SentencePairs:
    """The complete pairs of a table. `has_scores` says that scores are needed; if not, none are read."""
    columns = _sentence_columns(sentence_cols)
    if has_scores:
        columns["score"] = Column((score_col, "score") if score_col else _SCORE_NAMES, _FIX)
    layout = Layout(columns, names_by_place=_names_by_place)
    table = open_table(given, [layout], role=role, encoding=encoding, quoting=quoting)
    if table.batches is None:
        raise InputError(f"{table.shown} is in Spark. Pairs are matched on the driver. Pass a file or a pandas table.")

    skipped_lines: Counts = {}
    rows = pa.concat_tables([table.schema.empty_table(), *table.batches(skipped_lines)]).to_pandas()
    rows.index += 1
    pairs = pd.DataFrame({name: _as_text(rows[name]) for name in SENTENCES})
    if has_scores:
        # Scores that are numbers already are written out with a point.
        decimal_mark = decimal if rows.score.dtype == object else "point"
        pairs["score"] = read_scores(_as_text(rows.score), table.shown, decimal_mark, row_is="of pair")
    complete = complete_pairs(pairs)
    if complete.empty:
        raise InputError(f"{table.shown} holds no whole pair. {_FIX}")
    n_incomplete = len(pairs) - len(complete)
    return SentencePairs(
        table=table,
        pairs=complete,
        n_incomplete=n_incomplete,
        skipped_lines=without_doubts(skipped_lines),
        warnings=warnings_of(skipped_lines, table.shown),
    )


def _sentence_columns(named: list[str]) -> dict[str, Column]:
    """The two columns, by the names that the user gave or else by the usual ones."""
    columns = {}
    for at, our_name in enumerate(SENTENCES):
        usual_names = [stem + suffix for stem, suffix in product(_STEMS, _SUFFIXES[our_name])]
        names = [named[at]] if named else usual_names
        columns[our_name] = Column((*names, our_name), _FIX)
    return columns


def _as_text(cells: pd.Series) -> pd.Series:
    """Trimmed text, which is empty where a cell is null."""
    return cells.astype("string").fillna("").str.strip().astype(object)


def _names_by_place(cells: list[str]) -> list[str] | None:
    """Our names for the cells if they are data, which has a number third or two sentences. None for a header."""
    if len(cells) not in (2, 3) or _CUT_AT_DECIMAL_COMMA.search(cells[1]):
        return None
    has_score = len(cells) == 3 and looks_numeric(pd.Series([cells[2].strip()])).all()
    has_sentences = all(len(cell.split()) >= _MIN_WORDS_OF_SENTENCE for cell in cells[:2])
    if not (has_score or has_sentences):
        return None
    return [*SENTENCES, "score"][: len(cells)]
