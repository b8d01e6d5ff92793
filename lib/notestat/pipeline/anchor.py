"""The anchor's side of a run: that it occurs, and its largest and smallest PMIs."""

from collections.abc import Callable
from difflib import get_close_matches

import pandas as pd
import regex

from notestat.errors import InputError
from notestat.pipeline.tokens import Corpus
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.schema import ANCHOR_COLUMNS
from notestat.spark.stages.vocabulary import count_spellings
from notestat.spark.transfer import driver
from notestat.store.run_folder import Record
from notestat.text.anchors import Anchor
from notestat.text.tokens import Word

_ROWS_AN_END = 10
_LIKENESS = 0.7


def check_anchor_occurs(run: Run, corpus: Corpus, anchor: Anchor, min_patients: int) -> None:
    absent = next((term for i, term in enumerate(anchor.terms) if not corpus.anchor_hits[i]), None)
    if absent is None:
        return
    typed = regex.findall(r"[\w/]+", absent.lower())

    def is_near(word: Word) -> bool:
        return bool(get_close_matches(word.spelling.lower(), typed, cutoff=_LIKENESS))

    patients = _spellings(run, corpus, typed, is_near).groupby("spelling").n_patients.sum()
    common = list(patients.index[patients >= min_patients])
    near = [
        match for word in typed if word not in common for match in get_close_matches(word, common, cutoff=_LIKENESS)
    ]
    offer = f"Near spellings: {', '.join(dict.fromkeys(near))}." if near else "Check its spelling, or try fewer words."
    raise InputError(
        f"The anchor {absent!r} occurs nowhere in the {corpus.whose}notes. It has no pairs to report. {offer}"
    )


def anchor_table(run: Run, corpus: Corpus, anchor: Anchor, pmi: pd.DataFrame, min_patients: int) -> pd.DataFrame:
    """The rows of `pmi` at both ends of the anchor's, by group, each with its context's commonest `spelling`."""
    rows = pmi[pmi.word == anchor.token].sort_values(["group", "pmi", "context"], ascending=[True, False, True])
    by_group = rows.groupby("group")
    from_top, from_bottom = by_group.cumcount(), by_group.cumcount(ascending=False)
    is_largest = (from_top < _ROWS_AN_END) & (from_top <= from_bottom)
    is_smallest = from_bottom < _ROWS_AN_END
    rows = rows.assign(end=is_largest.map({True: "largest", False: "smallest"}))[is_largest | is_smallest]

    stems = frozenset(rows.context)
    spellings = _spellings(run, corpus, stems, lambda word: word.stem in stems)
    # A common stem can have a spelling that is one patient's name.
    shown = spellings[spellings.n_patients >= min_patients].sort_values(
        ["n_tokens", "spelling"], ascending=[False, True]
    )
    commonest = shown.groupby(["group", "stem"]).spelling.first()
    groups = corpus.notes.census.group_names
    keys = zip(rows.group.map(groups.index), rows.context, strict=True)
    rows = rows.assign(spelling=pd.Series([commonest.get(key) for key in keys], rows.index, object))
    return rows[ANCHOR_COLUMNS].astype({"end": object}).reset_index(drop=True)


def anchor_record(anchor: Anchor, words: pd.DataFrame, groups: tuple[str, ...], min_patients: int) -> Record:
    """The anchor's own probability in each group. `words` are its rows of the word estimates."""
    shown = {name: dict.fromkeys(["n_patients", "prob", "prob_se"]) for name in groups}
    for row in words[words.n_patients >= min_patients].itertuples():
        shown[groups[row.group]] = {"n_patients": row.n_patients, "prob": row.prob, "prob_se": row.prob_se}
    return {"token": anchor.token, "groups": shown}


def _spellings(run: Run, corpus: Corpus, about: object, wanted: Callable[[Word], bool]) -> pd.DataFrame:
    inputs = [corpus.stage, wanted.__name__, about]
    stage = spark_stage(run, "spellings", "Finding spellings", inputs, lambda: count_spellings(corpus.batches, wanted))
    return driver.collect(stage, "spellings")
