"""Dealing patients into training and test, and training patients into folds."""

import hashlib
from collections.abc import Iterable

import pandas as pd

from notestat.errors import InputError

# A fold's weights need cases outside it, and an AUC's variance needs two of each group.
_FEWEST = {"train": 3, "test": 2}


def draw_split(patients: pd.DataFrame, *, test_share: float, seed: int) -> pd.Series:
    """`train` or `test` for each of `patients`, who have a `label` by id. Each label is split in one proportion."""
    n_test = (patients.groupby("label").label.transform("size") * test_share).round()
    return (place_in_draw(patients, f"split/{seed}") < n_test).map({True: "test", False: "train"})


def draw_folds(patients: pd.DataFrame, *, n_folds: int, seed: int) -> pd.Series:
    return place_in_draw(patients, f"folds/{seed}") % n_folds


def check_split(patients: pd.DataFrame, having: str, splits: Iterable[str] = _FEWEST) -> None:
    """`patients` has `label` and `split`, and perhaps `fold`. They are the ones `having` something, such as notes."""
    for label, name in ((1, "case"), (0, "control")):
        group = patients[patients.label == label]
        n = {split: int((group.split == split).sum()) for split in splits}
        n_folds = group.fold[group.split == "train"].nunique() if "fold" in group else 2
        if any(n[split] < _FEWEST[split] for split in n) or n_folds < 2:
            raise InputError(
                f"There are too few {name}s to split: of those with {having}, "
                f"{' and '.join(f'{size:,} in {split}' for split, size in n.items())}. A model needs at least "
                f"{_FEWEST['train']} to learn from, and its AUC {_FEWEST['test']} more. Add {name}s, or change "
                "--test-share or the split column."
            )


def place_in_draw(patients: pd.DataFrame, salt: str) -> pd.Series:
    """From a hash of the id, so that neither the rows' order nor NumPy's version matters."""
    hashes = [hashlib.sha256(f"{salt}/{patient}".encode()).hexdigest() for patient in patients.index]
    return patients.assign(hash=hashes).sort_values("hash").groupby("label").cumcount().reindex(patients.index)
