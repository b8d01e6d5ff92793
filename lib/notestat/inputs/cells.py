"""Cells as people write them: marks for no value, yes and no, and numbers with a decimal comma."""

import re
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from notestat.errors import InputError, plural

Decimal = Literal["point", "comma"]

NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "nat", "null", "<na>", "\\n", ".", "-"}
_YES = {"true", "t", "yes", "y", "case", "cases"}
_NO = {"false", "f", "no", "n", "control", "controls"}
_WORD_OF_LETTER = {"t": "true", "f": "false", "y": "yes", "n": "no"}

_DECIMAL_MARKS: dict[Decimal, str] = {"point": ".", "comma": ","}
_THOUSANDS_MARKS: dict[Decimal, str] = {"point": ",", "comma": "."}
_THOUSANDS_SPACE = r"(?<=\d)[ '\u00a0\u202f](?=\d{3}\b)"


def tidy(cells: pd.Series) -> pd.Series:
    """The cells trimmed, with null for a blank and for a mark such as NA, `.` or `-`.

    That suits numbers and dates. Among categories, such a mark can be a value.
    """
    trimmed = cells.astype(object).map(str.strip, na_action="ignore").astype(object)
    has_value = trimmed.map(lambda cell: isinstance(cell, str) and cell.lower() not in NO_VALUE)
    return trimmed.where(has_value, None)


def spelling(cell: str) -> str:
    """A cell without what never tells two values apart: spaces around it, letter case, and the .0 of a whole number."""
    return without_decimals(cell.strip().casefold())


def without_decimals(cell: str) -> str:
    """2 for the 2.0 that a column with gaps makes of it. Any other cell is unchanged."""
    return re.sub(r"^(-?\d+)[.,]0*$", r"\1", cell)


def plain(cell: str) -> str:
    """The cell's `spelling`, with "1" for every word for yes and "0" for every word for no.

    F and N both become "0", so this is only for a column that `is_yes_or_no`.
    """
    word = spelling(cell)
    if word in _YES:
        return "1"
    if word in _NO:
        return "0"
    return word


def is_yes_or_no(cells: Iterable[str]) -> bool:
    """Whether a column says yes or no and nothing else, so that `plain` merges no two categories.

    A letter can stand for anything: F beside N may be female and non-binary, and N beside `control` may be neither.
    """
    spellings = set(map(spelling, set(cells)))
    if not set(map(plain, spellings)) <= {"0", "1"}:
        return False
    letters = spellings & _WORD_OF_LETTER.keys()
    if letters in ({"t", "f"}, {"y", "n"}):
        return True
    for letter in letters:
        merged_with_it = {other for other in spellings if plain(other) == plain(letter)}
        if not merged_with_it <= {letter, _WORD_OF_LETTER[letter], plain(letter)}:
            return False
    return True


def looks_numeric(cells: pd.Series) -> pd.Series:
    """A mask of the cells that are numbers, with either decimal mark. `cells` are tidy, and none is null."""
    either = "|".join(map(_number_pattern, _DECIMAL_MARKS))
    return _as_figures(cells).str.fullmatch(either)


def read_numbers(cells: pd.Series, shown: str, decimal: Decimal | None) -> pd.Series:
    """Tidy cells as floats, with NaN for a null. `shown` names the column in messages."""
    figures = _as_figures(cells.dropna())
    mark = _decimal_mark(figures, shown, decimal)
    ungrouped = figures.str.replace(_THOUSANDS_MARKS[mark], "")
    numbers = ungrouped.str.replace(_DECIMAL_MARKS[mark], ".").astype(float)
    return numbers.where(np.isfinite(numbers)).reindex(cells.index)


def _decimal_mark(figures: pd.Series, shown: str, decimal: Decimal | None) -> Decimal:
    """The mark with which every cell is a number. A column has one, so a single 28,5 settles what 1,250 means."""
    candidates = [decimal] if decimal else list(_DECIMAL_MARKS)
    n_misfits = {mark: (~figures.str.fullmatch(_number_pattern(mark))).sum() for mark in candidates}
    fitting = [mark for mark in candidates if not n_misfits[mark]]
    if not fitting:
        n_cells = plural(min(n_misfits.values()), "cell", "cells")
        raise InputError(
            f"{shown} holds numbers, but also {n_cells} of another kind. A unit, a word such as unknown, or a second "
            "decimal mark cannot be read safely. Correct or blank those cells, or name the column in --categorical."
        )
    # As everywhere in computing, 1.250 alone is a fraction. 1,250 alone could be either.
    if len(fitting) > 1 and figures.str.contains(",").any():
        raise InputError(
            f"{shown} has commas that are all followed by three digits. They could be decimal marks, or could "
            "group thousands. Say which mark is the decimal one with --decimal comma or --decimal point."
        )
    return fitting[0]


def _number_pattern(mark: Decimal) -> str:
    point = re.escape(_DECIMAL_MARKS[mark])
    thousands = re.escape(_THOUSANDS_MARKS[mark])
    whole_part = rf"(?:\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+)"
    exponent = r"(?:[eE][+-]?\d+)"
    return rf"[+-]?(?:{whole_part}(?:{point}\d*)?|{point}\d+){exponent}?"


def _as_figures(cells: pd.Series) -> pd.Series:
    """The cells with no spaces between thousands, and with a hyphen for a typographic minus."""
    unspaced = cells.astype(object).str.replace(_THOUSANDS_SPACE, "", regex=True)
    return unspaced.str.replace("\u2212", "-")
