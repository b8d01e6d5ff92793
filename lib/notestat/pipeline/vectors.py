"""VECTORS, as the commands take it and as `embed` and `reembed` leave it: a file, or a run folder."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from notestat.errors import InputError, RunError
from notestat.inputs.formats.vector_files import read_vector_file
from notestat.inputs.sources import existing
from notestat.runs.result import Result
from notestat.runs.run import Run
from notestat.store.location import Location
from notestat.store.run_folder import RECORD, Record, locate, read_record
from notestat.store.vector_file import VECTORS, write_vectors
from notestat.text.tokenizer import TokenRules
from notestat.vectors.word_vectors import WordVectors


@dataclass(frozen=True)
class VectorSet:
    vectors: WordVectors
    n_repeated: int
    record: Record  # of the run that wrote them; empty for any other file

    @property
    def warnings(self) -> list[str]:
        return self.record.get("warnings", [])

    @property
    def about(self) -> Record:
        """As `write_vector_set` gave it."""
        return self.record.get("vectors", {"recipe": None, "source": None, "reading": None})


@dataclass(frozen=True, repr=False, eq=False)
class VectorsResult(Result):
    _other_files = (VECTORS,)
    _offers: ClassVar[Mapping[str, str]] = {"vectors": ""}

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        return cls(str(folder), record)

    @cached_property
    def vectors(self) -> pd.DataFrame:
        """A row a word, the most frequent first."""
        found = open_vectors(self.folder).vectors
        return pd.DataFrame(found.matrix, pd.Index(found.words, name="word"))


def open_vectors(path: str, encoding: str = "utf-8") -> VectorSet:
    place, record = existing(path, "vectors"), Record()
    if place.is_folder():
        record, encoding = read_record(place), "utf-8"
        if not (listed := locate(place, record, VECTORS)):
            raise InputError(
                f"{place} is a {record['command']} run, which has no {VECTORS}. Give a file of vectors, or the folder "
                "of an embed or reembed run."
            )
        place = listed
    file = read_vector_file(place, encoding)
    vectors = WordVectors(file.words, file.matrix)
    if record and vectors.digest() != record["vectors"]["digest"]:
        raise InputError(
            f"{place} is not as its run wrote it, so {RECORD} no longer describes it. Give the file itself, not "
            "its folder."
        )
    reading = record["vectors"]["reading"] if record else None
    return VectorSet(replace(vectors, rules=reading and rules_of(reading)), file.n_repeated, record)


def encode_terms(encoder_name: str, terms: Iterable[str]) -> VectorSet:
    """Each term as a whole, under the key by which `WordVectors` will look for it."""
    from notestat.neural.encoder import Encoder

    spellings = {"_".join(term.lower().split()): term for term in sorted(terms)}
    vectors = WordVectors(list(spellings), Encoder(encoder_name).encode(list(spellings.values())))
    return VectorSet(vectors, 0, {"vectors": {"recipe": {"method": "pretrained"}, "source": None}})


def write_vector_set(run: Run, vectors: WordVectors, recipe: Record, reading: Record | None, source: Any) -> Record:
    """Returns run.json's `vectors`. `recipe` holds the settings that shaped them, and `source` is a digest or None."""
    if not np.isfinite(vectors.matrix).all():
        raise RunError("Some of the vectors came out infinite or NaN, so none were written. Try another --method.")
    with run.progress.step("Writing the vectors"):
        write_vectors(run.writer.place_for(VECTORS), vectors.words, vectors.matrix)
    n_words, dim = vectors.matrix.shape
    sizes = {"words": n_words, "dim": dim, "digest": vectors.digest()}
    return sizes | {"recipe": recipe, "source": source, "reading": reading}


def reading_of(settings: Record) -> Record:
    """What it takes to read a term as a run read its notes. A user's stop list can hold names, and is not passed on."""
    kept = {name: settings[name] for name in ("tokenizer", "stem", "language")}
    return kept | {"default_stop_words": settings["stop_words"] is None}


def rules_of(reading: Record) -> TokenRules:
    stop_words = None if reading["default_stop_words"] else frozenset[str]()
    return TokenRules(reading["tokenizer"], reading["stem"], reading["language"], stop_words)
