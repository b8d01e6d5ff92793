"""The first step of every stage that reads the notes' text: markup is removed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame

from notestat.spark.transfer.batches import as_one_array, map_batches
from notestat.text.markup import strip_notes


@dataclass(frozen=True)
class PlainNotes:
    """A batch of notes."""

    ids: pa.Table  # a row a note: the notes' columns other than the text
    texts: pa.Array  # without markup, and empty where the text was null
    n_with_markup: int


def map_plain_notes(
    notes: DataFrame, kernel: Callable[[PlainNotes], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    """The rows that `kernel` gives for each batch of `notes`, which has a `text` column. Lazy."""

    def run_on_plain_text(batch: pa.Table) -> Iterable[pa.Table]:
        texts, n_with_markup = strip_notes(as_one_array(batch["text"]).fill_null(""))
        return kernel(PlainNotes(batch.drop_columns("text"), texts, n_with_markup))

    return map_batches(notes, run_on_plain_text, schema)
