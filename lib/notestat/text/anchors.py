"""Anchors: each occurrence of any of some synonymous terms becomes one token."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from notestat.errors import InputError
from notestat.schema import Bools, Ints
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import RaggedArray, Tokens, Word


@dataclass(frozen=True)
class Anchor:
    terms: tuple[str, ...]  # as the user typed them
    phrases: tuple[tuple[str, ...], ...]  # each term's stems

    @classmethod
    def parse(cls, terms: Sequence[str], rules: TokenRules) -> Self:
        """The anchor whose synonyms are `terms`, read by the notes' own `rules`."""
        phrases = Tokenizer(rules).read_terms(terms)
        for term, phrase in zip(terms, phrases, strict=True):
            if not phrase:
                raise InputError(
                    f"The anchor {term!r} gives no word. It goes through the tokenizer, which drops stop words, "
                    "bare numbers and excluded words. Choose another term, or, with the clinical tokenizer, type "
                    "an abbreviation in capitals (ALL)."
                )
        return cls(tuple(terms), tuple(tuple(phrase) for phrase in phrases))

    @property
    def token(self) -> str:
        """The one token that stands for all the terms, named after the first."""
        return "_".join(self.phrases[0])

    def merge(self, tokens: Tokens) -> tuple[Tokens, list[int]]:
        """The tokens with the anchor merged, and how often each term occurs, overlaps included."""
        spans = []
        n_occurrences = []
        for phrase in self.phrases:
            starts = _find_phrase(phrase, tokens).tolist()
            spans += [(start, start + len(phrase)) for start in starts]
            n_occurrences.append(len(starts))
        spans.sort(key=lambda span: (span[0], -span[1]))  # from the left, and the longest term first

        anchor_code = len(tokens.words)
        codes = tokens.codes.values.copy()
        is_kept = np.ones(len(codes), bool)
        last_end = 0
        for start, end in spans:
            if start >= last_end:
                codes[start] = anchor_code
                is_kept[start + 1 : end] = False
                last_end = end

        words = [*tokens.words, Word(self.terms[0], self.token)]
        merged_codes = RaggedArray(codes, tokens.codes.offsets).keep(is_kept)
        return replace(tokens, words=words, codes=merged_codes), n_occurrences


def _find_phrase(phrase: tuple[str, ...], tokens: Tokens) -> Ints:
    """The positions at which the stems of `phrase` start, side by side within one note."""
    codes = tokens.codes
    starts = np.flatnonzero(_has_stem(tokens, phrase[0])[codes.values])
    note_ends = codes.offsets[codes.note_at(starts) + 1]
    starts = starts[starts + len(phrase) <= note_ends]
    for ahead in range(1, len(phrase)):
        goes_on = _has_stem(tokens, phrase[ahead])[codes.values[starts + ahead]]
        starts = starts[goes_on]
    return starts


def _has_stem(tokens: Tokens, stem: str) -> Bools:
    """For each code, whether its word has `stem`. An extra last entry answers for a break, which is -1."""
    return np.array([word.stem == stem for word in tokens.words] + [False])
