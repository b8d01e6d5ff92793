"""The tokenizer's inner loop: split notes at spaces, and replace each chunk by what it was once read as.

Arrow's split, dictionary-encode and take do the same, in over twice the time.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from notestat.compiled import compiled
from notestat.schema import Bytes, Ints
from notestat.text.tokens import RaggedArray

Octets = NDArray[np.uint64]  # eight bytes of text as one number, with the first as its lowest

_FIRST_CAPACITY = 1 << 17
_USUAL_CAPACITY = 1 << 20
_BYTES_A_CHUNK = 32
_FULL = -1
_LINE_BREAK = 0  # the chunk that stands for one. It is in no slot, so it also marks a free slot
_SPACE = 32  # control characters lie below it, and count as spaces
_LINE_FEED = 10
_CARRIAGE_RETURN = 13

_HEAD_LENGTH = 16  # a chunk's head is its first two octets, with zeros after its end
_HEAD_MASKS = np.tril(np.full((_HEAD_LENGTH + 1, _HEAD_LENGTH), 0xFF, np.uint8), -1).view(np.uint64)  # by length
_HASH_MULTIPLIER = np.uint64(0x2545F4914F6CDD1D)


class ChunkTable:
    """A hash table of the chunks seen so far. `read` is called once for each, and gives its numbers.

    Chunk c is spelled `pool[pool_bounds[c]:pool_bounds[c + 1]]`, and reads as
    `numbers[number_bounds[c]:number_bounds[c + 1]]`. Each line feed or carriage return reads as `line_break`.
    """

    _numbers: Ints
    _number_bounds: Ints

    def __init__(self, read: Callable[[str], list[int]], line_break: Sequence[int] = ()) -> None:
        self._read = read
        self._line_break = line_break
        self._clear(_FIRST_CAPACITY)

    def expand(self, texts: pa.Array) -> RaggedArray:
        """For each text, the numbers of its chunks. `texts` has no nulls."""
        text, text_bounds = bytes_from_zero(texts)
        text = np.append(text, np.zeros(_HEAD_LENGTH, np.uint8))
        octets: Octets = np.ndarray(len(text) - 7, np.uint64, text.data, strides=1)  # one at every byte
        edges = np.empty(np.diff(text_bounds).max(initial=0) + 3, np.uint64)
        chunks = np.empty(len(text), np.uint32)
        offsets = np.zeros(len(texts) + 1, np.int64)
        while True:
            n_before = len(self._number_bounds) - 1
            table = (self._slots, self._heads, self._pool, self._pool_bounds)
            n_known = _split(text, octets, text_bounds, edges, *table, n_before, chunks, offsets)
            if n_known != _FULL:
                break
            self._make_room(was_empty=n_before == _LINE_BREAK + 1)
        self._read_new_chunks(n_before, n_known)
        return RaggedArray(self._numbers, self._number_bounds).gather(RaggedArray(chunks, offsets))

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
        self._slots = np.zeros(2 * capacity, np.uint32)
        self._heads = np.zeros((capacity, 2), np.uint64)
        self._pool = np.empty(_BYTES_A_CHUNK * capacity, np.uint8)
        self._pool_bounds = np.zeros(capacity + 1, np.int64)
        self._numbers = np.array(self._line_break, np.int32)
        self._number_bounds = np.array([0, len(self._line_break)])


def as_bytes(texts: pa.Array) -> tuple[Bytes, Ints]:
    """The texts' UTF-8 bytes end to end, and their bounds."""
    texts = texts.cast(pa.large_string())
    _, bounds_buffer, bytes_buffer = texts.buffers()
    text_bounds = np.frombuffer(bounds_buffer, np.int64, len(texts) + 1, 8 * texts.offset).copy()
    text_bytes = np.frombuffer(bytes_buffer or b"", np.uint8)
    text_bytes.flags.writeable = False  # one type, so one compilation
    return text_bytes, text_bounds


def bytes_from_zero(texts: pa.Array) -> tuple[Bytes, Ints]:
    """The UTF-8 of `texts` end to end, and their bounds, which start at 0 even in a slice of a longer array."""
    buffer, bounds = as_bytes(texts)
    return buffer[bounds[0] : bounds[-1]], bounds - bounds[0]


@compiled
def _split(
    text: Bytes, octets: Octets, text_bounds: Ints, edges: Ints,
    slots: Ints, heads: Octets, pool: Bytes, pool_bounds: Ints, n_known: int,
    chunks: Ints, offsets: Ints,
) -> int:  # fmt: skip
    """The number of chunks that are known once `chunks` and `offsets` are filled, or _FULL if they do not fit.

    Nearly every chunk is shorter than a head, which then tells it from all others. So no branch turns on a word's
    length, which the processor would guess wrongly. Indexes are unsigned, so that numba adds no test for a negative
    one. It is one function because numba counts references to every array that a call passes.
    """
    one = np.uint64(1)
    n_chunks = np.uint64(0)
    slot_mask = np.uint64(len(slots) - 1)
    slot_shift = np.uint64(64 - round(np.log2(len(slots))))  # a product's highest bits depend on all the others
    for note in range(len(text_bounds) - 1):
        # Fill the scratch `edges` with where each of the note's chunks starts and ends.
        end = np.uint64(text_bounds[note])
        stop = np.uint64(text_bounds[note + 1])
        n_edges = np.uint64(0)
        was_in_chunk = False
        for at in range(end, stop):
            is_in_chunk = text[at] > _SPACE
            edges[n_edges] = at
            n_edges += np.uint64(is_in_chunk != was_in_chunk)
            was_in_chunk = is_in_chunk
        edges[n_edges : n_edges + np.uint64(3)] = stop  # it ends with an empty chunk

        edge = np.uint64(0)
        while True:
            start = edges[edge]
            while end < start:  # the spaces before it
                if text[end] == _LINE_FEED or text[end] == _CARRIAGE_RETURN:
                    chunks[n_chunks] = _LINE_BREAK
                    n_chunks += one
                end += one
            if start == stop:
                break
            end = edges[edge + one]
            edge += np.uint64(2)

            length = end - start
            head_length = min(length, np.uint64(_HEAD_LENGTH))
            first = octets[start] & _HEAD_MASKS[head_length, 0]
            second = octets[start + np.uint64(8)] & _HEAD_MASKS[head_length, 1]
            hashed = (first + second * _HASH_MULTIPLIER) * _HASH_MULTIPLIER
            for at in range(start + head_length, end):
                hashed = (hashed ^ text[at]) * _HASH_MULTIPLIER

            # Find its slot, or the first free one.
            slot = hashed >> slot_shift
            chunk = slots[slot]
            while chunk != _LINE_BREAK:
                is_same = (heads[chunk, 0] == first) & (heads[chunk, 1] == second)
                if is_same and length >= _HEAD_LENGTH:
                    stored = np.uint64(pool_bounds[chunk])
                    is_same = np.uint64(pool_bounds[chunk + one]) == stored + length
                    for i in range(length if is_same else np.uint64(0)):
                        is_same &= pool[stored + i] == text[start + i]
                if is_same:
                    break
                slot = (slot + one) & slot_mask
                chunk = slots[slot]

            # Add it, if it is new.
            if chunk == _LINE_BREAK:
                stored = np.uint64(pool_bounds[n_known])
                if n_known == len(heads) or stored + length > len(pool):
                    return _FULL
                for i in range(length):
                    pool[stored + i] = text[start + i]
                pool_bounds[n_known + 1] = stored + length
                heads[n_known, 0] = first
                heads[n_known, 1] = second
                chunk = np.uint32(n_known)
                slots[slot] = chunk
                n_known += 1

            chunks[n_chunks] = chunk
            n_chunks += one
        offsets[note + 1] = n_chunks
    return n_known
