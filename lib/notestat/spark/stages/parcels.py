"""Shuffling coded notes by patient, several notes to a row. Spark's time goes by the row, hardly by the byte.

Patients are dealt into buckets by a hash of their id. A parcel holds some of one bucket's notes.
"""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from notestat.schema import Ints
from notestat.spark.transfer.batches import as_one_array
from notestat.text.tokens import RaggedArray

PARCELS = pa.schema({"bucket": pa.int32(), "labels": pa.binary(), "patient_id": pa.binary(), "codes": pa.binary()})
# A parcel has one label for each note. The first two fields are the note's sizes in the cells of those names.
_LABEL: np.dtype[Any] = np.dtype(
    {
        "names": ["patient_id", "codes", "group", "fold", "n_affirmed", "weight"],
        "formats": ["<i4", "<i4", "<i4", "<i4", "<i4", "<f8"],
    }
)
_CELLS = ["patient_id", "codes"]
_NUMBERS = ["group", "fold", "n_affirmed", "weight"]
_BYTE = np.dtype(np.uint8)
_N_BUCKETS = 1024  # of 100 million notes, a bucket has about 20 MB
_BYTES_A_PARCEL = 8192  # Spark 3.5 hands Python 10,000 rows at a time, however large they are


def in_parcels(notes: pa.Table) -> pa.Table:
    """Rows of `PARCELS`. `notes` have a `patient_id` and their `codes` as bytes. A number that they lack is 0."""
    bucket = _buckets_of(as_one_array(notes["patient_id"]))
    order = np.argsort(bucket, kind="stable")
    bucket = bucket[order]
    notes = notes.take(order)

    cells = {name: RaggedArray.from_cells(as_one_array(notes[name]), _BYTE) for name in _CELLS}
    labels = np.zeros(len(notes), _LABEL)
    for name in _CELLS:
        labels[name] = cells[name].lengths()
    for name in set(_NUMBERS) & set(notes.column_names):
        labels[name] = notes[name].to_numpy()

    is_full = np.diff(cells["codes"].offsets[:-1] // _BYTES_A_PARCEL, prepend=0) > 0
    first_notes = np.flatnonzero((np.diff(bucket, prepend=-1) > 0) | is_full)
    bounds = np.append(first_notes, len(notes))
    return pa.table(
        {
            "bucket": bucket[first_notes],
            "labels": RaggedArray(labels, bounds).as_cells(_LABEL),
            **{name: cells[name].regrouped(bounds).as_cells(_BYTE) for name in _CELLS},
        }
    )


def out_of_parcels(parcels: pa.Table) -> pa.Table:
    """The notes in `parcels`, in order of `patient_id`."""

    def joined(name: str, dtype: np.dtype) -> np.ndarray:
        cells = as_one_array(parcels[name].cast(pa.large_binary()))  # one patient can pass binary's 2 GB
        return RaggedArray.from_cells(cells, dtype).values

    labels = joined("labels", _LABEL)
    columns = {}
    for name in _CELLS:
        offsets = np.append(0, np.cumsum(labels[name], dtype=np.int64))
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined(name, _BYTE))]
        columns[name] = pa.Array.from_buffers(pa.large_binary(), len(labels), buffers)
    columns["patient_id"] = columns["patient_id"].cast(pa.string())
    columns |= {name: labels[name].copy() for name in _NUMBERS}
    return pa.table(columns).sort_by("patient_id")


def _buckets_of(patient_ids: pa.Array) -> Ints:
    encoded = pc.dictionary_encode(patient_ids)
    hashes = pd.util.hash_array(encoded.dictionary.to_numpy(zero_copy_only=False), categorize=False)
    return (hashes % _N_BUCKETS).astype(np.int16)[encoded.indices.to_numpy()]
