"""Finding templates, and putting each record in the order in which its copies are found.

To find copies, the text is shuffled by patient and sorted, which Spark does on disk if need be. The record then streams
past the tokenizer, so no task holds a whole one.
"""

from collections.abc import Iterator
from datetime import date

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from notestat.spark.stages.plain_text import PlainNotes, map_plain_notes, worker_tokenizer
from notestat.text.copies import template_candidates
from notestat.text.tokenizer import TokenRules

# The note's id where the user's table has one. `note_id` can be a row number, on which no result may depend.
GIVEN_ID = "given_id"
DAY_OF_UNDATED = date.max.toordinal() + 1

WRITING_ORDER = ["day_written", "place"]  # within a record
# Between notes that are alike in all of that, these decide whose record keeps the sentences.
_TIE_BREAKERS = ["record_id", "note_id"]
_CANDIDATES = pa.schema({"hash": pa.int64(), "patient": pa.int64()})


def find_templates(notes: DataFrame, rules: TokenRules, min_patients: int) -> DataFrame:
    """The `hash` of each long sentence that the notes of `min_patients` or more patients contain. Lazy."""

    def list_candidates(plain: PlainNotes) -> Iterator[pa.Table]:
        rows, hashes = template_candidates(worker_tokenizer(rules), plain.texts)
        candidates = pa.table({"hash": hashes, "patient": plain.ids["patient"].take(rows)})
        yield candidates.group_by(_CANDIDATES.names, use_threads=False).aggregate([])

    texts = notes.select(patient_key().alias("patient"), "text")
    candidates = map_plain_notes(texts, list_candidates, _CANDIDATES)
    n_patients = candidates.groupBy("hash").agg(F.count_distinct("patient").alias("n_patients"))
    return n_patients.where(F.col("n_patients") >= min_patients).select("hash")


def patient_key() -> Column:
    """A number for each patient."""
    return F.xxhash64(F.col("patient_id").cast("binary"))


def place_in_day(notes: DataFrame) -> Column:
    """What orders a patient's notes of one day: the id, and failing that the text, since a note grows as it is copied.

    Shorter ids come first, so that 9 is before 10.
    """
    text = F.coalesce("text", F.lit(""))
    parts = [_padded(F.octet_length(text)), F.hex(F.xxhash64(text))]
    if GIVEN_ID in notes.columns:
        note_id = F.concat(_padded(F.octet_length(GIVEN_ID)), _without_collation(GIVEN_ID))
        parts.insert(0, F.coalesce(note_id, F.lit("none")))  # after all that start with a digit
    return F.concat(*parts).cast("binary")


def in_order_of_writing(notes: DataFrame) -> DataFrame:
    """`notes` with the columns WRITING_ORDER, and with each patient's side by side in that order. Lazy."""
    day = F.coalesce("day", F.lit(DAY_OF_UNDATED)) if "day" in notes.columns else F.lit(DAY_OF_UNDATED)
    by_patient = notes.withColumn("patient_id", _without_collation("patient_id")).repartition("patient_id")
    placed = by_patient.withColumns({"day_written": day, "place": place_in_day(notes)})
    tie_breakers = [name for name in _TIE_BREAKERS if name in notes.columns]
    return placed.sortWithinPartitions("patient_id", *WRITING_ORDER, *tie_breakers)


def _without_collation(name: str) -> Column:
    return F.col(name).cast("binary").cast("string")


def _padded(size: Column) -> Column:
    return F.lpad(size.cast("string"), 10, "0")
