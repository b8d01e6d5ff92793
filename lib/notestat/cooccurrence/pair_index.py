"""A number for each distinct pair of words: a hash table, in a third of the time that pandas' takes."""

from typing import Self

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Ints

_WORD_BITS = 32
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_FREE = -1
_KEY, _NUMBER = 0, 1  # the columns of a slot
_FIRST_N_SLOTS = 1 << 10


class PairIndex:
    """Pairs are numbered from 0, in the order in which they are first added."""

    def __init__(self) -> None:
        self._slots = np.full((_FIRST_N_SLOTS, 2), _FREE, np.int64)
        self._n_pairs = 0

    @classmethod
    def of(cls, keys: Ints) -> Self:
        index = cls()
        index._fill(keys, n_slots=max(_FIRST_N_SLOTS, 1 << (2 * len(keys)).bit_length()))
        return index

    def __len__(self) -> int:
        return self._n_pairs

    def add(self, word: Ints, context: Ints) -> Ints:
        """The number of each pair, new ones too."""
        numbers = np.empty(len(word), np.int64)
        n_done = 0
        while True:
            n_done, self._n_pairs = _number(word, context, n_done, self._slots, self._n_pairs, True, numbers)
            if n_done == len(word):
                return numbers
            self._fill(self.keys(), n_slots=4 * len(self._slots))

    def find(self, word: Ints, context: Ints) -> Ints:
        """The number of each pair, or -1 where it was never added."""
        numbers = np.empty(len(word), np.int64)
        _number(word, context, 0, self._slots, self._n_pairs, False, numbers)
        return numbers

    def keys(self) -> Ints:
        """An integer for each pair, by its number. These sort by word and then by context."""
        taken = self._slots[self._slots[:, _KEY] != _FREE]
        keys = np.empty(self._n_pairs, np.int64)
        keys[taken[:, _NUMBER]] = taken[:, _KEY]
        return keys

    def _fill(self, keys: Ints, n_slots: int) -> None:
        self._slots = np.full((n_slots, 2), _FREE, np.int64)
        self._n_pairs = 0
        columns = [values.astype(np.int32) for values in words_of(keys)]
        for values in columns:
            values.flags.writeable = False  # as Arrow's are, so that numba sees one type
        self.add(*columns)


def words_of(keys: Ints) -> tuple[Ints, Ints]:
    """The word and the context of each key."""
    return keys >> _WORD_BITS, keys & ((1 << _WORD_BITS) - 1)


@compiled
def _number(
    word: Ints, context: Ints, first_row: int, slots: Ints, n_pairs: int, may_add: bool, numbers: Ints
) -> tuple[int, int]:
    """How many rows of `numbers` are filled, and how many pairs are known. It stops once half the slots are taken."""
    slot_mask = np.uint64(len(slots) - 1)
    for row in range(first_row, len(word)):
        key = np.int64(word[row]) << _WORD_BITS | context[row]
        slot = np.uint64((key * _HASH_MULTIPLIER) >> 36) & slot_mask
        while slots[slot, _KEY] != key and slots[slot, _KEY] != _FREE:
            slot = (slot + np.uint64(1)) & slot_mask
        if may_add and slots[slot, _KEY] == _FREE:
            if 2 * n_pairs >= len(slots):
                return row, n_pairs
            slots[slot, _KEY] = key
            slots[slot, _NUMBER] = n_pairs
            n_pairs += 1
        numbers[row] = slots[slot, _NUMBER]
    return len(word), n_pairs
