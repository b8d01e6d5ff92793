"""The tokens of a batch of notes, as codes into the batch's own list of words."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from notestat.schema import BREAK, Ints


class Word(NamedTuple):
    spelling: str
    stem: str


@dataclass(frozen=True)
class RaggedArray:
    """An array of numbers for each note, laid end to end: note i has `values[offsets[i]:offsets[i + 1]]`."""

    values: Ints
    offsets: Ints

    def keep(self, wanted: NDArray[np.bool_]) -> Self:
        kept = np.flatnonzero(wanted)
        return type(self)(self.values[kept], np.searchsorted(kept, self.offsets))

    def note_at(self, positions: Ints) -> Ints:
        return np.searchsorted(self.offsets, positions, side="right") - 1

    def recode(self, new_codes: Ints) -> Self:
        """Replace each code c by `new_codes[c]`, and drop it where that is negative. Breaks stay."""
        dropped = BREAK - 1
        lookup = np.append(np.where(new_codes < 0, dropped, new_codes), BREAK).astype(np.int32)
        values = lookup[self.values]  # BREAK is -1, so it finds the last entry
        return type(self)(values, self.offsets).keep(values != dropped)

    def closed(self) -> Self:
        """With a break after each note, so that the values can be read without the offsets."""
        return type(self)(np.insert(self.values, self.offsets[1:], BREAK), self.offsets + np.arange(len(self.offsets)))

    def as_cells(self, kind: np.dtype[np.integer]) -> pa.Array:
        """Each note's values as one cell of bytes."""
        buffers = [(self.offsets * kind.itemsize).astype(np.int32), self.values.astype(kind)]
        return pa.Array.from_buffers(pa.binary(), len(self.offsets) - 1, [None, *map(pa.py_buffer, buffers)])


@dataclass(frozen=True)
class Tokens:
    words: list[Word]
    codes: RaggedArray

    def counts(self) -> Ints:
        """How often each of `words` occurs."""
        return np.bincount(self.codes.values - BREAK, minlength=len(self.words) + 1)[1:]

    def compact(self) -> Self:
        """Without the words that do not occur."""
        occurs = self.counts() > 0
        return type(self)(
            [self.words[code] for code in np.flatnonzero(occurs)], self.codes.recode(np.cumsum(occurs) - 1)
        )

    def stems(self) -> list[list[str]]:
        """Each note's stems. For a few short texts; it loops in Python."""
        notes = np.split(self.codes.values, self.codes.offsets[1:])[:-1]
        return [[self.words[code].stem for code in note if code != BREAK] for note in notes]
