"""What pairs of terms and pairs of sentences share: a row is two texts and the score that people gave them."""

from dataclasses import dataclass

import pandas as pd

from notestat.errors import InputError
from notestat.inputs.cells import Decimal, looks_numeric, read_numbers, tidy
from notestat.store.stages import Counts


@dataclass(frozen=True, kw_only=True)
class ScoredPairs:
    pairs: pd.DataFrame  # the two texts and, if it was asked for, `score`
    n_incomplete: int  # rows left out for a blank text or score
    skipped_lines: Counts


def read_scores(cells: pd.Series, source: str, decimal: Decimal | None, *, row_is: str) -> pd.Series:
    """The scores as numbers, and NaN where one is blank. No message quotes a cell.

    `cells` are text. `row_is` says what their index counts, in words that follow "the score", such as "on line".
    """
    scores = tidy(cells)
    is_number = looks_numeric(scores.dropna())
    if not is_number.all():
        raise InputError(
            f"The score {row_is} {is_number.idxmin():,} of {source} is not a number. A guess would change the "
            "result. Correct it, or blank it to leave that pair out."
        )
    try:
        return read_numbers(scores, source, decimal)
    except InputError:
        raise InputError(
            f"The scores in {source} leave their decimal mark open, or have two. 1,250 could be either of two "
            "numbers. Write them all one way, and say which with --decimal point or --decimal comma."
        ) from None


def complete_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """The rows that have no blank text and no missing score."""
    is_blank = pairs.isna() | (pairs == "")
    return pairs[~is_blank.any(axis=1)]
