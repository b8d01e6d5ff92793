"""How much of each code's description a record has, in one sentence and in all of them.

A description is a set of stems, each with a weight. Order is not compared, since a code list writes "Fracture of
femur" where a note has "femur fracture".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from notestat.compiled import compiled
from notestat.schema import BREAK, Floats, Ints

_COST_OF_MISSING = 2.0  # a missing stem counts against a description twice as much as it would count for it


class Matches(NamedTuple):
    """Each is (records, codes compared). All are 0 for a code whose stems the record lacks."""

    weight: Floats  # of the description's stems in the sentence that has the most
    share: Floats  # that, of the description's whole weight
    share_in_record: Floats
    n_sentences: Floats  # that have as much as the best
    sentence: Floats  # the first of those, by its number in the record
    is_best: Floats  # 1 if it fits best among the codes that have the heaviest of those stems


@dataclass(frozen=True)
class Matcher:
    descriptions: sparse.csr_array  # (descriptions, stems); a code can have several
    code_of: Ints  # each description's code
    weights: Floats  # of the stems
    n_codes: int

    @cached_property
    def _by_stem(self) -> sparse.csc_array:
        return self.descriptions.tocsc()

    @cached_property
    def _totals(self) -> Floats:
        return self.descriptions @ self.weights

    def match(self, records: Sequence[Ints], n_always: int, n_others: int) -> tuple[Ints, Matches]:
        """The matches of the first `n_always` codes, and of each record's `n_others` best among the rest.

        `records` have `RecordWords.stems`. Those best codes come back too, as (records, n_others), with -1 where a
        record has fewer.
        """
        candidates = np.full((len(records), n_others), -1)
        matches = np.zeros((len(Matches._fields), len(records), n_always + n_others))
        for row, stems in enumerate(records):
            best, fit = self._best_descriptions(stems)
            chosen = _highest(fit, n_always, n_others)
            candidates[row, : len(chosen)] = chosen
            compared = np.append(best[:n_always], best[chosen])
            matches[:, row, : len(compared)] = self._by_sentence(stems, compared)
        return candidates, Matches(*matches)

    def _best_descriptions(self, stems: Ints) -> tuple[Ints, Floats]:
        """Each code's description that fits the whole record best, and how well. It is -1 where none has a stem."""
        best = np.full(self.n_codes, -1)
        fit = np.full(self.n_codes, -np.inf)
        by_stem = self._by_stem
        present = np.unique(stems[stems != BREAK])
        _fit_record(present, by_stem.indptr, by_stem.indices, self.weights, self._totals, self.code_of, best, fit)
        return best, fit

    def _by_sentence(self, stems: Ints, compared: Ints) -> Floats:
        is_break = stems == BREAK
        n_sentences = int(is_break.sum()) + 1
        uses = np.unique(stems[~is_break].astype(np.int64) * n_sentences + is_break.cumsum()[~is_break])
        used_stems, sentences = np.divmod(uses, n_sentences)
        first_use = np.searchsorted(used_stems, np.arange(len(self.weights) + 1))
        matches = np.zeros((len(Matches._fields), len(compared)))
        rows = self.descriptions
        _fit_sentences(compared, rows.indptr, rows.indices, self.weights, first_use, sentences, n_sentences, matches)
        _mark_best(compared, rows.indptr, rows.indices, self.weights, first_use, sentences, matches)
        return matches


def _highest(fit: Floats, start: int, n: int) -> Ints:
    """The `n` codes from `start` on that fit best, of those that fit at all. A tie goes to the earlier code."""
    codes = start + np.flatnonzero(fit[start:] > -np.inf)
    if len(codes) > n > 0:
        codes = codes[fit[codes] >= np.partition(fit[codes], -n)[-n]]
    return codes[np.argsort(-fit[codes], kind="stable")[:n]]


@compiled
def _fit_record(
    present: Ints, starts: Ints, holders: Ints, weights: Floats, totals: Floats, code_of: Ints, best: Ints, fit: Floats
) -> None:
    """Fills `best` and `fit`. The descriptions with a stem are `holders[starts[stem]:starts[stem + 1]]`."""
    found = np.zeros(len(totals))
    for stem in present:
        for place in range(starts[stem], starts[stem + 1]):
            found[holders[place]] += weights[stem]
    for description in range(len(found)):
        own_fit = found[description] - _COST_OF_MISSING * (totals[description] - found[description])
        if found[description] > 0 and own_fit > fit[code_of[description]]:
            fit[code_of[description]] = own_fit
            best[code_of[description]] = description


@compiled
def _fit_sentences(
    compared: Ints,
    starts: Ints,
    stems: Ints,
    weights: Floats,
    first_use: Ints,
    sentences: Ints,
    n_sentences: int,
    matches: Floats,
) -> None:
    """Fills `matches`. The sentences with a stem are `sentences[first_use[stem]:first_use[stem + 1]]`."""
    found = np.zeros(n_sentences)
    for column, description in enumerate(compared):
        if description < 0:
            continue
        found[:] = 0
        total = 0.0
        in_record = 0.0
        for stem in stems[starts[description] : starts[description + 1]]:
            total += weights[stem]
            if first_use[stem + 1] > first_use[stem]:
                in_record += weights[stem]
            for sentence in sentences[first_use[stem] : first_use[stem + 1]]:
                found[sentence] += weights[stem]
        best = found.argmax()
        matches[0, column] = found[best]
        matches[1, column] = found[best] / total
        matches[2, column] = in_record / total
        matches[3, column] = (found == found[best]).sum()
        matches[4, column] = best


@compiled
def _mark_best(
    compared: Ints, starts: Ints, stems: Ints, weights: Floats, first_use: Ints, sentences: Ints, matches: Floats
) -> None:
    """Fills `is_best`. "Portal hypertension" has a better use for "hypertension" than the plain code has."""
    best_fit_of_stem = np.full(len(weights), -np.inf)
    fits = np.zeros(len(compared))
    heaviest = np.full(len(compared), -1)
    for column, description in enumerate(compared):
        if description < 0:
            continue
        weight, share, sentence = matches[0, column], matches[1, column], matches[4, column]
        fits[column] = weight - _COST_OF_MISSING * (weight / share - weight)
        for stem in stems[starts[description] : starts[description + 1]]:
            if sentence in sentences[first_use[stem] : first_use[stem + 1]]:
                best_fit_of_stem[stem] = max(best_fit_of_stem[stem], fits[column])
                if heaviest[column] < 0 or weights[stem] > weights[heaviest[column]]:
                    heaviest[column] = stem
    for column, stem in enumerate(heaviest):
        matches[5, column] = stem >= 0 and fits[column] >= best_fit_of_stem[stem] - 1e-9
