"""The common sections of some notes, with their shares of the notes and of the words."""

import pandas as pd

from notestat.disclosure import MinCellSize
from notestat.report.data.inspect import SectionShare, SectionShares
from notestat.spark.transfer import driver
from notestat.spark.transfer.packing import unpack
from notestat.store.stages import Stage

_MAX_SECTIONS = 25
_MAX_HEADINGS = 10
_DECIMALS = 3


def section_shares(stage: Stage, min_cell_size: MinCellSize, *, is_estimate: bool) -> SectionShares | None:
    """The shares in a stage of `describe_text`, or None if too few patients' notes in its sample have words."""
    batches = driver.stream(stage, ["sampled_sections"], rows=64)
    parts = [unpack(cell).to_pandas() for rows in batches for cell in rows["sampled_sections"].drop_null()]
    if not parts:
        return None
    rows = pd.concat(parts, keys=range(len(parts)), names=["batch"]).reset_index("batch")
    if not min_cell_size.allows(rows.patient.nunique()):
        return None
    rows["note"] = rows.groupby(["batch", "note"]).ngroup()
    return SectionShares(
        is_estimate=is_estimate,
        sections=_commonest(rows, "section", min_cell_size, _MAX_SECTIONS),
        other_headings=_commonest(rows, "heading", min_cell_size, _MAX_HEADINGS),
        not_affirmed=round(float(rows.n_not_affirmed.sum() / rows.n_tokens.sum()), _DECIMALS),
    )


def _commonest(rows: pd.DataFrame, by: str, min_cell_size: MinCellSize, n_shown: int) -> dict[str, SectionShare]:
    """The shareable values of the column `by` that the most notes have."""
    totals = rows.groupby(by).agg(
        notes=("note", "nunique"), words=("n_tokens", "sum"), n_patients=("patient", "nunique")
    )
    shareable = totals[min_cell_size.shareable_labels(totals.index.to_series(), totals.n_patients)]
    commonest = shareable.sort_values(["notes", "words"], ascending=False, kind="stable").head(n_shown)
    shares = (commonest[["notes", "words"]] / [rows.note.nunique(), rows.n_tokens.sum()]).round(_DECIMALS)
    return {row.Index: SectionShare(notes=float(row.notes), words=float(row.words)) for row in shares.itertuples()}
