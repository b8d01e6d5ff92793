"""The anchor's side of a run: that it occurs, and its largest and smallest PMIs."""

import pandas as pd

from notestat.attrition import Exclusion
from notestat.disclosure import MinCellSize
from notestat.errors import InputError
from notestat.groups import Groups
from notestat.pipeline.spellings import near_spellings
from notestat.pipeline.tokens import Corpus
from notestat.run_record import AnchorRecord, AnchorUse
from notestat.runs.run import Run
from notestat.schema import ANCHOR_COLUMNS
from notestat.text.anchors import Anchor
from notestat.text.marks import split_mark

_ROWS_AT_EACH_END = 10


def check_anchor_occurs(run: Run, corpus: Corpus, anchor: Anchor) -> None:
    """Warn of each synonym that occurs nowhere, and refuse an anchor of which none occurs."""
    absent = [term for place, term in enumerate(anchor.terms) if not corpus.anchor_hits[place]]
    if not absent:
        return
    terms = " = ".join(map(repr, absent))
    nowhere = f"occurs nowhere in the {corpus.whose}notes"
    if corpus.rules.assertions != "ignore" and not any(split_mark(term)[0] for term in absent):
        nowhere += " with all its words affirmed"
    if corpus.counts[Exclusion.OTHER_SECTION]:
        nowhere += " within the chosen sections"
    if corpus.counts[Exclusion.TEMPLATE]:
        nowhere += " outside the templates, which are left out"
    near = near_spellings(run, corpus, absent)
    advice = f"Near spellings: {', '.join(near)}." if near else "Check its spelling, or try fewer words."
    if corpus.rules.assertions == "mark":
        advice += " For a negated term, write it as in no:diabetes."
    if len(absent) == len(anchor.terms):
        raise InputError(f"The anchor {terms} {nowhere}. It has no pairs to report. {advice}")
    run.warn(f"The anchor's synonym {terms} {nowhere}, so it adds nothing. {advice}")


def anchor_table(anchor: Anchor, pmi: pd.DataFrame, groups: Groups, spellings: pd.Series) -> pd.DataFrame:
    """The rows of `pmi` at both ends of the anchor's, by group, each with its context's commonest `spelling`.

    `spellings` are by group and stem.
    """
    rows = pmi[pmi.word == anchor.token]
    rows = rows.sort_values(["group", "pmi", "context"], ascending=[True, False, True])
    from_top = rows.groupby("group").cumcount()
    from_bottom = rows.groupby("group").cumcount(ascending=False)
    is_largest = (from_top < _ROWS_AT_EACH_END) & (from_top <= from_bottom)
    is_smallest = from_bottom < _ROWS_AT_EACH_END
    rows = rows.assign(end=is_largest.map({True: "largest", False: "smallest"}))
    rows = rows[is_largest | is_smallest]

    keys = zip(rows.group.map(groups.names.index), rows.context, strict=True)
    rows = rows.assign(spelling=pd.Series([spellings.get(key) for key in keys], rows.index, object))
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
