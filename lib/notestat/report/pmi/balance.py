"""The table of the groups' characteristics, as cells of text for the summary and the report."""

from typing import Any

import pandas as pd

from notestat.report.pmi.findings import Comparison
from notestat.report.text import number

_FORMATS = {"share": ".1%", "mean": ".4g", "geometric_mean": ",.0f"}
_SUFFIXES = {"share": "", "mean": ", mean", "geometric_mean": ", tokens (geometric mean)"}


def balance_cells(comparison: Comparison) -> list[list[str]]:
    """The header and a row for each covariate and level. Empty where the run has no such table."""
    balance = comparison.balance
    if balance is None or balance.empty:
        return []
    names = [comparison.words.group, comparison.words.reference]
    is_weighted = bool(balance.smd_after.notna().any())
    header = ["", *names, "SMD"]
    if is_weighted:
        header += [*(f"{name}, weighted" for name in names), "SMD after"]
    return [header, *(_row(row, is_weighted) for row in balance.itertuples())]


def _row(row: Any, is_weighted: bool) -> list[str]:
    label = row.covariate if pd.isna(row.level) else f"{row.covariate} = {row.level}"
    form = _FORMATS[row.statistic]
    cells = [label + _SUFFIXES[row.statistic], number(row.value_case, form), number(row.value_control, form)]
    cells.append(number(row.smd_before, "+z.2f"))
    if is_weighted:
        cells += [number(row.weighted_case, form), number(row.weighted_control, form), number(row.smd_after, "+z.2f")]
    return cells
