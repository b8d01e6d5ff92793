"""Text as the matcher reads it: a row of units, each a word or one other character, in a standard spelling.

Terms and notes are read by the same rules, so a term matches wherever the two have the same units.
"""

import unicodedata
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import regex

from notestat.compiled import compiled
from notestat.schema import Bools, Bytes, Ints
from notestat.text.outline import placeholder_end

# Kinds of character. Those from _LETTER on run together into words.
_SPACE, _LINE_BREAK, _INVISIBLE, _MARK, _HYPHEN, _APOSTROPHE, _ACCENT, _IDEOGRAPH, _LETTER, _DIGIT = range(10)
_CHARACTERS = regex.compile(
    r"""
      ([\n\r\v\f\x85\u2028\u2029])
    | ([\p{Z}\p{Cc}\u200b])
    | ([\p{Cf}\p{Variation_Selector}])
    | ([-\u2010-\u2013\u2212])
    | (['`\u00b4\u02bc\u2018\u2019])
    | (\p{M})
    | ([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}](?<=\p{L}))  # written with no spaces, so each counts as a word
    | (\p{L})
    | (\p{N})
    | (.)
    """,
    regex.VERBOSE,
)
_KIND_OF_GROUP = [_LINE_BREAK, _SPACE, _INVISIBLE, _HYPHEN, _APOSTROPHE, _ACCENT, _IDEOGRAPH, _LETTER, _DIGIT, _MARK]
_STANDARD_MARKS = {_HYPHEN: "-", _APOSTROPHE: "'"}
_QUOTES = "“”„"

_N_CODE_POINTS = 0x10000  # the rest, such as emoji, are marks, and are spelled as they are
_MAX_GROWTH = 3  # in bytes, from a character to its standard spelling
# Two units that no character spells.
_BARRIER = ord("\n")  # a blank line or a placeholder, which no phrase crosses
_DASH = ord("\t")  # a hyphen that follows no word, so that "HIV-" is not found in "HIV - stable"


class Units(NamedTuple):
    """The units of a batch of texts. Unit u is spelled `letters[bounds[u]:bounds[u + 1]]`."""

    letters: Bytes  # decomposed and in lower case
    is_capital: Bools  # for each of those bytes, whether it begins a letter that was written as a capital
    bounds: Ints
    starts: Ints  # of each unit, in the bytes of the batch's texts laid end to end
    ends: Ints
    is_word: Bools
    first_units: Ints  # text i has the units first_units[i]:first_units[i + 1]
    n_words: Ints  # of each text


class _Alphabet(NamedTuple):
    """By code point: a character's kind and case, and its standard spelling `letters[bounds[c]:bounds[c + 1]]`."""

    kinds: Bytes
    is_capital: Bools
    letters: Bytes
    bounds: Ints


def read_units(text: Bytes, text_bounds: Ints) -> Units:
    """The units of the texts that `bytes_from_zero` gave."""
    n_texts = len(text_bounds) - 1
    # Memory that is never written costs nothing, so there is room for the worst case.
    room = Units(
        letters=np.empty(_MAX_GROWTH * len(text), np.uint8),
        is_capital=np.zeros(_MAX_GROWTH * len(text), bool),
        bounds=np.empty(len(text) + 1, np.int64),
        starts=np.empty(len(text), np.int64),
        ends=np.empty(len(text), np.int64),
        is_word=np.zeros(len(text), bool),
        first_units=np.zeros(n_texts + 1, np.int64),
        n_words=np.zeros(n_texts, np.int64),
    )
    _fill(text, text_bounds, _alphabet(), room)
    n_units = room.first_units[-1]
    return room._replace(
        bounds=room.bounds[: n_units + 1],
        starts=room.starts[:n_units],
        ends=room.ends[:n_units],
        is_word=room.is_word[:n_units],
    )


@cache
def _alphabet() -> _Alphabet:
    characters = "".join(map(chr, range(_N_CODE_POINTS)))
    kinds = [_KIND_OF_GROUP[match.lastindex - 1] for match in _CHARACTERS.finditer(characters)]
    spellings = list(map(_standard_spelling, characters, kinds))
    return _Alphabet(
        kinds=np.array([*kinds, _MARK], np.uint8),
        is_capital=np.array([*map(str.isupper, characters), False]),
        letters=np.frombuffer(b"".join(spellings), np.uint8),
        bounds=np.cumsum([0, *map(len, spellings)]),
    )


def _standard_spelling(character: str, kind: int) -> bytes:
    if kind in _STANDARD_MARKS:
        spelling = _STANDARD_MARKS[kind]
    elif kind == _MARK:
        spelling = '"' if character in _QUOTES else unicodedata.normalize("NFD", character)
    else:
        spelling = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    standard = spelling.encode(errors="replace")
    as_written = character.encode(errors="replace")
    return standard if len(standard) <= _MAX_GROWTH * len(as_written) else as_written


@compiled
def _fill(text: Bytes, text_bounds: Ints, alphabet: _Alphabet, units: Units) -> None:
    """It is one function because numba counts references to every array that a call passes."""
    letters, is_capital, bounds, starts, ends, is_word, first_units, n_words = units
    kinds = alphabet.kinds
    n_units = 0
    n_letters = 0
    for row in range(len(text_bounds) - 1):
        at = text_bounds[row]
        stop = text_bounds[row + 1]
        before = _SPACE  # the kind of the last visible character
        n_line_breaks = 0
        goes_on_after_apostrophe = False
        while at < stop:
            # Read one character. Indices are unsigned, so that numba adds no test for a negative one.
            start = at
            code: Any = np.int64(text[np.uint64(at)])
            at += 1
            if code >= 0x80:
                code, at = _decode(text, start, stop)
            kind: Any = np.int64(kinds[np.uint64(code)])
            stand_in = 0

            # Settle what it is here.
            if kind == _INVISIBLE:
                continue
            if kind == _LINE_BREAK:
                n_line_breaks += not (code == ord("\r") and at < stop and text[at] == ord("\n"))
                if n_line_breaks == 2:
                    kind = _MARK
                    stand_in = _BARRIER
            elif code == ord("["):
                at = placeholder_end(text, start, stop)
                stand_in = _BARRIER if at > start + 1 else 0
            elif kind == _HYPHEN and before < _IDEOGRAPH:
                stand_in = _DASH
            elif kind == _HYPHEN and _word_goes_on(text, at, stop, kinds):
                kind = _SPACE
            elif code == ord(".") and before == _DIGIT and at < stop and ord("0") <= text[at] <= ord("9"):
                kind = _DIGIT  # "5 mg" is not in "2.5 mg"
            elif kind == _APOSTROPHE and before == _LETTER and _ends_negation(text, start, at, stop, kinds):
                kind = _LETTER  # "can" is not in "can't"
            if kind <= _LINE_BREAK:
                before = _SPACE
                goes_on_after_apostrophe = False
                continue

            # Start a unit, unless it goes on with the last.
            is_attached = (kind >= _LETTER and before >= _LETTER) or (kind == _ACCENT and before != _SPACE)
            if not is_attached:
                bounds[np.uint64(n_units)] = n_letters
                starts[np.uint64(n_units)] = start
                is_word[np.uint64(n_units)] = kind >= _IDEOGRAPH
                n_units += 1
                n_words[row] += kind >= _IDEOGRAPH and not goes_on_after_apostrophe
                goes_on_after_apostrophe = kind == _APOSTROPHE and before >= _LETTER
                n_line_breaks = 0
            if kind != _ACCENT or not is_attached:
                before = _SPACE if stand_in == _BARRIER else kind

            # Spell it.
            is_capital[np.uint64(n_letters)] = alphabet.is_capital[np.uint64(code)]
            if stand_in:
                letters[n_letters] = stand_in
                n_letters += 1
            elif code < _N_CODE_POINTS:
                for i in range(alphabet.bounds[np.uint64(code)], alphabet.bounds[np.uint64(code + 1)]):
                    letters[np.uint64(n_letters)] = alphabet.letters[np.uint64(i)]
                    n_letters += 1
            else:
                for i in range(start, at):
                    letters[n_letters] = text[i]
                    n_letters += 1

            # Most of a note is the small letters that follow a word's first.
            if kind == _LETTER:
                while at < stop and ord("a") <= text[np.uint64(at)] <= ord("z"):
                    letters[np.uint64(n_letters)] = text[np.uint64(at)]
                    n_letters += 1
                    at += 1
            ends[np.uint64(n_units - 1)] = at
        first_units[row + 1] = n_units
    bounds[n_units] = n_letters


@compiled
def _decode(text: Bytes, start: int, stop: int) -> tuple[int, int]:
    """The code point of the character at `start`, or _N_CODE_POINTS if it is higher, and where it ends."""
    code: Any = np.int64(text[start])
    end = start + 1
    while end < stop and text[end] & 0xC0 == 0x80:
        end += 1
    if end - start > 1:
        code &= 0x7F >> (end - start)
    for at in range(start + 1, min(end, start + 4)):
        code = code << 6 | text[at] & 0x3F
    return min(code, _N_CODE_POINTS), end


@compiled
def _word_goes_on(text: Bytes, after: int, stop: int, kinds: Bytes) -> bool:
    """Whether the hyphen that ends at `after` joins two words, on one line or across a wrap."""
    if after < stop and kinds[_decode(text, after, stop)[0]] >= _IDEOGRAPH:
        return True
    is_wrapped = False
    while after < stop and text[after] <= ord(" "):
        is_wrapped |= kinds[text[after]] == _LINE_BREAK
        after += 1
    return is_wrapped and after < stop and ord("a") <= text[after] <= ord("z")


@compiled
def _ends_negation(text: Bytes, start: int, after: int, stop: int, kinds: Bytes) -> bool:
    """Whether the apostrophe `text[start:after]` is that of a word which ends in n't."""
    if after == stop or text[start - 1] | 0x20 != ord("n") or text[after] | 0x20 != ord("t"):
        return False
    return after + 1 == stop or kinds[_decode(text, after + 1, stop)[0]] < _ACCENT
