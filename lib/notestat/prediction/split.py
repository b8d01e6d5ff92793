"""Dealing patients into training and test, and training patients into folds."""

import hashlib
from collections.abc import Sequence

import pandas as pd

from notestat.errors import InputError

SPLITS = ("train", "test")
LABEL_OF_GROUP = {"case": 1, "control": 0}

# A fold's weights need cases outside it, and an AUC's variance needs two of each group.
MIN_GROUP_SIZE = {"train": 3, "test": 2}


def draw_split(patients: pd.DataFrame, *, test_share: float, seed: int) -> pd.Series:
    """`train` or `test` for each of `patients`, who have a `label` by id. Each label is split in one proportion."""
    group_size = patients.groupby("label").label.transform("size")
    n_test = (group_size * test_share).round()
    is_test = place_in_draw(patients, f"split/{seed}") < n_test
    return is_test.map({True: "test", False: "train"})


def draw_folds(patients: pd.DataFrame, *, n_folds: int, seed: int) -> pd.Series:
    """Each patient's fold, from 0. Each label is spread evenly over the folds."""
    return place_in_draw(patients, f"folds/{seed}") % n_folds


def place_in_draw(patients: pd.DataFrame, salt: str) -> pd.Series:
    """Each patient's place, from 0, in a random order of those with their label.

    It comes from a hash of the id, so that neither the rows' order nor NumPy's version matters.
    """
    hashes = [hashlib.sha256(f"{salt}/{patient}".encode()).hexdigest() for patient in patients.index]
    shuffled = patients.assign(hash=hashes).sort_values("hash")
    return shuffled.groupby("label").cumcount().reindex(patients.index)


def check_folds(patients: pd.DataFrame, having: str, n_folds: int) -> None:
    """Raises InputError where a group is too small to cross-validate. `patients` has `label` and `fold`."""
    for name, label in LABEL_OF_GROUP.items():
        sizes = patients.fold[patients.label == label].value_counts()
        if len(sizes) < n_folds or sizes.sum() - sizes.max() < MIN_GROUP_SIZE["train"]:
            raise InputError(
                f"There are too few {name}s for {n_folds} folds: {sizes.sum():,} with {having}. Each fold needs one, "
                f"and its model at least {MIN_GROUP_SIZE['train']} from the other folds. Add {name}s, or change "
                "--folds."
            )


def check_split(patients: pd.DataFrame, having: str, splits: Sequence[str] = SPLITS) -> None:
    """Raises InputError where a group is too small in one of `splits`.

    `patients` has `label` and `split`, and perhaps `fold`. They are the ones `having` something, such as notes.
    """
    for name, label in LABEL_OF_GROUP.items():
        group = patients[patients.label == label]
        sizes = {split: int((group.split == split).sum()) for split in splits}
        is_too_small = any(size < MIN_GROUP_SIZE[split] for split, size in sizes.items())
        is_in_one_fold = "fold" in group and group.fold[group.split == "train"].nunique() < 2
        if is_too_small or is_in_one_fold:
            listed = " and ".join(f"{size:,} in {split}" for split, size in sizes.items())
            raise InputError(
                f"There are too few {name}s to split: of those with {having}, {listed}. A model needs at least "
                f"{MIN_GROUP_SIZE['train']} to learn from, and its AUC {MIN_GROUP_SIZE['test']} more. Add {name}s, or "
                "change --test-share or the split column, or pass --cross-validate."
            )
