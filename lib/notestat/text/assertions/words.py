"""A batch's text as a row of words and marks, each with a hash of its spelling and the bits of its shape."""

import string
from typing import NamedTuple

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Bytes, Ints
from notestat.text.outline import TAIL
from notestat.text.sentences import Sentences

# A word's shape. Other kernels hold these as constants, and numba's cache notices no change in another file.
LETTERS = 1  # it has a letter
NUMBER = 2  # it starts with a digit
CAPITAL = 4  # it starts with a capital
UPPER = 8  # it has letters, and none in lower case
COLON = 16
QUESTION = 32
IN_LABEL = 64  # a mark that a label may hold
AFTER_GAP = 128  # after two spaces or more
OPENS_LINE = 256
AFTER_BLANK_LINE = 512
OPENS_SENTENCE = 1024
OPENS_NOTE = 2048
OPENS_LABEL = 4096  # headings.py sets this and the next
IN_HEADING = 8192

_LOWER, _CAPITAL, _DIGIT, _SPACE, _NEWLINE, _TAIL = 1, 2, 4, 8, 16, 32
_LETTER = _LOWER | _CAPITAL
_IN_WORD = _LETTER | _DIGIT
_CHARACTERS = {
    _LOWER: string.ascii_lowercase,
    _CAPITAL: string.ascii_uppercase,
    _DIGIT: string.digits,
    _SPACE: " ",
    _NEWLINE: "\n",
    _TAIL: chr(TAIL),
}
_KINDS = np.array([sum(k for k, some in _CHARACTERS.items() if chr(byte) in some) for byte in range(256)], np.int8)
_MARKS = {":": COLON, "?": QUESTION} | dict.fromkeys("/&()'", IN_LABEL)
_MARK_SHAPES = np.array([_MARKS.get(chr(byte), 0) for byte in range(256)], np.int16)
_HASH_MULTIPLIER = 0x100000001B3
_QUOTE_LENGTH = len("’".encode())
_EM_DASH_END = "—".encode()[-1]
_CASE_BIT = 32  # a digit has it already
_APOSTROPHE, _QUOTE, _HYPHEN, _COMMA, _DOT, _COLON, _OTHER, _TAB, _BLANK = b"'\"-,.:_\t "


class Words(NamedTuple):
    """Word w is `text[starts[w]:ends[w]]`. One more, which is empty and opens a note, closes the batch."""

    starts: Ints
    ends: Ints
    keys: Ints  # equal for equal spellings, whatever the case of their ASCII letters
    shapes: Ints


def split_words(sentences: Sentences) -> Words:
    capacity = len(sentences.text) + 1  # memory that is never written to costs nothing
    starts, ends, keys = np.empty((3, capacity), np.int64)
    words = Words(starts, ends, keys, np.empty(capacity, np.uint16))
    n_words = _split(sentences.text, sentences.outline, sentences.bounds, sentences.first_sentences, *words)
    return Words(*(column[:n_words] for column in words))


@compiled
def _split(
    text: Bytes, outline: Bytes, bounds: Ints, first_sentences: Ints,
    starts: Ints, ends: Ints, keys: Ints, shapes: Ints,
) -> int:  # fmt: skip
    """The number of words that it wrote. It is one function because numba counts references at each call.

    Indices are unsigned, so that numba adds no test for a negative one.
    """
    n_words = 0
    for note in range(len(first_sentences) - 1):
        place = OPENS_NOTE | OPENS_LINE  # what the next word comes after
        shape = 0
        for sentence in range(first_sentences[note], first_sentences[note + 1]):
            place |= OPENS_SENTENCE
            at = bounds[sentence]
            stop = bounds[sentence + 1]
            while at < stop:
                start = at
                first = np.int64(outline[np.uint64(at)])
                kind = _KINDS[np.uint64(first)]
                at += 1
                if kind & _IN_WORD:
                    key = first | _CASE_BIT
                    kinds = np.int64(kind)
                    while at < stop:
                        byte = np.int64(outline[np.uint64(at)])
                        if _KINDS[np.uint64(byte)] & _IN_WORD:
                            kinds |= _KINDS[np.uint64(byte)]
                            key = key * _HASH_MULTIPLIER ^ (byte | _CASE_BIT)
                        elif byte == _BLANK:
                            break
                        elif byte == TAIL:
                            # A letter outside ASCII counts by its bytes. An accent or an invisible mark does not count.
                            is_letter = outline[at - 1] != TAIL and text[at - 1] >= TAIL
                            key = key * _HASH_MULTIPLIER ^ text[at - 1] if is_letter else key
                            while at + 1 < stop and text[at + 1] & 0xC0 == 0x80:
                                key = key * _HASH_MULTIPLIER ^ text[at] if is_letter else key
                                at += 1
                            key = key * _HASH_MULTIPLIER ^ text[at] if is_letter else key
                        else:
                            # A mark stays in the word in "doesn't", "2.5" and "10:30".
                            after = at + 1 if text[at] < TAIL else at + _QUOTE_LENGTH
                            following = _KINDS[outline[after]] if after < stop else 0
                            is_apostrophe = byte == _APOSTROPHE or (byte == _QUOTE and text[at] >= TAIL)
                            is_point = byte in (_DOT, _COMMA, _COLON) and kinds == _DIGIT and following & _DIGIT != 0
                            if not (is_point or (is_apostrophe and following & _LETTER)):
                                break
                            key = key * _HASH_MULTIPLIER ^ (_APOSTROPHE if is_apostrophe else byte)
                            at = after - 1
                        at += 1
                    shape = (NUMBER if kind & _DIGIT else 0) | (CAPITAL if kind & _CAPITAL else 0)
                    shape |= (LETTERS if kinds & _LETTER else 0) | (UPPER if kinds & _LETTER == _CAPITAL else 0)
                elif kind & _NEWLINE:
                    place |= AFTER_BLANK_LINE if place & OPENS_LINE else OPENS_LINE
                    continue
                elif kind:
                    is_wide = text[start] == _TAB or (text[start] == _BLANK and start > 0 and text[start - 1] == _BLANK)
                    place |= AFTER_GAP if is_wide else 0
                    continue
                else:
                    # A symbol outside ASCII counts by its bytes, and a placeholder is one mark.
                    key = first
                    while at < stop and (
                        text[at] & 0xC0 == 0x80 or (outline[at] == first == _OTHER and text[start] < TAIL)
                    ):
                        key = key * _HASH_MULTIPLIER ^ text[at] if first == _OTHER and text[start] >= TAIL else key
                        at += 1
                    is_glued = shape & (LETTERS | NUMBER) != 0 and ends[n_words - 1] == start and at < stop
                    is_hyphen = (
                        first == _HYPHEN
                        and text[at - 1] != _EM_DASH_END
                        and is_glued
                        and _KINDS[outline[at]] & _IN_WORD != 0
                    )
                    if is_hyphen or (first == _COMMA and shape == COLON):  # some exports write a line break as a comma
                        continue
                    shape = int(_MARK_SHAPES[first])

                starts[np.uint64(n_words)] = start
                ends[np.uint64(n_words)] = at
                keys[np.uint64(n_words)] = key
                shapes[np.uint64(n_words)] = shape | place
                n_words += 1
                place = 0
                at += at < stop and outline[np.uint64(at)] == _BLANK and text[np.uint64(at)] == _BLANK
    starts[n_words] = ends[n_words] = len(text)
    keys[n_words] = 0
    shapes[n_words] = OPENS_NOTE | OPENS_LINE | OPENS_SENTENCE
    return n_words + 1
