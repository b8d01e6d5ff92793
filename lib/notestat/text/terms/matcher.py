"""Finding a list's terms in plain text, and deciding which matches count as mentions."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Self

import numpy as np
import pyarrow as pa

from notestat.compiled import compiled
from notestat.schema import Bools, Bytes, Ints
from notestat.text.chunks import bytes_from_zero
from notestat.text.terms.index import index_terms, search
from notestat.text.terms.term_list import TermList
from notestat.text.terms.units import read_units


class Status(IntEnum):
    MENTION = 0
    OVERLAPPED = 1  # by a mention of its concept that starts earlier, is longer, or is listed first
    EXCLUDED = 2  # by an excluded phrase
    EXCLUDING = 3  # it is itself a match of an excluded phrase


@dataclass(frozen=True)
class Matches:
    """The matches in a batch of texts, in the order of their starts. All but `n_words` have a value a match."""

    n_words: Ints  # of each text, stop words and numbers included
    note: Ints  # the text's place in the batch
    term: Ints  # the row of the term list
    concept: Ints  # the place in the list's `concepts()`
    start: Ints  # in characters, so that texts[note][start:end] is the match
    end: Ints
    byte_start: Ints  # in the UTF-8 of all the texts end to end, which is `Sentences.text`
    byte_end: Ints
    status: Ints

    def __len__(self) -> int:
        return len(self.note)

    def keep(self, wanted: Bools) -> Self:
        names = [field.name for field in fields(self) if field.name != "n_words"]
        return replace(self, **{name: getattr(self, name)[wanted] for name in names})


class TermMatcher:
    """Finds the terms of one list. Keep one for many batches; send the list to a worker, and not the matcher."""

    def __init__(self, terms: TermList) -> None:
        if not len(terms):
            raise ValueError("A matcher needs at least one term.")
        self.terms = terms
        self._index = index_terms(terms)
        self._concepts = terms.concept_numbers()
        self._is_excluded = terms.is_excluded()

    def find(self, texts: pa.Array) -> Matches:
        """The mentions in plain `texts`. A null is an empty text."""
        matches = self.find_all(texts)
        return matches.keep(matches.status == Status.MENTION)

    def find_all(self, texts: pa.Array) -> Matches:
        """Every match, with the `status` that says whether it is a mention."""
        text, text_bounds = bytes_from_zero(texts.fill_null(""))
        units = read_units(text, text_bounds)
        found = search(self._index, units)
        terms, firsts, ends = found.T
        terms, firsts, ends = np.ascontiguousarray(found[np.lexsort((terms, -ends, firsts))].T)

        concepts = self._concepts[terms]
        notes = np.searchsorted(units.first_units, firsts, side="right") - 1
        byte_starts = units.starts[firsts]
        byte_ends = units.ends[ends - 1]
        start, end = _in_characters(text, text_bounds, notes, byte_starts, byte_ends)
        status = _statuses(firsts, ends, concepts, self._is_excluded[terms])
        return Matches(units.n_words, notes, terms, concepts, start, end, byte_starts, byte_ends, status)


def count_words(texts: pa.Array) -> Ints:
    """The words of each text, as `Matches.n_words` counts them."""
    return read_units(*bytes_from_zero(texts.fill_null(""))).n_words


@compiled
def _statuses(firsts: Ints, ends: Ints, concepts: Ints, is_excluding: Bools) -> Ints:
    """The `Status` of each match, which covers the units `firsts:ends`. They come from the left, the longest first."""
    statuses = np.zeros(len(firsts), np.int8)
    if not len(firsts):
        return statuses
    phrases = np.flatnonzero(is_excluding)
    longest = (ends - firsts).max()
    last_ends = np.zeros(concepts.max() + 1, np.int64)
    n_passed = 0  # the phrases that are too far back to reach any match from here on
    for match in range(len(firsts)):
        if is_excluding[match]:
            statuses[match] = Status.EXCLUDING
            continue
        while n_passed < len(phrases) and firsts[phrases[n_passed]] + longest <= firsts[match]:
            n_passed += 1
        for place in range(n_passed, len(phrases)):
            phrase = phrases[place]
            if firsts[phrase] >= ends[match]:
                break
            applies = concepts[phrase] < 0 or concepts[phrase] == concepts[match]
            if applies and _excludes(firsts[phrase], ends[phrase], firsts[match], ends[match]):
                statuses[match] = Status.EXCLUDED
        if statuses[match] == Status.EXCLUDED:
            continue
        if firsts[match] < last_ends[concepts[match]]:
            statuses[match] = Status.OVERLAPPED
        else:
            last_ends[concepts[match]] = ends[match]
    return statuses


@compiled
def _excludes(phrase_first: int, phrase_end: int, first: int, end: int) -> bool:
    """A phrase excludes the matches that it overlaps, but not a longer one that holds all of it."""
    overlaps = phrase_first < end and first < phrase_end
    is_held = first <= phrase_first and phrase_end <= end and end - first > phrase_end - phrase_first
    return overlaps and not is_held


@compiled
def _in_characters(text: Bytes, text_bounds: Ints, notes: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The places `starts` and `ends` of the batch's bytes, as offsets in their notes' characters."""
    character_starts = np.empty(len(notes), np.int64)
    character_ends = np.empty(len(notes), np.int64)
    at = 0
    n_before = 0
    for match in range(len(notes)):
        if match == 0 or notes[match] != notes[match - 1]:
            at = text_bounds[notes[match]]
            n_before = 0
        n_before += _count_characters(text, at, starts[match])
        at = starts[match]
        character_starts[match] = n_before
        character_ends[match] = n_before + _count_characters(text, at, ends[match])
    return character_starts, character_ends


@compiled
def _count_characters(text: Bytes, start: int, end: int) -> int:
    n_characters = 0
    for at in range(start, end):
        n_characters += text[np.uint64(at)] & 0xC0 != 0x80
    return n_characters
