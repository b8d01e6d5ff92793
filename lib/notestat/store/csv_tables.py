"""CSV files that people will open in a spreadsheet, where a cell that begins with = would run as a formula."""

import io
import re

import pandas as pd

_NUMBERS = {"value", "ci_low", "ci_high", "p_value", "difference", "coefficient", "se", "mean", "sd"}
_WHOLE_NUMBERS = {"seed", "n"}
# An apostrophe is guarded too, so that reading can tell the two apart.
_BEFORE_A_FORMULA = r"^(?=[=+\-@'\t\r])"


def to_csv(table: pd.DataFrame) -> str:
    """The table as CSV, with an apostrophe before any text that could be taken for a formula."""
    guarded = table.copy()
    for name in table.select_dtypes(["object", "string", "category"]):
        guarded[name] = table[name].astype("string").str.replace(_BEFORE_A_FORMULA, "'", regex=True)
    header = [re.sub(_BEFORE_A_FORMULA, "'", str(name)) for name in table]
    return guarded.to_csv(index=False, header=header, lineterminator="\n")


def for_spreadsheets(table: pd.DataFrame) -> bytes:
    """The file of a table that people read. Excel takes it for UTF-8 only if it starts with a byte order mark."""
    text = to_csv(table)
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def from_csv(text: str) -> pd.DataFrame:
    """The table that `to_csv` wrote. A column's type goes by its name, since a word can look like a number."""
    table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    return pd.DataFrame({name: _typed(table[name]) for name in table})


def _typed(cells: pd.Series) -> pd.Series:
    if cells.name in _NUMBERS:
        return cells.map(lambda cell: float(cell or "nan")).astype(float)
    if cells.name in _WHOLE_NUMBERS:
        return cells.astype("int64")
    return cells.str.removeprefix("'")
