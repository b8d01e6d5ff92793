"""The one step by which a stage reads the notes' words: plain text, sentences, sections, copies and assertions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import pyarrow as pa
from pyspark.sql import DataFrame

from notestat.spark.stages.copies import GIVEN_ID, WRITING_ORDER, in_order_of_writing
from notestat.spark.stages.plain_text import PlainNotes, worker_tokenizer
from notestat.spark.transfer.batches import as_one_array, map_regrouped
from notestat.spark.transfer.order import check_order
from notestat.text.copies import NoteReader
from notestat.text.reading import ReadNotes, TextChoice
from notestat.text.tokenizer import TokenRules


def map_read_notes(
    notes: DataFrame,
    rules: TokenRules,
    choice: TextChoice,
    kernel: Callable[[PlainNotes, ReadNotes], Iterable[pa.Table]],
    schema: pa.Schema,
    *,
    finds_copies: bool = False,
) -> DataFrame:
    """The rows that `kernel` gives for each batch of `notes`, as it is and as it is read. Lazy.

    With `finds_copies`, copies are told even where they count. That shuffles the text by patient, as counting once
    does, and goes by the notes' `day` and GIVEN_ID if they have them. The kernel gets all columns but the last.
    """
    is_ordered = choice.once or finds_copies

    def read(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[PlainNotes, ReadNotes]]:
        reader = NoteReader(worker_tokenizer(rules), choice, finds_copies=finds_copies)
        for batch in check_order(batches, ["patient_id", *WRITING_ORDER]) if is_ordered else filter(len, batches):
            plain = PlainNotes.of(pa.table(batch))
            if is_ordered:
                plain = replace(plain, ids=plain.ids.drop_columns(WRITING_ORDER))
            yield plain, reader.read(plain.texts, as_one_array(plain.ids["patient_id"]))

    ordered = in_order_of_writing(notes) if is_ordered else notes
    return map_regrouped(ordered.drop(GIVEN_ID), read, lambda both: kernel(*both), schema)
