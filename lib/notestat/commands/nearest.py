"""`notestat nearest`."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd
from pydantic import Field

from notestat.errors import InputError, plural
from notestat.inputs.sources import existing
from notestat.pipeline.vectors import RUN_FOLDERS_ARE_UTF8, open_vectors, rules_of, tokenizer_record
from notestat.report.vectors.records import NearestRecord
from notestat.report.vectors.summary import nearest_summary
from notestat.runs.command import Topic, command
from notestat.runs.options import Encoding, FolderGiven
from notestat.runs.result import Result
from notestat.runs.settings import Options
from notestat.store.location import Location
from notestat.store.run_folder import Record, read_record, read_table
from notestat.text.tokenizer import Tokenizer, TokenRules

_PMI = "pmi.parquet"
_MAX_SPELLINGS_A_WORD = 5


class NearestSettings(Options):
    by_position = ("vectors", "word")

    vectors: FolderGiven = Field(description="A file of vectors, or the folder of an embed, reembed or pmi run.")
    word: str = Field(min_length=1, description="A word, or a term of several in quotes.")
    top: int = Field(10, ge=1, description="How many neighbours to show.")
    encoding: Encoding = "utf-8"


@dataclass(frozen=True, repr=False, eq=False)
class NearestResult(Result):
    """`neighbors` has `word` and `cosine`; from a pmi run, `group`, `word`, `n_patients`, `pmi` and its interval."""

    record: NearestRecord
    neighbors: pd.DataFrame

    def summary(self) -> str:
        return nearest_summary(self.record, self.folder, self.neighbors)


@dataclass(frozen=True)
class _Lookup:
    read_as: list[str]  # the words that stand for the user's term
    neighbors: pd.DataFrame
    warnings: list[str]


@command(NearestSettings, Topic.VECTORS, is_step=False)
def nearest(settings: NearestSettings) -> NearestResult:
    """Show a word's neighbours: by the cosine of their vectors, or by their PMI with it."""
    source = existing(settings.vectors, "vectors")
    run_record = read_record(source) if source.is_folder() else None
    if run_record and _PMI in run_record["files"]:
        lookup = _by_pmi(settings, source, run_record)
    else:
        lookup = _by_cosine(settings, source)

    warnings = list(lookup.warnings)
    if run_record and settings.changed("encoding"):
        warnings.append(f"--encoding had no effect, because {RUN_FOLDERS_ARE_UTF8}.")
    record = NearestRecord(word=settings.word, read_as=lookup.read_as, warnings=warnings, files=[])
    return NearestResult(str(source), record, lookup.neighbors)


def _by_cosine(settings: NearestSettings, source: Location) -> _Lookup:
    vector_set = open_vectors(settings.vectors, settings.encoding, with_subwords=True)
    vectors = vector_set.vectors
    (reading,) = vectors.read([settings.word])
    term_rows = reading.rows
    if not reading.is_covered:
        error = _unknown(settings.word, source, vectors.term_rules, vectors.words)
        raise InputError(" ".join([str(error), *vector_set.subword_warnings(source)]))
    (direction,) = vectors.directions_of([settings.word])
    if np.isnan(direction).any():
        raise InputError(f"The vector of {settings.word!r} is all zeros. It has no direction. Try another word.")

    rows, cosines = vectors.nearest_to(direction, settings.top, but=term_rows)
    neighbors = pd.DataFrame({"word": [vectors.words[row] for row in rows], "cosine": cosines})
    warnings = list(vector_set.warnings)
    if reading.unseen:
        n_words = plural(len(reading.unseen), "word was", "words were")
        warnings.append(f"{n_words} scored by subwords, not being in the vectors: {', '.join(reading.unseen)}.")
    if vector_set.n_repeated:
        warnings.append(f"{plural(vector_set.n_repeated, 'row was', 'rows were')} left out for repeating a word.")
    return _Lookup([vectors.words[row] for row in term_rows] + reading.unseen, neighbors, warnings)


def _by_pmi(settings: NearestSettings, folder: Location, record: Record) -> _Lookup:
    pmi = read_table(folder, record, _PMI)
    assert pmi is not None
    stem = _find_stem(settings.word, folder, record, list(pmi.word.unique()))
    rows = pmi[(pmi.word == stem) & (pmi.context != stem)]
    ranked = rows.sort_values(["group", "pmi", "context"], ascending=[True, False, True])
    best = ranked.groupby("group").head(settings.top).reset_index(drop=True)
    neighbors = best[["group", "context", "n_patients", "pmi", "ci_low", "ci_high"]].rename(columns={"context": "word"})
    return _Lookup([stem], neighbors, record["warnings"])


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
