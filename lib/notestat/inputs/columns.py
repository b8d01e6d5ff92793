"""Finding our columns among a user's."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from notestat.disclosure import shareable_header_cells
from notestat.errors import InputError

_MAX_NAMES_SUGGESTED = 2


@dataclass(frozen=True)
class Column:
    """A column that a command wants to read."""

    names: tuple[str, ...]  # the first that the table has is taken
    fix: str  # what to do if it has none
    required: bool = True
    may_hold_dates: bool = False
    is_named: bool = False  # by the user, so no layout's name for it counts


Wanted = Mapping[str, Column]  # by our name for the column


@dataclass(frozen=True)
class Layout:
    """One way to read a table: the columns to look for, and how to tell that it applies."""

    columns: Wanted
    name: str | None = None  # None for a plain table
    signature: Sequence[str] = ()  # the columns by which it is recognised
    spaces_matter: bool = False  # at the start of a cell
    # Our names for the cells of a first row, or None if the row does not look like data.
    names_by_place: Callable[[list[str]], list[str] | None] | None = None

    def with_names(self, names: Mapping[str, Sequence[str]]) -> Self:
        """This layout with further names for some columns, tried last. A column that is new is optional."""
        columns = dict(self.columns)
        for ours, theirs in names.items():
            column = columns.get(ours, Column((), "", required=False))
            if not column.is_named:
                columns[ours] = replace(column, names=(*column.names, *theirs))
        return replace(self, columns=columns)


@dataclass(frozen=True)
class FoundColumns:
    """Where a header has the wanted columns, and what else it has."""

    places: dict[str, int]  # by our name for the column
    names: dict[str, str]  # likewise: the user's name for it
    unused: tuple[str, ...]  # the other columns, as far as their names may be shown
    n_unused: int
    header: tuple[str, ...] = field(repr=False)  # all of it, so never to be shown

    def without_unused(self) -> Self:
        """For a header that we made ourselves, whose other columns are not the user's."""
        return replace(self, unused=(), n_unused=0, header=())


def recognise(layouts: Sequence[Layout], header: Sequence[str]) -> Layout:
    """The first layout whose signature the header has. The last layout is the plain one, which fits any."""
    cells = set(map(_normalised, header))
    return next(layout for layout in layouts if cells.issuperset(map(_normalised, layout.signature)))


def same_name(one: str, other: str) -> bool:
    return _normalised(one) == _normalised(other)


def positions(column: Column, header: Sequence[str]) -> list[int]:
    """The places of the column in the header. An exact match wins; failing that, case and spaces do not matter."""
    for name in column.names:
        exact = [place for place, cell in enumerate(header) if cell == name]
        if exact:
            return exact
        loose = [place for place, cell in enumerate(header) if same_name(cell, name)]
        if loose:
            return loose
    return []


def find_columns(wanted: Wanted, header: Sequence[str], source: str, *, is_schema: bool = False) -> FoundColumns:
    """The wanted columns that the header has. A required one that is missing, or any that is doubled, is refused.

    `is_schema` says that the names are those of Parquet or a DataFrame, and not a file's first row.
    """
    matches = {ours: positions(column, header) for ours, column in wanted.items()}
    matched = {place for places in matches.values() for place in places}
    shareable = shareable_header_cells(header, matched, is_schema=is_schema)

    for ours, column in wanted.items():
        if len(matches[ours]) > 1:
            raise _doubled(source, header, matches[ours])
        if column.required and not matches[ours]:
            names = list(dict.fromkeys(column.names))[:_MAX_NAMES_SUGGESTED]
            either = " or ".join(map(repr, names))
            raise InputError(f"{source} has no column {either}. {_describe_header(header, shareable)} {column.fix}")

    places = {ours: places[0] for ours, places in matches.items() if places}
    unused = [place for place, cell in enumerate(header) if cell.strip() and place not in matched]
    return FoundColumns(
        places=places,
        names={ours: header[place] for ours, place in places.items()},
        unused=tuple(header[place].strip() for place in unused if place in shareable),
        n_unused=len(unused),
        header=tuple(header),
    )


def _normalised(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _doubled(source: str, header: Sequence[str], places: list[int]) -> InputError:
    name = header[places[0]].strip()  # it is a name that was asked for, so showing it tells nothing new
    return InputError(
        f"{source} has {len(places)} columns named {name!r}. There is no telling which is meant. "
        "Rename or remove the others."
    )


def _describe_header(header: Sequence[str], shareable: list[int]) -> str:
    if not shareable:
        return "Its first row does not look like a header, and is not shown. If it is data, add a header above it."
    names = ", ".join(header[place].strip() for place in shareable)
    n_hidden = sum(1 for cell in header if cell.strip()) - len(shareable)
    if not n_hidden:
        return f"Its columns are {names}."
    return f"Its columns are {names}, and {n_hidden} not shown, in case the row is data."
