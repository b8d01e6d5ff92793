"""Phrases: runs of words that count as one entry, joined by `_`. No preset leaves that mark in a word."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from notestat.compiled import compiled
from notestat.schema import Bools, Ints
from notestat.text.tokens import RaggedArray

JOINER = "_"


class Occurrences(NamedTuple):
    """Where phrases stand in a run of tokens. None overlaps another."""

    starts: Ints
    ends: Ints
    phrases: Ints  # places in `Phrases.entries`

    def of_tokens(self, n_tokens: int) -> Ints:
        """The phrase that each token is part of, or -1."""
        changes = np.zeros(n_tokens + 1, np.int64)
        changes[self.starts] += self.phrases + 1
        changes[self.ends] -= self.phrases + 1
        return changes.cumsum()[:-1] - 1

    def replaced(self, texts: RaggedArray, new_codes: Ints) -> RaggedArray:
        """`texts` with one token for each occurrence."""
        is_kept = self.of_tokens(len(texts.values)) < 0
        is_kept[self.starts] = True
        codes = texts.values.copy()
        codes[self.starts] = new_codes
        return RaggedArray(codes, texts.offsets).keep(is_kept)


class _Level(NamedTuple):
    """The distinct beginnings of one length. A key is a shorter beginning's place, and the word that follows it."""

    keys: Ints  # ascending
    phrases: Ints  # the phrase that each beginning is the whole of, or -1


@dataclass(frozen=True)
class Phrases:
    entries: tuple[str, ...] = ()

    @classmethod
    def among(cls, entries: Iterable[str]) -> Self:
        """The phrases of a vocabulary that our tokenizer made."""
        return cls(tuple(entry for entry in entries if JOINER in entry))

    def __bool__(self) -> bool:
        return bool(self.entries)

    def find(self, words: pa.Array, texts: RaggedArray, is_apart: Bools | None = None) -> Occurrences:
        """The phrases in `texts`, from the left and the longest first. Their values are places in `words`, or breaks.

        A token that `is_apart` from the one before it can only start a phrase.
        """
        places = pc.index_in(words, self._words).fill_null(-1).to_numpy()
        codes = np.append(places, -1)[texts.values]  # a break is -1, so it finds the last entry
        goes_on = np.append(codes >= 0 if is_apart is None else (codes >= 0) & ~is_apart, False)
        goes_on[texts.offsets] = False

        lengths = np.zeros(len(codes), np.int64)
        phrases = np.zeros(len(codes), np.int64)
        starts = np.flatnonzero(codes >= 0)
        beginnings = codes[starts].astype(np.int64)
        for ahead, level in enumerate(self._levels, start=1):
            has_next = goes_on[starts + ahead]
            starts = starts[has_next]
            keys = beginnings[has_next] * len(self._words) + codes[starts + ahead]
            beginnings = np.searchsorted(level.keys, keys).clip(max=len(level.keys) - 1)
            is_known = level.keys[beginnings] == keys
            starts = starts[is_known]
            beginnings = beginnings[is_known]
            is_whole = level.phrases[beginnings] >= 0
            lengths[starts[is_whole]] = ahead + 1
            phrases[starts[is_whole]] = level.phrases[beginnings[is_whole]]

        starts = np.flatnonzero(lengths)
        starts = starts[_is_clear_of_earlier(starts, starts + lengths[starts])]
        return Occurrences(starts, starts + lengths[starts], phrases[starts])

    @cached_property
    def _split(self) -> pa.ListArray:
        return pc.split_pattern(pa.array(self.entries, pa.string()), JOINER)

    @cached_property
    def _words(self) -> pa.Array:
        return self._split.flatten().unique()

    @cached_property
    def _levels(self) -> list[_Level]:
        """For beginnings of two words, of three, and so on."""
        codes = pc.index_in(self._split.flatten(), self._words).to_numpy().astype(np.int64)
        offsets = self._split.offsets.to_numpy()
        lengths = np.diff(offsets)
        beginnings = codes[offsets[:-1]]
        levels = []
        for ahead in range(1, lengths.max(initial=1)):
            longer = np.flatnonzero(lengths > ahead)
            keys = beginnings[longer] * len(self._words) + codes[offsets[longer] + ahead]
            distinct_keys, beginnings[longer] = np.unique(keys, return_inverse=True)
            phrases = np.full(len(distinct_keys), -1)
            ending = np.flatnonzero(lengths == ahead + 1)
            phrases[beginnings[ending]] = ending
            levels.append(_Level(distinct_keys, phrases))
        return levels


@compiled
def _is_clear_of_earlier(starts: Ints, ends: Ints) -> Bools:
    is_clear = np.zeros(len(starts), np.bool_)
    last_end = 0
    for at in range(len(starts)):
        if starts[at] >= last_end:
            is_clear[at] = True
            last_end = ends[at]
    return is_clear
