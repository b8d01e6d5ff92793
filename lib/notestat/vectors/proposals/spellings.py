"""Words that are spelled like another: its other forms, and its misspellings. The endings are English."""

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from notestat.text.stemming import stemmer_for

_MIN_ROOT = 4
_MIN_LENGTH_FOR_EDITS = {1: 5, 2: 9}  # shorter words are that near to many others
# A misspelling is this many times rarer than its word, or occurs a few times at most.
_TIMES_RARER = 20
_A_FEW = 3

_BRITISH = re.compile(r"[ao](?=e[^s])|(?<=o)u(?=rs?$)")
_ENDING = re.compile(r"(?:(?<=a)tics?|ics?|ias?|ism)$")  # those that Snowball leaves, as in asthmatic and anemic
_OPPOSITES = [("hyper", "hypo"), ("micro", "macro"), ("inter", "intra"), ("ab", "ad"), ("end", "ect"), ("sub", "sup")]
# A part of the body, and its adjective.
_SAME_PART = [
    ("artery", "arterial"), ("brain", "cerebral"), ("chest", "thoracic"), ("eye", "ocular"), ("heart", "cardiac"),
    ("joint", "articular"), ("kidney", "renal"), ("liver", "hepatic"), ("lung", "pulmonary"), ("mouth", "oral"),
    ("nose", "nasal"), ("skin", "cutaneous"), ("stomach", "gastric"), ("tooth", "dental"), ("vein", "venous"),
]  # fmt: skip


@dataclass(frozen=True)
class Lexicon:
    """Every word of the notes, in lower case."""

    counts: pd.Series  # by word
    language: str

    def forms_of(self, word: str) -> list[str]:
        """The others with the word's root."""
        roots = {root for root in self._roots(word) if len(root) >= _MIN_ROOT}
        if not roots:
            return [plural for plural in (f"{word}s", f"{word}es") if plural in self.counts]
        alike = self._words[self._american.str.startswith(min(roots, key=len)[:-1])]
        return [other for other in alike if other != word and not roots.isdisjoint(self._roots(other))]

    def misspellings_of(self, word: str, forms: list[str]) -> list[str]:
        """The rare words that are nearer to this one than to any other common word but its `forms`.

        One that has forms of its own, as "smelling" has beside "swelling", is a word in its own right.
        """
        max_edits = max((n for n, length in _MIN_LENGTH_FOR_EDITS.items() if len(word) >= length), default=0)
        max_count = max(self.counts.get(word, 0) / _TIMES_RARER, _A_FEW)
        misspellings = []
        for other, n_edits in self._near(word, max_edits).items():
            if other in forms or self.counts[other] > max_count or _are_opposites(word, other):
                continue
            rivals = {*self._near(other, n_edits), *self.forms_of(other)} - {word, *forms}
            if all(self.counts[rival] <= max(_A_FEW, self.counts[other]) for rival in rivals):
                misspellings.append(other)
        return misspellings

    def _near(self, word: str, max_edits: int) -> dict[str, int]:
        """The others with the word's first letter that are within so many edits, and their edits."""
        is_possible = (self._initials == word[0]) & (abs(self._lengths - len(word)) <= max_edits)
        letters = set(word)
        alike = [other for other in self._words[is_possible] if len(letters ^ set(other)) <= 2 * max_edits]
        edits = {other: edit_distance(word, other) for other in alike}
        return {other: n_edits for other, n_edits in edits.items() if 0 < n_edits <= max_edits}

    def _roots(self, word: str) -> set[str]:
        word = _BRITISH.sub("", word)
        stem = stemmer_for(self.language)
        if word.endswith("itis"):  # which Snowball takes off, though pneumonitis is not pneumonia
            return {word}
        return {stem(word), _ENDING.sub("", word)}

    @cached_property
    def _american(self) -> pd.Index:
        return self._words.str.replace(_BRITISH, "", regex=True)

    @cached_property
    def _words(self) -> pd.Index:
        return self.counts.index[self.counts.index.str.isalpha()]

    @cached_property
    def _initials(self) -> pd.Index:
        return self._words.str[0]

    @cached_property
    def _lengths(self) -> pd.Index:
        return self._words.str.len()


def same_part(word: str) -> list[str]:
    """`renal` for `kidney`, and the other way round."""
    return [other for pair in _SAME_PART if word in pair for other in pair if other != word]


def edit_distance(first: str, second: str) -> int:
    """The fewest letters to add, drop, change or swap with a neighbour, with none edited twice."""
    rows = [list(range(len(second) + 1))]
    for i, letter in enumerate(first, start=1):
        row = [i]
        for j, other in enumerate(second, start=1):
            n_edits = min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (letter != other))
            if i > 1 and j > 1 and letter == second[j - 2] and first[i - 2] == other:
                n_edits = min(n_edits, rows[-2][j - 2] + 1)
            row.append(n_edits)
        rows.append(row)
    return rows[-1][-1]


def _are_opposites(first: str, second: str) -> bool:
    both_orders = [*_OPPOSITES, *(pair[::-1] for pair in _OPPOSITES)]
    return any(first.startswith(one) and second.startswith(other) for one, other in both_orders)
