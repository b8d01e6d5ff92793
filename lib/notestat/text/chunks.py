"""The tokenizer's inner loop: split notes at spaces, and replace each chunk by what it was once read as.

Arrow's split, dictionary-encode and take do the same, in over twice the time.
"""

from collections.abc import Callable
from itertools import accumulate, chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from notestat.compiled import compiled
from notestat.schema import Ints
from notestat.text.tokens import RaggedArray

Bytes = NDArray[np.uint8]

_FIRST_CAPACITY = 1 << 16  # small, so that it stays in the processor's cache
_USUAL_CAPACITY = 1 << 20
_BYTES_A_CHUNK = 32
_FULL = -1


class ChunkTable:
    """A hash table of the chunks seen so far. `read` is called once for each, and gives its numbers."""

    _numbers: Ints
    _number_bounds: Ints

    def __init__(self, read: Callable[[str], list[int]]) -> None:
        self._read = read
        self._clear(_FIRST_CAPACITY)

    def expand(self, texts: pa.Array) -> RaggedArray:
        """For each text, the numbers of its chunks. `texts` has no nulls."""
        texts = texts.cast(pa.large_string())
        _, bounds, data = texts.buffers()
        text_bounds = np.frombuffer(bounds, np.int64, len(texts) + 1, 8 * texts.offset).copy()
        text_bytes = np.frombuffer(data or b"", np.uint8)
        text_bytes.flags.writeable = False  # one type, so one compilation
        chunks = np.empty((text_bounds[-1] - text_bounds[0] + len(texts)) // 2, np.int32)
        offsets = np.zeros(len(texts) + 1, np.int64)
        while True:
            n_before = len(self._number_bounds) - 1
            n_known = _split(text_bytes, text_bounds, self._slots, self._pool, self._bounds, n_before, chunks, offsets)
            if n_known != _FULL:
                break
            # Real notes never run out of new chunks (dates, doses). Past the usual size, only a single batch that does
            # not fit makes the table grow.
            capacity = len(self._bounds) - 1
            self._clear(capacity if n_before and capacity >= _USUAL_CAPACITY else 4 * capacity)
        self._learn(n_before, n_known)
        numbers = np.empty(np.diff(self._number_bounds)[chunks[: offsets[-1]]].sum(), np.int32)
        _expand(chunks, offsets, self._numbers, self._number_bounds, numbers)
        return RaggedArray(numbers, offsets)

    def _learn(self, first: int, stop: int) -> None:
        chunks = pa.LargeStringArray.from_buffers(stop, pa.py_buffer(self._bounds), pa.py_buffer(self._pool))
        numbers = [self._read(chunk) for chunk in chunks[first:].to_pylist()]
        self._number_bounds = np.append(
            self._number_bounds[:-1], list(accumulate(map(len, numbers), initial=len(self._numbers)))
        )
        self._numbers = np.append(self._numbers, np.fromiter(chain.from_iterable(numbers), np.int32))

    def _clear(self, capacity: int) -> None:
        # Chunk c is spelled pool[bounds[c]:bounds[c + 1]] and reads as numbers[number_bounds[c]:number_bounds[c + 1]].
        self._slots = np.zeros((2 * capacity, 2), np.int64)
        self._pool = np.empty(_BYTES_A_CHUNK * capacity, np.uint8)
        self._bounds = np.zeros(capacity + 1, np.int64)
        self._numbers = np.empty(0, np.int32)
        self._number_bounds = np.zeros(1, np.int64)


@compiled
def _split(
    text: Bytes, text_bounds: Ints, slots: Ints, pool: Bytes, bounds: Ints, n_known: int, chunks: Ints, offsets: Ints
) -> int:
    """Fill `chunks` and `offsets`, adding new chunks to the table. Gives the number now known, or _FULL.

    A slot holds a chunk's last 8 bytes, and its length beside its code: that settles most words in one read.
    """
    n_chunks = 0
    for note in range(len(text_bounds) - 1):
        at, stop = text_bounds[note], text_bounds[note + 1]
        while at < stop:
            start, tail, mixed = at, 0, 0
            while at < stop and text[np.uint64(at)] > 32:  # control characters count as spaces
                tail = (tail << 8) | text[np.uint64(at)]
                mixed = mixed * 131 + tail
                at += 1
            length = at - start
            at += 1
            if length == 0:
                continue
            slot = ((mixed * 0x2545F4914F6CDD1D) >> 32) & (len(slots) - 1)
            while slots[slot, 1] != 0:
                if slots[slot, 0] == tail and slots[slot, 1] >> 32 == length:
                    same, stored = 0, bounds[slots[slot, 1] & 0xFFFFFFFF] if length > 8 else 0
                    while same < length - 8 and pool[stored + same] == text[start + same]:
                        same += 1
                    if same >= length - 8:
                        break
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot, 1] == 0:
                if n_known == len(bounds) - 1 or bounds[n_known] + length > len(pool):
                    return _FULL
                for i in range(length):
                    pool[bounds[n_known] + i] = text[start + i]
                bounds[n_known + 1] = bounds[n_known] + length
                slots[slot, 0], slots[slot, 1] = tail, length << 32 | n_known
                n_known += 1
            chunks[n_chunks] = slots[slot, 1] & 0xFFFFFFFF
            n_chunks += 1
        offsets[note + 1] = n_chunks
    return n_known


@compiled
def _expand(chunks: Ints, offsets: Ints, numbers: Ints, number_bounds: Ints, out: Ints) -> None:
    """Fill `out` with each chunk's numbers, and turn `offsets` from places in `chunks` to places in `out`."""
    at = n_out = 0
    for note in range(1, len(offsets)):
        while at < offsets[note]:
            for i in range(number_bounds[chunks[at]], number_bounds[chunks[at] + 1]):
                out[n_out] = numbers[i]
                n_out += 1
            at += 1
        offsets[note] = n_out
