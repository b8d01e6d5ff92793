"""Anchors: each occurrence of any of some synonymous terms becomes one token."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from notestat.errors import InputError
from notestat.schema import Ints
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import RaggedArray, Tokens, Word


@dataclass(frozen=True)
class Anchor:
    terms: tuple[str, ...]  # as the user typed them
    phrases: tuple[tuple[str, ...], ...]  # each term's stems

    @classmethod
    def parse(cls, terms: Sequence[str], rules: TokenRules) -> Self:
        phrases = Tokenizer(rules).read_terms(terms)
        for term, phrase in zip(terms, phrases, strict=True):
            if not phrase:
                raise InputError(
                    f"The anchor {term!r} gives no word. It goes through the tokenizer, which drops stop words, "
                    "bare numbers and excluded words. Choose another term, or, with the clinical tokenizer, type "
                    "an abbreviation in capitals (ALL)."
                )
        return cls(tuple(terms), tuple(map(tuple, phrases)))

    @property
    def token(self) -> str:
        return "_".join(self.phrases[0])

    def merge(self, tokens: Tokens) -> tuple[Tokens, list[int]]:
        """The tokens with the anchor merged, and how often each term occurs, overlaps included."""
        starts = [_find(phrase, tokens) for phrase in self.phrases]
        matches = sorted(
            (start, -len(phrase))
            for phrase, found in zip(self.phrases, starts, strict=True)
            for start in found.tolist()
        )
        codes, wanted = tokens.codes.values.copy(), np.ones(len(tokens.codes.values), bool)
        end = 0
        for start, minus_length in matches:  # from the left, and the longest term first
            if start >= end:
                end = start - minus_length
                codes[start] = len(tokens.words)
                wanted[start + 1 : end] = False
        words = [*tokens.words, Word(self.terms[0], self.token)]
        return Tokens(words, RaggedArray(codes, tokens.codes.offsets).keep(wanted)), [len(found) for found in starts]


def _find(phrase: tuple[str, ...], tokens: Tokens) -> Ints:
    codes = tokens.codes
    # The extra last entry answers for a break.
    has_stem = [np.array([word.stem == stem for word in tokens.words] + [False]) for stem in phrase]
    starts = np.flatnonzero(has_stem[0][codes.values])
    starts = starts[starts + len(phrase) <= codes.offsets[codes.note_at(starts) + 1]]
    for ahead in range(1, len(phrase)):
        starts = starts[has_stem[ahead][codes.values[starts + ahead]]]
    return starts
