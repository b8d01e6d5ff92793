"""The `clinical` preset: words as a clinician would read them. docs/tokens.md gives the rules."""

import unicodedata
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from notestat.schema import Ints
from notestat.text.pieces import SENTENCE_MARK, SHORT_FORM, Kind, Piece
from notestat.text.tokens import RaggedArray

_PLACEHOLDER = r"\[\*\*[^\[\]]*\*\*\]"
_NUMERAL = r"(?:\d\d?|i{1,3}|iv|v)"
# On the next line, "2 diabetes" goes on from a wrapped line, but "2." opens an item of a list.
_NUMBERED_TYPE = rf"(?i)\btype(?:[\t\p{{Zs}}\p{{Pd}}:]+({_NUMERAL})\b|[ \t]*(?:\r\n|\r|\n)[ \t]*({_NUMERAL} ))"
_ROMAN_TYPES = {f"type{roman}": f"type{n}" for n, roman in enumerate(["i", "ii", "iii", "iv", "v"], start=1)}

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
# Soft hyphens and word joiners are invisible; keyboards and word processors differ on the apostrophe.
_PLAIN = str.maketrans({"\u00ad": None, "\u2060": None, "’": "'", "\u02bc": "'", "\u00b4": "'"})


def prepare(texts: pa.Array) -> pa.Array:
    """Apply the rules that reach across spaces, so that the rest can be read one chunk at a time."""
    texts = pc.replace_substring_regex(texts, _PLACEHOLDER, " ; ")
    texts = pc.replace_substring_regex(texts, _NUMBERED_TYPE, r"type\1\2")
    # A list with one item a line is no run of capitals.
    return pc.replace_substring(pc.replace_substring(texts, "\r", "\n"), "\n", " ; ")


def read_chunk(chunk: str, stop_words: frozenset[str]) -> Iterator[Piece]:
    for found in _PIECE.finditer(chunk if chunk.isascii() else chunk.translate(_PLAIN)):
        written = unicodedata.normalize("NFKC", found[found.lastgroup])
        kind = Kind.CAPITALS if written.isupper() else Kind.WORD
        match found.lastgroup:
            case "marks":
                yield Piece(Kind.SENTENCE_END if SENTENCE_MARK.search(written) else Kind.GAP)
            case "number":
                yield Piece(Kind.GAP)
            case "dotted":
                yield Piece(kind, written.lower().replace(".", ""))
            case _:
                yield from _read_word(written, kind, stop_words)


def _read_word(written: str, kind: Kind, stop_words: frozenset[str]) -> Iterator[Piece]:
    word = written.lower()
    if word.endswith("n't") or word == "cannot":
        yield Piece(kind, "not")
    elif word not in stop_words:
        parts = word.removesuffix("'s").split("'")
        yield from (Piece(kind, _ROMAN_TYPES.get(part, part)) for part in parts if part not in stop_words)
    elif written == "A":
        yield Piece(Kind.CAPITAL_A, written)
    elif kind is Kind.CAPITALS and len(word) > 1 and word.isalpha():
        yield Piece(Kind.CAPITAL_STOP_WORD, written)
    else:
        yield Piece(kind)


def stop_words_in_capitals(kinds: RaggedArray, has_lower_case: NDArray[np.bool_]) -> Ints:
    """The positions where a stop word in capitals is just a stop word, as in "HISTORY OF ILLNESS"."""
    at = np.flatnonzero(kinds.values >= Kind.CAPITAL_STOP_WORD)
    note = kinds.note_at(at)

    def neighbour(step: int) -> Ints:
        in_note = (kinds.offsets[note] <= at + step) & (at + step < kinds.offsets[note + 1])
        return np.where(in_note, kinds.values.take(at + step, mode="clip"), Kind.GAP)

    before, after = neighbour(-1), neighbour(1)
    ends_short_run = (neighbour(-2) == Kind.WORD) & (after < Kind.CAPITALS)  # "with CNS ALL"
    beside_lower_case = (before == Kind.WORD) | (after == Kind.WORD) | ends_short_run
    beside_capitals = (before >= Kind.CAPITALS) | (after >= Kind.CAPITALS)
    is_abbreviation = np.where(
        kinds.values[at] == Kind.CAPITAL_A,
        before == Kind.WORD,
        has_lower_case[note] & (beside_lower_case | ~beside_capitals),
    )
    return at[~is_abbreviation]
