"""VECTORS, as the commands take it and as `embed` and `reembed` leave it: a file, or a run folder."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from notestat.attrition import Attrition, Exclusion, attrition
from notestat.errors import InputError, RunError
from notestat.inputs.formats.vector_files import read_vector_file
from notestat.inputs.sources import existing
from notestat.pipeline.subwords import SUBWORDS, read_subwords, write_subwords
from notestat.report.vectors.records import Hyperparameters, Provenance, TokenizerRecord, VectorsRecord
from notestat.runs.result import Result
from notestat.runs.run import Run
from notestat.store.location import Location
from notestat.store.run_folder import RECORD, locate, read_record
from notestat.store.vector_file import VECTORS, write_vectors
from notestat.text.tokenizer import TokenRules
from notestat.vectors.word_vectors import WordVectors

RUN_FOLDERS_ARE_UTF8 = "a run folder is always read as UTF-8"


@dataclass(frozen=True)
class VectorSet:
    """A set of vectors as it was read."""

    vectors: WordVectors
    about: Provenance
    n_repeated: int = 0  # rows left out, since an earlier one has their word
    warnings: list[str] = field(default_factory=list)  # which hold for any result from these vectors
    has_subwords: bool = False  # whether its run kept any; `vectors` has them if they were asked for, and at hand

    @property
    def counts(self) -> Attrition:
        n_read = len(self.vectors.words) + self.n_repeated
        return attrition(n_read, {Exclusion.REPEATED_WORD: self.n_repeated})

    def subword_warnings(self, name: object) -> list[str]:
        """For a set that was opened with its subwords."""
        if self.vectors.subwords or not self.has_subwords:
            return []
        return [
            f"The subwords of {name} are not at hand, so a word that it lacks has no vector. They are in "
            f"{SUBWORDS}, which stays behind when a folder is shared."
        ]


@dataclass(frozen=True, repr=False, eq=False)
class VectorsResult(Result):
    """A run that wrote vectors."""

    _other_files = (VECTORS, SUBWORDS)
    _offers: ClassVar[Mapping[str, str]] = {"vectors": ""}

    @cached_property
    def vectors(self) -> pd.DataFrame:
        """A row a word, the most frequent first, and a column a dimension."""
        vectors = open_vectors(self.folder).vectors
        return pd.DataFrame(vectors.matrix, pd.Index(vectors.words, name="word"))


def open_vectors(path: str, encoding: str = "utf-8", *, with_subwords: bool = False) -> VectorSet:
    """The vectors of a run folder, or of a file in that `encoding`. Only a fastText run has subwords."""
    place = existing(path, "vectors")
    return _open_run(place, with_subwords) if place.is_folder() else _open_file(place, encoding)


def encode_terms(encoder_name: str, terms: Iterable[str]) -> VectorSet:
    """A pretrained encoder's vector for each whole term, under the key by which `WordVectors` will look for it."""
    from notestat.neural.encoder import Encoder  # needs the `bert` extra

    term_by_key = {"_".join(term.lower().split()): term for term in sorted(terms)}
    matrix = Encoder(encoder_name).encode(list(term_by_key.values()))
    provenance = Provenance(recipe={"method": "pretrained"}, source=None, reading=None)
    return VectorSet(WordVectors(list(term_by_key), matrix), provenance)


def write_vector_set(
    run: Run,
    vectors: WordVectors,
    *,
    hyperparameters: Hyperparameters,
    tokenizer: TokenizerRecord | None,
    source_digest: str | None,
    warnings: list[str],
) -> VectorsRecord:
    """run.json's `vectors`, once they are written. Later runs that read them repeat the `warnings`."""
    if not np.isfinite(vectors.matrix).all():
        raise RunError("Some of the vectors came out infinite or NaN, so none were written. Try another --method.")
    digest = vectors.digest()
    with run.progress.step("Writing the vectors"):
        write_vectors(run.writer.place_for(VECTORS), vectors.words, vectors.matrix)
        if vectors.subwords:
            write_subwords(run.writer.place_for(SUBWORDS), vectors.subwords, digest)
    written = VectorsRecord(
        words=len(vectors.words),
        dim=vectors.dim,
        digest=digest,
        recipe=hyperparameters,
        source=source_digest,
        reading=tokenizer,
        warnings=warnings,
    )
    if vectors.subwords:
        written["subwords"] = len(vectors.subwords.buckets)
    return written


def tokenizer_record(settings: Mapping[str, Any]) -> TokenizerRecord:
    """What it takes to read a term as a run with these settings read its notes."""
    record = TokenizerRecord(
        tokenizer=settings["tokenizer"],
        stem=settings["stem"],
        language=settings["language"],
        default_stop_words=settings["stop_words"] is None,
    )
    if settings.get("assertions", "ignore") != "ignore":
        record["assertions"] = settings["assertions"]
    return record


def rules_of(record: TokenizerRecord) -> TokenRules:
    """The rules by which to read a term. Where the run had a stop list of its own, no word is a stop word."""
    stop_words = None if record["default_stop_words"] else frozenset[str]()
    assertions = record.get("assertions", "ignore")
    return TokenRules(record["tokenizer"], record["stem"], record["language"], stop_words, assertions=assertions)


def _open_run(folder: Location, with_subwords: bool) -> VectorSet:
    record = read_record(folder)
    file = locate(folder, record, VECTORS)
    if file is None:
        raise InputError(
            f"{folder} is a {record['command']} run, which has no {VECTORS}. Give a file of vectors, or the folder "
            "of an embed or reembed run."
        )
    vector_set = _open_file(file, "utf-8")
    written: VectorsRecord = record["vectors"]
    if vector_set.vectors.digest() != written["digest"]:
        raise InputError(
            f"{file} is not as its run wrote it, so {RECORD} no longer describes it. Give the file itself, not "
            "its folder."
        )
    rules = rules_of(written["reading"]) if written["reading"] else None
    subwords_file = locate(folder, record, SUBWORDS) if with_subwords else None
    subwords = read_subwords(subwords_file, written["digest"]) if subwords_file else None
    return VectorSet(
        vectors=replace(vector_set.vectors, rules=rules, subwords=subwords),
        about=Provenance(recipe=written["recipe"], source=written["source"], reading=written["reading"]),
        n_repeated=vector_set.n_repeated,
        warnings=written.get("warnings", record["warnings"]),
        has_subwords="subwords" in written,
    )


def _open_file(file: Location, encoding: str) -> VectorSet:
    rows = read_vector_file(file, encoding)
    warnings = []
    if _are_misread_utf8(rows.words, encoding):
        warnings.append(
            f"{file} was read as {encoding}, as --encoding says, but seems to be UTF-8. Its words with accents are "
            "garbled, and match no others. Save all the text files as UTF-8, and leave out --encoding."
        )
    unknown = Provenance(recipe=None, source=None, reading=None)
    return VectorSet(WordVectors(rows.words, rows.matrix), unknown, rows.n_repeated, warnings)


def _are_misread_utf8(words: list[str], encoding: str) -> bool:
    """Whether the words' bytes spell other words in UTF-8, which text in another encoding hardly ever does.

    One --encoding serves all of a command's files, and published vectors are UTF-8 whatever the others are.
    """
    as_read = " ".join(word for word in words if not word.isascii())
    try:
        return as_read.encode(encoding).decode("utf-8-sig") != as_read.removeprefix("\ufeff")
    except UnicodeError:
        return False
