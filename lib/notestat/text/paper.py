"""The `paper` preset: the rules of R's tm package, as Egleston et al. used them."""

import string
import unicodedata
from collections.abc import Iterator

import regex

from notestat.text.pieces import SHORT_FORM, Kind, Piece

_DELETE_DIGITS_AND_PUNCTUATION = str.maketrans("", "", string.digits + string.punctuation)
# Only ASCII is deleted, so any other mark, such as a dash, still separates words.
_JOINED_TEXT = regex.compile(r"[\p{ASCII}\p{L}\p{M}\p{Cf}’]+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:’\p{L}[\p{L}\p{M}]*)*")
_ENDS_SENTENCE = regex.compile(rf"(?<!\b{SHORT_FORM}|\b\p{{L}}\.\p{{L}})[.!?]\p{{P}}*$")


def read_chunk(chunk: str, stop_words: frozenset[str]) -> Iterator[Piece]:
    """The chunk's words, and then the end of a sentence if it has one."""
    lower_case = chunk.lower()
    stretches = [lower_case] if chunk.isascii() else _JOINED_TEXT.findall(lower_case)
    for written in stretches:
        joined = unicodedata.normalize("NFC", written.translate(_DELETE_DIGITS_AND_PUNCTUATION))
        for word in _WORD.findall(joined):
            if word not in stop_words:
                yield Piece(Kind.WORD, word, written)
    if _ENDS_SENTENCE.search(chunk):
        yield Piece(Kind.SENTENCE_END)
