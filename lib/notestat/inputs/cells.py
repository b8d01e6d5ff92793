"""Cells as people write them: marks for no value, yes and no, and numbers with a decimal comma."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from notestat.errors import InputError

Decimal = Literal["point", "comma"]

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "nat", "null", "<na>", "\\n", ".", "-"}
_YES, _NO = {"true", "t", "yes", "y", "case", "cases"}, {"false", "f", "no", "n", "control", "controls"}
_WITH_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_WITH_COMMA = _WITH_POINT.replace(r"(?:,\d", r"(?:\;\d").replace(r"\.", ",").replace(r"\;", r"\.")
_GROUPING_SPACE = r"(?<=\d)[ '\u00a0\u202f](?=\d{3}\b)"


def tidy(cells: pd.Series) -> pd.Series:
    """Trimmed, and null where a cell is blank or says NA."""
    trimmed = cells.astype(object).map(str.strip, na_action="ignore").astype(object)
    return trimmed.where(trimmed.map(lambda cell: isinstance(cell, str) and cell.lower() not in _NO_VALUE), None)


def plain(cell: str) -> str:
    """One spelling for cells that mean the same: 1, 1.0, TRUE and yes are all "1"."""
    word = re.sub(r"^(-?\d+)[.,]0*$", r"\1", cell.strip().casefold())
    return "1" if word in _YES else "0" if word in _NO else word


def looks_numeric(cells: pd.Series) -> pd.Series:
    """`cells` are tidy, and none is null."""
    return _as_figures(cells).str.fullmatch(f"{_WITH_POINT}|{_WITH_COMMA}")


def read_numbers(cells: pd.Series, shown: str, decimal: Decimal | None) -> pd.Series:
    """`cells` are tidy. A column has one decimal mark, so one 28,5 settles what 1,250 means."""
    figures = _as_figures(cells.dropna())
    fits = {"point": figures.str.fullmatch(_WITH_POINT), "comma": figures.str.fullmatch(_WITH_COMMA)}
    marks = [mark for mark in ([decimal] if decimal else fits) if fits[mark].all()]
    if not marks:
        n_bad = min((~fits[mark]).sum() for mark in ([decimal] if decimal else fits))
        raise InputError(
            f"{shown} holds numbers, but also {n_bad:,} cell{'s' * int(n_bad > 1)} of another kind. A unit, a word "
            "such as unknown, or a second decimal mark cannot be read safely. Mend or blank those cells, or name "
            "the column in --categorical."
        )
    # As everywhere in computing, 1.250 alone is a fraction. 1,250 alone could be either.
    if len(marks) == 2 and figures.str.contains(",").any():
        raise InputError(
            f"{shown} has commas that are all followed by three digits. They could be decimal marks, or could "
            "group thousands. Say which mark is the decimal one with --decimal comma or --decimal point."
        )
    grouping, point = (",", ".") if marks[0] == "point" else (".", ",")
    numbers = figures.str.replace(grouping, "").str.replace(point, ".").astype(float)
    return numbers.where(np.isfinite(numbers)).reindex(cells.index)


def _as_figures(cells: pd.Series) -> pd.Series:
    return cells.astype(object).str.replace(_GROUPING_SPACE, "", regex=True).str.replace("\u2212", "-")
