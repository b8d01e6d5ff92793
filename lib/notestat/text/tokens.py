"""The tokens of a batch of notes, as codes into the batch's own list of words."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from notestat.compiled import compiled
from notestat.schema import BREAK, Bools, Ints

_DROPPED = BREAK - 1
_COPIED_AT_ONCE = 2


class Word(NamedTuple):
    spelling: str
    stem: str


@dataclass(frozen=True)
class RaggedArray:
    """An array of numbers for each note, laid end to end: note i has `values[offsets[i]:offsets[i + 1]]`."""

    values: Ints
    offsets: Ints

    @classmethod
    def from_cells(cls, cells: pa.Array, dtype: np.dtype[np.integer]) -> Self:
        """The array that `as_cells` turned into `cells`."""
        cells = cells.cast(pa.large_binary())
        _, offset_buffer, value_buffer = cells.buffers()
        byte_offsets = np.frombuffer(offset_buffer, np.int64, len(cells) + 1, 8 * cells.offset)
        values = np.frombuffer(value_buffer[byte_offsets[0] : byte_offsets[-1]], dtype)
        return cls(values, (byte_offsets - byte_offsets[0]) // dtype.itemsize)

    def as_cells(self, dtype: np.dtype[np.integer]) -> pa.Array:
        """Each note's values as one cell of bytes."""
        byte_offsets = (self.offsets * dtype.itemsize).astype(np.int32)
        buffers = [None, pa.py_buffer(byte_offsets), pa.py_buffer(np.ascontiguousarray(self.values, dtype))]
        return pa.Array.from_buffers(pa.binary(), len(self.offsets) - 1, buffers)

    def lengths(self) -> Ints:
        """How many values each note has."""
        return np.diff(self.offsets)

    def note_at(self, positions: Ints) -> Ints:
        """The note in which each of these positions of `values` lies."""
        return np.searchsorted(self.offsets, positions, side="right") - 1

    def keep(self, wanted: Bools) -> Self:
        """The same notes with only the values that are `wanted`."""
        kept = np.flatnonzero(wanted)
        return type(self)(self.values[kept], np.searchsorted(kept, self.offsets))

    def regrouped(self, first_rows: Ints) -> Self:
        """The rows `first_rows[i]:first_rows[i + 1]` as one row i."""
        return type(self)(self.values, self.offsets[first_rows])

    def joined(self, first_rows: Ints, has_break_before: Bools) -> Self:
        """The rows `first_rows[i]:first_rows[i + 1]` as one note i, such as its sentences, with breaks between some.

        A break that would not stand between two of a note's values is left out, and so is a second in one place.
        """
        note_offsets = self.offsets[first_rows]
        places = np.setdiff1d(self.offsets[:-1][has_break_before], note_offsets)
        return type(self)(np.insert(self.values, places, BREAK), note_offsets + np.searchsorted(places, note_offsets))

    def recode(self, new_codes: Ints) -> Self:
        """The same notes with `new_codes[c]` for each code c, which is dropped where that is negative. Breaks stay."""
        lookup = np.append(BREAK, np.where(new_codes < 0, _DROPPED, new_codes)).astype(np.int32)
        values = np.empty(len(self.values), np.int32)
        offsets = np.zeros(len(self.offsets), np.int64)
        _recode(_as_codes(self.values), self.offsets.astype(np.int64), lookup, values, offsets)
        return type(self)(values[: offsets[-1]], offsets)

    def gather(self, rows_by_note: "RaggedArray") -> Self:
        """For each note, the values of its rows, end to end."""
        rows = rows_by_note.values[: rows_by_note.offsets[-1]]
        values = np.empty(_total_length(rows, self.offsets) + _COPIED_AT_ONCE, np.int32)
        offsets = np.zeros(len(rows_by_note.offsets), np.int64)
        padded = np.append(self.values, np.zeros(_COPIED_AT_ONCE, np.int32))
        _gather(padded, self.offsets, rows, rows_by_note.offsets, values, offsets)
        return type(self)(values[: offsets[-1]], offsets)

    def closed(self) -> Self:
        """The same notes with a break after each, so that the values can be read without the offsets."""
        values = np.insert(self.values, self.offsets[1:], BREAK)
        return type(self)(values, self.offsets + np.arange(len(self.offsets)))


@dataclass(frozen=True)
class Tokens:
    words: list[Word]
    codes: RaggedArray  # places in `words`, and breaks
    excluded_stems: frozenset[str] = frozenset()  # those for which a token was dropped from these notes

    def counts(self) -> Ints:
        """How often each of `words` occurs."""
        with_breaks_first = np.zeros(len(self.words) + 1, np.int64)
        _count(_as_codes(self.codes.values), with_breaks_first)
        return with_breaks_first[1:]

    def compact(self) -> Self:
        """The same tokens, without the words that do not occur."""
        occurs = self.counts() > 0
        words = [self.words[code] for code in np.flatnonzero(occurs)]
        return replace(self, words=words, codes=self.codes.recode(np.cumsum(occurs) - 1))

    def stems(self) -> list[list[str]]:
        """Each note's stems. For a few short texts; it loops in Python."""
        notes = [self.codes.values[start:end] for start, end in pairwise(self.codes.offsets)]
        return [[self.words[code].stem for code in note if code != BREAK] for note in notes]


def _as_codes(values: Ints) -> Ints:
    """`values` in the one type for which the loops below are compiled."""
    codes = np.ascontiguousarray(values, np.int32).view()
    codes.flags.writeable = False
    return codes


@compiled
def _recode(codes: Ints, offsets: Ints, lookup: Ints, new_codes: Ints, new_offsets: Ints) -> None:
    """Fill the last two. `lookup` starts with the entry for a break."""
    n_kept = 0
    for note in range(1, len(offsets)):
        for at in range(np.uint64(offsets[note - 1]), np.uint64(offsets[note])):
            code = lookup[np.uint32(codes[at] - BREAK)]
            new_codes[np.uint64(n_kept)] = code
            n_kept += code != _DROPPED
        new_offsets[note] = n_kept


@compiled
def _total_length(rows: Ints, bounds: Ints) -> int:
    total = 0
    for row in rows:
        total += bounds[row + np.uint64(1)] - bounds[row]
    return total


@compiled
def _gather(values: Ints, bounds: Ints, rows: Ints, offsets: Ints, new_values: Ints, new_offsets: Ints) -> None:
    """Fill the last two. Most rows are short, and copying a little too much is quicker than asking how short."""
    n_filled = np.uint64(0)
    for note in range(1, len(offsets)):
        for at in range(np.uint64(offsets[note - 1]), np.uint64(offsets[note])):
            start = np.uint64(bounds[rows[at]])
            length = np.uint64(bounds[rows[at] + np.uint64(1)]) - start
            for i in range(np.uint64(_COPIED_AT_ONCE)):
                new_values[n_filled + i] = values[start + i]
            for i in range(np.uint64(_COPIED_AT_ONCE), length):
                new_values[n_filled + i] = values[start + i]
            n_filled += length
        new_offsets[note] = n_filled


@compiled
def _count(codes: Ints, with_breaks_first: Ints) -> None:
    for code in codes:
        with_breaks_first[np.uint32(code - BREAK)] += 1
