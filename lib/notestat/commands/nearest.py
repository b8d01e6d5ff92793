"""`notestat nearest`."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from notestat.errors import InputError
from notestat.inputs.sources import existing
from notestat.pipeline.vectors import open_vectors, reading_of, rules_of
from notestat.report.vectors.summary import nearest_summary
from notestat.runs.command import Topic, command
from notestat.runs.options import Encoding, FolderGiven
from notestat.runs.result import Result
from notestat.runs.settings import Options
from notestat.store.location import Location
from notestat.store.run_folder import Record, read_record, read_table
from notestat.text.tokenizer import Tokenizer, TokenRules

_PMI = "pmi.parquet"


class NearestSettings(Options):
    by_position: ClassVar = ("vectors", "word")

    vectors: FolderGiven = Field(description="A file of vectors, or the folder of an embed, reembed or pmi run.")
    word: str = Field(min_length=1, description="A word, or a term of several in quotes.")
    top: int = Field(10, ge=1, description="How many neighbours to show.")
    encoding: Encoding = "utf-8"


@dataclass(frozen=True, repr=False, eq=False)
class NearestResult(Result):
    """`neighbors` has `word` and `cosine`; from a pmi run, `group`, `word`, `n_patients`, `pmi` and its interval."""

    neighbors: pd.DataFrame

    def summary(self) -> str:
        return nearest_summary(self.record, self.folder, self.neighbors)


@command(NearestSettings, Topic.VECTORS, is_step=False)
def nearest(settings: NearestSettings) -> NearestResult:
    """Show a word's neighbours: by the cosine of their vectors, or by their PMI with it."""
    place = existing(settings.vectors, "vectors")
    record = read_record(place) if place.is_folder() else {"files": []}
    words, neighbors = _by_pmi(settings, place, record) if _PMI in record["files"] else _by_cosine(settings)
    about = {"word": settings.word, "read_as": words, "warnings": record.get("warnings", []), "files": []}
    return NearestResult(str(place), about, neighbors)


def _by_cosine(settings: NearestSettings) -> tuple[list[str], pd.DataFrame]:
    vectors = open_vectors(settings.vectors, settings.encoding).vectors
    (own,), (direction,) = vectors.rows_of([settings.word]), vectors.directions_of([settings.word])
    if not own:
        raise _unknown(settings, vectors.rules or TokenRules(stem=False), vectors.words)
    if np.isnan(direction).any():
        raise InputError(f"The vector of {settings.word!r} is all zeros. It has no direction. Try another word.")
    rows, cosines = vectors.nearest_to(direction, settings.top, but=own)
    found = pd.DataFrame({"word": [vectors.words[row] for row in rows], "cosine": cosines})
    return [vectors.words[row] for row in own], found


def _by_pmi(settings: NearestSettings, folder: Location, record: Record) -> tuple[list[str], pd.DataFrame]:
    rules, pmi = rules_of(reading_of(record["settings"])), read_table(folder, record, _PMI)
    assert pmi is not None
    stems, *anchors = Tokenizer(rules).read_terms([settings.word, *record["settings"]["anchor"]])
    known = list(pmi.word.unique())
    if stems in anchors:
        stems = [record["anchor"]["token"]]
    elif (typed := settings.word.lower()) in known and not set(stems) <= set(known):
        stems = [typed]  # a stem from a table, which stemming again would shorten
    if len(stems) > 1:
        raise InputError(
            f"{settings.word!r} is {len(stems)} words, and a PMI is of one word with another. Give one word, or run "
            "pmi with this term as its --anchor."
        )
    if not stems or stems[0] not in known:
        raise _unknown(settings, rules, known)
    rows = pmi[(pmi.word == stems[0]) & (pmi.context != stems[0])]
    best = (
        rows.sort_values(["group", "pmi", "context"], ascending=[True, False, True]).groupby("group").head(settings.top)
    )
    shown = best[["group", "context", "n_patients", "pmi", "ci_low", "ci_high"]].rename(columns={"context": "word"})
    return stems, shown.reset_index(drop=True)


def _unknown(settings: NearestSettings, rules: TokenRules, known: Iterable[str]) -> InputError:
    """Every word that it offers is in a file that was made to be passed on."""
    spellings = dict.fromkeys(word.lower() for word in known)
    (words,) = Tokenizer(rules).read_terms([settings.word])
    missing = [word for word in words if word not in spellings]
    near = dict.fromkeys(match for word in missing for match in get_close_matches(word, spellings, 5, cutoff=0.7))
    reason = "It is too rare, or is spelled otherwise" if missing else "Stop words and bare numbers are not kept"
    offer = f"Near spellings: {', '.join(near)}." if near else "Try another word."
    return InputError(f"{settings.word!r} is not in {settings.vectors}. {reason}. {offer}")
