"""Covariates' cells as numbers, years or levels."""

import pandas as pd

from notestat.errors import InputError, plural
from notestat.inputs.cells import Decimal, looks_numeric, read_numbers, tidy
from notestat.inputs.dates import DateOrder, looks_like_date, read_days
from notestat.prediction.covariates import Covariate, Kind

_DAYS_PER_YEAR = 365.2425
_MINUS = "-"
_POSITIVE_RESULT = r"[1-4]?\++|\+/?-|±"  # as a laboratory writes it: +, ++, 2+, +/-


def detect_covariate(cells: pd.Series, *, is_categorical: bool = False) -> Covariate:
    """How to read the column whose training patients have these `cells`."""
    filled = tidy(cells).dropna()
    kind: Kind = "category" if is_categorical else _commonest_kind(filled)
    minus_is_level = kind == "category" and bool(filled.str.fullmatch(_POSITIVE_RESULT).any())
    return Covariate(name=str(cells.name), kind=kind, minus_is_level=minus_is_level)


def read_covariate(
    cells: pd.Series, covariate: Covariate, source: str, *, decimal: Decimal | None, date_order: DateOrder | None
) -> pd.Series:
    """The values: floats for a number, years for a date, and text for a category. A missing value is null."""
    shown = f"The covariate {covariate.name!r} in {source}"
    if covariate.kind == "number":
        return read_numbers(tidy(cells), shown, decimal)
    if covariate.kind == "date":
        days = read_days(cells, shown, date_order).astype(float)
        return 1 + days / _DAYS_PER_YEAR  # days are counted from the year 1

    # Female and female are one level, as are 2 and the 2.0 that a column with gaps makes of it.
    levels = tidy(cells).str.casefold().str.replace(r"^(-?\d+)\.0*$", r"\1", regex=True)
    if covariate.minus_is_level:
        return levels.mask(_trimmed(cells) == _MINUS, _MINUS)
    return levels


def missing_mark_warnings(cells: pd.Series, values: pd.Series, covariate: Covariate) -> list[str]:
    """A warning if a category's `cells` that are not blank gave no value: NA may stand for North America.

    It can quote the marks, since only those of a short, fixed list are read as missing.
    """
    if covariate.kind != "category":
        return []
    marks = _trimmed(cells)[values.isna()]
    counts = marks[marks != ""].value_counts().sort_index()
    if counts.empty:
        return []
    listed = ", ".join(f"{mark!r} in {plural(n_cells, 'cell', 'cells')}" for mark, n_cells in counts.items())
    return [
        f"In the covariate {covariate.name!r}, these marks were read as missing, as a blank cell is: {listed}. "
        "If one of them is a level, give it another name in the cohort. A saved model has to be trained with that."
    ]


def check_names(covariates: list[str], categorical: list[str], reserved: list[str]) -> None:
    """Raises InputError where --covariates and --categorical do not agree, or two terms would have one name."""
    for name in categorical:
        if name not in covariates:
            raise InputError(
                f"{name!r} is in --categorical but not in --covariates. It would have no effect. Add it there too."
            )
    for name in covariates:
        if name in reserved or covariates.count(name) > 1:
            raise InputError(
                f"The covariate {name!r} is listed twice, or has the name of one of notestat's own terms. A model's "
                "terms must differ. List it once, or rename the column."
            )


def _commonest_kind(filled: pd.Series) -> Kind:
    """What most cells are. A few of another kind are then refused: they must not turn BMI into a category."""
    if filled.empty or looks_numeric(filled).mean() >= 0.5:
        return "number"
    if looks_like_date(filled).mean() >= 0.5:
        return "date"
    return "category"


def _trimmed(cells: pd.Series) -> pd.Series:
    """The cells without the spaces around them, and "" for a null."""
    return cells.where(cells.notna(), "").map(str.strip)
