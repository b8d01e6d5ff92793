"""The anchor's side of a run: that it occurs, and its largest and smallest PMIs."""

from collections.abc import Callable
from difflib import get_close_matches

import pandas as pd
import regex

from notestat.disclosure import MinCellSize
from notestat.errors import InputError
from notestat.groups import Groups
from notestat.pipeline.tokens import Corpus
from notestat.run_record import AnchorRecord, AnchorUse
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.schema import ANCHOR_COLUMNS
from notestat.spark.stages.vocabulary import count_spellings
from notestat.spark.transfer import driver
from notestat.text.anchors import Anchor
from notestat.text.tokens import Word

_ROWS_AT_EACH_END = 10
_MIN_LIKENESS = 0.7


def check_anchor_occurs(run: Run, corpus: Corpus, anchor: Anchor) -> None:
    """Warn of each synonym that occurs nowhere, and refuse an anchor of which none occurs."""
    absent = [term for place, term in enumerate(anchor.terms) if not corpus.anchor_hits[place]]
    if not absent:
        return
    terms = " = ".join(map(repr, absent))
    nowhere = f"occurs nowhere in the {corpus.whose}notes"
    near = _near_spellings(run, corpus, absent)
    advice = f"Near spellings: {', '.join(near)}." if near else "Check its spelling, or try fewer words."
    if len(absent) == len(anchor.terms):
        raise InputError(f"The anchor {terms} {nowhere}. It has no pairs to report. {advice}")
    run.warn(f"The anchor's synonym {terms} {nowhere}, so it adds nothing. {advice}")


def anchor_table(run: Run, corpus: Corpus, anchor: Anchor, pmi: pd.DataFrame) -> pd.DataFrame:
    """The rows of `pmi` at both ends of the anchor's, by group, each with its context's commonest `spelling`."""
    rows = pmi[pmi.word == anchor.token]
    rows = rows.sort_values(["group", "pmi", "context"], ascending=[True, False, True])
    from_top = rows.groupby("group").cumcount()
    from_bottom = rows.groupby("group").cumcount(ascending=False)
    is_largest = (from_top < _ROWS_AT_EACH_END) & (from_top <= from_bottom)
    is_smallest = from_bottom < _ROWS_AT_EACH_END
    rows = rows.assign(end=is_largest.map({True: "largest", False: "smallest"}))
    rows = rows[is_largest | is_smallest]

    commonest = _commonest_spellings(run, corpus, frozenset(rows.context))
    groups = rows.group.map(corpus.notes.groups.names.index)
    spellings = [commonest.get(key) for key in zip(groups, rows.context, strict=True)]
    rows = rows.assign(spelling=pd.Series(spellings, rows.index, object))
    return rows[ANCHOR_COLUMNS].astype({"end": object}).reset_index(drop=True)


def anchor_record(anchor: Anchor, estimates: pd.DataFrame, groups: Groups, min_cell_size: MinCellSize) -> AnchorRecord:
    """The anchor's own probability in each group. `estimates` are its rows of the word estimates."""
    n_patients = estimates.set_index("group").n_patients.reindex(range(len(groups)), fill_value=0)
    # The vocabulary has the groups' total.
    has_shareable_counts = min_cell_size.allows_parts(n_patients.to_frame().T).item()
    uses = {name: AnchorUse(n_patients=None, prob=None, prob_se=None) for name in groups.names}
    for row in min_cell_size.shareable_rows(estimates).itertuples():
        count = row.n_patients if has_shareable_counts else None
        uses[groups.names[row.group]] = AnchorUse(n_patients=count, prob=row.prob, prob_se=row.prob_se)
    return AnchorRecord(token=anchor.token, groups=uses)


def _near_spellings(run: Run, corpus: Corpus, terms: list[str]) -> list[str]:
    """The shareable spellings that are like a word of `terms`."""
    typed = regex.findall(r"[\w/]+", " ".join(terms).lower())

    def is_near(word: Word) -> bool:
        return bool(get_close_matches(word.spelling.lower(), typed, cutoff=_MIN_LIKENESS))

    spellings = _spellings(run, corpus, typed, is_near).groupby("spelling")[["n_patients"]].sum()
    shareable = list(run.settings.min_cell_size.shareable_rows(spellings).index)
    unknown = [word for word in typed if word not in shareable]
    near = [match for word in unknown for match in get_close_matches(word, shareable, cutoff=_MIN_LIKENESS)]
    return list(dict.fromkeys(near))


def _commonest_spellings(run: Run, corpus: Corpus, stems: frozenset[str]) -> pd.Series:
    """By group and stem. A common stem can have a spelling that is one patient's name, so each must be shareable."""
    spellings = _spellings(run, corpus, stems, lambda word: word.stem in stems)
    spellings = run.settings.min_cell_size.shareable_rows(spellings)
    commonest_first = spellings.sort_values(["n_tokens", "spelling"], ascending=[False, True])
    return commonest_first.groupby(["group", "stem"]).spelling.first()


def _spellings(run: Run, corpus: Corpus, sought: object, is_wanted: Callable[[Word], bool]) -> pd.DataFrame:
    """`sought` stands for `is_wanted` in the stage's fingerprint."""
    inputs = [corpus.stage, is_wanted.__name__, sought]
    stage = spark_stage(
        run, "spellings", "Finding spellings", inputs, lambda: count_spellings(corpus.batches, is_wanted)
    )
    return driver.collect(stage, "spellings")
