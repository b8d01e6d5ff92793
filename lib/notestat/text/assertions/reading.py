"""What was read in a batch: the assertions of given spans, the text in pieces that read alike, and the headings.

Places are bytes of `Sentences.text`. A section is a number: its place in `CueRules.sections`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Bytes, Ints
from notestat.text.assertions.flags import N_FLAGS
from notestat.text.assertions.headings import Sections
from notestat.text.assertions.scopes import CUE_START, CUE_STOP, FLAG, START, STOP
from notestat.text.assertions.words import Words
from notestat.text.sentences import Sentences

NO_CUE = -1


class SpanAssertions(NamedTuple):
    flags: Bytes  # the bits of `Assertion`
    sections: Ints
    # A row a span and a column a flag, in the order of `Assertion`. NO_CUE where the flag is not set.
    cue_starts: Ints
    cue_ends: Ints


class Pieces(NamedTuple):
    """Piece p is `text[bounds[p]:bounds[p + 1]]`. Pieces tile each sentence, and every sentence has at least one."""

    bounds: Ints
    flags: Bytes
    sections: Ints
    first_pieces: Ints  # sentence s has the pieces first_pieces[s]:first_pieces[s + 1]


class Headings(NamedTuple):
    """In the text's order. A heading's colon is no part of it."""

    starts: Ints
    ends: Ints
    sections: Ints
    notes: Ints


@dataclass(frozen=True)
class Reading:
    sentences: Sentences
    _words: Words
    _sections: Sections
    _scopes: Ints

    def of_spans(self, starts: Ints, ends: Ints) -> SpanAssertions:
        """What is said of each `text[start:end]`: the flags of any of its words, unless the cue lies within it."""
        words = self._words
        firsts = np.searchsorted(words.ends, starts, side="right")
        stops = np.searchsorted(words.starts, ends, side="left")
        flags = np.zeros(len(firsts), np.uint8)
        cue_starts = np.full((len(firsts), N_FLAGS), NO_CUE)
        cue_ends = cue_starts.copy()
        for place in range(N_FLAGS):
            scopes = self._scopes[self._scopes[:, FLAG] == 1 << place]
            chosen = _scopes_over(firsts, stops, scopes, np.zeros(len(words.starts), np.int32))
            is_set = chosen != NO_CUE
            flags[is_set] |= 1 << place
            cue_starts[is_set, place] = words.starts[scopes[chosen[is_set], CUE_START]]
            cue_ends[is_set, place] = words.ends[scopes[chosen[is_set], CUE_STOP] - 1]
        sections = self._sections.numbers[np.searchsorted(self._sections.firsts, firsts, side="right") - 1]
        return SpanAssertions(flags, sections, cue_starts, cue_ends)

    def pieces(self) -> Pieces:
        """The text, cut between words wherever the flags, the section or the sentence change."""
        words = self._words
        word_flags = np.zeros(len(words.starts), np.uint8)
        _set_flags(self._scopes, word_flags)
        capacity = len(words.starts) + len(self.sentences)
        bounds, sections = np.empty((2, capacity), np.int64)
        flags = np.empty(capacity, np.uint8)
        first_pieces = np.empty(len(self.sentences.bounds), np.int64)
        pieces = Pieces(bounds, flags, sections, first_pieces)
        _cut(self.sentences.bounds, words.starts, word_flags, self._sections.firsts, self._sections.numbers, *pieces)
        n_pieces = first_pieces[-1]
        return Pieces(bounds[: n_pieces + 1], flags[:n_pieces], sections[:n_pieces], first_pieces)

    def headings(self) -> Headings:
        """The headings that open a section."""
        firsts, ends, numbers = (column[self._sections.firsts < self._sections.ends] for column in self._sections)
        starts = self._words.starts[firsts]
        note_bounds = self.sentences.bounds[self.sentences.first_sentences]
        notes = np.searchsorted(note_bounds, starts, side="right") - 1
        return Headings(starts, self._words.ends[ends - 1], numbers, notes)


@compiled
def _set_flags(scopes: Ints, word_flags: Bytes) -> None:
    """A cue does not flag another of its kind, so the second "no" in "no cough, no fever" stays a plain word."""
    for scope in range(len(scopes)):
        for word in range(scopes[scope, START], scopes[scope, STOP]):
            word_flags[word] |= scopes[scope, FLAG]
    for scope in range(len(scopes)):
        for word in range(scopes[scope, CUE_START], scopes[scope, CUE_STOP]):
            word_flags[word] &= ~scopes[scope, FLAG]


@compiled
def _cut(
    sentence_bounds: Ints, word_starts: Ints, word_flags: Bytes, section_firsts: Ints, section_numbers: Ints,
    bounds: Ints, flags: Bytes, sections: Ints, first_pieces: Ints,
) -> None:  # fmt: skip
    """Fill the columns of `Pieces`. A sentence without words, which is an empty note, has no flag and no section."""
    piece = -1
    word = heading = 0
    for sentence in range(len(sentence_bounds) - 1):
        piece += 1
        first_pieces[sentence] = piece
        bounds[piece], flags[piece], sections[piece] = sentence_bounds[sentence], 0, 0
        first_word = word
        while word_starts[word] < sentence_bounds[sentence + 1]:
            is_heading = section_firsts[heading] == word
            if is_heading or word == first_word or word_flags[word] != flags[piece]:
                while section_firsts[heading] == word:
                    heading += 1
                if word > first_word:
                    piece += 1
                    bounds[piece] = word_starts[word]
                flags[piece], sections[piece] = word_flags[word], section_numbers[heading - 1]
            word += 1
    first_pieces[-1] = piece + 1
    bounds[piece + 1] = sentence_bounds[-1]


@compiled
def _scopes_over(firsts: Ints, stops: Ints, scopes: Ints, scope_of_word: Ints) -> Ints:
    """For each span of words, a scope that reaches it from outside, or NO_CUE. A later scope hides an earlier one."""
    for scope in range(len(scopes)):
        for word in range(scopes[scope, START], scopes[scope, STOP]):
            scope_of_word[word] = scope + 1
    chosen = np.empty_like(firsts)
    for span in range(len(firsts)):
        chosen[span] = NO_CUE
        for word in range(firsts[span], stops[span]):
            scope = scope_of_word[word] - 1
            if scope >= 0 and (scopes[scope, CUE_START] < firsts[span] or scopes[scope, CUE_STOP] > stops[span]):
                chosen[span] = scope
                break
    return chosen
