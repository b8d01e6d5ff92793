"""The `clinical` preset: words as a clinician would read them. docs/reference/tokens.md gives the rules."""

import unicodedata
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import regex

from notestat.schema import Bools, Ints
from notestat.text.pieces import SHORT_FORM, Kind, Piece
from notestat.text.screening import replace_where
from notestat.text.tokens import RaggedArray

LINE_BREAK = ";"  # what one is read as, so that a list with one item a line is no run of capitals

_PLACEHOLDER = r"\[\*\*[^\[\]]*\*\*\]"
_NUMERAL = r"(?:\d\d?|i{1,3}|iv|v)"
# On the next line, "2 diabetes" goes on from a wrapped line, but "2." opens an item of a list.
_NUMBERED_TYPE = rf"(?i)\btype(?:[\t\p{{Zs}}\p{{Pd}}:]+({_NUMERAL})\b|[ \t]*(?:\r\n|\r|\n)[ \t]*({_NUMERAL} ))"
_ROMAN_TYPES = {f"type{roman}": f"type{n}" for n, roman in enumerate(["i", "ii", "iii", "iv", "v"], start=1)}

# Here & stands for a letter, an accent or a digit.
_PIECE = regex.compile(
    rf"""
      (?P<slashed> \p{{L}} (?: / \p{{L}} )+ (?!&) )
    | (?P<dotted>  \p{{L}} (?: \. \p{{L}} )+ (?!&) \.? )
    | (?P<short>   {SHORT_FORM} ) \.
    | (?P<number>  \p{{N}}++ (?: \. \p{{N}}+ )*+ (?!&) (?: 's \b )? )
    | (?P<word>    &+ (?: (?<=\p{{N}}) \. \p{{N}} &* )* (?: ' \p{{L}}+ (?!&) )* )
    | (?P<marks>   [^\s\p{{L}}\p{{M}}\p{{N}}]+ )
    """.replace("&", r"[\p{L}\p{M}\p{N}]"),
    regex.VERBOSE,
)
_SENTENCE_MARK = regex.compile(r"[.!?]")
# Soft hyphens and word joiners are invisible; keyboards and word processors differ on the apostrophe.
_PLAIN_CHARACTERS = str.maketrans({"\u00ad": None, "\u2060": None, "’": "'", "\u02bc": "'", "\u00b4": "'"})


def prepare(texts: pa.Array) -> pa.Array:
    """`texts` after the rules that reach across spaces, so that the rest can be read one chunk at a time."""
    texts = replace_where(texts, ["[**"], _PLACEHOLDER, " ; ")
    return replace_where(texts, ["type"], _NUMBERED_TYPE, r"type\1\2")


def read_chunk(chunk: str, stop_words: frozenset[str]) -> Iterator[Piece]:
    """The chunk's words, numbers and marks, in order."""
    if not chunk.isascii():
        chunk = chunk.translate(_PLAIN_CHARACTERS)
    for piece in _PIECE.finditer(chunk):
        written = unicodedata.normalize("NFKC", piece[piece.lastgroup])
        kind = Kind.CAPITALS if written.isupper() else Kind.WORD
        match piece.lastgroup:
            case "marks":
                yield Piece(Kind.SENTENCE_END if _SENTENCE_MARK.search(written) else Kind.GAP)
            case "number":
                yield Piece(Kind.GAP)
            case "dotted":
                yield Piece(kind, written.lower().replace(".", ""), written)
            case _:
                yield from _read_word(written, kind, stop_words)


def _read_word(written: str, kind: Kind, stop_words: frozenset[str]) -> Iterator[Piece]:
    word = written.lower()
    if word.endswith("n't") or word == "cannot":
        yield Piece(kind, "not", written)
    elif word not in stop_words:
        for part in word.removesuffix("'s").split("'"):
            if part not in stop_words:
                yield Piece(kind, _ROMAN_TYPES.get(part, part), written)
    elif written == "A":
        yield Piece(Kind.CAPITAL_A, written, written)
    elif kind is Kind.CAPITALS and len(word) > 1 and word.isalpha():
        yield Piece(Kind.CAPITAL_STOP_WORD, written, written)
    else:
        yield Piece(kind)


def stop_words_in_capitals(kinds: RaggedArray, has_lower_case: Bools) -> Ints:
    """The positions where a stop word in capitals is just a stop word, as in "HISTORY OF ILLNESS".

    `has_lower_case` tells for each note whether it has any lower-case letter.
    """
    positions = np.flatnonzero(kinds.values >= Kind.CAPITAL_STOP_WORD)
    notes = kinds.note_at(positions)

    def kind_of_neighbour(step: int) -> Ints:
        neighbours = positions + step
        is_in_note = (kinds.offsets[notes] <= neighbours) & (neighbours < kinds.offsets[notes + 1])
        return np.where(is_in_note, kinds.values.take(neighbours, mode="clip"), Kind.GAP)

    before = kind_of_neighbour(-1)
    after = kind_of_neighbour(1)
    ends_short_run = (kind_of_neighbour(-2) == Kind.WORD) & (after < Kind.CAPITALS)  # "with CNS ALL"
    is_beside_lower_case = (before == Kind.WORD) | (after == Kind.WORD) | ends_short_run
    is_beside_capitals = (before >= Kind.CAPITALS) | (after >= Kind.CAPITALS)
    stands_out = has_lower_case[notes] & (is_beside_lower_case | ~is_beside_capitals)

    is_capital_a = kinds.values[positions] == Kind.CAPITAL_A
    is_abbreviation = np.where(is_capital_a, before == Kind.WORD, stands_out)
    return positions[~is_abbreviation]
