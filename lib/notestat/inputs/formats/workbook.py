"""An Excel workbook, for small tables."""

import warnings
from datetime import date

from notestat.errors import InputError
from notestat.store.location import Location

SUFFIXES = (".xlsx", ".xlsm")


def read_sheet(file: Location) -> list[list[str]]:
    """The cells of the one visible sheet that holds any, as text. All rows have one length."""
    from openpyxl import load_workbook  # slow to import, and few runs need it

    try:
        with file.filesystem.open_input_file(file.path) as stream, warnings.catch_warnings(action="ignore"):
            sheets = [sheet for sheet in load_workbook(stream, data_only=True) if sheet.sheet_state == "visible"]
            tables = [[[_as_text(cell.value, cell.number_format) for cell in row] for row in sheet] for sheet in sheets]
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"{file} cannot be read as a workbook. It is damaged, has a password, or is in another format. "
            "Save it again as xlsx or CSV."
        ) from None
    filled = [rows for rows in tables if any(map(any, rows))]
    if len(filled) > 1:
        raise InputError(
            f"{file} has {len(filled)} sheets with cells. There is no telling which is meant. "
            "Hide the others, or save that sheet as a file of its own."
        )
    return filled[0] if filled else []


def _as_text(value: object, number_format: str) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and set(number_format) <= set("0."):
        # The id 007 and the code 250.00 are stored as 7 and 250, with a format that shows the zeros.
        n_decimals = len(number_format.partition(".")[2])
        if round(value, n_decimals) == value:
            return f"{value:0{len(number_format)}.{n_decimals}f}"
    return "" if value is None else str(value)
