"""`notestat similarity`."""

import posixpath
import re
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from notestat.errors import InputError
from notestat.inputs.cells import Decimal
from notestat.inputs.sources import existing
from notestat.inputs.tables.word_pairs import WordPairs, read_word_pairs
from notestat.neural.extras import check_extras
from notestat.pipeline.vectors import VectorSet, encode_terms, open_vectors
from notestat.report.vectors.findings import Similarities, before_and_after
from notestat.report.vectors.page import similarity_page
from notestat.report.vectors.summary import similarity_summary
from notestat.runs.command import Topic, command
from notestat.runs.options import EncoderName, Encoding, FolderGiven, InputFile, Several, TwoNames
from notestat.runs.result import Result
from notestat.runs.run import flow, start_run_old
from notestat.runs.settings import RunOptions
from notestat.schema import METRIC_COLUMNS, Floats
from notestat.store.location import Location
from notestat.store.run_folder import REPORT, Record, read_table
from notestat.vectors import evaluation as judging

_FILES = {
    "metrics": "metrics.csv",
    "comparisons": "comparisons.csv",
    "cosines": "cosines.parquet",
    "tsne": "tsne.parquet",
    "not_covered": "private/not_covered.csv",
}
_TERMS = ["term_1", "term_2"]
_PAIRS_TO_MAP = 20
_MAX_CANDIDATES = 2000


class SimilaritySettings(RunOptions):
    by_position: ClassVar = ("vectors",)

    vectors: Annotated[list[FolderGiven], Several] = Field(
        [], description="One or more files of vectors, or run folders."
    )
    pairs: Annotated[list[InputFile], Several] = Field(
        min_length=1, description="A file of pairs of terms, each with a score. Repeat the flag for several."
    )
    pretrained: Annotated[list[EncoderName], Several] = Field(
        [], description="A transformer encoder to judge too: a Hugging Face name or a folder. Repeat it for several."
    )
    term_cols: TwoNames = Field([], description="The two columns of terms, by name, or with no header by number.")
    score_col: str | None = Field(None, coerce_numbers_to_str=True, description="The column of scores, likewise.")
    decimal: Decimal | None = Field(None, description="The scores' decimal mark, where 1,250 leaves it open.")
    encoding: Encoding = "utf-8"

    @model_validator(mode="after")
    def _has_vectors(self) -> Self:
        if not self.vectors and not self.pretrained:
            raise InputError("No vectors were given. There is nothing to judge. Name some, or add --pretrained.")
        return self


@dataclass(frozen=True, repr=False, eq=False)
class SimilarityResult(Result):
    """The run folder's tables. `not_covered` is None for a folder that was passed on without `private/`."""

    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    cosines: pd.DataFrame
    tsne: pd.DataFrame
    not_covered: pd.DataFrame | None

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        return cls(str(folder), record, **{name: read_table(folder, record, file) for name, file in _FILES.items()})

    def _findings(self) -> Similarities:
        return Similarities(self.record, self.metrics, self.comparisons, self.cosines, self.tsne)

    def summary(self) -> str:
        return similarity_summary(self._findings(), self.folder)


@dataclass(frozen=True)
class _Measured:
    """All that is needed of a set of vectors, so that only one set is in memory at a time."""

    about: Record
    cosines: Floats  # of all the files' pairs, end to end
    directions: dict[str, Floats]  # of the terms that might be mapped
    warnings: list[str]


def open_pairs(settings: SimilaritySettings) -> dict[str, WordPairs]:
    check_extras(network=None, is_pretrained=bool(settings.pretrained), device="cpu")
    files = [existing(path, "pairs") for path in settings.pairs]
    choices = settings.model_dump(include={"term_cols", "score_col", "decimal", "encoding"})
    return {name: read_word_pairs(file, **choices) for name, file in zip(_short_names(files), files, strict=True)}


@command(SimilaritySettings, Topic.VECTORS, check=open_pairs)
def similarity(settings: SimilaritySettings) -> SimilarityResult:
    """Correlate the cosines of pairs of terms with people's scores, and compare sets of vectors by that."""
    datasets, places = open_pairs(settings), [existing(path, "vectors") for path in settings.vectors]
    paths = dict(zip(_short_names(places) if places else [], settings.vectors, strict=True))
    pairs = pd.concat([own.pairs.assign(dataset=name) for name, own in datasets.items()], ignore_index=True)
    pairs = pairs[["dataset", *_TERMS, "score"]]
    with start_run_old(settings, [REPORT, *_FILES.values()], [*places, *map(Location.parse, settings.pairs)]) as run:
        candidates = pairs[pairs.dataset == next(iter(datasets))].astype({"score": float})
        candidates = candidates.nlargest(_MAX_CANDIDATES, "score").query("term_1 != term_2")
        measured = {}
        for name, path in paths.items():
            with run.progress.step(f"Reading {name}"):
                measured[name] = _measure(open_vectors(path, settings.encoding), pairs, candidates)
        for name in settings.pretrained:
            with run.progress.step(f"Encoding the terms with {name}"):
                measured[name] = _measure(encode_terms(name, pairs[_TERMS].to_numpy().ravel()), pairs, candidates)
        cosines = pd.DataFrame({name: own.cosines for name, own in measured.items()})
        for name in datasets:
            judging.check_enough(name, pairs.score, cosines[pairs.dataset == name])

        sets, is_covered = {name: own.about for name, own in measured.items()}, cosines.notna().all(axis=1)
        with run.progress.step("Resampling the pairs"):
            tables = _judge(pairs[is_covered], cosines[is_covered], settings.seed)
        to_map = candidates[is_covered[candidates.index]].head(_PAIRS_TO_MAP)
        tables |= {"tsne": _maps(measured, to_map, settings.seed), "not_covered": _not_covered(pairs, cosines)}
        record = run.record(
            "similarity",
            sets=sets,
            datasets={name: _about(own, cosines[pairs.dataset == name]) for name, own in datasets.items()},
            warnings=list(dict.fromkeys(warning for own in measured.values() for warning in own.warnings)),
        )
        for name, file in _FILES.items():
            run.writer.write_table(file, tables[name])
        with run.progress.step("Drawing the report"):
            findings = SimilarityResult("", record, **tables)._findings()
            run.writer.write_text(REPORT, similarity_page(record, {"": findings}))
        return SimilarityResult(str(run.writer.folder), run.writer.finish(record), **tables)


def _short_names(places: list[Location]) -> list[str]:
    """Each path below the folder that holds them all, and with no suffix where that still tells them apart."""
    paths = ["/" + place.path.lstrip("/") for place in places]
    for at, path in enumerate(paths):
        if path in paths[:at]:
            raise InputError(f"{places[at]} is given twice. There is nothing to learn from that. Give it once.")
    folder = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    names = [posixpath.relpath(path, folder) for path in paths]
    bare = [re.sub(r"(?i)(?<=.)\.(txt|vec|bin|csv|tsv|xlsx)(\.(gz|bz2|lz4|zst))?$", "", name) for name in names]
    return bare if len(set(bare)) == len(bare) else names


def _measure(found: VectorSet, pairs: pd.DataFrame, candidates: pd.DataFrame) -> _Measured:
    vectors, terms = found.vectors, list(dict.fromkeys(candidates[_TERMS].to_numpy().ravel()))
    about = {
        "counts": flow(len(vectors.words) + found.n_repeated, repeated_word=found.n_repeated),
        "dim": vectors.matrix.shape[1],
        "digest": vectors.digest(),
        **{key: found.about[key] for key in ("recipe", "source")},
    }
    directions = dict(zip(terms, vectors.directions_of(terms), strict=True))
    return _Measured(about, judging.pair_cosines(vectors, pairs), directions, found.warnings)


def _judge(pairs: pd.DataFrame, cosines: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    metrics, comparisons = [], []
    for name, own in pairs.groupby("dataset", sort=False):
        own = own.sort_values([*_TERMS, "score"])  # so that the rows' order does not move the intervals
        values, differences = judging.evaluate(own.score, cosines.loc[own.index], seed)
        metrics.append(values.assign(model="cosine", variant="", seed=seed, dataset=name, split="all")[METRIC_COLUMNS])
        comparisons.append(differences.assign(dataset=name)[["dataset", *differences]])
    each_set = [pairs.assign(vectors=name, cosine=cosines[name]) for name in cosines]
    parts = {"metrics": metrics, "comparisons": comparisons, "cosines": each_set}
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


def _maps(measured: dict[str, _Measured], pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    terms = list(dict.fromkeys(pairs[_TERMS].to_numpy().ravel()))
    shown = before_and_after({name: own.about for name, own in measured.items()})
    rows = []
    for name in dict.fromkeys(name for names in shown for name in names) if len(terms) >= 4 else []:
        places = judging.tsne_map(np.array([measured[name].directions[term] for term in terms]), seed)
        rows += [(name, term, x, y) for term, (x, y) in zip(terms, places, strict=True)]
    return pd.DataFrame(rows, columns=["vectors", "term", "x", "y"]).astype({"x": float, "y": float})


def _not_covered(pairs: pd.DataFrame, cosines: pd.DataFrame) -> pd.DataFrame:
    """Private, since a user may have taken these terms from the notes, and they are the rare ones."""
    each_set = [pairs.loc[cosines[name].isna(), ["dataset", *_TERMS]].assign(vectors=name) for name in cosines]
    return pd.concat(each_set, ignore_index=True)


def _about(dataset: WordPairs, cosines: pd.DataFrame) -> Record:
    left_out = {"incomplete": dataset.n_incomplete, "not_covered": cosines.isna().any(axis=1).sum()}
    return {
        "pairs": flow(len(cosines) + dataset.n_incomplete, **left_out),
        "covered_by": {name: int(n) for name, n in cosines.count().items()},
        "columns": dataset.columns,
        "skipped_lines": dataset.skipped_lines,
    }
