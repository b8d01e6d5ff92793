"""Finding our columns among a user's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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
    matched = {at for places in found.values() for at in places}
    for ours, column in wanted.items():
        name = " or ".join(map(repr, dict.fromkeys(column.names)))
        if len(found[ours]) > 1:
            raise InputError(
                f"{source} has {len(found[ours])} columns named {name}. There is no telling which is meant. "
                "Rename or remove the others."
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
