"""An Excel workbook, for small tables."""

import warnings
from datetime import date
from typing import Any

from notestat.errors import InputError
from notestat.store.location import Location

SUFFIXES = (".xlsx", ".xlsm")

Sheet = list[list[str]]


def read_sheet(file: Location) -> Sheet:
    """The cells of the one visible sheet that holds any, as text. All rows have one length."""
    filled_sheets = [sheet for sheet in _visible_sheets(file) if any(map(any, sheet))]
    if len(filled_sheets) > 1:
        raise InputError(
            f"{file} has {len(filled_sheets)} sheets with cells. There is no telling which is meant. "
            "Hide the others, or save that sheet as a file of its own."
        )
    return filled_sheets[0] if filled_sheets else []


def _visible_sheets(file: Location) -> list[Sheet]:
    from openpyxl import load_workbook  # slow to import, and few runs need it

    try:
        with file.filesystem.open_input_file(file.path) as stream, warnings.catch_warnings(action="ignore"):
            book = load_workbook(stream, data_only=True)
            return [_cells_of(sheet) for sheet in book if sheet.sheet_state == "visible"]
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"{file} cannot be read as a workbook. It is damaged, has a password, or is in another format. "
            "Save it again as xlsx or CSV."
        ) from None


def _cells_of(sheet: Any) -> Sheet:
    return [[_as_text(cell.value, cell.number_format) for cell in row] for row in sheet]


def _as_text(value: object, number_format: str) -> str:
    if value is None:
        return ""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number_as_shown(value, number_format)
    return str(value)


def _number_as_shown(number: float, number_format: str) -> str:
    """The id 007 and the code 250.00 are stored as 7 and 250, with a format that shows the zeros."""
    is_only_zeros = set(number_format) <= set("0.")
    n_decimals = len(number_format.partition(".")[2])
    if is_only_zeros and round(number, n_decimals) == number:
        return f"{number:0{len(number_format)}.{n_decimals}f}"
    return str(number)
