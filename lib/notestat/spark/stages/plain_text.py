"""The first step of every stage that reads the notes' text: markup is removed."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.spark.transfer.batches import as_one_array, map_batches
from notestat.text.markup import strip_notes
from notestat.text.troubles import Trouble

# Counted in notes. Many stages remove the markup, but only one of a run's counts it.
TEXT_COUNTS = ["markup", *(trouble.value for trouble in Trouble)]


@dataclass(frozen=True)
class PlainNotes:
    """A batch of notes."""

    ids: pa.Table  # a row a note: the notes' columns other than the text
    texts: pa.Array  # without markup, and empty where the text was null
    counts: Counter[str]  # of `TEXT_COUNTS`


def map_plain_notes(
    notes: DataFrame, kernel: Callable[[PlainNotes], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    """The rows that `kernel` gives for each batch of `notes`, which has a `text` column. Lazy."""

    def run_on_plain_text(batch: pa.Table) -> Iterable[pa.Table]:
        texts, counts = strip_notes(as_one_array(batch["text"]).fill_null(""))
        return kernel(PlainNotes(batch.drop_columns("text"), texts, counts))

    return map_batches(notes, run_on_plain_text, schema)


def count_plain_text(notes: DataFrame) -> DataFrame:
    """One row: the `TEXT_COUNTS` of `notes`, and how many are `empty` without their markup. Lazy."""
    names = [*TEXT_COUNTS, "empty"]

    def count(plain: PlainNotes) -> Iterable[pa.Table]:
        is_empty = pc.or_(pc.utf8_is_space(plain.texts), pc.equal(plain.texts, ""))
        counts = plain.counts + Counter(empty=is_empty.true_count)
        yield pa.table({name: [counts[name]] for name in names})

    by_batch = map_plain_notes(notes.select("text"), count, pa.schema(dict.fromkeys(names, pa.int64())))
    return by_batch.agg(*(F.sum(name).alias(name) for name in names))
