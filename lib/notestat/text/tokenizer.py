"""Notes to tokens. The rules and the stemmer run once for each distinct chunk; all else is done on arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from notestat.schema import BREAK, Bools, Ints
from notestat.text import clinical, paper
from notestat.text.chunks import ChunkTable
from notestat.text.excluded_words import forms_of_entry, words_within
from notestat.text.gaps import is_bridge, with_gaps_marked
from notestat.text.marks import split_mark
from notestat.text.pieces import Kind, Piece
from notestat.text.segments import Segments
from notestat.text.sentences import Sentences, split_sentences
from notestat.text.stemming import stemmer_for
from notestat.text.stop_words import NEGATIONS, default_stop_words
from notestat.text.tokens import RaggedArray, Tokens, Word

Preset = Literal["clinical", "paper"]
# "marks" is how models of format 1 were trained: a sentence ends at . ! ? or a blank line, as the preset reads them.
Splitter = Literal["clinical", "marks"]
AssertionMode = Literal["ignore", "mark", "affirmed"]

# A piece is one integer, its code above its kind, so that a note's pieces are one array.
_KIND_BITS = 3
_KIND_MASK = (1 << _KIND_BITS) - 1
# A word's code is 0 or more. Codes from _FIRST_EXCLUDED downwards tell for which stems a word was excluded.
_NO_WORD = BREAK - 1
_GAP = _NO_WORD - 1  # no word either, and told apart only where gaps are marked
_FIRST_EXCLUDED = _GAP - 1

_BLANK_LINE = r"\n\s*\n|\r[ \t]*\r"


@dataclass(frozen=True)
class TokenRules:
    """All that decides which tokens a text gives."""

    preset: Preset = "clinical"
    stem: bool = True
    language: str = "english"
    stop_words: frozenset[str] | None = None  # None takes the language's list
    within_sentences: bool = False
    splitter: Splitter = "clinical"
    assertions: AssertionMode = "ignore"
    marks_gaps: bool = False  # for finding phrases; it changes spellings, and no stem
    # These can be names, so they are neither printed nor saved.
    excluded_stems: frozenset[str] = field(default=frozenset(), repr=False)
    stems_of_entries: tuple[frozenset[str], ...] = field(default=(), repr=False, compare=False)

    @property
    def n_excluded_entries(self) -> int:
        return len(self.stems_of_entries)

    @property
    def breaks_at_marks(self) -> bool:
        return self.within_sentences and self.splitter == "marks"

    def stop_list(self) -> frozenset[str]:
        """The stop words that were given, or else the language's."""
        return default_stop_words(self.language) if self.stop_words is None else self.stop_words

    def excluding(self, entries: Iterable[str]) -> Self:
        """These rules, but dropping each word of the `entries` in place of any that were excluded before."""
        forms_by_entry = [forms_of_entry(entry) for entry in entries]
        keeping_all = replace(self.without_exclusions(), stop_words=frozenset(), assertions="ignore")
        stems_by_form = iter(Tokenizer(keeping_all).read_terms(chain.from_iterable(forms_by_entry)))
        stems_of_entries = []
        for forms in forms_by_entry:
            stems = chain.from_iterable(islice(stems_by_form, len(forms)))
            stems_of_entries.append(frozenset(stems) - NEGATIONS)
        all_stems = frozenset(chain.from_iterable(stems_of_entries))
        return replace(self, excluded_stems=all_stems, stems_of_entries=tuple(stems_of_entries))

    def without_exclusions(self) -> Self:
        return replace(self, excluded_stems=frozenset(), stems_of_entries=())

    def as_saved(self) -> dict[str, Any]:
        """The rules for a model's file. The stop list is spelled out, so that a later default changes no model."""
        return {
            "preset": self.preset,
            "stem": self.stem,
            "language": self.language,
            "within_sentences": self.within_sentences,
            "splitter": self.splitter,
            "assertions": self.assertions,
            "stop_words": sorted(self.stop_list()),
        }

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> Self:
        """The rules that `as_saved` gave. A model of format 1 names no splitter."""
        splitter = saved.get("splitter", "marks")
        return replace(cls(**saved), splitter=splitter, stop_words=frozenset(saved["stop_words"]))


class Tokenizer:
    """Reads texts by `rules`. It remembers the chunks that it has seen, so keep one for many batches."""

    def __init__(self, rules: TokenRules) -> None:
        self.rules = rules
        self._stop_words = rules.stop_list() - NEGATIONS
        self._stemmer = stemmer_for(rules.language)
        self._read_chunk = paper.read_chunk if rules.preset == "paper" else clinical.read_chunk
        self._words: list[Word] = []
        self._code_of_spelling: dict[str, int] = {}
        self._stems_of_excluded_code: dict[int, set[str]] = {}
        line_break = [] if rules.preset == "paper" else self._encode_chunk(clinical.LINE_BREAK)
        self._chunks = ChunkTable(self._encode_chunk, line_break)

    def read_notes(self, texts: pa.Array) -> Tokens:
        """The tokens of plain `texts`. A null is an empty note."""
        texts = texts.fill_null("")
        if self.rules.breaks_at_marks:
            texts = pc.replace_substring_regex(texts, _BLANK_LINE, " . ")
            return self._read(texts, _has_lower_case(texts), with_breaks=True)
        if not self.rules.within_sentences:
            return self._read(texts, _has_lower_case(texts))
        sentences = split_sentences(texts)
        tokens = self.read_sentences(sentences)
        return replace(tokens, codes=tokens.codes.joined(sentences.first_sentences, np.ones(len(sentences), bool)))

    def read_sentences(self, sentences: Sentences, wanted: Bools | None = None) -> Tokens:
        """The tokens of the `wanted` sentences, by default all, with each sentence in the place of a note."""
        has_lower_case = _has_lower_case(sentences.note_texts())[sentences.notes()]
        if wanted is None:
            return self._read(sentences.texts(), has_lower_case)
        return self._read(sentences.texts().filter(wanted), has_lower_case[wanted])

    def read_segments(self, segments: Segments) -> Tokens:
        """The tokens of the segments' sentences, with each segment in the place of a note."""
        sentences = segments.sentences
        has_lower_case = _has_lower_case(sentences.note_texts())[sentences.notes()]
        return self._read(segments.texts(), has_lower_case, first_texts=segments.first_segments)

    @cached_property
    def without_exclusions(self) -> "Tokenizer":
        """A tokenizer that also keeps the words to exclude."""
        return Tokenizer(self.rules.without_exclusions())

    def read_terms(self, terms: Iterable[str]) -> list[list[str]]:
        """The stems of terms that a user typed. "ALL" is read as it would be amid lower-case text.

        Where words are marked, a mark before a term goes to each of its words.
        """
        parts = [split_mark(term) if self.rules.assertions == "mark" else ("", term) for term in terms]
        texts = pa.array([text for _, text in parts], pa.string())
        stems_by_term = self._read(texts, has_lower_case=np.ones(len(texts), bool)).stems()
        return [[prefix + stem for stem in stems] for (prefix, _), stems in zip(parts, stems_by_term, strict=True)]

    def _read(
        self, texts: pa.Array, has_lower_case: Bools, *, with_breaks: bool = False, first_texts: Ints | None = None
    ) -> Tokens:
        """With `first_texts`, each run of texts from one of those on is a sentence, which `has_lower_case` is for."""
        is_clinical = self.rules.preset != "paper"
        if is_clinical:
            texts = clinical.prepare(texts)
        pieces = self._chunks.expand(texts)
        codes = pieces.values >> _KIND_BITS
        if is_clinical:
            kinds = RaggedArray(pieces.values & _KIND_MASK, pieces.offsets)
            if first_texts is not None:
                kinds = kinds.regrouped(first_texts)
            codes[clinical.stop_words_in_capitals(kinds, has_lower_case)] = _NO_WORD
        lowest_kept = BREAK if with_breaks else 0
        kept = RaggedArray(codes, pieces.offsets).keep(codes >= lowest_kept)
        tokens = Tokens(self._words, kept, self._excluded_stems_among(codes)).compact()
        if not self.rules.marks_gaps:
            return tokens
        n_gaps_before = np.cumsum(codes <= _GAP)[codes >= lowest_kept]
        return with_gaps_marked(tokens, np.diff(n_gaps_before, prepend=0) > 0)

    def _excluded_stems_among(self, codes: Ints) -> frozenset[str]:
        if not self._stems_of_excluded_code:
            return frozenset()
        excluded_codes = np.unique(codes[codes <= _FIRST_EXCLUDED]).tolist()
        return frozenset(chain.from_iterable(self._stems_of_excluded_code[code] for code in excluded_codes))

    def _encode_chunk(self, chunk: str) -> list[int]:
        pieces = list(self._read_chunk(chunk, self._stop_words))
        codes = [self._code_of(piece) for piece in pieces]
        if self.rules.marks_gaps:
            for place, code in enumerate(codes):
                if code == _NO_WORD and not is_bridge(chunk, place, len(codes)):
                    codes[place] = _GAP
        return [code << _KIND_BITS | piece.kind for code, piece in zip(codes, pieces, strict=True)]

    def _code_of(self, piece: Piece) -> int:
        if piece.kind is Kind.SENTENCE_END and self.rules.breaks_at_marks:
            return BREAK
        if self.rules.excluded_stems:
            excluded_stems = self._excluded_stems_in(piece)
            if excluded_stems:
                return self._add_excluded(excluded_stems)
        if piece.spelling not in self._code_of_spelling:
            self._code_of_spelling[piece.spelling] = self._add_word(piece.spelling)
        return self._code_of_spelling[piece.spelling]

    def _excluded_stems_in(self, piece: Piece) -> set[str]:
        if not piece.spelling or piece.spelling in NEGATIONS:
            return set()
        stems = {self._stem_of(word) for word in [piece.spelling, *words_within(piece.written)]}
        return stems & self.rules.excluded_stems

    def _add_excluded(self, stems: set[str]) -> int:
        code = _FIRST_EXCLUDED - len(self._stems_of_excluded_code)
        self._stems_of_excluded_code[code] = stems
        return code

    def _add_word(self, spelling: str) -> int:
        stem = self._stem_of(spelling)
        if not stem:
            return _NO_WORD
        self._words.append(Word(spelling, stem))
        return len(self._words) - 1

    def _stem_of(self, spelling: str) -> str:
        # Only an abbreviation is spelled in capitals, and it has no ending to remove.
        if self.rules.stem and not spelling.isupper():
            return self._stemmer(spelling)
        return spelling.lower()


def _has_lower_case(texts: pa.Array) -> Bools:
    return np.asarray(pc.match_substring_regex(texts, r"\p{Ll}"))
