"""Dates as people write them. A date is its day, as written: the time and the zone are passed over."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Literal, get_args

import pandas as pd

from notestat.disclosure import shape_of
from notestat.errors import InputError
from notestat.inputs.cells import tidy

DateOrder = Literal["mdy", "dmy", "ymd"]

TIME_OF_DAY = r"(?i)[T\s,:]+(at\s+)?\d\d?:\d\d.*$"  # in a syntax that Python and Spark share

_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
# Not the calendar module's, which follow the locale.
_MONTHS = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
]  # fmt: skip
_WEEKDAY_OR_ORDINAL = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b"
_MAX_SHAPES_SHOWN = 3

_Days = dict[str, int | None]  # by a date's text: its ordinal, or None if it is no date


def read_days(cells: pd.Series, shown: str, order: DateOrder | None) -> pd.Series:
    """Each cell's `date.toordinal`, or null where it is blank. A column has one order of day and month."""
    texts = tidy(cells).str.replace(TIME_OF_DAY, "", regex=True)
    distinct = texts.dropna().unique()
    orders = [order] if order else _ORDERS
    readings = [_read_all(distinct, tried) for tried in orders]

    complete = [days for days in readings if not _unread(days)]
    if not complete:
        raise _not_dates(shown, min(map(_unread, readings), key=len), order)
    if any(days != complete[0] for days in complete):
        raise InputError(
            f"{shown} has dates that can be read in several ways, as 03/04/2021 can. The day and the month could be "
            "swapped. Say which comes first with --date-order mdy, dmy or ymd."
        )
    return texts.map(complete[0]).astype("Int64")


def looks_like_date(cells: pd.Series) -> pd.Series:
    """A mask of the cells that are dates in some order. `cells` are tidy, and none is null."""
    texts = cells.str.replace(TIME_OF_DAY, "", regex=True)
    is_date = {text: any(_read_day(text, order) for order in _ORDERS) for text in texts.unique()}
    return texts.map(is_date)


def _read_all(texts: Iterable[str], order: DateOrder) -> _Days:
    return {text: _read_day(text, order) for text in texts}


def _unread(days: _Days) -> list[str]:
    return [text for text, day in days.items() if day is None]


def _read_day(text: str, order: DateOrder) -> int | None:
    """The date's ordinal, or None. `order` counts only where the text does not show its own."""
    parts = _split(text)
    if len(parts) != 3:
        return None
    order = _evident_order(parts) or order
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if len(year) not in (2, 4):
        return None
    # 25/12/21 has its year last wherever it is written. 21-12-25 may not.
    if order == "ymd" and len(year) == 2 and "-" not in text:
        return None
    try:
        return date(_full_year(year), _month_number(month), int(day)).toordinal()
    except (ValueError, OverflowError):
        return None


def _split(text: str) -> Sequence[str]:
    """The numbers and words of a date."""
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)(?:\.0)?", text)
    if compact:
        return compact.groups()
    bare = re.sub(_WEEKDAY_OR_ORDINAL, "", text.lower())
    return re.findall(r"\d+|[^\W\d]+", bare)


def _evident_order(parts: Sequence[str]) -> DateOrder | None:
    first, second, _ = parts
    if len(first) == 4 and first.isdigit():
        return "ymd"
    if first.isalpha():
        return "mdy"
    if second.isalpha():
        return "dmy"
    return None


def _full_year(year: str) -> int:
    """A year of two digits is the latest such year that is not in the future."""
    if len(year) == 4:
        return int(year)
    this_year = date.today().year
    return this_year - (this_year - int(year)) % 100


def _month_number(month: str) -> int:
    if month.isalpha():
        for number, name in enumerate(_MONTHS, start=1):
            if month in (name, name[:3], name[:4]):
                return number
    return int(month)


def _not_dates(shown: str, texts: list[str], order: DateOrder | None) -> InputError:
    # A cell in the wrong column can be a note, so only its form is shown.
    shapes = sorted(set(map(shape_of, texts)))[:_MAX_SHAPES_SHOWN]
    in_order = f" in the order {order}" if order else ""
    return InputError(
        f"{shown} has values that are not dates{in_order}, shaped like {', '.join(map(repr, shapes))}. Dates decide "
        "which notes count. Write them in one way, such as 2021-03-25, or leave them blank."
    )
