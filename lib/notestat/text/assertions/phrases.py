"""Finding the rules' phrases among a batch's words, through a hash table of every phrase's beginnings."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from notestat.compiled import compiled
from notestat.schema import Ints
from notestat.text.assertions.words import (
    IN_HEADING,
    OPENS_LABEL,
    OPENS_NOTE,
    OPENS_SENTENCE,
    QUESTION,
    Words,
    split_words,
)
from notestat.text.chunks import as_bytes
from notestat.text.outline import outline_of
from notestat.text.sentences import Sentences

FIRST, END, PHRASE = range(3)  # the columns of a match: its words, and its phrase's number
BOUNDARY = 0  # in the place of a phrase, in a match of no words: a sentence or a label starts here

_OPENS = OPENS_SENTENCE | OPENS_LABEL
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D


class PhraseTable:
    """A slot holds the hash of a phrase's first words, and twice their number as a phrase, plus 1 if one goes on."""

    def __init__(self, phrases: Iterable[str]) -> None:
        spellings = [(number, spelling) for number, phrase in enumerate(phrases, 1) for spelling in _cases_of(phrase)]
        words, bounds = _words_of([spelling for _, spelling in spellings])
        numbers = np.array([number for number, _ in spellings], np.int64)
        # Phrases share their beginnings. A first table counts those, so that the second can fit the processor's cache.
        n_beginnings = len(words.keys)
        for _ in range(2):
            self._slots = np.zeros((1 << (2 * n_beginnings).bit_length(), 2), np.int64)
            _insert(words.keys, bounds, numbers, self._slots)
            n_beginnings = int(np.count_nonzero(self._slots[:, 1]))

    def find(self, words: Words, *, only_at: int = 0) -> Ints:
        """The matches in the text's order, a row each. None lies within another. The phrases are numbered from 1.

        With `only_at`, just those whose first word has such a shape. Without it, the boundaries too.
        """
        matches = np.empty((2 * len(words.keys), 3), np.int64)
        return matches[: _find(words.keys, words.shapes, self._slots, only_at, matches)]


def _cases_of(phrase: str) -> set[str]:
    """The ways to write a phrase that differ in their keys, which ignore the case of ASCII letters only."""
    if phrase.isascii():
        return {phrase}
    cases = [phrase, phrase.upper(), phrase.capitalize(), phrase.title()]
    return {unicodedata.normalize(form, case) for case in cases for form in ("NFC", "NFD")}


def _words_of(phrases: list[str]) -> tuple[Words, Ints]:
    """The words of all the phrases, and the bounds of each phrase among them."""
    text, bounds = as_bytes(pa.array(phrases, pa.string()))
    text = text[: bounds[-1]]
    words = split_words(Sentences(text, outline_of(text, bounds), bounds, np.arange(len(bounds))))
    return words, np.searchsorted(words.starts, bounds)


@compiled
def _insert(keys: Ints, bounds: Ints, numbers: Ints, slots: Ints) -> None:
    slot_mask = len(slots) - 1
    for phrase in range(len(numbers)):
        hashed = 0
        for word in range(bounds[phrase], bounds[phrase + 1]):
            hashed = _extended(hashed, keys[word])
            slot = (hashed >> 32) & slot_mask
            while slots[slot, 1] != 0 and slots[slot, 0] != hashed:
                slot = (slot + 1) & slot_mask
            slots[slot, 0] = hashed
            is_last = word + 1 == bounds[phrase + 1]
            slots[slot, 1] = 2 * numbers[phrase] | slots[slot, 1] & 1 if is_last else slots[slot, 1] | 1


@compiled
def _find(keys: Ints, shapes: Ints, slots: Ints, only_at: int, matches: Ints) -> int:
    """The number of matches that it wrote."""
    slot_mask = len(slots) - 1
    n_matches = 0
    matched_to = 0
    for first in range(len(keys)):
        shape = shapes[first]
        if only_at and not shape & only_at:
            continue
        if shape & _OPENS and not only_at and first >= matched_to:
            matches[n_matches, FIRST] = matches[n_matches, END] = first
            matches[n_matches, PHRASE] = BOUNDARY
            n_matches += 1
        if shape & IN_HEADING:
            continue

        longest = 0
        hashed = 0
        for word in range(first, len(keys) - 1):
            # Only an answer goes with the sentence before it, as in "Fever? No."
            is_cut = shapes[word] & OPENS_SENTENCE and not shapes[word - 1] & QUESTION
            if word > first and (is_cut or shapes[word] & (OPENS_NOTE | IN_HEADING)):
                break
            hashed = _extended(hashed, keys[word])
            slot = np.uint64((hashed >> 32) & slot_mask)
            while slots[slot, 1] != 0 and slots[slot, 0] != hashed:
                slot = np.uint64((np.int64(slot) + 1) & slot_mask)
            if slots[slot, 1] > 1 and word >= matched_to:
                longest = slots[slot, 1] >> 1
                matched_to = word + 1
            if not slots[slot, 1] & 1:
                break
        if longest:
            matches[n_matches, FIRST] = first
            matches[n_matches, END] = matched_to
            matches[n_matches, PHRASE] = longest
            n_matches += 1
    return n_matches


@compiled
def _extended(hashed: int, key: int) -> int:
    """The hash of a phrase with one more word."""
    return ((hashed ^ (hashed >> 29)) * 31 + key) * _HASH_MULTIPLIER
