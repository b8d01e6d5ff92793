"""The `paper` preset: the rules of R's tm package, as paper 1 used them."""

import string
import unicodedata
from collections.abc import Iterator

import regex

from notestat.text.pieces import SHORT_FORM, Kind, Piece

_DELETED = str.maketrans("", "", string.digits + string.punctuation)
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:’\p{L}[\p{L}\p{M}]*)*")
_ENDS_SENTENCE = regex.compile(rf"(?<!\b{SHORT_FORM}|\b\p{{L}}\.\p{{L}})[.!?]\p{{P}}*$")


def read_chunk(chunk: str, stop_words: frozenset[str]) -> Iterator[Piece]:
    for word in _WORD.findall(unicodedata.normalize("NFC", chunk.lower().translate(_DELETED))):
        if word not in stop_words:
            yield Piece(Kind.WORD, word)
    if _ENDS_SENTENCE.search(chunk):
        yield Piece(Kind.SENTENCE_END)
