"""Notes to tokens. The rules and the stemmer run once for each distinct chunk; all else is done on arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer
from numpy.typing import NDArray

from notestat.schema import BREAK
from notestat.text import clinical, paper
from notestat.text.chunks import ChunkTable
from notestat.text.pieces import Kind, Piece
from notestat.text.stop_words import NEGATIONS, default_stop_words
from notestat.text.tokens import RaggedArray, Tokens, Word

Preset = Literal["clinical", "paper"]
LANGUAGES = tuple(Stemmer.algorithms())

# A piece is one integer, its word's code above its kind, so that a note's pieces are one array.
_KIND_BITS = 3
_KIND_MASK = (1 << _KIND_BITS) - 1
_NO_WORD = BREAK - 1


@dataclass(frozen=True)
class TokenRules:
    preset: Preset = "clinical"
    stem: bool = True
    language: str = "english"
    stop_words: frozenset[str] | None = None  # None takes the language's list
    within_sentences: bool = False
    excluded_stems: frozenset[str] = field(default=frozenset(), repr=False)

    def excluding(self, terms: Iterable[str]) -> "TokenRules":
        stems = Tokenizer(replace(self, stop_words=frozenset())).read_terms(terms)
        return replace(self, excluded_stems=frozenset(chain.from_iterable(stems)) - NEGATIONS)

    def as_saved(self) -> dict[str, Any]:
        """The stop list is spelled out, so that a later default changes no saved model. Excluded words can be names."""
        stop_words = default_stop_words(self.language) if self.stop_words is None else self.stop_words
        kept = {name: getattr(self, name) for name in ("preset", "stem", "language", "within_sentences")}
        return kept | {"stop_words": sorted(stop_words)}

    @classmethod
    def from_saved(cls, said: dict[str, Any]) -> "TokenRules":
        return replace(cls(**said), stop_words=frozenset(said["stop_words"]))


class Tokenizer:
    def __init__(self, rules: TokenRules) -> None:
        self._rules = rules
        stop_words = default_stop_words(rules.language) if rules.stop_words is None else rules.stop_words
        self._stop_words = stop_words - NEGATIONS
        self._stemmer = Stemmer.Stemmer(rules.language, 0)
        self._read_chunk = paper.read_chunk if rules.preset == "paper" else clinical.read_chunk
        self._words: list[Word] = []
        self._code_of_spelling: dict[str, int] = {}
        self._chunks = ChunkTable(self._pieces_of)

    def read_notes(self, texts: pa.Array) -> Tokens:
        texts = texts.fill_null("")
        return self._read(texts, np.asarray(pc.match_substring_regex(texts, r"\p{Ll}")))

    def read_terms(self, terms: Iterable[str]) -> list[list[str]]:
        """The stems of terms that a user typed. "ALL" is read as it would be amid lower-case text."""
        texts = pa.array(list(terms), pa.string())
        return self._read(texts, np.ones(len(texts), bool)).stems()

    def _read(self, texts: pa.Array, has_lower_case: NDArray[np.bool_]) -> Tokens:
        if self._rules.within_sentences:
            texts = pc.replace_substring_regex(texts, r"\n\s*\n|\r[ \t]*\r", " . ")
        if self._rules.preset == "paper":
            pieces = self._chunks.expand(texts)
            codes = pieces.values >> _KIND_BITS
        else:
            pieces = self._chunks.expand(clinical.prepare(texts))
            codes = pieces.values >> _KIND_BITS
            kinds = RaggedArray(pieces.values & _KIND_MASK, pieces.offsets)
            codes[clinical.stop_words_in_capitals(kinds, has_lower_case)] = _NO_WORD
        return Tokens(self._words, RaggedArray(codes, pieces.offsets).keep(codes != _NO_WORD)).compact()

    def _pieces_of(self, chunk: str) -> list[int]:
        return [self._encode(piece) for piece in self._read_chunk(chunk, self._stop_words)]

    def _encode(self, piece: Piece) -> int:
        if piece.kind is Kind.SENTENCE_END and self._rules.within_sentences:
            code = BREAK
        elif piece.spelling in self._code_of_spelling:
            code = self._code_of_spelling[piece.spelling]
        else:
            code = self._code_of_spelling[piece.spelling] = self._add_word(piece.spelling)
        return code << _KIND_BITS | piece.kind

    def _add_word(self, spelling: str) -> int:
        # Only an abbreviation is spelled in capitals, and it has no ending to remove.
        stem = self._stemmer.stemWord(spelling) if self._rules.stem and not spelling.isupper() else spelling.lower()
        if not stem or stem in self._rules.excluded_stems:
            return _NO_WORD
        self._words.append(Word(spelling, stem))
        return len(self._words) - 1
