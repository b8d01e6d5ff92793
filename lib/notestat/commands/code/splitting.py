"""Which records train, validate and test: as the user fixes it, or else as drawn."""

from typing import NamedTuple

import pandas as pd

from notestat.coding import splits
from notestat.coding.labels import RECORD_KEYS, draw_splits
from notestat.commands.code.labelling import Labelling
from notestat.commands.code.settings import ID_LISTS, CodeSettings
from notestat.commands.code.sources import Sources
from notestat.errors import InputError
from notestat.inputs.tables.id_lists import read_id_list
from notestat.pipeline.supervised import warn_of_split_column
from notestat.report.supervised.records import SplitSource
from notestat.runs.run import Run


class Split(NamedTuple):
    of_records: pd.Series  # by RECORD_KEYS; a record may be missing
    source: SplitSource


def read_id_lists(settings: CodeSettings, sources: Sources) -> dict[str, splits.IdList]:
    """The lists that were given, by the part of the split. A saved model needs only the test's."""
    lists = {}
    for split, option in ID_LISTS.items():
        given = getattr(settings, option)
        if given is not None and (split == "test" or not settings.model):
            lists[split] = read_id_list(given, f"{split} ids", sources.unit, settings.patient_col, settings.encoding)
    return lists


def choose_split(run: Run, settings: CodeSettings, sources: Sources, labelling: Labelling) -> Split:
    seed = settings.seed if settings.split_seed is None else settings.split_seed
    fixed = fixed_split(run, settings, sources, labelling)
    if fixed is None:
        return Split(draw_splits(labelling.labels, seed), "drawn")
    of_labelled = fixed[fixed.index.isin(pd.MultiIndex.from_frame(labelling.labels[RECORD_KEYS]))]
    for split in ("train", "test"):
        check_has_records(of_labelled, split)
    if (of_labelled == "validation").any():
        run.warn_unused("split_seed", because="the split is fixed")
        chosen = Split(of_labelled, "fixed")
    else:
        chosen = Split(splits.with_validation(of_labelled, seed), "fixed_test")
    _warn_of_shared_patients(run, chosen.of_records)
    return chosen


def fixed_split(run: Run, settings: CodeSettings, sources: Sources, labelling: Labelling) -> pd.Series | None:
    """Each record's part by the user's lists or column, or None if there is neither."""
    lists = read_id_lists(settings, sources)
    if lists or settings.draw_split:
        instead = "The lists of ids go before it." if lists else "--draw-split passes over it."
        for role, table in {"notes": sources.notes, **sources.code_tables}.items():
            warn_of_split_column(run, table, role, instead)
    if lists:
        by_lists, warnings = splits.splits_of_lists(labelling.n_notes.index, lists, sources.unit)
        run.warn(*warnings)
        return by_lists
    if not labelling.split_cells:
        return None
    tables, cells = zip(*labelling.split_cells, strict=True)
    column = tables[0].describe_column("split") + "".join(f", with that of {table.shown}," for table in tables[1:])
    of_records = pd.concat(cells).join(labelling.n_notes, on=RECORD_KEYS, how="inner")
    return splits.splits_of_column(of_records[[*RECORD_KEYS, "split"]], column)


def check_has_records(of_records: pd.Series, split: str) -> None:
    if not (of_records == split).any():
        raise InputError(
            f"The given split has no record with a code in its part '{split}'. That part is needed. Correct the "
            "column or the lists of ids. --draw-split passes over a column named split."
        )


def _warn_of_shared_patients(run: Run, of_records: pd.Series) -> None:
    effects = {
        ("train", "test"): "That can flatter the test results, since a patient's records resemble each other.",
        ("validation", "test"): "That can flatter the test results a little.",
        ("train", "validation"): "That can mislead the choice of the threshold and the epoch.",
    }
    for (one, other), effect in effects.items():
        if n_shared := splits.count_shared_patients(of_records, one, other):
            patients = run.settings.min_cell_size.patients_in_words(n_shared)
            run.warn(f"The given split has {patients} in both {one} and {other}. It was followed as it is. {effect}")
