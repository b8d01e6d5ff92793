"""A split that the user fixes: by a column, or by lists of ids. Each becomes a Series by RECORD_KEYS."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from notestat.coding.labels import RECORD_KEYS
from notestat.errors import InputError, plural
from notestat.prediction.split import place_in_draw

_SPELLINGS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "validate", "dev", "development"),
    "test": ("test", "testing"),
}
_SPLIT_OF_SPELLING = {spelling: split for split, spellings in _SPELLINGS.items() for spelling in spellings}
_NO_VALUE = ("", "na", "n/a", "nan", "null", "none", "\\n")
_VALIDATION_SHARE = 1 / 8  # of the training patients, as in 7:2:1
_SHARE_THAT_IS_A_MATCH = 0.5


@dataclass(frozen=True)
class IdList:
    shown: str  # the file, for messages
    ids: pd.Index
    key: str | None  # one of RECORD_KEYS, where the file's header says whose ids they are
    n_lines_above: int = 0  # the first id, in a file with no header that we know

    def spelled_as(self, known: pd.Index) -> pd.Index:
        """The ids, where need be without the .0 that pandas adds to a number, or the .txt of a note's file."""
        return self.ids.where(self.ids.isin(known), self.ids.str.replace(r"\.(0|txt)$", "", regex=True))


def splits_of_column(cells: pd.DataFrame, column: str) -> pd.Series:
    """The split of each record that has one. `cells` has RECORD_KEYS and `split`, and `column` is for messages."""
    written = cells.split.fillna("").str.strip().str.lower()
    cells = cells.assign(split=written.map(_SPLIT_OF_SPELLING))[~written.isin(_NO_VALUE)]
    n_unknown = len(cells[cells.split.isna()].drop_duplicates(RECORD_KEYS))
    if n_unknown:
        raise InputError(
            f"{column} says neither train, validation nor test for {plural(n_unknown, 'record', 'records')}. A column "
            "of that name fixes the split. Correct it, or pass --draw-split to have one drawn."
        )
    splits = cells.drop_duplicates().set_index(RECORD_KEYS).split
    n_divided = len(splits.index[splits.index.duplicated()].unique())
    if n_divided:
        raise InputError(
            f"{column} puts {plural(n_divided, 'record', 'records')} in more than one part of the split. All the rows "
            "of a record must agree. Correct it, or choose a smaller --unit."
        )
    return splits


def splits_of_lists(records: pd.MultiIndex, lists: Mapping[str, IdList], unit: str) -> tuple[pd.Series, list[str]]:
    """The split of each listed one of `records`, and warnings. With no list for training, all others train."""
    splits = pd.Series(None, records, object)
    warnings = []
    for split, listed in lists.items():
        ids = records.get_level_values(_choose_key(records, listed, unit))
        wanted = listed.spelled_as(ids)
        is_listed = ids.isin(wanted)
        n_in_two = (is_listed & splits.notna()).sum()
        if n_in_two:
            raise InputError(
                f"{listed.shown} lists {plural(n_in_two, unit, f'{unit}s')} that another list has too. No record "
                "can be in two parts of the split. Correct the lists."
            )
        splits[is_listed] = split
        n_missing = (~wanted.isin(ids)).sum()
        if listed.n_lines_above:
            warnings.append(
                f"{plural(listed.n_lines_above, 'line', 'lines')} above the first id of {listed.shown} had none."
            )
        if n_missing:
            warnings.append(
                f"{n_missing:,} of the {len(listed.ids):,} ids in {listed.shown} have no notes here. Results may not "
                "be comparable with others on that split."
            )
    return (splits.dropna() if "train" in lists else splits.fillna("train")), warnings


def with_validation(splits: pd.Series, seed: int) -> pd.Series:
    """`splits` with some of the training patients drawn for validation."""
    patient_ids = splits.index.get_level_values("patient_id")
    patients = pd.DataFrame({"label": 0}, index=patient_ids[splits == "train"].unique())
    place = place_in_draw(patients, f"validation/{seed}")
    drawn = patients.index[place < max(round(_VALIDATION_SHARE * len(patients)), 1)]
    return splits.mask((splits == "train") & patient_ids.isin(drawn), "validation")


def count_shared_patients(splits: pd.Series, one: str, other: str) -> int:
    patient_ids = splits.index.get_level_values("patient_id")
    return len(patient_ids[splits == one].intersection(patient_ids[splits == other]))


def _choose_key(records: pd.MultiIndex, listed: IdList, unit: str) -> str:
    """Whether a list has the ids of patients or of records."""
    keys = [listed.key] if listed.key else RECORD_KEYS
    known = {key: records.get_level_values(key) for key in keys}
    shares = pd.Series({key: listed.spelled_as(ids).isin(ids).mean() for key, ids in known.items()})
    if not shares.any():
        whose = "patient" if unit == "patient" else f"patient or {unit}"
        raise InputError(
            f"No id in {listed.shown} is that of any {whose} here. Ids are compared as text: 007 is not 7. Check the "
            "list, and --unit if it lists encounters or notes."
        )
    if len(shares) > 1 and shares.min() > _SHARE_THAT_IS_A_MATCH * shares.max():
        as_patients, as_records = (ids.isin(listed.spelled_as(ids)) for ids in known.values())
        if (as_patients != as_records).any():
            raise InputError(
                f"The ids in {listed.shown} could be of patients or of {unit}s. That would give two different splits. "
                f"Put patient_id or {unit}_id in its first line."
            )
    return str(shares.idxmax())
