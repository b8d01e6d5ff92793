"""The records that get codes: a note, or all the notes of an encounter or a patient, one after another."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.coding.words import RecordSentences, RecordWords, Vocabularies
from notestat.spark.stages.copies import GIVEN_ID
from notestat.spark.stages.plain_text import PlainNotes
from notestat.spark.stages.reading import map_read_notes
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer import driver
from notestat.spark.transfer.batches import as_one_array, group_bounds, whole_groups
from notestat.store.stages import Stage
from notestat.text.reading import ReadNotes, TextChoice
from notestat.text.tokenizer import TokenRules

Content = TypeVar("Content")

_RECORD_IDS = ["patient_id", "record_id"]
_NOTE_IDS = [*_RECORD_IDS, "order"]
_SENTENCES = pa.struct({"note_id": pa.string(), "texts": pa.list_(pa.string()), "tokens": pa.list_(pa.binary())})
_BYTES_AT_A_TIME = 8 << 20
_AFTER_ALL_DAYS = "9999999"
_NOTE_ID_WIDTH = 40


def with_records(notes: DataFrame, unit: str) -> DataFrame:
    """`notes` with `record_id`, blank for a note with no encounter, and `order`: by day, and then by the note's id."""
    note_id = F.coalesce("note_id", F.xxhash64("text").cast("string"))
    record_id_by_unit = {
        "note": note_id,
        "encounter": F.coalesce("encounter_id", F.lit("")),
        "patient": F.col("patient_id"),
    }
    day = F.coalesce(F.col("day").cast("string"), F.lit(_AFTER_ALL_DAYS)) if "day" in notes.columns else F.lit("")
    # Padded, so that numbers sort as text as they do by value.
    order = F.concat(F.lpad(day, len(_AFTER_ALL_DAYS), "0"), F.lpad(note_id, _NOTE_ID_WIDTH, "0"))
    return notes.withColumns({"record_id": record_id_by_unit[unit], "order": order})


def sorted_tokens(token_batches: DataFrame, vocabularies: Vocabularies) -> DataFrame:
    """Each note's tokens as `RecordWords` reads them, with a record's notes side by side and in order. Lazy."""

    def encode(batch: TokenBatch) -> Iterator[pa.Table]:
        cells = vocabularies.encode(
            batch.codes, as_one_array(batch.words["spelling"]), as_one_array(batch.words["stem"])
        )
        yield batch.ids.select(_NOTE_IDS).append_column("content", cells)

    return _sorted_by_record(map_token_batches(token_batches, encode, _schema_with(pa.binary())))


def sorted_sentences(notes: DataFrame, vocabularies: Vocabularies, rules: TokenRules, choice: TextChoice) -> DataFrame:
    """Each note's id, and the text and the tokens of each of its sentences, in the order of the records. Lazy."""

    def by_sentence(plain: PlainNotes, read: ReadNotes) -> Iterator[pa.Table]:
        tokens = read.sentence_tokens
        spellings = pa.array([word.spelling for word in tokens.words], pa.string())
        cells = vocabularies.encode(
            tokens.codes, spellings, pa.array([word.stem for word in tokens.words], pa.string())
        )
        bounds = pa.array(read.sentences.first_sentences, pa.int32())
        parts = [
            as_one_array(plain.ids["note_id"]).cast(pa.string()),
            pa.ListArray.from_arrays(bounds, read.sentences.texts().cast(pa.string())),
            pa.ListArray.from_arrays(bounds, cells),
        ]
        content = pa.StructArray.from_arrays(parts, fields=list(_SENTENCES))
        yield plain.ids.select(_NOTE_IDS).append_column("content", content)

    return _sorted_by_record(map_read_notes(_to_read(notes), rules, choice, by_sentence, _schema_with(_SENTENCES)))


def sorted_texts(notes: DataFrame, n_characters: int, rules: TokenRules, choice: TextChoice) -> DataFrame:
    """The start of each note's plain text that counts, with a record's notes side by side and in order. Lazy."""

    def shorten(plain: PlainNotes, read: ReadNotes) -> Iterator[pa.Table]:
        starts = pc.utf8_slice_codeunits(read.texts(), 0, n_characters)
        yield plain.ids.select(_NOTE_IDS).append_column("content", starts)

    return _sorted_by_record(map_read_notes(_to_read(notes), rules, choice, shorten, _schema_with(pa.string())))


def stream_tokens(stage: Stage) -> Iterator[tuple[pd.DataFrame, list[RecordWords]]]:
    """Some records of a stage of `sorted_tokens` at a time: their two ids, and each one's words."""
    return _stream_records(stage, lambda notes: RecordWords.from_bytes(b"".join(notes)))


def stream_sentences(stage: Stage) -> Iterator[tuple[pd.DataFrame, list[RecordSentences]]]:
    """Some records of a stage of `sorted_sentences` at a time: their two ids, and each one's sentences."""

    def join_notes(notes: list[dict[str, Any]]) -> RecordSentences:
        return RecordSentences(
            note_ids=[note["note_id"] for note in notes for _ in note["texts"]],
            texts=[text for note in notes for text in note["texts"]],
            tokens=[tokens for note in notes for tokens in note["tokens"]],
        )

    return _stream_records(stage, join_notes)


def stream_texts(stage: Stage) -> Iterator[tuple[pd.DataFrame, list[str]]]:
    """Some records of a stage of `sorted_texts` at a time: their two ids, and each one's text."""
    return _stream_records(stage, "\n".join)


def _stream_records(stage: Stage, join_notes: Callable[..., Content]) -> Iterator[tuple[pd.DataFrame, list[Content]]]:
    batches = driver.stream_sorted(stage, ["key", *_NOTE_IDS, "content"], sorted_by=["key", "order"])
    for notes in whole_groups(batches, "key", _BYTES_AT_A_TIME):
        bounds = group_bounds(notes["key"])
        ids = notes.select(_RECORD_IDS).take(bounds[:-1]).to_pandas()
        contents = notes["content"].to_pylist()
        yield ids, [join_notes(contents[start:end]) for start, end in pairwise(bounds)]


def _to_read(notes: DataFrame) -> DataFrame:
    ordering = [name for name in ("day", "note_id", GIVEN_ID) if name in notes.columns]
    return notes.select(*_NOTE_IDS, *ordering, "text")


def _schema_with(content_type: pa.DataType) -> pa.Schema:
    return pa.schema(dict.fromkeys(_NOTE_IDS, pa.string()) | {"content": content_type})


def _sorted_by_record(notes: DataFrame) -> DataFrame:
    key = F.concat_ws("\x1f", *_RECORD_IDS)
    return notes.withColumn("key", key).sort("key", "order", "content")
