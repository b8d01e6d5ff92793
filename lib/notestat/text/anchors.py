"""Anchors: each occurrence of any of some synonymous terms becomes one token."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from notestat.errors import InputError
from notestat.schema import Bools, Ints
from notestat.text.marks import PREFIXES, UNMARKED, split_mark
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import RaggedArray, Tokens, Word


class Occurrences(NamedTuple):
    """Those of an anchor's occurrences that overlap no earlier one, as positions among the tokens."""

    starts: Ints
    ends: Ints
    marks: Ints
    n_by_term: list[int]  # overlaps included, and marked ones not

    def is_kept(self, n_tokens: int) -> Bools:
        """For each token, whether it stays once each occurrence is merged into its first token."""
        steps = np.zeros(n_tokens + 1, np.int8)
        steps[self.starts + 1] += 1
        steps[self.ends] -= 1
        return np.cumsum(steps[:-1], dtype=np.int8) == 0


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
        first, *others = self.phrases[0]
        return "_".join([first, *(split_mark(stem)[1] for stem in others)])

    def merge(self, tokens: Tokens) -> tuple[Tokens, list[int]]:
        """The tokens with the anchor merged, and how often each term occurs, overlaps included.

        A term whose words all have one mark is merged too, into a word that is not the anchor: `no:heart_failur`.
        """
        found = self.find(tokens)
        words = [Word(prefix + self.terms[0], prefix + self.token) for prefix in PREFIXES]
        n_marks = found.marks.max(initial=UNMARKED) + 1
        codes = tokens.codes.values.copy()
        codes[found.starts] = len(tokens.words) + found.marks
        merged_codes = RaggedArray(codes, tokens.codes.offsets).keep(found.is_kept(len(codes)))
        return replace(tokens, words=[*tokens.words, *words[:n_marks]], codes=merged_codes), found.n_by_term

    def find(self, tokens: Tokens) -> Occurrences:
        stems = {word.stem for word in tokens.words}
        prefixes = [""] if split_mark(self.token)[0] else PREFIXES
        spans = []
        n_by_term = [0] * len(self.phrases)
        for (mark, prefix), (term, phrase) in product(enumerate(prefixes), enumerate(self.phrases)):
            marked_phrase = tuple(prefix + stem for stem in phrase)
            starts = _find_phrase(marked_phrase, tokens).tolist() if stems.issuperset(marked_phrase) else []
            spans += [(start, start + len(phrase), mark) for start in starts]
            if mark == UNMARKED:
                n_by_term[term] = len(starts)
        spans.sort(key=lambda span: (span[0], -span[1]))  # from the left, and the longest term first

        apart = []
        last_end = 0
        for start, end, mark in spans:
            if start >= last_end:
                apart.append((start, end, mark))
                last_end = end
        first_tokens, ends, marks = np.array(apart, np.int64).reshape(-1, 3).T
        return Occurrences(first_tokens, ends, marks, n_by_term)

    def count_by_note(self, merged: Tokens) -> Ints:
        """How often each note has the anchor, among tokens that `merge` gave."""
        return merged.codes.keep(_has_stem(merged, self.token)[merged.codes.values]).lengths()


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
