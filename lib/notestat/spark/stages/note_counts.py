"""Who is in the notes and in the cohort, and which notes repeat. Only a hash of each text is shuffled."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from notestat.attrition import NOTE_EXCLUSIONS
from notestat.id_damage import DAMAGE_COLUMNS, NUMERIC_ID, SPREADSHEET_DIGITS, describe_ids
from notestat.schema import Bools, Ints
from notestat.spark.transfer.batches import as_one_array, map_whole_groups
from notestat.text.tokens import RaggedArray
from notestat.text.troubles import WRITTEN_AS

_REASONS = [reason.value for reason in NOTE_EXCLUSIONS]
_WRITTEN_AS = [kind.value for kind in WRITTEN_AS]
_MARKS_OF_NO_VALUE = ["na", "n/a", "nan", "null", "none", "\\n", "."]
# `notes` are those that are not left out. Of them, some are `repeats` of the patient's own, or `shared`.
_COUNTS = ["rows", "notes_read", "notes", "bytes", "repeats", "shared", *_REASONS, *_WRITTEN_AS, "cohort_rows"]
_STATISTICS = dict.fromkeys([*_COUNTS, "longest"], pa.int64())
_AGGREGATES = [(name, "sum") for name in _COUNTS] + [("longest", "max")]
# With short records there are nearly as many of these rows as notes, so the statistics cross Spark as one cell.
_BY_PATIENT = pa.schema({"patient_id": pa.string(), "label": pa.string(), "statistics": pa.binary()})
_IN_CELL: np.dtype[Any] = np.dtype(
    [(name, "<i8" if name == "bytes" else "<i4") for name in _STATISTICS if name != "cohort_rows"]
)
_NOTE_COUNTS = pa.schema(
    {
        "label": pa.string(),
        "notes_each": pa.int64(),
        "is_read": pa.bool_(),
        "has_id": pa.bool_(),
        "has_two_labels": pa.bool_(),
        "is_doubtful": pa.bool_(),
        "is_listed": pa.bool_(),
        **DAMAGE_COLUMNS,
        "patients": pa.int64(),
        **_STATISTICS,
    }
)
_BYTES_A_CALL = 16 << 20


def count_notes(notes: DataFrame, cohort: DataFrame | None) -> DataFrame:
    """Note counts by patient, added up over the `patients` who are alike in label, number of notes and flags. Lazy.

    Patients who are alike may be in several rows. `label` is null for a patient who is not in the cohort. All rows
    with no id count as one patient. An id such as "NULL" `is_doubtful`: it may be how the export wrote a missing one.
    """
    hashed = notes.select("patient_id", "left_out", "written_as", "n_rows", *_in_place_of_text())
    if cohort is not None:  # a text that is shared only with patients outside it does no harm
        members = cohort.select("patient_id", F.lit(True).alias("is_in_cohort")).distinct()
        hashed = hashed.join(members, "patient_id", "left")
    by_patient = map_whole_groups(hashed, "hash", _count_by_patient, _BY_PATIENT, min_bytes=_BYTES_A_CALL)
    if cohort is not None:
        cohort_rows = cohort.select("patient_id", "label")
        by_patient = by_patient.unionByName(cohort_rows, allowMissingColumns=True)
    # By a key that is never null, as the rows with no id are one group too.
    keyed = by_patient.withColumn("key", F.xxhash64(_shared_by_twins(F.col("patient_id"))))
    return map_whole_groups(keyed, "key", _add_up_like_patients, _NOTE_COUNTS, min_bytes=_BYTES_A_CALL)


def _shared_by_twins(patient_id: Column) -> Column:
    """A text that is the same for ids that may be one number, so that `describe_ids` sees them together."""
    mantissa = F.regexp_replace(patient_id, "[eE].*", "")
    digits = F.regexp_replace(F.regexp_replace(mantissa, "[.,]", ""), "^0+", "")
    unrounded = F.substring(digits, 1, SPREADSHEET_DIGITS - 1)
    return F.when(patient_id.rlike(NUMERIC_ID), F.regexp_replace(unrounded, "0+$", "")).otherwise(patient_id)


def _in_place_of_text() -> list[Column]:
    text = F.col("text")
    starts_with_text = F.ascii(text).between(ord("!"), ord("~"))  # most do, and a search would decode the whole note
    has_text = F.coalesce(F.col("left_out").isNull() & (starts_with_text | text.rlike(r"(?U)\S")), F.lit(False))
    # Notes with no text go by their patient, or they would all be shuffled to one task.
    text_hash = F.xxhash64(F.when(has_text, text).otherwise(F.col("patient_id")))
    return [has_text.alias("has_text"), text_hash.alias("hash"), F.octet_length(text).alias("size")]


def _count_by_patient(notes: pa.Table) -> Iterator[pa.Table]:
    """Rows of `_BY_PATIENT`, for some notes among which are all the copies of each."""
    patient_ids = pc.dictionary_encode(notes["patient_id"].combine_chunks(), null_encoding="encode")
    patient = patient_ids.indices.to_numpy()
    n_patients = len(patient_ids.dictionary)
    has_text = notes["has_text"].to_numpy()
    is_kept = notes["left_out"].is_null().to_numpy()
    sizes = notes["size"].fill_null(0).to_numpy().astype(int)
    is_repeat, is_shared = _find_copies(notes, patient, n_patients)

    by_note = {
        "rows": notes["n_rows"].to_numpy(),
        "notes_read": np.ones(len(notes), int),
        "notes": is_kept,
        "bytes": np.where(is_kept, sizes, 0),
        "repeats": has_text & is_repeat,
        "shared": has_text & is_shared,
    }
    for reason in _REASONS:
        by_note[reason] = pc.equal(notes["left_out"], reason).fill_null(False).to_numpy()
    for kind in _WRITTEN_AS:
        by_note[kind] = pc.equal(notes["written_as"], kind).fill_null(False).to_numpy()
    statistics = np.zeros(n_patients, _IN_CELL)
    for name, values in by_note.items():
        statistics[name] = np.bincount(patient, values)
    np.maximum.at(statistics["longest"], patient[is_kept], sizes[is_kept].astype(np.int32))
    cells = RaggedArray(statistics, np.arange(n_patients + 1)).as_cells(_IN_CELL)
    yield pa.table([patient_ids.dictionary, pa.nulls(n_patients), cells], names=_BY_PATIENT.names)


def _find_copies(notes: pa.Table, patient: Ints, n_patients: int) -> tuple[Bools, Bools]:
    """For each note, whether it repeats another of its patient's, and whether another patient has its text too."""
    _, text = np.unique(notes["hash"].to_numpy(), return_inverse=True)
    # Copies must also agree in these flags, each of which becomes one more bit of the text's number.
    text = 2 * text + notes["has_text"].to_numpy()
    if "is_in_cohort" in notes.column_names:
        text = 2 * text + notes["is_in_cohort"].is_valid().to_numpy()

    _, first_rows = np.unique(text * n_patients + patient, return_index=True)
    is_patients_first = np.zeros(len(notes), bool)
    is_patients_first[first_rows] = True
    n_patients_by_text = np.bincount(text, is_patients_first)
    return ~is_patients_first, n_patients_by_text[text] > 1


def _with_statistics(rows: pa.Table) -> pa.Table:
    """Rows of `_BY_PATIENT` with a column for each of `_STATISTICS`. A row with no cell is one of the cohort's."""
    cells = as_one_array(rows["statistics"])
    is_of_cohort = np.asarray(cells.is_null())
    statistics = np.zeros(len(rows), _IN_CELL)
    statistics[~is_of_cohort] = RaggedArray.from_cells(cells.drop_null(), _IN_CELL).values
    columns = {name: statistics[name].astype(np.int64) for name in _IN_CELL.names or ()}
    columns["cohort_rows"] = is_of_cohort.astype(np.int64)
    return pa.table({"patient_id": rows["patient_id"], "label": rows["label"], **columns})


def _add_up_like_patients(rows: pa.Table) -> Iterator[pa.Table]:
    """Rows of `_NOTE_COUNTS`, from all the rows of `_BY_PATIENT` that some patients have."""
    by_patient = _with_statistics(rows).group_by("patient_id", use_threads=False)
    patients = by_patient.aggregate([("label", "min"), ("label", "max"), *_AGGREGATES])
    totals = {name: patients[f"{name}_{function}"] for name, function in _AGGREGATES}
    traits = {
        "label": patients["label_min"],
        "notes_each": totals["notes"],
        "is_read": pc.greater(totals["notes_read"], 0),
        "has_id": patients["patient_id"].is_valid(),
        "has_two_labels": pc.not_equal(patients["label_min"], patients["label_max"]).fill_null(False),
        "is_doubtful": pc.is_in(pc.utf8_lower(patients["patient_id"]), pa.array(_MARKS_OF_NO_VALUE)),
        "is_listed": pc.greater(totals["cohort_rows"], 0),
    }
    ids = patients["patient_id"].combine_chunks()
    traits |= describe_ids(ids, traits["is_read"].to_numpy(), traits["is_listed"].to_numpy())
    by_traits = pa.table(traits | totals).group_by(list(traits), use_threads=False)
    yield by_traits.aggregate([([], "count_all"), *_AGGREGATES]).rename_columns(_NOTE_COUNTS.names)
