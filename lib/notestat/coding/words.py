"""A record's words as a coder reads them: their places in its vocabulary, and in that of the codes' descriptions."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from notestat.schema import BREAK, Bools, Ints
from notestat.text.stemming import stemmer_for
from notestat.text.tokens import RaggedArray

# A token is two numbers: its word and its stem. A word that is not affirmed is counted down from _FIRST_DENIED.
TOKEN_TYPE = np.dtype([("word", "<i4"), ("stem", "<i4")])
_NEITHER = BREAK - 1
_FIRST_DENIED = _NEITHER - 1
_MARK = r"^[a-z]+:"  # see text/marks.py


class RecordWords(NamedTuple):
    words: Ints  # places in the vocabulary
    is_affirmed: Bools  # for each of those; all are where assertions were not read
    stems: Ints  # of the affirmed words, as places among the descriptions' stems, with a break after each sentence

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        tokens = np.frombuffer(content, TOKEN_TYPE)
        words = tokens["word"][tokens["word"] != _NEITHER]
        is_affirmed = words >= 0
        stems = tokens["stem"][tokens["stem"] != _NEITHER]
        return cls(np.where(is_affirmed, words, _FIRST_DENIED - words), is_affirmed, stems)

    def read(self, *, only_affirmed: bool) -> Ints:
        return self.words[self.is_affirmed] if only_affirmed else self.words


class RecordSentences(NamedTuple):
    """A record sentence by sentence, for explaining its codes."""

    note_ids: list[str]
    texts: list[str]
    tokens: list[bytes]

    def stems_of(self, sentence: int) -> Ints:
        return RecordWords.from_bytes(self.tokens[sentence]).stems

    def words(self) -> tuple[RecordWords, Ints]:
        """The whole record's words, and the sentence that each is in."""
        content = b"".join(self.tokens)
        n_tokens = np.array([len(tokens) for tokens in self.tokens]) // TOKEN_TYPE.itemsize
        sentences = np.repeat(np.arange(len(n_tokens)), n_tokens)
        return RecordWords.from_bytes(content), sentences[np.frombuffer(content, TOKEN_TYPE)["word"] != _NEITHER]


@dataclass(frozen=True)
class Vocabularies:
    words: list[str]
    stems: list[str]  # of the descriptions; empty for none
    language: str
    has_marked_words: bool  # whether `no:fever` is a word of its own

    @cached_property
    def _lookups(self) -> tuple[pa.Array, pa.Array]:
        return pa.array(self.words, pa.string()), pa.array(self.stems, pa.string())

    def encode(self, codes: RaggedArray, spellings: pa.Array, words: pa.Array) -> pa.Array:
        """Each row of `codes` as the bytes that `RecordWords` reads. Codes are places in `spellings` and `words`."""
        vocabulary, stems = self._lookups
        is_marked = np.asarray(pc.match_substring_regex(words, _MARK))
        if self.has_marked_words:
            word_numbers = _places(words, vocabulary)
        else:
            word_numbers = _places(pc.replace_substring_regex(words, _MARK, ""), vocabulary)
            is_denied = is_marked & (word_numbers >= 0)
            word_numbers = np.where(is_denied, _FIRST_DENIED - word_numbers, word_numbers)

        lookup = np.full(len(words) + 1, _NEITHER, TOKEN_TYPE)  # BREAK is -1, so it finds the last entry
        lookup["word"][:-1] = word_numbers
        if self.stems:
            stem_numbers = _places(pa.array(stems_of(spellings.to_pylist(), self.language), pa.string()), stems)
            lookup["stem"] = np.append(np.where(is_marked, _NEITHER, stem_numbers), BREAK)
        is_needed = (lookup["word"] != _NEITHER) | (lookup["stem"] != _NEITHER)
        closed = codes.closed()
        kept = closed.keep(is_needed[closed.values])
        return RaggedArray(lookup.view("<i8")[kept.values], kept.offsets).as_cells(np.dtype("<i8"))


def stems_of(spellings: list[str], language: str) -> list[str]:
    """The forms in which a note's words are compared with a description's, whether or not the model stems."""
    stem = stemmer_for(language)
    return [stem(spelling.lower()) for spelling in spellings]


def _places(words: pa.Array, vocabulary: pa.Array) -> Ints:
    return pc.index_in(words, vocabulary).fill_null(_NEITHER).to_numpy()
