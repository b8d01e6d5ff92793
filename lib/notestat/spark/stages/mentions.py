"""The one pass that finds a list's terms. Its result has a row a note, with the note's mentions in a list."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from notestat.attrition import Exclusion
from notestat.schema import Ints
from notestat.spark.stages.copies import GIVEN_ID
from notestat.spark.stages.plain_text import TEXT_COUNTS, PlainNotes
from notestat.spark.stages.reading import map_read_notes
from notestat.spark.transfer import driver
from notestat.store.stages import Stage
from notestat.text.assertions import Assertion
from notestat.text.reading import ReadNotes, TextChoice
from notestat.text.terms.assertion import ASSERTIONS, flag_name
from notestat.text.terms.matcher import TermMatcher
from notestat.text.terms.mentions import CUES, MENTION, UNCOUNTED, NoteMentions, read_mentions
from notestat.text.terms.term_list import TermList
from notestat.text.tokenizer import TokenRules

# Marked, so that an affirmed mention is never taken for a copy of the same words in the family's history.
COPY_RULES = TokenRules(assertions="mark")

MENTION_ROWS = pa.schema(
    {
        **dict.fromkeys(["patient_id", "note_id", "concept"], pa.string()),
        **dict.fromkeys(["start", "end"], pa.int32()),
        **dict.fromkeys(map(flag_name, Assertion), pa.bool_()),
        **dict.fromkeys(["section", "term", "assertion", "group", *CUES], pa.string()),
    }
)
_FOUND = pa.schema(
    {
        "n_words": pa.int32(),
        "mentions": pa.list_(pa.struct(MENTION)),
        "uncounted": pa.list_(pa.struct(UNCOUNTED)),
        # These two are of a whole batch, and are null except in its first row.
        "batch_counts": pa.list_(pa.int64()),
        "batch_sections": pa.list_(pa.string()),
    }
)
# Why a note can have no word that counts.
WORDLESS = (Exclusion.EMPTY, Exclusion.NO_WORDS, Exclusion.NO_SECTION, Exclusion.NOTHING_NEW)
_COUNTS = ["notes", *(reason.value for reason in WORDLESS), "words", "words_read", *TEXT_COUNTS]


def find_in_notes(notes: DataFrame, terms: TermList, choice: TextChoice, *, finds_copies: bool) -> DataFrame:
    """A row a note: its columns, with `text_hash` for the text; `n_words`; its `mentions`; and other matches. Lazy."""
    hashed = notes.withColumn("text_hash", F.xxhash64("text"))
    schema = pa.schema([*to_arrow_schema(hashed.drop("text", GIVEN_ID).schema), *_FOUND])
    return map_read_notes(hashed, COPY_RULES, choice, _Finder(terms, schema), schema, finds_copies=finds_copies)


def add_up_batches(stage: Stage) -> Counter[str]:
    """The totals of `_COUNTS` in a stage of `find_in_notes`."""
    counts = Counter[str]()
    for rows in driver.stream(stage, ["batch_counts"], rows=100_000):
        totals = np.asarray(rows["batch_counts"].flatten()).reshape(-1, len(_COUNTS)).sum(axis=0)
        counts.update(dict(zip(_COUNTS, totals.tolist(), strict=True)))
    return counts


def mention_rows(by_note: DataFrame, names: DataFrame, sections: Sequence[str], groups: Sequence[str]) -> DataFrame:
    """A row of `MENTION_ROWS` for each mention. `names` has each term's `number`, `concept` and `term`. Lazy."""
    mentions = by_note.select("patient_id", "note_id", "group", F.inline("mentions"))
    named = mentions.drop("concept").withColumnRenamed("term", "number").join(names, "number")
    columns = {flag_name(flag): F.col("flags").bitwiseAND(int(flag)) != 0 for flag in Assertion}
    for column, values in [("section", sections), ("assertion", ASSERTIONS), ("group", groups)]:
        columns[column] = _name_of(column, values)
    return named.withColumns(columns).select(MENTION_ROWS.names)


def _name_of(column: str, names: Sequence[str]) -> Column:
    return F.array(*map(F.lit, names))[F.col(column).cast("int")]


@dataclass(frozen=True)
class _Finder:
    """The kernel. Each task gets the list alone, and builds its matcher once."""

    terms: TermList
    schema: pa.Schema

    @cached_property
    def matcher(self) -> TermMatcher:
        return TermMatcher(self.terms)

    def __call__(self, plain: PlainNotes, read: ReadNotes) -> Iterator[pa.Table]:
        found = read_mentions(self.matcher, read)
        n_notes = len(plain.texts)
        columns = {
            "n_words": found.n_words,
            "mentions": _by_note(found.mentions, found.mention_notes, n_notes),
            "uncounted": _by_note(found.uncounted, found.uncounted_notes, n_notes),
            "batch_counts": _in_first_row(_count(plain, found), n_notes, pa.int64()),
            "batch_sections": _in_first_row(read.whole.sections_found(), n_notes, pa.string()),
        }
        yield pa.table({name: columns[name] if name in columns else plain.ids[name] for name in self.schema.names})


def _by_note(matches: pa.RecordBatch, notes: Ints, n_notes: int) -> pa.Array:
    offsets = np.searchsorted(notes, np.arange(n_notes + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, matches.to_struct_array())


def _in_first_row(values: Sequence[object], n_rows: int, value_type: pa.DataType) -> pa.Array:
    list_type = pa.list_(value_type)
    return pa.concat_arrays([pa.array([values], list_type), pa.nulls(n_rows - 1, list_type)])


def _count(plain: PlainNotes, found: NoteMentions) -> list[int]:
    """The batch's `_COUNTS`."""
    had_no_word = found.n_words_read == 0
    n_empty = pc.utf8_trim_whitespace(plain.texts.filter(had_no_word)).to_pylist().count("")
    counts = {
        "notes": len(plain.texts),
        Exclusion.EMPTY: n_empty,
        Exclusion.NO_WORDS: had_no_word.sum() - n_empty,
        Exclusion.NO_SECTION: np.sum((found.n_words_in_sections == 0) & ~had_no_word),
        Exclusion.NOTHING_NEW: np.sum((found.n_words == 0) & (found.n_words_in_sections > 0)),
        "words": found.n_words.sum(),
        "words_read": found.n_words_read.sum(),
        **{name: plain.counts[name] for name in TEXT_COUNTS},
    }
    return [int(counts[name]) for name in _COUNTS]
