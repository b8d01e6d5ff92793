"""What may stand outside `private/` or on the terminal. Every such decision is made here.

Two kinds of thing are held back: what too few patients gave rise to, and text that could be a name or a note.
"""

import re
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import pandas as pd

DEFAULT_MIN_PATIENTS = 11

# True while a command runs with --debug. Only then may an unexpected error's own text be shown or logged.
IS_DEBUGGING: ContextVar[bool] = ContextVar("is_debugging", default=False)

_MAX_LABEL_LENGTH = 60
_MAX_SHAPE_LENGTH = 20
_MAX_CODES_SHOWN = 5


@dataclass(frozen=True)
class MinCellSize:
    """The rule for small cells: what rests on fewer than `min_patients` patients is not shareable."""

    min_patients: int = DEFAULT_MIN_PATIENTS

    def allows(self, n_patients: Any) -> Any:
        """Whether what so many patients gave rise to is shareable: a bool for a number, a mask for an array."""
        return n_patients >= self.min_patients

    def shareable_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of `table` that have enough `n_patients`."""
        return table[self.allows(table["n_patients"])]

    def blank(self, values: Any, n_patients: pd.Series) -> Any:
        """`values`, a Series or a DataFrame, with null in each row that has too few `n_patients`."""
        return values.where(self.allows(n_patients), axis=0)

    def allows_parts(self, counts: pd.DataFrame) -> pd.Series:
        """For each row of patient counts that add up to a shown total, whether they are shareable.

        It is all or none, since one hidden part would follow from the total and the others.
        """
        hides_nothing = self.min_patients == 1  # then a count of 0 stands for nobody's secret
        return self.allows(counts).all(axis=1) | hides_nothing

    def shareable_labels(self, labels: pd.Series, n_patients: pd.Series) -> pd.Series:
        """A mask of the `labels`, such as note types, that enough patients have and that are too short to be notes."""
        is_short = labels.str.len().between(1, _MAX_LABEL_LENGTH)
        is_one_line = labels.map(str.isprintable)
        return self.allows(n_patients) & is_short & is_one_line


def shape_of(cell: str) -> str:
    """The form of a cell that may be private, with `a` for each letter and `9` for each digit."""
    without_digits = re.sub(r"\d", "9", cell[:_MAX_SHAPE_LENGTH])
    return re.sub(r"[^\W\d]", "a", without_digits)


def small_numbers(cells: Iterable[str]) -> Sequence[str]:
    """The distinct `cells` in order, if they are a few numbers of one or two digits. Any others could be ids."""
    distinct = sorted(set(cells))
    are_small = all(re.fullmatch(r"-?\d\d?", cell) for cell in distinct)
    return distinct if are_small and len(distinct) <= _MAX_CODES_SHOWN else []
