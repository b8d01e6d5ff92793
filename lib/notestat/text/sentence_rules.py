"""Where a sentence ends, as compiled rules over one note's outline. docs/reference/tokens.md gives them with examples.

The lists and the rules are in one file because numba's cache notices no change in another.
In every function `start` is where the current sentence starts, and `after` is the first character past a gap.
"""

import string

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Bools, Bytes, Ints
from notestat.text.outline import BULLET, TAIL

# A line is full if it and the next line's first word would pass this width. A longer line was not wrapped at all.
_NARROWEST_WRAP = 40
_WIDEST_WRAP = 135
_MAX_LOOK_AHEAD = 600
_MAX_LABEL_LENGTH = 40
_MAX_LABEL_WORDS = 5
_MAX_WORD_LENGTH = 12  # five bits a letter, in one integer

# Kinds of character, as bits. As plain ints, each would make numba compile the functions that take it once more.
_UPPER, _LOWER, _TAIL, _DIGIT, _SPACE, _NEWLINE, _STOP, _DOT, _COMMA, _COLON, _CLOSER, _BULLET, _DASH, _JOINER = (
    1 << np.arange(14)
)
_LETTER = _UPPER | _LOWER | _TAIL
_BLANK = _SPACE | _NEWLINE
_MAY_END = _STOP | _COMMA | _COLON | _NEWLINE | _BULLET
_CHARACTERS = {
    _UPPER: string.ascii_uppercase,
    _LOWER: string.ascii_lowercase,
    _TAIL: chr(TAIL),
    _DIGIT: string.digits,
    _SPACE: " ",
    _NEWLINE: "\n",
    _STOP: ".!?",
    _DOT: ".",
    _COMMA: ",",
    _COLON: ":",
    _CLOSER: ")]\"'",
    _BULLET: chr(BULLET),
    _DASH: "-*#>+=~",  # bullets, but only at the start of a line
    _JOINER: "/&()-'",  # within a label
}
_KINDS = np.array([sum(kind for kind, some in _CHARACTERS.items() if chr(byte) in some) for byte in range(256)])


def _word_list(words: str) -> Ints:
    """The words as `_word` gives them."""
    return np.array([sum((ord(c) & 31) << 5 * at for at, c in enumerate(word[::-1])) for word in words.split()])


# Abbreviations that stand before what they speak of, so that a capital after them is a name.
_TITLES = _word_list("dr drs mr mrs prof st vs approx cf fig pt")
_LEADING_DOTTED = _word_list("eg ie po iv im us prn")
# Abbreviations that often close a sentence too. So does any other with dots, such as b.i.d., and a single letter.
_TRAILING = _word_list(
    "mg mcg ml cc cm mm kg lb lbs oz hr hrs min mins sec wk wks mo mos yr yrs tab tabs caps etc al jr sr inc dept "
    "hx dx tx rx sx fx pts abd ext neg pos resp temp wt ht appt sig sq subq subcu jan feb apr aug sep sept oct nov dec"
)
_MS = _word_list("ms")[0]
_NO = _word_list("no")[0]
# A capital letter after these is no initial.
_LETTERED = _word_list("vitamin vit hepatitis hep type group class grade stage factor protein influenza strep")
# Words that often begin a sentence, and are no names.
_OPENERS = _word_list(
    "the this that these there he she his her it they we i you patient pt no denies will please continue "
    "after at on in if however also"
)
# Words that cannot end one.
_CONNECTIVES = _word_list(
    "a an the of in on at to for with without from by and or nor but is are was were has have had be been that which "
    "as than his her their any denies type"
)


@compiled
def mark_starts(outline: Bytes, note_bounds: Ints, is_start: Bools) -> None:
    """Set `is_start` wherever a sentence starts, other than a note's first."""
    for note in range(len(note_bounds) - 1):
        text = outline[note_bounds[note] : note_bounds[note + 1]]
        start = _skip(text, 0, _BLANK)
        at = start + 1
        while at < len(text):
            kind = _KINDS[text[np.uint64(at)]]  # unsigned, so that numba adds no test for a negative index
            if kind & _MAY_END:
                next_start = _next_start(text, start, at, kind)
                if next_start >= len(text):
                    break
                if next_start:
                    is_start[note_bounds[note] + next_start] = True
                    start = next_start
                    at = next_start
            at += 1


@compiled
def _next_start(text: Bytes, start: int, at: int, kind: int) -> int:
    """Where the next sentence starts if the character at `at` ends this one, or else 0."""
    if kind & _BULLET:
        return at
    if kind & _NEWLINE:
        return _skip(text, at, _BLANK) if _line_ends_sentence(text, start, at) else 0
    # Some exports, such as MTSamples, have a comma for each line break.
    if kind & _COMMA:
        is_item = _is_numbered(text, at + 1) and not _is(text, at - 1, _DIGIT)
        return at + 1 if is_item or _is_label(text, at + 1) else 0
    if kind & _COLON:
        return _skip(text, at + 1, _BLANK | _COMMA) if _is(text, _skip(text, at + 1, _SPACE), _COMMA) else 0
    if _is(text, at - 1, _STOP):  # the first of a run has decided
        return 0
    end = _skip(text, at, _STOP | _CLOSER)
    after = _skip(text, end, _BLANK | _COMMA)
    return after if _stop_ends_sentence(text, start, at, end, after) else 0


# Full stops


@compiled
def _stop_ends_sentence(text: Bytes, start: int, at: int, end: int, after: int) -> bool:
    """Whether the marks `text[at:end]` end the sentence."""
    is_glued = after == end
    if is_glued and not (_is(text, after, _UPPER) and _is(text, after + 1, _LETTER)):
        return False  # "2.5", "b.i.d", "example.org"; but "pain.She" is two sentences
    if not _is(text, at, _DOT):
        return _is(text, at - 1, _LETTER | _DIGIT | _CLOSER)  # "? pneumonia" is a doubt
    if at - start == 1 or (at - start == 2 and _is(text, start, _DIGIT) and _is(text, start + 1, _DIGIT)):
        return False  # an item's number or letter
    if not is_glued and _is(text, after - 1, _COMMA) and _is(text, after, _UPPER | _DIGIT):
        return True  # ".,", even after an abbreviation

    first = _skip_back(text, at, _LETTER)
    dot = _skip_back(text, first, _DIGIT | _DASH) - 1  # "b.i.d", "q.4-6h"
    is_dotted = at - first == 1 and _is(text, dot, _DOT) and _is(text, dot - 1, _LETTER | _DIGIT)
    if is_dotted:
        first = _skip_back(text, at, _LETTER | _DOT)
    if _is_leading(text, first, at, is_dotted):
        return _is_opener(text, after) and _is(text, after, _UPPER) and not _is(text, after + 1, _UPPER)
    word = _word(text, first, at)
    if word == _NO and _is(text, first, _UPPER) and _is(text, after, _DIGIT):
        return _is_numbered(text, after)  # "No. 15 blade"
    is_letter = at - first == 1 and (_is(text, first - 1, _BLANK) or text[first - 1] == ord("("))
    if not (is_dotted or is_letter or _is_among(word, _TRAILING)):
        return True

    is_all_capitals = _is(text, at - 1, _UPPER) and _is(text, after + 1, _UPPER | _DOT)
    if is_all_capitals or (_is(text, start, _LOWER) and _is(text, after, _LOWER)):
        return _is_opener(text, after)  # the case tells nothing
    return (_is(text, after, _UPPER) and not _is(text, end, _COMMA)) or _is_numbered(text, after)


@compiled
def _is_leading(text: Bytes, first: int, end: int, is_dotted: bool) -> bool:
    """Whether `text[first:end]` is an initial, or an abbreviation such as Dr or e.g, which more must follow."""
    word = _word(text, first, end)
    if is_dotted:
        return _is_among(word, _LEADING_DOTTED)
    if end - first == 1 and _is(text, first, _UPPER) and _is(text, first - 1, _BLANK):
        end_before = _skip_back(text, first, _BLANK | _DOT)
        first_before = _skip_back(text, end_before, _LETTER)
        word_before = _word(text, first_before, end_before)
        is_after_name = _is(text, first_before, _UPPER) or _is_among(word_before, _CONNECTIVES)
        return is_after_name and not _is_among(word_before, _LETTERED)
    is_ms = word == _MS and _is(text, first, _UPPER) and _is(text, first + 1, _LOWER)  # not MS, nor 400 ms
    return is_ms or _is_among(word, _TITLES)


# Line breaks


@compiled
def _line_ends_sentence(text: Bytes, start: int, at: int) -> bool:
    """Whether the line break at `at` ends the sentence, and is no mere wrap."""
    after = _skip(text, at + 1, _SPACE)
    if _is(text, after, _NEWLINE) or _is_item(text, after):
        return True
    line_start = _seek_back(text, at, _NEWLINE)
    end = _skip_back(text, at, _SPACE)
    is_full = _is_full(text, line_start, at)
    starts_small = _is(text, after, _LOWER)
    if _is(text, end - 1, _COLON) or text[start] == ord("#"):
        is_mid_line = start > _skip(text, line_start, _SPACE)
        return not (is_full and (starts_small or is_mid_line))
    if _is(text, end - 1, _DASH) and _is(text, end - 2, _DASH) and _is(text, end - 3, _DASH):
        return True  # a ruled line

    has_lower_case = _seek(text, line_start, _LOWER | _NEWLINE) < at
    if _must_go_on(text, end, has_lower_case):
        return False
    if _is_label(text, after):
        return True
    next_has_lower_case = _is(text, _seek(text, after, _LOWER | _NEWLINE), _LOWER)
    if start >= line_start and not has_lower_case and next_has_lower_case:
        return True  # a heading in capitals
    if starts_small:
        is_phrase = _is(text, _seek(text, start, _LETTER), _UPPER) and _count_words(text, line_start, end) >= 3
        return not (is_phrase or _reaches_a_stop(text, after))
    if _is(text, after, _UPPER):
        is_new = _is_opener(text, after) and _is(text, after + 1, _LOWER)
        return is_new or not (is_full and _reaches_a_stop(text, after))
    return not _reaches_a_stop(text, after)


@compiled
def _must_go_on(text: Bytes, end: int, has_lower_case: bool) -> bool:
    """Whether the line that ends at `end` does so in a comma, a title or a word such as "of"."""
    if _is(text, end - 1, _DOT):
        first = _skip_back(text, end - 1, _LETTER)
        return _is_leading(text, first, end - 1, False)
    first = _skip_back(text, end, _LETTER)
    is_abbreviation = has_lower_case and _is(text, first, _UPPER)  # "vitamin A", "severe AS"
    is_connective = _is(text, first - 1, _BLANK) and _is_among(_word(text, first, end), _CONNECTIVES)
    return _is(text, end - 1, _COMMA) or (is_connective and not is_abbreviation)


@compiled
def _is_full(text: Bytes, line_start: int, line_end: int) -> bool:
    """Whether the line is as long as wrapping would leave it."""
    next_word = _skip(text, line_end + 1, _SPACE)
    width = line_end - line_start
    return width <= _WIDEST_WRAP and width + 1 + _seek(text, next_word, _BLANK) - next_word > _NARROWEST_WRAP


@compiled
def _reaches_a_stop(text: Bytes, after: int) -> bool:
    """Whether the text from `after` comes to a full stop by way of full lines alone, as prose does and lists do not."""
    line_start = after
    for at in range(after, min(after + _MAX_LOOK_AHEAD, len(text))):
        if _is(text, at, _STOP) and _is(text, at + 1, _BLANK | _CLOSER) and not _is(text, at - 2, _DOT):
            return True
        if _is(text, at, _NEWLINE):
            next_line = _skip(text, at + 1, _SPACE)
            is_wrap = _is_full(text, line_start, at) and not _is(text, next_line, _NEWLINE)
            if not is_wrap or _is_item(text, next_line) or _is_label(text, next_line):
                return False
            line_start = at + 1
    return False


@compiled
def _is_item(text: Bytes, at: int) -> bool:
    """Whether a line that starts at `at` opens with a bullet, a box, or an item's number or letter."""
    if _is(text, at, _DASH):
        return not _is(text, at + 1, _DIGIT)  # "-2", ">50" and "#15" are numbers
    if at + 2 < len(text) and text[at] == ord("[") and text[at + 2] == ord("]"):
        return True
    first = at + 1 if at < len(text) and text[at] == ord("(") else at
    is_lettered = _is(text, first, _LOWER) and first + 1 < len(text) and text[first + 1] == ord(")")
    return is_lettered or _is(text, at, _BULLET) or _is_numbered(text, first)


@compiled
def _is_numbered(text: Bytes, at: int) -> bool:
    """Whether "2." or "12)" stands at `at`, and is no decimal."""
    end = _skip(text, at, _DIGIT)
    if not 1 <= end - at <= 2 or end == len(text):
        return False
    return (text[end] == ord(".") or text[end] == ord(")")) and _is(text, end + 1, _SPACE | _UPPER)


@compiled
def _is_label(text: Bytes, at: int) -> bool:
    """Whether a few words and a colon stand at `at`, as in "Past history:"."""
    if not _is(text, at, _UPPER):
        return False
    end = _skip(text, at, _LETTER | _DIGIT | _SPACE | _JOINER)
    is_time = _is(text, end - 1, _DIGIT) and _is(text, end + 1, _DIGIT)
    if is_time or not _is(text, end, _COLON) or end - at > _MAX_LABEL_LENGTH:
        return False
    return _count_words(text, at, end) <= _MAX_LABEL_WORDS


# Characters and words


@compiled
def _is(text: Bytes, at: int, kinds: int) -> bool:
    """Whether the character at `at` is of one of these kinds. Beyond the note's ends there are line breaks."""
    kind = _KINDS[text[at]] if 0 <= at < len(text) else _NEWLINE
    return kind & kinds != 0


@compiled
def _skip(text: Bytes, at: int, kinds: int) -> int:
    """The end of the run of these kinds that starts at `at`."""
    while at < len(text) and _KINDS[text[at]] & kinds:
        at += 1
    return at


@compiled
def _skip_back(text: Bytes, end: int, kinds: int) -> int:
    """The start of the run of these kinds that ends at `end`."""
    while end > 0 and _KINDS[text[end - 1]] & kinds:
        end -= 1
    return end


@compiled
def _seek(text: Bytes, at: int, kinds: int) -> int:
    """The first place from `at` on that has one of these kinds, or the note's end."""
    while at < len(text) and not _KINDS[text[at]] & kinds:
        at += 1
    return at


@compiled
def _seek_back(text: Bytes, end: int, kinds: int) -> int:
    """The place just past the last of these kinds before `end`, or 0."""
    while end > 0 and not _KINDS[text[end - 1]] & kinds:
        end -= 1
    return end


@compiled
def _count_words(text: Bytes, first: int, end: int) -> int:
    n_words = 0
    for at in range(first, end):
        if not _is(text, at, _BLANK) and (at == first or _is(text, at - 1, _BLANK)):
            n_words += 1
    return n_words


@compiled
def _word(text: Bytes, first: int, end: int) -> int:
    """The letters of `text[first:end]` as one number, whatever their case. It is 0 for a long word."""
    if end - first > _MAX_WORD_LENGTH:
        return 0
    word = 0
    for at in range(first, end):
        if _KINDS[text[at]] & _LETTER:
            word = word << 5 | text[at] & 31
    return word


@compiled
def _is_among(word: int, words: Ints) -> bool:
    for listed in words:  # noqa: SIM110 - numba compiles no generator in `any`
        if word == listed:
            return True
    return False


@compiled
def _is_opener(text: Bytes, at: int) -> bool:
    end = _skip(text, at, _LETTER)
    return not _is(text, end, _DOT) and _is_among(_word(text, at, end), _OPENERS)
