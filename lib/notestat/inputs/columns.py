"""Finding our columns among a user's."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from notestat.errors import InputError

# A cell made of these words alone says nothing about any patient.
_HEADER_WORD = re.compile(
    "admission|age|body|clinical|code|comments?|content|created|csn|date|diagnosis|doc|document|dx|encounter|hadm|id|"
    "identifier|key|label|member|mrn|name|narrative|notes?|number|outcome|pat|patient|person|pid|pt|record|report|row|"
    "seq|sex|source|subject|text|time|title|transcription|txt|type|uid|value|visit"
)
_COULD_BE_A_NAME = re.compile(r"(?=.{1,40}$)(?!.*\d{3})[^\W\d][\w.#/:()-]*( [\w.#/:()-]+){0,2}")


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]  # the first that the table has is taken
    fix: str  # what to do if it has none
    required: bool = True
    may_hold_dates: bool = False
    is_named: bool = False  # by the user, so no layout's name for it counts


Wanted = Mapping[str, Column]  # by our name for the column


@dataclass(frozen=True)
class Layout:
    columns: Wanted
    name: str | None = None  # None for a plain table
    signs: str = ""  # the names of the columns by which it is known
    spaces_matter: bool = False  # at the start of a cell
    rarely_filled: tuple[str, ...] = ()
    names_by_place: Callable[[list[str]], list[str] | None] | None = None  # for a row, if it is data and no header

    def also(self, **names: str) -> Self:
        """With further names for some columns. One that is new is optional."""
        columns = dict(self.columns)
        for ours, theirs in names.items():
            column = columns.get(ours, Column((), "", required=False))
            columns[ours] = column if column.is_named else replace(column, names=(*column.names, *theirs.split()))
        return replace(self, columns=columns)


def recognise(layouts: Sequence[Layout], header: Sequence[str]) -> Layout:
    cells = set(map(_plain, header))
    return next(layout for layout in layouts if cells >= set(map(_plain, layout.signs.split())))


def same_name(one: str, other: str) -> bool:
    return _plain(one) == _plain(other)


def positions(column: Column, header: Sequence[str]) -> list[int]:
    """An exact match wins. Failing that, letter case and spaces do not matter."""
    for name in column.names:
        for spelled in (str, _plain):
            if found := [at for at, cell in enumerate(header) if spelled(cell) == spelled(name)]:
                return found
    return []


def find_columns(wanted: Wanted, header: Sequence[str], source: str) -> dict[str, int]:
    found = {ours: positions(column, header) for ours, column in wanted.items()}
    matched = {at for places in found.values() for at in places}
    for ours, column in wanted.items():
        name = " or ".join(map(repr, list(dict.fromkeys(column.names))[:2]))
        if len(found[ours]) > 1:
            raise InputError(
                f"{source} has {len(found[ours])} columns named {header[found[ours][0]].strip()!r}. There is no "
                "telling which is meant. Rename or remove the others."
            )
        if column.required and not found[ours]:
            raise InputError(f"{source} has no column {name}. {_list(header, matched)} {column.fix}")
    return {ours: places[0] for ours, places in found.items() if places}


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _list(header: Sequence[str], matched: set[int]) -> str:
    """In a file with no header these cells are a note and a patient's id, so a cell must earn its place."""
    cells = [cell.strip() for cell in header if cell.strip()]
    names = [cell.strip() for at, cell in enumerate(header) if at in matched or _is_header_words(cell)]
    if not names:
        return "Its first row does not look like a header, and is not shown. If it is data, add a header above it."
    if all(map(_COULD_BE_A_NAME.fullmatch, cells)):
        return f"Its columns are {', '.join(cells)}."
    return f"Its columns are {', '.join(names)}, and {len(cells) - len(names)} not shown, in case the row is data."


def _is_header_words(cell: str) -> bool:
    words = _plain(re.sub(r"(?<=[a-z])(?=[A-Z])|\.", " ", cell)).split("_")
    return all(map(_HEADER_WORD.fullmatch, words)) or bool(re.fullmatch(r"(?i)[a-z]+_(id|text)", cell.strip()))
