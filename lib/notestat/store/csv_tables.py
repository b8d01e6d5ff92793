"""CSV files that people will open in a spreadsheet, where a cell that begins with = would run as a formula."""

import io

import pandas as pd

_NUMBERS = {"value", "ci_low", "ci_high", "p_value", "difference", "coefficient", "se", "mean", "sd"}
_WHOLE_NUMBERS = {"seed", "n"}


def to_csv(table: pd.DataFrame) -> str:
    """Such a cell gets an apostrophe in front, as does one that has one, so that reading can undo it."""
    texts = table.select_dtypes(["object", "string"])
    guarded = {name: texts[name].astype("string").str.replace(r"^(?=[=+\-@'\t\r])", "'", regex=True) for name in texts}
    return table.assign(**guarded).to_csv(index=False, lineterminator="\n")


def from_csv(text: str) -> pd.DataFrame:
    def read(cells: pd.Series) -> pd.Series:
        if cells.name in _NUMBERS:
            return cells.map(lambda cell: float(cell or "nan")).astype(float)
        return cells.astype("int64") if cells.name in _WHOLE_NUMBERS else cells.str.removeprefix("'")

    table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    return pd.DataFrame({name: read(table[name]) for name in table})
