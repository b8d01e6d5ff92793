"""Dates as people write them. A date is its day, as written: the time and the zone are passed over."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Literal, get_args

import pandas as pd

from notestat.errors import InputError
from notestat.inputs.cells import tidy

DateOrder = Literal["mdy", "dmy", "ymd"]

TIME_OF_DAY = r"(?i)[T\s,:]+(at\s+)?\d\d?:\d\d.*$"  # in a syntax that Python and Spark share
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:n]: i for i, name in enumerate(_MONTHS.split(), start=1) for n in (3, 4, None)}
_WEEKDAY_OR_ORDINAL = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b"


def read_days(cells: pd.Series, shown: str, order: DateOrder | None) -> pd.Series:
    """Each cell's `date.toordinal`, or null where it is blank. A column has one order of day and month."""
    texts = tidy(cells).str.replace(TIME_OF_DAY, "", regex=True)
    distinct = texts.dropna().unique()
    readings = [
        {text: _read(text, tried) for text in distinct} for tried in ([order] if order else get_args(DateOrder))
    ]
    whole = [days for days in readings if None not in days.values()]
    if not whole:
        unread = min(([text for text, day in days.items() if day is None] for days in readings), key=len)
        raise InputError(
            f"{shown} has values that are not dates{f' in the order {order}' if order else ''}, shaped like "
            f"{_shapes(unread)}. Dates decide which notes count. Write them in one way, such as 2021-03-25, or leave "
            "them blank."
        )
    if any(days != whole[0] for days in whole):
        raise InputError(
            f"{shown} has dates that can be read in several ways, as 03/04/2021 can. The day and the month could be "
            "swapped. Say which comes first with --date-order mdy, dmy or ymd."
        )
    return texts.map(whole[0]).astype("Int64")


def looks_like_date(cells: pd.Series) -> pd.Series:
    """`cells` are tidy, and none is null."""
    texts = cells.str.replace(TIME_OF_DAY, "", regex=True)
    return texts.map({text: any(_read(text, order) for order in get_args(DateOrder)) for text in texts.unique()})


def _read(text: str, order: DateOrder) -> int | None:
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)(?:\.0)?", text)
    parts = compact.groups() if compact else re.findall(r"\d+|[^\W\d]+", re.sub(_WEEKDAY_OR_ORDINAL, "", text.lower()))
    if len(parts) != 3:
        return None
    if len(parts[0]) == 4 and parts[0].isdigit():
        order = "ymd"
    elif parts[0].isalpha() or parts[1].isalpha():
        order = "mdy" if parts[0].isalpha() else "dmy"
    found = dict(zip(order, parts, strict=True))
    # 25/12/21 has its year last wherever it is written. 21-12-25 may not.
    if len(found["y"]) not in (2, 4) or (order == "ymd" and len(found["y"]) == 2 and "-" not in text):
        return None
    try:
        year, this_year = int(found["y"]), date.today().year
        year = year if len(found["y"]) == 4 else this_year - (this_year - year) % 100
        return date(year, _MONTH_NUMBERS.get(found["m"]) or int(found["m"]), int(found["d"])).toordinal()
    except (ValueError, OverflowError):
        return None


def _shapes(texts: Iterable[str]) -> str:
    """A cell in the wrong column can be a note, so only its form is shown."""
    shapes = (re.sub(r"[^\W\d]", "a", re.sub(r"\d", "9", text[:20])) for text in texts)
    return ", ".join(map(repr, sorted(set(shapes))[:3]))
