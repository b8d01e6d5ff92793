"""The records that get codes: a note, or all the notes of an encounter or a patient, one after another."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.schema import Ints
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer import driver
from notestat.spark.transfer.batches import as_one_array, group_bounds, map_batches, whole_groups
from notestat.store.stages import Stage
from notestat.text.markup import strip_notes

T = TypeVar("T")

_IDS = ["patient_id", "record_id", "order"]
_CODE = np.dtype("<i4")
_BYTES_AT_A_TIME = 8 << 20


def with_records(notes: DataFrame, unit: str) -> DataFrame:
    """Adds `record_id`, blank for a note with no encounter, and `order`: by day, and then by the note's id."""
    note_id = F.coalesce("note_id", F.xxhash64("text").cast("string"))
    day = F.coalesce(F.col("day").cast("string"), F.lit("9999999")) if "day" in notes.columns else F.lit("")
    ids = {"note": note_id, "encounter": F.coalesce("encounter_id", F.lit("")), "patient": F.col("patient_id")}
    return notes.withColumns({"record_id": ids[unit], "order": F.concat(F.lpad(day, 7, "0"), F.lpad(note_id, 40, "0"))})


def sorted_tokens(blocks: DataFrame, vocabulary: list[str]) -> DataFrame:
    words = pa.array(vocabulary, pa.string())

    def encode(block: TokenBatch) -> Iterator[pa.Table]:
        yield block.ids.select(_IDS).append_column("content", block.codes_in(words).as_cells(_CODE))

    return _in_order(map_token_batches(blocks, encode, _schema(pa.binary())))


def sorted_texts(notes: DataFrame, n_characters: int) -> DataFrame:
    def shorten(batch: pa.Table) -> Iterator[pa.Table]:
        texts = strip_notes(as_one_array(batch["text"]).fill_null(""))[0]
        yield batch.select(_IDS).append_column("content", pc.utf8_slice_codeunits(texts, 0, n_characters))

    return _in_order(map_batches(notes.select(*_IDS, "text"), shorten, _schema(pa.string())))


def stream_tokens(stage: Stage) -> Iterator[tuple[pd.DataFrame, list[Ints]]]:
    """Some records at a time: their two ids, and each one's words."""
    return _stream(stage, lambda notes: np.frombuffer(b"".join(notes), _CODE))


def stream_texts(stage: Stage) -> Iterator[tuple[pd.DataFrame, list[str]]]:
    return _stream(stage, "\n".join)


def _stream(stage: Stage, join: Callable[..., T]) -> Iterator[tuple[pd.DataFrame, list[T]]]:
    batches = driver.stream(stage, ["key", *_IDS[:2], "content"])
    for notes in whole_groups(batches, "key", _BYTES_AT_A_TIME):
        bounds, contents = group_bounds(notes["key"]), notes["content"].to_pylist()
        ids = notes.select(_IDS[:2]).take(bounds[:-1]).to_pandas()
        yield ids, [join(contents[start:end]) for start, end in pairwise(bounds)]


def _schema(content: pa.DataType) -> pa.Schema:
    return pa.schema(dict.fromkeys(_IDS, pa.string()) | {"content": content})


def _in_order(notes: DataFrame) -> DataFrame:
    return notes.withColumn("key", F.concat_ws("\x1f", *_IDS[:2])).sort("key", "order", "content")
