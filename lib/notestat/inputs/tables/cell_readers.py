"""Reading a covariate's cells on Spark's workers, by rules that the driver has settled. A blank gives NaN."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from notestat.errors import InputError
from notestat.inputs.cells import Decimal, tidy
from notestat.inputs.dates import DateOrder
from notestat.inputs.tables.covariates import read_covariate
from notestat.prediction.covariates import Covariate
from notestat.schema import Floats


def read_amounts(
    covariate: Covariate, table: str, decimal: Decimal | None, date_order: DateOrder | None, cells: pd.Series
) -> Floats:
    values = read_covariate(cells, covariate, table, decimal=decimal, date_order=date_order)
    if tidy(cells[values.isna()]).notna().any():
        raise InputError(f"The covariate {covariate.name!r} in {table} has a number that is too large. Correct it.")
    return values.to_numpy(float)


def look_up_levels(numbers: Mapping[str, float], cells: pd.Series) -> Floats:
    return np.array([numbers[cell] for cell in cells], float)
