"""How much of the text is copied, and how much is template: in all, by group and by note type."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd
from pyspark.sql import DataFrame

from notestat.disclosure import DEFAULT_MIN_PATIENTS, MinCellSize
from notestat.errors import InputError
from notestat.inputs.dates import read_days
from notestat.pipeline.copies import text_choice
from notestat.pipeline.notes import Notes
from notestat.run_record import RepeatedText, TextShares
from notestat.spark.stages.sentence_sample import collect_sample, mark_sample
from notestat.store.stages import Stage
from notestat.text.shares import Rates, SentenceSample

# From this share on, counting once narrows the intervals by much.
_MUCH_COPIED = 0.2
_MAX_TYPES = 12
_DECIMALS = 3


@dataclass(frozen=True)
class SampledNotes:
    """Notes, and the stage that holds their sample."""

    notes: Notes
    stage: Stage


def marked_for_sample(notes: Notes) -> DataFrame:
    """The notes' frame, with the column `sampled` in place of their dates and types."""
    return mark_sample(notes.frame, _rates_by_group(notes))


def repeated_text(
    parts: Sequence[SampledNotes], min_cell_size: MinCellSize, *, is_training: bool = False
) -> RepeatedText:
    """run.json's `counts.repeated_text`, for all `parts` together. With `is_training`, the first gave the templates."""
    notes = parts[0].notes
    selection = notes.selection
    has_models_templates = notes.training is not None and notes.training.templates == selection.templates
    record = RepeatedText(
        copies=selection.copies,
        templates=selection.templates,
        templates_of_training=is_training or has_models_templates,
        template_patients=selection.templates or DEFAULT_MIN_PATIENTS,
        is_estimate=any(rates.text < 1 for part in parts for rates in _rates_by_group(part.notes)),
        sampled_patients=None,
        ordered_by=None,
        all=None,
        groups={},
        note_types={},
        recommends_once=False,
    )
    sample = collect_sample([part.stage for part in parts])
    if sample is None:
        return record
    sample = _with_days(sample, notes)
    by_note = sample.tokens_by_note(
        min_patients=record["template_patients"], templates=text_choice(selection).templates
    )
    overall = _add_up(by_note.assign(everyone=True), "everyone").iloc[0]
    if not min_cell_size.allows(overall.n_patients):
        return record

    record["sampled_patients"] = by_note.patient[by_note.in_records > 0].nunique()
    record["ordered_by"] = _ordered_by(sample, notes)
    record["all"] = _as_shares(overall)
    record["groups"] = _by_group(by_note, notes, min_cell_size)
    record["note_types"] = _by_type(by_note, min_cell_size)
    # A saved model decides for itself.
    can_choose_once = selection.copies == "keep" and notes.training is None
    most_copied = max(shares["copied"] for shares in [_as_shares(overall), *record["groups"].values()])
    record["recommends_once"] = can_choose_once and most_copied >= _MUCH_COPIED
    return record


def _rates_by_group(notes: Notes) -> list[Rates]:
    analysed = notes.counts.analysed
    share_left = notes.n_notes / analysed.notes.sum()  # after index dates, or a split into training and test
    rates = []
    for name in notes.groups.names:
        # By name, since index dates can leave a group too small, and the others are then numbered anew.
        rows = analysed[analysed.group == notes.counts.groups.names.index(name)]
        if rows.empty:
            rates.append(Rates())
            continue
        group_rates = Rates.for_group(
            n_bytes=rows["bytes"].sum() * share_left,
            n_patients=rows.patients.sum(),
            largest_share=rows.notes_each.max() / rows.notes.sum(),
            n_groups=len(notes.groups),
        )
        rates.append(group_rates)
    return rates


def _with_days(sample: SentenceSample, notes: Notes) -> SentenceSample:
    """The sample with its dates read. Dates that cannot be read stop no run that does not need them."""
    cells = sample.notes.date.dropna().drop_duplicates()
    if cells.empty:
        return sample
    with suppress(InputError):
        day_of_cell = read_days(cells, "", notes.date_order).astype(float).set_axis(cells)
        days = sample.notes.day.fillna(sample.notes.date.map(day_of_cell))
        return replace(sample, notes=sample.notes.assign(day=days))
    return sample


def _ordered_by(sample: SentenceSample, notes: Notes) -> Literal["date", "note_id", "length"]:
    if sample.notes.day.notna().any():
        return "date"
    return "note_id" if "note_id" in notes.table.names else "length"


def _add_up(by_note: pd.DataFrame, key: str) -> pd.DataFrame:
    """The counts of tokens by `key`, and the `n_patients` behind whichever of the two shares has fewer."""
    totals = by_note.groupby(key)[["copied", "in_records", "template", "in_notes"]].sum()
    n_patients = [by_note[by_note[drawn] > 0].groupby(key).patient.nunique() for drawn in ("in_records", "in_notes")]
    return totals.assign(n_patients=pd.concat(n_patients, axis=1).reindex(totals.index).fillna(0).min(axis=1))


def _by_group(by_note: pd.DataFrame, notes: Notes, min_cell_size: MinCellSize) -> dict[str, TextShares]:
    totals = _add_up(by_note, "group")
    if len(notes.groups) == 1 or not min_cell_size.allows_parts(totals[["n_patients"]].T).item():
        return {}
    return {notes.groups.names[group]: _as_shares(row) for group, row in totals.iterrows() if row.n_patients}


def _by_type(by_note: pd.DataFrame, min_cell_size: MinCellSize) -> dict[str, TextShares]:
    """The shareable types that have the most text."""
    totals = _add_up(by_note, "note_type")
    if totals.empty:
        return {}
    shareable = totals[min_cell_size.shareable_labels(totals.index.to_series(), totals.n_patients)]
    # Rounded, since the last digits of a sum depend on the order of the rows.
    largest = shareable.in_notes.round().sort_values(ascending=False, kind="stable").head(_MAX_TYPES)
    return {note_type: _as_shares(shareable.loc[note_type]) for note_type in largest.index}


def _as_shares(tokens: pd.Series) -> TextShares:
    return TextShares(
        copied=round(float(tokens.copied / tokens.in_records), _DECIMALS),
        template=round(float(tokens.template / tokens.in_notes), _DECIMALS),
    )
