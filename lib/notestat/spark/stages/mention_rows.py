"""A stage of mentions as the table that users get: a row a mention, with names in the place of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from notestat.schema import Ints
from notestat.text.assertions import Assertion
from notestat.text.terms.assertion import ASSERTIONS, flag_columns, flag_name
from notestat.text.terms.mentions import MENTION
from notestat.text.terms.term_list import TermList
from notestat.text.tokens import RaggedArray

NOTE_COLUMNS = ["patient_id", "note_id", "group", "found", "cues"]

_FLAGS = list(map(flag_name, Assertion))
_CUES = [f"{flag}_cue" for flag in _FLAGS]
MENTION_ROWS = pa.schema(
    {
        **dict.fromkeys(["patient_id", "note_id", "concept"], pa.string()),
        **dict.fromkeys(["start", "end"], pa.int32()),
        **dict.fromkeys(_FLAGS, pa.bool_()),
        **dict.fromkeys(["section", "term", "assertion", "group", *_CUES], pa.string()),
    }
)


@dataclass(frozen=True)
class MentionNames:
    """What the numbers of a stage of mentions stand for."""

    concept: pa.Array
    term: pa.Array
    section: pa.Array
    assertion: pa.Array
    group: pa.Array

    @classmethod
    def of(cls, terms: TermList, sections: Sequence[str], groups: Sequence[str]) -> "MentionNames":
        return cls(terms.concepts(), terms.texts(), *map(pa.array, (sections, ASSERTIONS, groups)))

    def rows(self, notes: pa.RecordBatch) -> pa.Table:
        """The `MENTION_ROWS` of some notes, which have the `NOTE_COLUMNS`."""
        by_note = RaggedArray.from_cells(notes["found"], MENTION)
        mentions: NDArray[Any] = by_note.values
        note = np.repeat(np.arange(len(notes)), by_note.lengths())
        columns = {name: notes[name].take(note) for name in ("patient_id", "note_id")}
        columns |= {name: mentions[name].copy() for name in ("start", "end")}
        columns["group"] = self.group.take(notes["group"]).take(note)
        for name in ("concept", "term", "section", "assertion"):
            columns[name] = getattr(self, name).take(mentions[name].copy())

        is_set = flag_columns(mentions["flags"])
        cues = _lines_of(notes["cues"], np.unique(note[is_set.any(axis=1)]))
        cue_numbers = np.cumsum(is_set).reshape(is_set.shape) - 1
        for place, (flag, cue) in enumerate(zip(_FLAGS, _CUES, strict=True)):
            columns[flag] = is_set[:, place]
            columns[cue] = cues.take(pa.array(cue_numbers[:, place], mask=~is_set[:, place]))
        return pa.table(columns).select(MENTION_ROWS.names).cast(MENTION_ROWS)


def _lines_of(cells: pa.Array, rows: Ints) -> pa.Array:
    return pc.split_pattern(cells.take(rows), "\n").flatten()
