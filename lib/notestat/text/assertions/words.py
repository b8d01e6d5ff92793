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

_LOWER, _CAPITAL, _DIGIT, _SPACE, _NEWLINE = 1, 2, 4, 8, 16
_LETTER = _LOWER | _CAPITAL
_CHARACTERS = {
    _LOWER: string.ascii_lowercase + chr(TAIL),
    _CAPITAL: string.ascii_uppercase,
    _DIGIT: string.digits,
    _SPACE: " ",
    _NEWLINE: "\n",
}
_KINDS = np.array([sum(k for k, some in _CHARACTERS.items() if chr(byte) in some) for byte in range(256)], np.uint8)
_MARKS = {":": COLON, "?": QUESTION} | dict.fromkeys("/&()'", IN_LABEL)
_MARK_SHAPES = np.array([_MARKS.get(chr(byte), 0) for byte in range(256)], np.uint16)
_FOLDED = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_HASH_MULTIPLIER = 0x100000001B3
_APOSTROPHE, _QUOTE, _HYPHEN, _COMMA, _DOT, _COLON, _OTHER = b"'\"-,.:_"


class Words(NamedTuple):
    """Word w is `text[starts[w]:ends[w]]`. One more, which is empty and opens a note, closes the batch."""

    starts: Ints
    ends: Ints
    keys: Ints  # equal for equal spellings, whatever the case of their ASCII letters
    shapes: Ints


def split_words(sentences: Sentences) -> Words:
    capacity = len(sentences.text) + 1  # memory that is never written to costs nothing
    words = Words(*(np.empty(capacity, dtype) for dtype in (np.int64, np.int64, np.int64, np.uint16)))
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
        place = OPENS_NOTE | OPENS_LINE
        is_after_colon = False
        for sentence in range(first_sentences[note], first_sentences[note + 1]):
            place |= OPENS_SENTENCE
            at = bounds[sentence]
            stop = bounds[sentence + 1]
            while at < stop:
                start = at
                mark = outline[np.uint64(at)]
                kind = _KINDS[mark]
                at += 1
                if kind & _SPACE:
                    if at < stop and _KINDS[outline[np.uint64(at)]] & _SPACE:
                        place |= AFTER_GAP
                    continue
                if kind & _NEWLINE:
                    place |= AFTER_BLANK_LINE if place & OPENS_LINE else OPENS_LINE
                    continue

                if kind:
                    key = np.int64(_FOLDED[text[np.uint64(start)]])
                    kinds = kind
                    while at < stop:
                        byte = outline[np.uint64(at)]
                        if _KINDS[byte] & (_LETTER | _DIGIT):
                            kinds |= _KINDS[byte] if byte != TAIL else np.uint8(0)
                            key = key * _HASH_MULTIPLIER ^ _FOLDED[text[np.uint64(at)]]
                            at += 1
                            continue
                        if _KINDS[byte]:
                            break
                        # A mark stays in the word in "doesn't", "2.5" and "10:30".
                        after = at + 1 if text[at] < TAIL else at + 3
                        following = _KINDS[outline[after]] if after < stop else 0
                        is_apostrophe = byte == _APOSTROPHE or (byte == _QUOTE and text[at] >= TAIL)
                        is_point = byte in (_DOT, _COMMA, _COLON) and following & _DIGIT
                        if not ((is_apostrophe and following & _LETTER) or (is_point and kinds == _DIGIT)):
                            break
                        key = key * _HASH_MULTIPLIER ^ (_APOSTROPHE if is_apostrophe else np.int64(byte))
                        at = after
                    shape = (NUMBER if kind & _DIGIT else 0) | (CAPITAL if kind & _CAPITAL else 0)
                    shape |= (LETTERS if kinds & _LETTER else 0) | (UPPER if kinds & _LETTER == _CAPITAL else 0)
                else:
                    key = np.int64(mark if mark != _OTHER else text[start])
                    while at < stop and text[at] & 0xC0 == 0x80:
                        key = key * _HASH_MULTIPLIER ^ text[at] if mark == _OTHER else key
                        at += 1
                    if mark == _OTHER and text[start] < TAIL:  # a placeholder, or a blank to fill in
                        while at < stop and outline[at] == _OTHER:
                            at += 1
                    is_glued = n_words > 0 and ends[n_words - 1] == start and shapes[n_words - 1] & (LETTERS | NUMBER)
                    is_hyphen = mark == _HYPHEN and is_glued and at < stop and _KINDS[outline[at]] & (_LETTER | _DIGIT)
                    if is_hyphen or (mark == _COMMA and is_after_colon):  # some exports write a line break as a comma
                        continue
                    shape = np.int64(_MARK_SHAPES[mark])

                starts[np.uint64(n_words)] = start
                ends[np.uint64(n_words)] = at
                keys[np.uint64(n_words)] = key
                shapes[np.uint64(n_words)] = shape | place
                n_words += 1
                is_after_colon = shape == COLON
                place = 0
    starts[n_words] = ends[n_words] = len(text)
    keys[n_words] = 0
    shapes[n_words] = OPENS_NOTE | OPENS_LINE | OPENS_SENTENCE
    return n_words + 1
