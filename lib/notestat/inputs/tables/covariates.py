"""Covariates' cells as numbers, years or levels."""

import pandas as pd

from notestat.errors import InputError
from notestat.inputs.cells import Decimal, looks_numeric, read_numbers, tidy
from notestat.inputs.dates import DateOrder, looks_like_date, read_days
from notestat.prediction.covariates import Kind

_DAYS_A_YEAR = 365.2425


def kind_of(cells: pd.Series) -> Kind:
    """What most cells are. A few of another kind are then refused: they must not turn BMI into a category."""
    filled = tidy(cells).dropna()
    if filled.empty or looks_numeric(filled).mean() >= 0.5:
        return "number"
    return "date" if looks_like_date(filled).mean() >= 0.5 else "category"


def read_covariate(
    cells: pd.Series, kind: Kind, source: str, *, decimal: Decimal | None, date_order: DateOrder | None
) -> pd.Series:
    shown = f"The covariate {cells.name!r} in {source}"
    if kind == "number":
        return read_numbers(tidy(cells), shown, decimal)
    if kind == "date":
        return 1 + read_days(cells, shown, date_order).astype(float) / _DAYS_A_YEAR
    # Female and female are one level, as are 2 and the 2.0 that a column with gaps makes of it.
    return tidy(cells).str.casefold().str.replace(r"^(-?\d+)\.0*$", r"\1", regex=True)


def check_names(covariates: list[str], categorical: list[str], reserved: list[str]) -> None:
    if unknown := [name for name in categorical if name not in covariates]:
        raise InputError(
            f"{unknown[0]!r} is in --categorical but not in --covariates. It would have no effect. Add it there too."
        )
    if taken := [name for name in covariates if name in reserved or covariates.count(name) > 1]:
        raise InputError(
            f"The covariate {taken[0]!r} is listed twice, or has the name of one of notestat's own terms. A model's "
            "terms must differ. List it once, or rename the column."
        )
