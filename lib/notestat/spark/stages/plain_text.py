"""The first step of every stage that reads the notes' text: markup is removed."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import pyarrow as pa
from pyspark.sql import DataFrame

from notestat.spark.transfer.batches import as_one_array, map_batches
from notestat.text.markup import strip_notes
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.troubles import Trouble

# Counted in notes. Many stages remove the markup, but only one of a run's counts it.
TEXT_COUNTS = ["markup", *(trouble.value for trouble in Trouble)]


@dataclass(frozen=True)
class PlainNotes:
    """A batch of notes."""

    ids: pa.Table  # a row a note: the notes' columns other than the text
    texts: pa.Array  # without markup, and empty where the text was null
    counts: Counter[str]  # of `TEXT_COUNTS`

    @classmethod
    def of(cls, batch: pa.Table) -> Self:
        texts, counts = strip_notes(as_one_array(batch["text"]).fill_null(""))
        return cls(batch.drop_columns("text"), texts, counts)


def map_plain_notes(
    notes: DataFrame, kernel: Callable[[PlainNotes], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    """The rows that `kernel` gives for each batch of `notes`, which has a `text` column. Lazy."""
    return map_batches(notes, lambda batch: kernel(PlainNotes.of(batch)), schema)


@lru_cache(maxsize=1)
def worker_tokenizer(rules: TokenRules) -> Tokenizer:
    """One tokenizer for a worker, which lives on from task to task with the chunks that it has seen."""
    return Tokenizer(rules)
