"""How a network did in each epoch of its training. It needs no torch, so that a report can read it."""

from collections.abc import Sequence
from typing import TypedDict


class Epoch(TypedDict):
    """An entry of run.json's `task.history`."""

    epoch: int  # from 1
    loss: float  # the mean in training
    validation: float  # the task's headline metric


def best_epoch(history: Sequence[Epoch]) -> int:
    """The epoch that did best in validation. Of equals it is the last, whose loss is lower."""
    return max(reversed(history), key=lambda row: row["validation"])["epoch"]
