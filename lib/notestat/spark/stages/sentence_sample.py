"""The sample of sentences from which the shares of copied and template text are estimated.

It is drawn while the notes are tokenized, so it needs no pass of its own over them. text/shares.py has its design.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from notestat.disclosure import MAX_LABEL_LENGTH
from notestat.spark.stages.copies import patient_key, place_in_day
from notestat.spark.stages.plain_text import TEXT_COUNTS, PlainNotes, map_plain_notes, worker_tokenizer
from notestat.spark.transfer import driver
from notestat.spark.transfer.batches import as_one_array
from notestat.spark.transfer.packing import one_row, pack, unpack
from notestat.store.stages import Stage
from notestat.text.assertions import CueRules
from notestat.text.section_sizes import measure_sections
from notestat.text.shares import Rates, SentenceSample, draw_sentences
from notestat.text.tokenizer import TokenRules

PLAIN_COUNTS = [*TEXT_COUNTS, "empty"]  # empty once the markup is gone
SAMPLE_CELLS = {"sampled_notes": pa.binary(), "sampled_sentences": pa.binary()}
_N_DRAWS = 1 << 30
_MAX_DATE_LENGTH = 60


def mark_sample(notes: DataFrame, rates: Sequence[Rates]) -> DataFrame:
    """`notes` with their type and date within `sampled`, which is null outside the sample. `rates` are by group."""
    patient_rate = _of_group([group.patients for group in rates])
    text_rate = _of_group([group.text for group in rates])
    is_in_records = _as_uniform(patient_key()) < patient_rate
    is_in_notes = _as_uniform(F.xxhash64(patient_key(), "text")) < text_rate

    def optional(name: str, kind: str) -> Column:
        return F.col(name).cast(kind) if name in notes.columns else F.lit(None).cast(kind)

    sampled = F.struct(
        patient_key().alias("patient"),
        F.col("group"),
        F.substring(optional("note_type", "string"), 1, MAX_LABEL_LENGTH + 1).alias("note_type"),
        F.substring(optional("date", "string"), 1, _MAX_DATE_LENGTH).alias("date"),
        optional("day", "double").alias("day"),
        place_in_day(notes).alias("place"),
        text_rate.alias("text_rate"),
        F.when(is_in_records, text_rate / patient_rate).otherwise(0.0).alias("sentence_rate"),
        is_in_notes.alias("is_in_notes"),
    )
    return notes.withColumn("sampled", F.when(is_in_records | is_in_notes, sampled)).drop("date", "note_type")


def sample_cells(plain: PlainNotes, rules: TokenRules) -> dict[str, bytes | None]:
    """The `SAMPLE_CELLS` of a batch of notes that `mark_sample` has marked."""
    marks = as_one_array(plain.ids["sampled"])
    is_sampled = marks.is_valid()
    notes = pa.Table.from_struct_array(marks.filter(is_sampled))
    if not len(notes):
        return dict.fromkeys(SAMPLE_CELLS)
    sentences = draw_sentences(worker_tokenizer(rules), plain.texts.filter(is_sampled), notes)
    with_sentences, rows = np.unique(sentences["note"], return_inverse=True)
    sentences = sentences.drop_columns("note").append_column("note", [rows])
    return {"sampled_notes": pack(notes.take(with_sentences)), "sampled_sentences": pack(sentences)}


def describe_text(marked: DataFrame, rules: TokenRules, cues: CueRules) -> DataFrame:
    """A row for each batch of `marked` notes that are not being tokenized. Lazy.

    It has the batch's `PLAIN_COUNTS`, its sample, and that sample's `sampled_sections`.
    """

    def describe(plain: PlainNotes) -> Iterator[pa.Table]:
        is_empty = pc.or_(pc.utf8_is_space(plain.texts), pc.equal(plain.texts, ""))
        counts = {name: plain.counts[name] for name in TEXT_COUNTS}
        sections = _sampled_sections(plain, rules, cues)
        yield one_row(**counts, empty=is_empty.true_count, **sample_cells(plain, rules), sampled_sections=sections)

    schema = pa.schema(dict.fromkeys(PLAIN_COUNTS, pa.int64()) | SAMPLE_CELLS | {"sampled_sections": pa.binary()})
    return map_plain_notes(marked.select("sampled", "text"), describe, schema)


def collect_sample(stages: Sequence[Stage]) -> SentenceSample | None:
    """The sample in these stages, or None if it has no sentence. Each of its notes has the `part` that it is from."""
    notes = []
    sentences = []
    n_notes = 0
    for part, stage in enumerate(stages):
        for rows in driver.stream(stage, list(SAMPLE_CELLS), rows=64):
            for notes_cell, sentences_cell in zip(*rows.drop_null().columns, strict=True):
                batch_notes = unpack(notes_cell)
                batch_sentences = unpack(sentences_cell)
                note = batch_sentences["note"].to_numpy() + n_notes
                notes.append(batch_notes.append_column("part", [np.full(len(batch_notes), part)]))
                sentences.append(batch_sentences.drop_columns("note").append_column("note", [note]))
                n_notes += len(batch_notes)
    if not n_notes:
        return None
    return SentenceSample(pa.concat_tables(notes).to_pandas(), pa.concat_tables(sentences).to_pandas())


def _sampled_sections(plain: PlainNotes, rules: TokenRules, cues: CueRules) -> bytes | None:
    """`measure_sections` of the notes that were drawn from all patients, with each row's `patient`."""
    marks = as_one_array(plain.ids["sampled"])
    is_drawn = pc.struct_field(marks, "is_in_notes").fill_null(False)
    if not is_drawn.true_count:
        return None
    sizes = measure_sections(plain.texts.filter(is_drawn), worker_tokenizer(rules), cues)
    patients = pc.struct_field(marks, "patient").filter(is_drawn)
    return pack(sizes.append_column("patient", patients.take(sizes["note"])))


def _of_group(values: Sequence[float]) -> Column:
    return F.array(*(F.lit(float(value)) for value in values))[F.col("group")]


def _as_uniform(hashed: Column) -> Column:
    return F.pmod(hashed, F.lit(_N_DRAWS)) / _N_DRAWS
