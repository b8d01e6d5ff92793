"""A text's outline: a stand-in for each byte, so that rules written for ASCII serve any text, at the same places.

A letter outside ASCII becomes X or x and then `TAIL`s. Any space becomes spaces, any line break a newline, any closing
quotation mark `"`, and a de-identification placeholder underscores.
"""

import unicodedata
from functools import cache

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Bytes, Ints

TAIL = 0x80  # a letter's further bytes, or an accent
BULLET = 0x07

_N_CODE_POINTS = 0x10000  # the rest, such as emoji, are neither letters nor marks here
_SPACE = ord(" ")
_NEWLINE = ord("\n")
_RETURN = ord("\r")
_OTHER = ord("_")
_STAR = ord("*")
_OPENING_BRACKET = ord("[")
_CLOSING_BRACKET = ord("]")

# The first byte's stand-in, and that of the further bytes.
_BY_CATEGORY = {
    "Lu": (ord("X"), TAIL),
    "Lt": (ord("X"), TAIL),
    **dict.fromkeys(["Ll", "Lm", "Lo"], (ord("x"), TAIL)),
    **dict.fromkeys(["Mn", "Mc", "Me", "Cf"], (TAIL, TAIL)),
    **dict.fromkeys(["Zs", "Cc"], (_SPACE, _SPACE)),
    **dict.fromkeys(["Pf", "Pe"], (ord('"'), ord('"'))),
    "Pd": (ord("-"), ord("-")),
}
_BY_CHARACTERS = {
    "\n\r\v\f\x85\u2028\u2029": (_NEWLINE, _SPACE),
    "•‣\u2043▪●◦■○\uf0a7\uf0b7": (BULLET, _SPACE),  # the last two are Word's
    "。．！？…": (ord("."), _SPACE),  # noqa: RUF001
    "·": (_STAR, _STAR),  # a bullet at the start of a line, but elsewhere a decimal point
}


def outline_of(text: Bytes, note_bounds: Ints) -> Bytes:
    """The outline of the UTF-8 `text`, of which note i is `text[note_bounds[i]:note_bounds[i + 1]]`."""
    outline = text.copy()
    _replace_in_place(outline, note_bounds, _stand_ins())
    return outline


@cache
def _stand_ins() -> Bytes:
    """By code point, the stand-ins for a character's first byte and for its further bytes."""
    categories = map(unicodedata.category, map(chr, range(_N_CODE_POINTS)))
    table = np.array([_BY_CATEGORY.get(category, (_OTHER, _OTHER)) for category in categories], np.uint8)
    for characters, stand_ins in _BY_CHARACTERS.items():
        table[[ord(character) for character in characters]] = stand_ins
    return table


@compiled
def _replace_in_place(text: Bytes, note_bounds: Ints, stand_ins: Bytes) -> None:
    for note in range(len(note_bounds) - 1):
        at = note_bounds[note]
        stop = note_bounds[note + 1]
        while at < stop:
            byte = text[np.uint64(at)]  # unsigned, so that numba adds no test for a negative index
            if _SPACE <= byte < 0x80 and byte != _OPENING_BRACKET:
                at += 1
            elif byte == _OPENING_BRACKET:
                at = _blank_placeholder(text, at, stop)
            elif byte == _RETURN and at + 1 < stop and text[at + 1] == _NEWLINE:
                text[at] = _SPACE
                at += 1
            else:
                at = _replace_character(text, at, stop, stand_ins)


@compiled
def _replace_character(text: Bytes, start: int, stop: int, stand_ins: Bytes) -> int:
    """Where the character at `start` ends, once it is replaced."""
    end = start + 1
    while end < stop and text[end] & 0xC0 == 0x80:
        end += 1
    code_point = np.int64(text[start])
    if end - start > 1:
        code_point &= 0x7F >> (end - start)
    for at in range(start + 1, end):
        code_point = code_point << 6 | text[at] & 0x3F

    is_listed = 0 <= code_point < len(stand_ins)
    text[start] = stand_ins[code_point, 0] if is_listed else _OTHER
    for at in range(start + 1, end):
        text[at] = stand_ins[code_point, 1] if is_listed else _OTHER
    return end


@compiled
def _blank_placeholder(text: Bytes, start: int, stop: int) -> int:
    """Where to go on after the bracket at `start`. If it opens `[** ... **]`, all of that is blanked."""
    end = placeholder_end(text, start, stop)
    if end > start + 1:
        text[start:end] = _OTHER
    return end


@compiled
def placeholder_end(text: Bytes, start: int, stop: int) -> int:
    """The end of the `[** ... **]` that the bracket at `start` opens, or else of the bracket itself."""
    if start + 2 >= stop or text[start + 1] != _STAR or text[start + 2] != _STAR:
        return start + 1
    end = start + 3
    while end < stop and text[end] != _OPENING_BRACKET and text[end] != _CLOSING_BRACKET:
        end += 1
    if end == stop or end < start + 5 or text[end] != _CLOSING_BRACKET:
        return start + 1
    if text[end - 1] != _STAR or text[end - 2] != _STAR:
        return start + 1
    return end + 1
