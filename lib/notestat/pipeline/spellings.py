"""Words as the notes spell them. A common stem can have a spelling that is one patient's name, so each is checked."""

from difflib import get_close_matches

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex

from notestat.disclosure import MinCellSize
from notestat.pipeline.tokens import Corpus
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.schema import Bools
from notestat.spark.stages.spellings import WordFilter, count_spellings
from notestat.spark.transfer import driver

_MIN_LIKENESS = 0.7


def spellings_of(run: Run, corpus: Corpus, stems: list[str]) -> pd.DataFrame:
    """`n_tokens` and `n_patients` by `group`, `stem` and `spelling`. Patients are counted until there are enough."""
    wanted = pa.array(stems, pa.string())

    def has_stem(words: pa.Table) -> Bools:
        return pc.is_in(words["stem"], wanted).to_numpy()

    return _count(run, corpus, ["stems", stems], has_stem)


def commonest_spellings(spellings: pd.DataFrame, by: list[str], min_cell_size: MinCellSize) -> pd.Series:
    """The commonest shareable spelling, indexed `by` stem, or by group and stem. `spellings` are `spellings_of`'s."""
    totals = spellings.groupby([*by, "spelling"], as_index=False)[["n_tokens", "n_patients"]].sum()
    commonest_first = min_cell_size.shareable_rows(totals).sort_values(
        ["n_tokens", "spelling"], ascending=[False, True]
    )
    return commonest_first.groupby(by).spelling.first()


def near_spellings(run: Run, corpus: Corpus, terms: list[str]) -> list[str]:
    """The shareable spellings that are like a word of `terms`."""
    typed = regex.findall(r"[\w/]+", " ".join(terms).lower())

    def is_near(words: pa.Table) -> Bools:
        spellings = words["spelling"].to_pylist()
        return np.array(
            [bool(get_close_matches(word.lower(), typed, cutoff=_MIN_LIKENESS)) for word in spellings], bool
        )

    counts = _count(run, corpus, ["near", typed], is_near).groupby("spelling")[["n_patients"]].sum()
    shareable = list(run.settings.min_cell_size.shareable_rows(counts).index)
    unknown = [word for word in typed if word not in shareable]
    near = [match for word in unknown for match in get_close_matches(word, shareable, cutoff=_MIN_LIKENESS)]
    return list(dict.fromkeys(near))


def _count(run: Run, corpus: Corpus, sought: object, is_wanted: WordFilter) -> pd.DataFrame:
    """`sought` stands for `is_wanted` in the stage's fingerprint."""
    enough = run.settings.min_cell_size.min_patients
    counts = count_spellings(corpus.batches, is_wanted, enough_patients=enough)
    stage = spark_stage(run, "spellings", "Finding spellings", [corpus.stage, sought, enough], lambda: counts)
    return driver.collect(stage, "spellings", "Lower --vocab-size.")
