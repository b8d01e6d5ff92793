"""The seeds' neighbours among the vectors, as the notes spell them, and the few that are the seeds' own concept.

Most are only related: in notes, hypertension is nearer to hyperlipidemia than to HTN.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from notestat.text.gaps import CONNECTORS
from notestat.text.marks import split_mark
from notestat.text.phrases import JOINER
from notestat.text.tokenizer import Tokenizer
from notestat.vectors.proposals import abbreviations, usage
from notestat.vectors.proposals.candidates import Candidate, Kind, stands_for
from notestat.vectors.proposals.spellings import Lexicon
from notestat.vectors.word_vectors import WordVectors

_N_NEIGHBOURS = 25
_MAX_SYNONYMS = 5
_GAP = 2  # synonyms stand apart: the next neighbour is this many times as far, by 1 - cosine
_MAX_SHARE_BESIDE = 0.05


@dataclass(frozen=True)
class Neighbour:
    seed: str
    spellings: list[str]  # the ways in which the notes might write it
    stands_apart: bool  # with the seed, from all other words


def neighbours_of(seed: str, vectors: WordVectors, lexicon: Lexicon) -> list[Neighbour]:
    """The nearest first; none for a seed that has no vector."""
    (reading,) = vectors.read([seed])
    (direction,) = vectors.directions_of([seed])
    if np.isnan(direction).any():
        return []
    rows, cosines = vectors.nearest_to(direction, _N_NEIGHBOURS, but=reading.rows)
    distances = 1 - cosines[: _MAX_SYNONYMS + 1]
    n_apart = int(max(np.flatnonzero(distances[1:] > _GAP * distances[:-1]) + 1, default=0))
    entries = [vectors.words[row] for row in rows]
    return [
        Neighbour(seed, _spellings(entry, vectors, lexicon), stands_apart=rank < n_apart)
        for rank, entry in enumerate(entries)
        if not split_mark(entry)[0]
    ]


def by_neighbour(neighbour: Neighbour, term: str, passages: pd.DataFrame, of_seed: pd.DataFrame) -> Iterator[Candidate]:
    """`term` is how the neighbour is usually written, and `of_seed` are the seed's passages."""
    seed = neighbour.seed
    for longer in [term, *abbreviations.longer_terms(passages)]:
        if stands_for(seed, longer):
            yield Candidate(longer, Kind.EXPANSION, seed, 0.6)
            return

    explains_seed = term in map(str.lower, usage.bracketed_after(of_seed))
    is_explained = seed.lower() in map(str.lower, [*usage.bracketed_after(passages), *usage.other_names(passages)])
    is_listed_with_seed = max(usage.share_beside(passages, seed), usage.share_beside(of_seed, term)) > _MAX_SHARE_BESIDE
    if explains_seed or is_explained or (neighbour.stands_apart and not is_listed_with_seed):
        yield Candidate(term, Kind.SYNONYM, seed, 0.8)


def _spellings(entry: str, vectors: WordVectors, lexicon: Lexicon) -> list[str]:
    """An entry holds stems, perhaps, and has lost the "of" of "shortness of breath"."""
    words = [_commonest_spelling(word, vectors, lexicon) for word in entry.lower().split(JOINER)]
    with_connector = [
        [*words[:place], connector, *words[place:]] for place in range(1, len(words)) for connector in CONNECTORS
    ]
    return [" ".join(each) for each in [words, *with_connector]]


def _commonest_spelling(word: str, vectors: WordVectors, lexicon: Lexicon) -> str:
    if vectors.term_rules.stem:
        alike = lexicon.counts[lexicon.counts.index.str.startswith(word[:-1])]
        has_stem = [stems == [word] for stems in Tokenizer(vectors.term_rules).read_terms(alike.index)]
        word = alike[has_stem].idxmax() if any(has_stem) else word
    return re.sub(r"^type(?=\d$)", "type ", word)  # which the tokenizer joined
