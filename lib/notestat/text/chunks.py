"""The tokenizer's inner loop: split notes at spaces, and replace each chunk by what it was once read as.

Arrow's split, dictionary-encode and take do the same, in over twice the time.
"""

from collections.abc import Callable
from itertools import accumulate, chain

import numpy as np
import pyarrow as pa

from notestat.compiled import compiled
from notestat.schema import Bytes, Ints
from notestat.text.tokens import RaggedArray

_FIRST_CAPACITY = 1 << 16  # small, so that it stays in the processor's cache
_USUAL_CAPACITY = 1 << 20
_BYTES_A_CHUNK = 32
_FULL = -1
_SPACE = 32  # control characters lie below it, and count as spaces
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_LOW_32_BITS = 0xFFFFFFFF


class ChunkTable:
    """A hash table of the chunks seen so far. `read` is called once for each, and gives its numbers.

    Chunk c is spelled `pool[pool_bounds[c]:pool_bounds[c + 1]]`, and reads as
    `numbers[number_bounds[c]:number_bounds[c + 1]]`.
    """

    _numbers: Ints
    _number_bounds: Ints

    def __init__(self, read: Callable[[str], list[int]]) -> None:
        self._read = read
        self._clear(_FIRST_CAPACITY)

    def expand(self, texts: pa.Array) -> RaggedArray:
        """For each text, the numbers of its chunks. `texts` has no nulls."""
        text_bytes, text_bounds = as_bytes(texts)
        max_chunks = (text_bounds[-1] - text_bounds[0] + len(texts)) // 2
        chunks = np.empty(max_chunks, np.int32)
        offsets = np.zeros(len(texts) + 1, np.int64)
        while True:
            n_before = len(self._number_bounds) - 1
            n_known = _split(
                text_bytes, text_bounds, self._slots, self._pool, self._pool_bounds, n_before, chunks, offsets
            )
            if n_known != _FULL:
                break
            self._make_room(was_empty=n_before == 0)
        self._read_new_chunks(n_before, n_known)

        numbers_by_chunk = np.diff(self._number_bounds)
        numbers = np.empty(numbers_by_chunk[chunks[: offsets[-1]]].sum(), np.int32)
        _expand(chunks, offsets, self._numbers, self._number_bounds, numbers)
        return RaggedArray(numbers, offsets)

    def _read_new_chunks(self, first: int, stop: int) -> None:
        chunks = pa.LargeStringArray.from_buffers(stop, pa.py_buffer(self._pool_bounds), pa.py_buffer(self._pool))
        numbers = [self._read(chunk) for chunk in chunks[first:].to_pylist()]
        new_bounds = list(accumulate(map(len, numbers), initial=len(self._numbers)))
        self._number_bounds = np.append(self._number_bounds[:-1], new_bounds)
        self._numbers = np.append(self._numbers, np.fromiter(chain.from_iterable(numbers), np.int32))

    def _make_room(self, *, was_empty: bool) -> None:
        # Real notes never run out of new chunks (dates, doses). Past the usual size, only a single batch that does not
        # fit makes the table grow.
        capacity = len(self._pool_bounds) - 1
        if was_empty or capacity < _USUAL_CAPACITY:
            capacity *= 4
        self._clear(capacity)

    def _clear(self, capacity: int) -> None:
        self._slots = np.zeros((2 * capacity, 2), np.int64)
        self._pool = np.empty(_BYTES_A_CHUNK * capacity, np.uint8)
        self._pool_bounds = np.zeros(capacity + 1, np.int64)
        self._numbers = np.empty(0, np.int32)
        self._number_bounds = np.zeros(1, np.int64)


def as_bytes(texts: pa.Array) -> tuple[Bytes, Ints]:
    """The texts' UTF-8 bytes end to end, and their bounds."""
    texts = texts.cast(pa.large_string())
    _, bounds_buffer, bytes_buffer = texts.buffers()
    text_bounds = np.frombuffer(bounds_buffer, np.int64, len(texts) + 1, 8 * texts.offset).copy()
    text_bytes = np.frombuffer(bytes_buffer or b"", np.uint8)
    text_bytes.flags.writeable = False  # one type, so one compilation
    return text_bytes, text_bounds


@compiled
def _split(
    text: Bytes, text_bounds: Ints,
    slots: Ints, pool: Bytes, pool_bounds: Ints, n_known: int,
    chunks: Ints, offsets: Ints,
) -> int:  # fmt: skip
    """The number of chunks that are known once `chunks` and `offsets` are filled, or _FULL if they do not fit.

    A slot holds a chunk's last 8 bytes, and its length beside its code: that settles most words in one read.
    It is one function because numba counts references to every array that a call passes.
    """
    n_chunks = 0
    slot_mask = len(slots) - 1
    for note in range(len(text_bounds) - 1):
        at = text_bounds[note]
        stop = text_bounds[note + 1]
        while at < stop:
            # Read one chunk. The index is unsigned, so that numba adds no test for a negative one.
            start = at
            tail = 0
            hashed = 0
            while at < stop and text[np.uint64(at)] > _SPACE:
                tail = (tail << 8) | text[np.uint64(at)]
                hashed = hashed * 131 + tail
                at += 1
            length = at - start
            at += 1
            if length == 0:
                continue

            # Find its slot, or the first free one.
            slot = ((hashed * _HASH_MULTIPLIER) >> 32) & slot_mask
            while slots[slot, 1] != 0:
                if slots[slot, 0] == tail and slots[slot, 1] >> 32 == length:
                    head_length = length - 8
                    if head_length <= 0:
                        break
                    stored = pool_bounds[slots[slot, 1] & _LOW_32_BITS]
                    n_equal = 0
                    while n_equal < head_length and pool[stored + n_equal] == text[start + n_equal]:
                        n_equal += 1
                    if n_equal == head_length:
                        break
                slot = (slot + 1) & slot_mask

            # Add it, if it is new.
            if slots[slot, 1] == 0:
                if n_known == len(pool_bounds) - 1 or pool_bounds[n_known] + length > len(pool):
                    return _FULL
                for i in range(length):
                    pool[pool_bounds[n_known] + i] = text[start + i]
                pool_bounds[n_known + 1] = pool_bounds[n_known] + length
                slots[slot, 0] = tail
                slots[slot, 1] = length << 32 | n_known
                n_known += 1

            chunks[n_chunks] = slots[slot, 1] & _LOW_32_BITS
            n_chunks += 1
        offsets[note + 1] = n_chunks
    return n_known


@compiled
def _expand(chunks: Ints, offsets: Ints, numbers: Ints, number_bounds: Ints, out: Ints) -> None:
    """Fill `out` with each chunk's numbers, and turn `offsets` from places in `chunks` to places in `out`."""
    at = 0
    n_out = 0
    for note in range(1, len(offsets)):
        while at < offsets[note]:
            for i in range(number_bounds[chunks[at]], number_bounds[chunks[at] + 1]):
                out[n_out] = numbers[i]
                n_out += 1
            at += 1
        offsets[note] = n_out
