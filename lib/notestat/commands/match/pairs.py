"""The files of sentence pairs that `match` reads, and their split."""

from typing import Any

import numpy as np
import pandas as pd

from notestat.attrition import Exclusion, attrition
from notestat.commands.match.settings import MatchSettings
from notestat.errors import InputError, plural
from notestat.inputs.tables.sentence_pairs import SENTENCES, SentencePairs, read_sentence_pairs
from notestat.run_record import RunCounts

# By split: `train`, `test` and perhaps `validation`. With --model there is only `all`.
PairFiles = dict[str, SentencePairs]

_MIN_PAIRS = {"train": 20, "validation": 3, "test": 5}
_VALIDATION_SHARE = 0.1


def read_pair_files(settings: MatchSettings) -> PairFiles:
    if settings.model:
        given = {"all": settings.pairs}
    else:
        given = {"train": settings.pairs, "validation": settings.validation, "test": settings.test}
    options = settings.model_dump(include={"sentence_cols", "score_col", "decimal", "encoding", "quoting"})
    files = {}
    for split, table in given.items():
        if table is not None:
            files[split] = read_sentence_pairs(table, "pairs", has_scores=not settings.model, **options)
    return files


def split_pairs(files: PairFiles, seed: int) -> dict[str, pd.DataFrame]:
    """The `train`, `validation` and `test` pairs. Without a file of its own, validation is drawn from training."""
    # In one order, so that the rows' order changes nothing.
    splits = {split: file.pairs.sort_values([*SENTENCES, "score"]) for split, file in files.items()}
    if "validation" not in splits:
        pairs = splits["train"]
        n_held_out = max(round(_VALIDATION_SHARE * len(pairs)), _MIN_PAIRS["validation"])
        is_held_out = np.random.default_rng(seed).permutation(len(pairs)) < n_held_out
        splits["train"] = pairs[~is_held_out]
        splits["validation"] = pairs[is_held_out]
    for split in _MIN_PAIRS:
        _check_split(split, splits[split])
    return splits


def overlap_warnings(training: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    training_pairs = set(_in_either_order(training))
    n_leaked = sum(pair in training_pairs for pair in _in_either_order(test))
    if not n_leaked:
        return []
    return [f"{plural(n_leaked, 'test pair is', 'test pairs are')} in training too, which flatters a trained model."]


def pair_attrition(files: PairFiles) -> RunCounts:
    counts: Any = {}  # the keys follow from the splits' names
    skipped_lines = {}
    for split, file in files.items():
        n_read = len(file.pairs) + file.n_incomplete
        counts[f"{split}_pairs"] = attrition(n_read, {Exclusion.BLANK_CELL: file.n_incomplete})
        skipped_lines["pairs" if split == "all" else split] = file.skipped_lines
    return counts | {"skipped_lines": skipped_lines}


def _check_split(split: str, pairs: pd.DataFrame) -> None:
    if len(pairs) < _MIN_PAIRS[split]:
        raise InputError(
            f"The {split} set has {plural(len(pairs), 'pair', 'pairs')}: too few. "
            f"It needs {_MIN_PAIRS[split]} or more. Add pairs."
        )
    if split != "validation" and pairs.score.nunique() == 1:
        raise InputError(
            f"All the {split} pairs have the same score. Nothing correlates with a constant. Check --score-col."
        )


def _in_either_order(pairs: pd.DataFrame) -> list[frozenset[str]]:
    return [frozenset(sentences) for sentences in pairs[SENTENCES].to_numpy()]
