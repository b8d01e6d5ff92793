"""Finding our columns among a user's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from notestat.errors import InputError

_ONE_WORD = re.compile(r"[^\W\d]{1,40}")
_SURELY_A_NAME = re.compile(r"(?i)[^\W\d]{1,30}(_[^\W\d]{1,30}|[ .]?(id|text|date|number))")
_COULD_BE_A_NAME = re.compile(r"(?=.{1,40}$)[^\W\d][\w.#/:()-]*( [\w.#/:()-]+){0,2}")


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]  # the first that the table has is taken
    fix: str  # what to do if it has none
    required: bool = True


Wanted = Mapping[str, Column]  # by our name for the column


def positions(column: Column, header: Sequence[str]) -> list[int]:
    """An exact match wins. Failing that, letter case and spaces do not matter."""
    for name in column.names:
        for spelled in (str, _plain):
            if found := [at for at, cell in enumerate(header) if spelled(cell) == spelled(name)]:
                return found
    return []


def find_columns(wanted: Wanted, header: Sequence[str], source: str) -> dict[str, int]:
    found = {ours: positions(column, header) for ours, column in wanted.items()}
    for ours, column in wanted.items():
        name = " or ".join(map(repr, dict.fromkeys(column.names)))
        if len(found[ours]) > 1:
            raise InputError(
                f"{source} has {len(found[ours])} columns named {name}. There is no telling which is meant. "
                "Rename or remove the others."
            )
        if column.required and not found[ours]:
            raise InputError(f"{source} has no column {name}. {_list(header, any(found.values()))} {column.fix}")
    return {ours: places[0] for ours, places in found.items() if places}


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _list(header: Sequence[str], is_header: bool) -> str:
    """In a file with no header these cells are a note and a patient's id, so a cell must earn its place."""
    cells = [cell.strip() for cell in header if cell.strip()]
    if is_header:
        names = list(filter(_COULD_BE_A_NAME.fullmatch, cells))
    else:
        names = cells if all(map(_ONE_WORD.fullmatch, cells)) else list(filter(_SURELY_A_NAME.fullmatch, cells))
    if not names:
        return "Its first row does not look like a header, and is not shown. If it is data, add a header above it."
    hidden = len(cells) - len(names)
    return f"Its columns are {', '.join(names)}" + (f", and {hidden} not shown in case it is data." if hidden else ".")
