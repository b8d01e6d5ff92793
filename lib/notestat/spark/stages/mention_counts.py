"""Counting mentions, their notes and their patients.

The notes' rows are brought together by patient, so that the counts of distinct patients add up from task to task.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame

from notestat.schema import Ints
from notestat.spark.transfer.batches import as_one_array, group_bounds, map_whole_groups
from notestat.spark.transfer.packing import one_row
from notestat.text.assertions import Assertion
from notestat.text.terms.assertion import AFFIRMED
from notestat.text.terms.mentions import MENTION, UNCOUNTED
from notestat.text.terms.tallies import BREAKDOWNS, tally
from notestat.text.tokens import RaggedArray

_MIN_BYTES = 8 << 20
# `patients` has a row a patient. `affirmed` counts the affirmed mentions by a row of that, and by concept.
_CELLS = pa.schema(dict.fromkeys([*BREAKDOWNS, "patients", "affirmed"], pa.binary()))


def count_by_patient(by_note: DataFrame) -> DataFrame:
    """For each batch of whole patients, one row of packed tables: the `BREAKDOWNS`, and the patients' own. Lazy."""
    notes = by_note.select("patient_id", "group", "n_words", "found", "uncounted")
    return map_whole_groups(notes, "patient_id", _count, _CELLS, min_bytes=_MIN_BYTES)


def _count(notes: pa.Table) -> Iterator[pa.Table]:
    bounds = group_bounds(notes["patient_id"])
    patient_of_note = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    mentions = _flattened(notes["found"], MENTION, patient_of_note)
    mentions["group"] = notes["group"].to_numpy()[mentions["note"]]
    mentions["historical"] = mentions["flags"] & Assertion.HISTORICAL != 0
    matches = {"mentions": mentions, "uncounted": _flattened(notes["uncounted"], UNCOUNTED, patient_of_note)}
    tallies = {name: tally(matches[kind], keys) for name, (kind, keys) in BREAKDOWNS.items()}

    n_words = notes["n_words"].to_numpy()
    patients = notes.select(["patient_id", "group"]).take(bounds[:-1])
    patients = patients.append_column("n_notes", [np.add.reduceat(n_words > 0, bounds[:-1], dtype=np.int64)])
    patients = patients.append_column("n_words", [np.add.reduceat(n_words, bounds[:-1], dtype=np.int64)])
    is_affirmed = mentions["assertion"] == AFFIRMED
    affirmed = tally({name: column[is_affirmed] for name, column in mentions.items()}, ("patient", "concept"))
    yield one_row(**tallies, patients=patients, affirmed=affirmed.select(["patient", "concept", "n_mentions"]))


def _flattened(cells: pa.ChunkedArray, record: np.dtype[Any], patient_of_note: Ints) -> dict[str, Ints]:
    """A value a match: the fields of its `record`, its `note` and its `patient`."""
    matches = RaggedArray.from_cells(as_one_array(cells), record)
    note = np.repeat(np.arange(len(cells)), matches.lengths())
    records: NDArray[Any] = matches.values
    fields = {name: records[name] for name in record.names or ()}
    return {**fields, "note": note, "patient": patient_of_note[note]}
