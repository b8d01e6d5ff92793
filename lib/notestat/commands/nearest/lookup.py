"""A term's neighbours: by the cosine of their vectors, or by their PMI with it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd

from notestat.commands.nearest.settings import NearestSettings
from notestat.errors import InputError, plural
from notestat.pipeline.vectors import VectorSet, open_vectors, rules_of, tokenizer_record
from notestat.store.location import Location
from notestat.store.run_folder import Record, read_table
from notestat.text.tokenizer import Tokenizer, TokenRules

PMI = "pmi.parquet"
_MAX_SPELLINGS_A_WORD = 5


@dataclass(frozen=True)
class Lookup:
    read_as: list[str]  # the words that stand for the user's terms
    neighbors: pd.DataFrame
    warnings: list[str]


def by_cosine(settings: NearestSettings, source: Location) -> Lookup:
    vector_set = open_vectors(settings.vectors, settings.encoding, with_subwords=True)
    vectors = vector_set.vectors
    terms = settings.word
    for term, reading, direction in zip(terms, vectors.read(terms), vectors.directions_of(terms), strict=True):
        if not reading.is_covered:
            error = _unknown(term, source, vectors.term_rules, vectors.words)
            raise InputError(" ".join([str(error), *vector_set.subword_warnings(source)]))
        if np.isnan(direction).any():
            raise InputError(f"The vector of {term!r} is all zeros. It has no direction. Try another word.")
    return neighbours_of(terms, vector_set, settings.top)


def neighbours_of(terms: list[str], vector_set: VectorSet, n: int) -> Lookup:
    """The `n` entries that are nearest to the mean direction of those `terms` that have a vector."""
    vectors = vector_set.vectors
    readings = vectors.read(terms)
    own_rows = [row for reading in readings for row in reading.rows]
    unseen = [word for reading in readings for word in reading.unseen]
    total = np.nansum(vectors.directions_of(terms), axis=0)
    length = np.linalg.norm(total)
    rows, cosines = vectors.nearest_to(total / (length or 1), n if length else 0, but=own_rows)
    neighbors = pd.DataFrame({"word": [vectors.words[row] for row in rows], "cosine": cosines})

    warnings = list(vector_set.warnings)
    if unseen:
        n_words = plural(len(unseen), "word was", "words were")
        warnings.append(f"{n_words} scored by subwords, not being in the vectors: {', '.join(unseen)}.")
    for term, reading in zip(terms, readings, strict=True):
        if not reading.is_covered:
            warnings.append(f"{term!r} has no vector, so only terms that are spelled like it were looked for.")
    if vector_set.n_repeated:
        warnings.append(f"{plural(vector_set.n_repeated, 'row was', 'rows were')} left out for repeating a word.")
    return Lookup([vectors.words[row] for row in own_rows] + unseen, neighbors, warnings)


def by_pmi(settings: NearestSettings, folder: Location, record: Record) -> Lookup:
    if len(settings.word) > 1:
        raise InputError("Several terms were given, and a PMI is of one word with another. Give one at a time.")
    pmi = read_table(folder, record, PMI)
    assert pmi is not None
    stem = _find_stem(settings.word[0], folder, record, list(pmi.word.unique()))
    rows = pmi[(pmi.word == stem) & (pmi.context != stem)]
    ranked = rows.sort_values(["group", "pmi", "context"], ascending=[True, False, True])
    best = ranked.groupby("group").head(settings.top).reset_index(drop=True)
    neighbors = best[["group", "context", "n_patients", "pmi", "ci_low", "ci_high"]].rename(columns={"context": "word"})
    return Lookup([stem], neighbors, record["warnings"])


def _find_stem(term: str, folder: Location, record: Record, known: list[str]) -> str:
    """The one of a pmi run's `known` words that stands for `term`."""
    rules = rules_of(tokenizer_record(record["settings"]))
    tokenizer = Tokenizer(rules)
    (stems,) = tokenizer.read_terms([term])
    if stems in tokenizer.read_terms(record["settings"]["anchor"]):
        stems = [record["anchor"]["token"]]
    elif term.lower() in known and not set(stems) <= set(known):
        stems = [term.lower()]  # a stem from a table, which stemming again would shorten
    if len(stems) > 1:
        raise InputError(
            f"{term!r} is {len(stems)} words, and a PMI is of one word with another. Give one word, or run pmi with "
            "this term as its --anchor."
        )
    if not stems or stems[0] not in known:
        raise _unknown(term, folder, rules, known)
    return stems[0]


def _unknown(term: str, source: Location, rules: TokenRules, known: Iterable[str]) -> InputError:
    """The error for a term that is not there. Every word that it offers is from a shareable file."""
    spellings = dict.fromkeys(word.lower() for word in known)
    (words,) = Tokenizer(rules).read_terms([term])
    missing = [word for word in words if word not in spellings]
    near_spellings = []
    for word in missing:
        near_spellings += get_close_matches(word, spellings, _MAX_SPELLINGS_A_WORD, cutoff=0.7)
    reason = "It is too rare, or is spelled otherwise" if missing else "Stop words and bare numbers are not kept"
    fix = f"Near spellings: {', '.join(dict.fromkeys(near_spellings))}." if near_spellings else "Try another word."
    return InputError(f"{term!r} is not in {source}. {reason}. {fix}")
