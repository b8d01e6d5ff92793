"""From a few seed terms to a list of the ways in which the notes write their concept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from notestat.errors import InputError
from notestat.schema import Floats
from notestat.vectors.proposals import candidates, neighbours, usage
from notestat.vectors.proposals.abbreviations import is_abbreviation, words_of
from notestat.vectors.proposals.candidates import Candidate, Kind
from notestat.vectors.proposals.spellings import Lexicon
from notestat.vectors.word_vectors import WordVectors

_MAX_AMBIGUOUS_LENGTH = 3  # an abbreviation so short is held to its case, unless the notes write it otherwise too
_MIN_LIKENESS_IN_ANY_CASE = 0.6
_UNKNOWN_LIKENESS = 0.6  # enough where the spelling says much, and for nothing else


class Probe(NamedTuple):
    term: str
    match_case: bool = False


# A sample of each probe's passages, as `before`, `match` and `after`. One that is in no note has no entry.
Passages = dict[Probe, pd.DataFrame]
PassageFinder = Callable[[list[Probe]], Passages]


class Proposal(NamedTuple):
    term: str
    match_case: bool
    kind: Kind
    source: str
    likeness: float


def propose(seeds: Sequence[str], vectors: WordVectors, lexicon: Lexicon, find: PassageFinder) -> list[Proposal]:
    """The seeds, and then the terms to add. `find` is called twice."""
    near = [neighbour for seed in seeds for neighbour in neighbours.neighbours_of(seed, vectors, lexicon)]
    probes = [Probe(seed, match_case) for seed in seeds for match_case in {False, is_abbreviation(seed)}]
    passages = find(sorted({*probes, *(Probe(term) for neighbour in near for term in neighbour.spellings)}))
    of_seeds = _passages_of_seeds(seeds, passages)

    contexts = usage.Contexts(vectors, lexicon.counts)
    judge = _Judge(contexts, contexts.of(pd.concat(of_seeds.values())))
    proposals = {_key(seed): judge.seed(seed, passages) for seed in seeds}

    possible = [each for each in _candidates(of_seeds, near, passages, lexicon) if not _holds_any(each.term, seeds)]
    passages = find(sorted({probe for candidate in possible for probe in _probes(candidate)})) if possible else {}
    for candidate in sorted(possible, key=lambda each: (each.needs is not None, each.min_likeness)):
        is_wanted = _key(candidate.term) not in proposals and (not candidate.needs or candidate.needs in proposals)
        if is_wanted and (proposal := judge.accepted(candidate, passages)):
            proposals[_key(candidate.term)] = proposal
    return list(proposals.values())


def _passages_of_seeds(seeds: Sequence[str], passages: Passages) -> dict[str, pd.DataFrame]:
    """Of the seeds that occur. One that was typed as an abbreviation is taken as written, if the notes write it so."""
    found = {}
    for seed in seeds:
        for probe in (Probe(seed), Probe(seed, is_abbreviation(seed))):
            if probe in passages:
                found[seed] = passages[probe]
    if not found:
        raise InputError(
            f"No note has {' or '.join(map(repr, seeds))}. Terms are proposed for being used as the seeds are. "
            "Check the spelling, or add a seed that the notes do use."
        )
    return found


def _candidates(
    of_seeds: dict[str, pd.DataFrame], near: list[neighbours.Neighbour], passages: Passages, lexicon: Lexicon
) -> list[Candidate]:
    found: list[Candidate] = []
    for seed, of_seed in of_seeds.items():
        found += candidates.by_name(seed, of_seed)
        if not is_abbreviation(seed):
            found += [*candidates.by_spelling(seed, lexicon), *candidates.by_letters(seed, of_seed, lexicon)]
    for neighbour in near:
        written = {term: passages[Probe(term)] for term in neighbour.spellings if Probe(term) in passages}
        if written and neighbour.seed in of_seeds:
            term = max(written, key=lambda term: len(written[term]))
            found += neighbours.by_neighbour(neighbour, term, written[term], of_seeds[neighbour.seed])
    return found


def _probes(candidate: Candidate) -> list[Probe]:
    """An abbreviation is sampled in capitals too, or AS would be lost among all the "as"."""
    in_capitals = [Probe(candidate.term.upper(), match_case=True)] if candidate.kind is Kind.ABBREVIATION else []
    return [Probe(candidate.term), *in_capitals]


def _key(term: str) -> str:
    return " ".join(words_of(term))


def _holds_any(term: str, seeds: Sequence[str]) -> bool:
    """Whether a seed would find all that the term does."""
    return any(f" {_key(seed)} " in f" {_key(term)} " for seed in seeds)


@dataclass(frozen=True)
class _Judge:
    contexts: usage.Contexts
    of_seeds: Floats

    def seed(self, seed: str, passages: Passages) -> Proposal:
        is_written_so = is_abbreviation(seed) and Probe(seed, match_case=True) in passages
        return Proposal(seed, is_written_so and self._needs_case(seed, passages), Kind.SEED, "", np.nan)

    def accepted(self, candidate: Candidate, passages: Passages) -> Proposal | None:
        if Probe(candidate.term) not in passages:
            return None
        own = passages[Probe(candidate.term)]
        if candidate.kind is Kind.ABBREVIATION:
            with_capitals = passages.get(_probes(candidate)[-1], own[own.match.map(is_abbreviation).astype(bool)])
            is_mostly_a_word = own.match.map(is_abbreviation).mean() < 0.5
            if is_mostly_a_word and not candidate.may_be_lower_case:  # such as TAPE, in a heading
                return None
            own = own if with_capitals.empty else with_capitals
        if len(own) < candidate.min_passages:
            return None
        likeness = self._likeness(own)
        if np.nan_to_num(likeness, nan=_UNKNOWN_LIKENESS) < candidate.min_likeness:
            return None

        written = own.match.mode()[0]
        is_a_heading = candidate.kind is not Kind.ABBREVIATION and len(written) > _MAX_AMBIGUOUS_LENGTH
        if is_a_heading or not is_abbreviation(written):
            return Proposal(candidate.term, False, candidate.kind, candidate.source, likeness)
        return Proposal(written, self._needs_case(written, passages), candidate.kind, candidate.source, likeness)

    def _needs_case(self, abbreviation: str, passages: Passages) -> bool:
        """Whether its letters in another case are likely to be another word."""
        in_any_case = passages.get(Probe(abbreviation), passages.get(Probe(abbreviation.lower())))
        others = in_any_case[in_any_case.match != abbreviation] if in_any_case is not None else pd.DataFrame()
        if others.empty:
            return len(abbreviation) <= _MAX_AMBIGUOUS_LENGTH
        return not self._likeness(others) >= _MIN_LIKENESS_IN_ANY_CASE

    def _likeness(self, passages: pd.DataFrame) -> float:
        return usage.likeness(self.contexts.of(passages), self.of_seeds)
