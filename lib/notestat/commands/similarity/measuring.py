"""Taking from each set of vectors what `similarity` needs of it, so that only one set is in memory at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from notestat.commands.similarity.settings import SimilaritySettings
from notestat.inputs.tables.word_pairs import TERMS
from notestat.pipeline.vectors import VectorSet, encode_terms, open_vectors
from notestat.report.vectors.records import SetRecord
from notestat.runs.run import Run
from notestat.schema import Bools, Floats
from notestat.vectors.evaluation import pair_cosines

_MAX_CANDIDATES = 2000


@dataclass(frozen=True)
class MeasuredSet:
    record: SetRecord
    cosines: Floats  # of all the files' pairs, end to end; NaN for one that is not covered
    directions: dict[str, Floats]  # of the terms that might be mapped
    unseen: list[set[str]]  # for each pair, its words that were scored by their subwords
    has_subwords: bool  # whether or not they were used

    @property
    def is_by_subwords(self) -> Bools:
        return np.array([bool(words) for words in self.unseen], bool)


def measure_sets(
    run: Run, settings: SimilaritySettings, paths: dict[str, str], pairs: pd.DataFrame
) -> dict[str, MeasuredSet]:
    """By name: the sets of vectors at `paths`, and then the pretrained encoders."""
    measured = {}
    for name, path in paths.items():
        with run.progress.step(f"Reading {name}"):
            vector_set = open_vectors(path, settings.encoding, with_subwords=settings.subwords)
            if settings.subwords:
                run.warn(*vector_set.subword_warnings(name))
            measured[name] = _measure(run, vector_set, pairs)
    for encoder in settings.pretrained:
        name = f"{encoder} (pretrained)" if encoder in paths else encoder
        with run.progress.step(f"Encoding the terms with {encoder}"):
            measured[name] = _measure(run, encode_terms(encoder, terms_of(pairs)), pairs)
    return measured


def map_candidates(pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs that might be mapped, if all the sets cover them: those of the first file, the highest score first."""
    first_file = pairs[pairs.dataset == pairs.dataset.iloc[0]] if len(pairs) else pairs
    highest = first_file.astype({"score": float}).nlargest(_MAX_CANDIDATES, "score")
    return highest[highest.term_1 != highest.term_2]


def terms_of(pairs: pd.DataFrame) -> list[str]:
    """The distinct terms, in the order of the rows."""
    return list(dict.fromkeys(pairs[TERMS].to_numpy().ravel()))


def _measure(run: Run, vector_set: VectorSet, pairs: pd.DataFrame) -> MeasuredSet:
    run.warn(*vector_set.warnings)
    vectors = vector_set.vectors
    record = SetRecord(
        counts=vector_set.counts,
        dim=vectors.dim,
        digest=vectors.digest(),
        recipe=vector_set.about["recipe"],
        source=vector_set.about["source"],
    )
    terms = terms_of(map_candidates(pairs))
    directions = dict(zip(terms, vectors.directions_of(terms), strict=True))
    cosines = pair_cosines(vectors, pairs)
    both_readings = zip(vectors.read(list(pairs.term_1)), vectors.read(list(pairs.term_2)), cosines, strict=True)
    unseen = [set() if np.isnan(cosine) else {*first.unseen, *second.unseen} for first, second, cosine in both_readings]
    return MeasuredSet(record, cosines, directions, unseen, vector_set.has_subwords)
