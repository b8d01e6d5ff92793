"""Who is in the notes and in the cohort, and which notes repeat. Only a hash of each text is shuffled."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.attrition import NOTE_EXCLUSIONS
from notestat.schema import Ints
from notestat.spark.transfer.batches import map_whole_groups

_REASONS = [reason.value for reason in NOTE_EXCLUSIONS]
_MARKS_OF_NO_VALUE = ["na", "n/a", "nan", "null", "none", "\\n", "."]
# `notes` are those that are not left out. Of them, some are `blank`, `repeats` of the patient's own, or `shared`.
_COUNTS = ["rows", "notes_read", "notes", "blank", "repeats", "shared", *_REASONS, "cohort_rows"]
_MEASURES = dict.fromkeys([*_COUNTS, "longest"], pa.int64())
_TOTALS = [*((name, "sum") for name in _COUNTS), ("longest", "max")]
_FLAGS = ["is_read", "has_id", "has_two_labels", "is_doubtful"]
_BY_PATIENT = pa.schema({"patient_id": pa.string(), "label": pa.string(), **_MEASURES})
_KINDS = pa.schema(
    {"label": pa.string(), "notes_each": pa.int64(), **dict.fromkeys(_FLAGS, pa.bool_()), "patients": pa.int64()}
    | _MEASURES
)
_BYTES_A_CALL = 16 << 20


def count_notes(notes: DataFrame, cohort: DataFrame | None) -> DataFrame:
    """How many `patients` there are of each kind, perhaps in several rows. One kind has one number of notes.

    `label` is null for a patient who is not in the cohort. All rows with no id count as one patient.
    An id such as "NULL" `is_doubtful`: it may be how the export wrote a missing one.
    """
    text = F.col("text")
    has_text = F.coalesce(F.col("left_out").isNull() & text.rlike(r"(?U)\S"), F.lit(False))
    rows = notes.select(
        "patient_id",
        "left_out",
        "n_rows",
        has_text.alias("has_text"),
        F.xxhash64(F.when(has_text, text).otherwise(F.col("patient_id"))).alias("hash"),
        F.octet_length(text).alias("size"),
    )
    if cohort is not None:  # a text that is shared only with patients outside it does no harm
        rows = rows.join(cohort.select("patient_id", F.lit(True).alias("is_in")).distinct(), "patient_id", "left")
    counts = map_whole_groups(rows, "hash", _count_copies, _BY_PATIENT, min_bytes=_BYTES_A_CALL)
    if cohort is not None:
        listed = cohort.select("patient_id", "label", F.lit(1).alias("cohort_rows"))
        counts = counts.unionByName(listed, allowMissingColumns=True)
    # By a key that is never null, as the rows with no id are one group too.
    keyed = counts.withColumn("key", F.xxhash64("patient_id"))
    return map_whole_groups(keyed, "key", _count_kinds, _KINDS, min_bytes=_BYTES_A_CALL)


def _count_copies(notes: pa.Table) -> Iterator[pa.Table]:
    """`_COUNTS` by patient, of some notes among which are all the copies of each."""
    patients = pc.dictionary_encode(notes["patient_id"].combine_chunks(), null_encoding="encode")
    patient, has_text = patients.indices.to_numpy(), notes["has_text"].to_numpy()
    is_in = notes["is_in"].is_valid().to_numpy() if "is_in" in notes.column_names else 0
    text = 4 * np.unique(notes["hash"].to_numpy(), return_inverse=True)[1] + 2 * is_in + has_text
    is_first = np.zeros(len(notes), bool)
    is_first[np.unique(text * len(patients.dictionary) + patient, return_index=True)[1]] = True
    is_kept = notes["left_out"].is_null().to_numpy()
    each: dict[str, Ints] = {
        "rows": notes["n_rows"].to_numpy(),
        "notes_read": np.ones(len(notes), int),
        "notes": is_kept,
        "blank": is_kept & ~has_text,
        "repeats": has_text & ~is_first,
        "shared": has_text & (np.bincount(text, is_first)[text] > 1),
        **{name: pc.equal(notes["left_out"], name).fill_null(False).to_numpy() for name in _REASONS},
        "cohort_rows": np.zeros(len(notes), int),
    }
    longest = np.zeros(len(patients.dictionary), int)
    np.maximum.at(longest, patient, notes["size"].fill_null(0).to_numpy().astype(int) * is_kept)
    totals = {name: np.bincount(patient, each[name]) for name in _COUNTS}
    yield pa.table({"patient_id": patients.dictionary, "label": pa.nulls(len(longest)), **totals, "longest": longest})


def _count_kinds(rows: pa.Table) -> Iterator[pa.Table]:
    patients = rows.group_by("patient_id", use_threads=False).aggregate([("label", "min"), ("label", "max"), *_TOTALS])
    totals = {name: patients[f"{name}_{how}"].fill_null(0) for name, how in _TOTALS}
    keys = {
        "label": patients["label_min"],
        "notes_each": totals["notes"],
        "is_read": pc.greater(totals["notes_read"], 0),
        "has_id": patients["patient_id"].is_valid(),
        "has_two_labels": pc.not_equal(patients["label_min"], patients["label_max"]).fill_null(False),
        "is_doubtful": pc.is_in(pc.utf8_lower(patients["patient_id"]), pa.array(_MARKS_OF_NO_VALUE)),
    }
    kinds = pa.table(keys | totals).group_by(list(keys), use_threads=False).aggregate([([], "count_all"), *_TOTALS])
    yield kinds.rename_columns(_KINDS.names)
