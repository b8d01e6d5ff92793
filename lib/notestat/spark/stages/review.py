"""Drawing lots among the mentions, and cutting out the text around those that are drawn.

A mention's name and its lot are hashes of the seed, its patient, its note's text, its concept and its place. So neither
depends on the order of the rows, on the partitions, on the notes' ids, or on which other notes there are.
"""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from notestat.review.sample import STRATUM
from notestat.spark.stages.plain_text import PlainNotes, map_plain_notes
from notestat.text.terms.assertion import ASSERTIONS

_NOTE = ["patient_id", "text_hash"]
_PASSAGES = pa.schema(dict.fromkeys(["item", "before", "match", "after"], pa.string()))
# In characters. What came before, such as a heading, decides more often than what follows.
_REACH_BEFORE = 450
_REACH_AFTER = 250


def mentions_with_lots(by_note: DataFrame, concepts: DataFrame, seed: int) -> DataFrame:
    """A row a mention, with its `item` and its `lot`. `concepts` has each `concept` and its `place`. Lazy."""
    notes = by_note.where(F.size("mentions") > 0)
    # Without this, all copies of a note would be drawn together or not at all.
    copy = F.row_number().over(Window.partitionBy(*_NOTE).orderBy("group", "note_id"))
    notes = notes.select(*_NOTE, "note_id", "group", "mentions", copy.alias("copy"))
    mentions = notes.select("*", F.explode("mentions").alias("mention"))
    mentions = mentions.select(
        *_NOTE,
        "note_id",
        "group",
        "copy",
        F.col("mention.concept").alias("place"),
        F.array(*map(F.lit, ASSERTIONS))[F.col("mention.assertion").cast("int")].alias("assertion"),
        "mention.start",
        "mention.end",
    ).join(F.broadcast(concepts), "place")

    def hashed(purpose: str) -> Column:
        return F.xxhash64(F.lit(f"{purpose} {seed}"), *_NOTE, "copy", "concept", "start", "end")

    # A name that followed from the lot would show a reviewer the size of its stratum, and so its assertion.
    item = F.concat(F.lit("m"), F.lpad(F.lower(F.hex(hashed("item"))), 16, "0"))
    return mentions.withColumns({"item": item, "lot": hashed("lot")}).drop("copy")


def first_in_strata(mentions: DataFrame, size: int, also: DataFrame | None) -> DataFrame:
    """Each stratum's `size` lowest lots, and `also` the mentions whose `item` is listed. Lazy."""
    rank = F.row_number().over(Window.partitionBy(*STRATUM).orderBy("lot", "item"))
    first = mentions.withColumn("rank", rank).where(F.col("rank") <= size).drop("rank")
    if also is None:
        return first
    return first.unionByName(mentions.join(F.broadcast(also), "item")).dropDuplicates(["item"])


def count_cells(mentions: DataFrame) -> DataFrame:
    """Each stratum's `n_mentions` and `n_patients`: by `group`, and with a null group as a whole. Lazy."""
    counts = [F.count("*").alias("n_mentions"), F.count_distinct("patient_id").alias("n_patients")]
    cells = mentions.rollup("place", "concept", "assertion", "group").agg(*counts)
    return cells.where(F.col("assertion").isNotNull())


def sum_of_hashes(notes: DataFrame) -> DataFrame:
    """One row, whose `total` changes with any note's patient or text, and not with their order. Lazy."""
    hashes = F.xxhash64("patient_id", "text").cast("decimal(28, 0)")
    return notes.agg(F.sum(hashes).cast("string").alias("total"))


def cut_out(notes: DataFrame, items: DataFrame) -> DataFrame:
    """Each `item` with its `match`, and the plain text `before` and `after` it, with its line breaks. Lazy."""
    wanted = items.groupBy(*_NOTE).agg(F.collect_list(F.struct("item", "start", "end")).alias("items"))
    texts = notes.select("patient_id", F.xxhash64("text").alias("text_hash"), "text")
    found = texts.join(F.broadcast(wanted), _NOTE).select("items", "text")
    return map_plain_notes(found, _passages, _PASSAGES).dropDuplicates(["item"])


def _passages(notes: PlainNotes) -> Iterator[pa.Table]:
    rows = []
    for text, items in zip(notes.texts.to_pylist(), notes.ids["items"].to_pylist(), strict=True):
        rows += [_passage(text, **item) for item in items]
    yield pa.Table.from_pylist(rows, _PASSAGES)


def _passage(text: str, item: str, start: int, end: int) -> dict[str, str]:
    before = text[:start] if start <= _REACH_BEFORE else "…" + text[start - _REACH_BEFORE : start]
    after = text[end : end + _REACH_AFTER] + ("…" if end + _REACH_AFTER < len(text) else "")
    return {"item": item, "before": before, "match": text[start:end], "after": after}
