"""Segments: sentences that are cut further, where a section or an assertion changes.

A cut is moved on to the start of a token. So the segments give the very tokens that their sentences would, and a
token belongs where its first letter stands.
"""

import string
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from notestat.compiled import compiled
from notestat.schema import Bools, Bytes, Ints
from notestat.text.chunks import as_bytes
from notestat.text.outline import TAIL
from notestat.text.sentences import Sentences, as_strings

# Kinds of character in an outline. Those of kind _OTHER, such as an apostrophe, may stand within a token.
_OTHER, _LETTER, _DIGIT, _BLANK, _SEPARATOR, _DOT_OR_SLASH = range(6)
_CHARACTERS = {
    _LETTER: string.ascii_letters + chr(TAIL),
    _DIGIT: string.digits,
    _BLANK: " \n",
    _SEPARATOR: "!#$%&()*+,-:;<=>?@[\\]^{|}~",
    _DOT_OR_SLASH: "./",
}
_KINDS = np.array([sum(kind for kind, some in _CHARACTERS.items() if chr(byte) in some) for byte in range(256)])
_IS_ALPHANUMERIC = np.isin(_KINDS, [_LETTER, _DIGIT])
# An outline's underscore stands for many characters, and some, such as ², are part of a token.
_IS_IN_WORD = _IS_ALPHANUMERIC | (np.arange(256) == ord("_"))
_TYPE = np.frombuffer(b"type", np.uint8)
_CASE_BIT = 0x20


@dataclass(frozen=True)
class Segments:
    """The segments of a batch of notes. They tile its sentences, each of which has at least one."""

    sentences: Sentences
    bounds: Ints  # segment p is sentences.text[bounds[p]:bounds[p + 1]]
    first_segments: Ints  # sentence s has the segments first_segments[s]:first_segments[s + 1]

    @classmethod
    def whole(cls, sentences: Sentences) -> Self:
        """Each sentence as one segment."""
        return cls(sentences, sentences.bounds, np.arange(len(sentences) + 1))

    @classmethod
    def cut(cls, sentences: Sentences, places: Ints, *, only_at_spaces: bool) -> Self:
        """The sentences, cut at these ascending `places` of their text. The `paper` preset needs `only_at_spaces`."""
        bounds = np.empty(len(sentences) + len(places) + 1, np.int64)
        first_segments = np.empty(len(sentences) + 1, np.int64)
        _cut(sentences.outline, sentences.bounds, places.astype(np.int64), only_at_spaces, bounds, first_segments)
        return cls(sentences, bounds[: first_segments[-1] + 1], first_segments)

    @classmethod
    def of_words(cls, sentences: Sentences, *, only_at_spaces: bool) -> Self:
        """The sentences, cut before every token."""
        is_in_word = _IS_IN_WORD[sentences.outline]
        word_starts = np.flatnonzero(is_in_word[1:] & ~is_in_word[:-1]) + 1
        return cls.cut(sentences, word_starts, only_at_spaces=only_at_spaces)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def first_of_notes(self) -> Ints:
        """Note i has the segments `first_of_notes[i]:first_of_notes[i + 1]`."""
        return self.first_segments[self.sentences.first_sentences]

    def texts(self) -> pa.Array:
        """Each segment as a string. The text is not copied."""
        return as_strings(self.sentences.text, self.bounds)

    def without_marks(self) -> tuple[Ints, Ints]:
        """Each segment's start and end, without the marks and spaces around its words. Only for those that have any."""
        in_words = np.append(np.flatnonzero(_IS_ALPHANUMERIC[self.sentences.outline]), self.bounds[-1])
        n_before = np.searchsorted(in_words, self.bounds)
        return in_words[n_before[:-1]], in_words[n_before[1:] - 1] + 1

    def spread(self, by_sentence: Bools) -> Bools:
        """For each segment, the value of its sentence."""
        return np.repeat(by_sentence, np.diff(self.first_segments))

    def joined(self, wanted: Bools) -> pa.Array:
        """Each note's text with only the segments that are `wanted`."""
        text, bounds = as_bytes(self.texts().filter(wanted))
        n_wanted_before = np.append(0, np.cumsum(wanted))
        return as_strings(text, bounds[n_wanted_before[self.first_of_notes]])


@compiled
def _cut(
    outline: Bytes, sentence_bounds: Ints, places: Ints, only_at_spaces: bool, bounds: Ints, first_segments: Ints
) -> None:
    n_segments = 0
    place = 0
    for sentence in range(len(sentence_bounds) - 1):
        start = sentence_bounds[sentence]
        end = sentence_bounds[sentence + 1]
        first_segments[sentence] = n_segments
        bounds[n_segments] = start
        n_segments += 1
        at = start
        while place < len(places) and places[place] < end:
            if places[place] > at:
                at = _next_token(outline, start, places[place], end, only_at_spaces)
                if at < end:
                    bounds[n_segments] = at
                    n_segments += 1
            place += 1
    first_segments[-1] = n_segments
    bounds[n_segments] = sentence_bounds[-1]


@compiled
def _next_token(outline: Bytes, start: int, first: int, end: int, only_at_spaces: bool) -> int:
    """The first place from `first` on where a token surely starts, in the sentence `start:end`; or else its end."""
    for at in range(first, end):
        if not _IS_IN_WORD[outline[at]] or _IS_IN_WORD[outline[at - 1]] or outline[at] == TAIL:
            continue
        # The marks and spaces before this word.
        gap = at
        has_space = False
        has_separator = False
        while gap > start and not _IS_IN_WORD[outline[gap - 1]]:
            gap -= 1
            has_space |= _KINDS[outline[gap]] == _BLANK
            has_separator |= _KINDS[outline[gap]] == _SEPARATOR
        if gap == start or (has_space and only_at_spaces):
            return at
        is_apart = has_space or has_separator or _ends_at_dot_or_slash(outline, start, gap)
        if is_apart and not only_at_spaces and not _may_be_numbered_type(outline, start, gap, at):
            return at
    return end


@compiled
def _ends_at_dot_or_slash(outline: Bytes, start: int, gap: int) -> bool:
    """Whether a word ends at `gap` as in "mother/father". After one letter or a digit, as in "s/p", it can go on."""
    if _KINDS[outline[gap]] != _DOT_OR_SLASH or gap - start < 2:
        return False
    is_ascii = outline[gap - 1] != TAIL and outline[gap - 2] != TAIL
    return is_ascii and _KINDS[outline[gap - 1]] == _LETTER and _KINDS[outline[gap - 2]] == _LETTER


@compiled
def _may_be_numbered_type(outline: Bytes, start: int, gap: int, at: int) -> bool:
    """Whether "type" ends at `gap` and a numeral may start at `at`. The `clinical` preset joins those."""
    if gap - start < len(_TYPE):
        return False
    for letter in range(len(_TYPE)):
        if outline[gap - len(_TYPE) + letter] | _CASE_BIT != _TYPE[letter]:
            return False
    lower_case = outline[at] | _CASE_BIT
    is_roman = lower_case == ord("i") or lower_case == ord("v")
    return is_roman or _KINDS[outline[at]] == _DIGIT
