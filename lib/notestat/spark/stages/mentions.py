"""The one pass that finds a list's terms. Its result has a row a note, with the note's mentions in one cell.

Spark takes about as long over each number of a list as over a whole cell of bytes, and there are millions of mentions.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from notestat.attrition import Exclusion
from notestat.spark.stages.copies import GIVEN_ID
from notestat.spark.stages.plain_text import TEXT_COUNTS, PlainNotes
from notestat.spark.stages.reading import map_read_notes
from notestat.spark.transfer import driver
from notestat.store.stages import Stage
from notestat.text.reading import ReadNotes, TextChoice
from notestat.text.terms.matcher import TermMatcher
from notestat.text.terms.mentions import MENTION, UNCOUNTED, NoteMentions, read_mentions
from notestat.text.terms.term_list import TermList
from notestat.text.tokenizer import TokenRules
from notestat.text.tokens import RaggedArray

# Marked, so that an affirmed mention is never taken for a copy of the same words in the family's history.
COPY_RULES = TokenRules(assertions="mark")

_FOUND = pa.schema(
    {
        "n_words": pa.int32(),
        "found": pa.binary(),  # records of `MENTION`
        "cues": pa.string(),  # a line for each flag of each mention
        "uncounted": pa.binary(),  # records of `UNCOUNTED`
        # These two are of a whole batch, and are null except in its first row.
        "batch_counts": pa.list_(pa.int64()),
        "batch_sections": pa.list_(pa.string()),
    }
)
# What Spark's own functions can see of `found`.
_LISTED = pa.struct({name: pa.from_numpy_dtype(MENTION[name]) for name in ("concept", "assertion", "start", "end")})
# Why a note can have no word that counts.
WORDLESS = (Exclusion.EMPTY, Exclusion.NO_WORDS, Exclusion.NO_SECTION, Exclusion.NOTHING_NEW)
_COUNTS = ["notes", *(reason.value for reason in WORDLESS), "words", "words_read", *TEXT_COUNTS]


def find_in_notes(
    notes: DataFrame, terms: TermList, choice: TextChoice, *, finds_copies: bool, lists_mentions: bool
) -> DataFrame:
    """A row a note: its columns other than the text, and those of `_FOUND`. Lazy.

    With `lists_mentions` it also has `mentions`, a list of `_LISTED`, and a `text_hash` that leads back to the text.
    """
    added = list(_FOUND)
    if lists_mentions:
        notes = notes.withColumn("text_hash", F.xxhash64("text"))
        added.append(pa.field("mentions", pa.list_(_LISTED)))
    schema = pa.schema([*to_arrow_schema(notes.drop("text", GIVEN_ID).schema), *added])
    return map_read_notes(notes, COPY_RULES, choice, _Finder(terms, schema), schema, finds_copies=finds_copies)


def add_up_batches(stage: Stage) -> Counter[str]:
    """The totals of `_COUNTS` in a stage of `find_in_notes`."""
    counts = Counter[str]()
    for rows in driver.stream(stage, ["batch_counts"], rows=100_000):
        totals = np.asarray(rows["batch_counts"].flatten()).reshape(-1, len(_COUNTS)).sum(axis=0)
        counts.update(dict(zip(_COUNTS, totals.tolist(), strict=True)))
    return counts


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
            "found": found.mentions.as_cells(MENTION),
            "cues": pc.binary_join(found.cues, "\n"),
            "uncounted": found.uncounted.as_cells(UNCOUNTED),
            "mentions": _as_lists(found.mentions) if "mentions" in self.schema.names else None,
            "batch_counts": _in_first_row(_count(plain, found), n_notes, pa.int64()),
            "batch_sections": _in_first_row(read.whole.sections_found(), n_notes, pa.string()),
        }
        yield pa.table({name: columns[name] if name in columns else plain.ids[name] for name in self.schema.names})


def _as_lists(mentions: RaggedArray) -> pa.Array:
    records = pa.StructArray.from_arrays([mentions.values[field.name].copy() for field in _LISTED], fields=_LISTED)
    return pa.ListArray.from_arrays(mentions.offsets.astype(np.int32), records)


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
