"""Finding a delimited file's header and delimiter, from its first lines."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass

from notestat.errors import InputError
from notestat.inputs.columns import Layout, positions, recognise
from notestat.store.location import Location

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 20

_MAX_CELLS_WITHOUT_HEADER = 30


@dataclass(frozen=True)
class Header:
    line: int  # counted from 1
    delimiter: str
    cells: list[str]
    is_written: bool = True  # if not, `line` is the first row, and `cells` are our names for its columns
    is_spaced: bool = False  # after each delimiter


def find_header(lines: Sequence[str], layouts: Sequence[Layout], file: Location) -> Header:
    """The line and the delimiter that give most of the wanted columns.

    Where none is found, it is the first row of data if the plain layout can name its cells, or else the first line.
    """
    candidates = _candidates(lines)
    if not candidates:
        raise InputError(f"{file} is empty. It needs a header, and rows below it. Check the export.")

    def n_wanted(header: Header) -> int:
        n_found = _count_wanted(header.cells, layouts)
        # Below the first line, one matching cell is too weak a sign: the line may be part of a note.
        is_first_line = header.line == candidates[0].line
        return n_found if n_found > 1 or is_first_line else 0

    best = max(candidates, key=lambda header: (n_wanted(header), -header.line, len(header.cells)))
    if n_wanted(best):
        return best
    return _first_row_of_data(candidates, layouts[-1]) or best


def _candidates(lines: Sequence[str]) -> list[Header]:
    """Each line that is not blank, split at each delimiter."""
    candidates = []
    for number, line in enumerate(lines, start=1):
        if not line.strip(DELIMITERS + '" \r\n'):
            continue
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            is_spaced = line.count(f"{delimiter} ") == len(cells) - 1
            candidates.append(Header(number, delimiter, cells, is_spaced=is_spaced))
    return candidates


def _count_wanted(cells: list[str], layouts: Sequence[Layout]) -> int:
    first_places = set()
    for column in recognise(layouts, cells).columns.values():
        first_places.update(positions(column, cells)[:1])
    return len(first_places)


def _first_row_of_data(candidates: list[Header], layout: Layout) -> Header | None:
    """Our names for the first row of a file with no header, or None if the file seems to have one."""
    tabs_first = sorted(candidates, key=lambda row: (row.line, row.delimiter != "\t"))  # prose has commas, not tabs
    for row in tabs_first:
        names = _names_by_place(layout, row.cells)
        if not names:
            continue
        if any(_could_be_header_of(row, other) for other in candidates):
            return None
        return Header(row.line, row.delimiter, names, is_written=False)
    return None


def _could_be_header_of(row: Header, other: Header) -> bool:
    """A line above that has as many cells is a header whose names we do not know. A title fills only one."""
    is_above = other.delimiter == row.delimiter and other.line < row.line
    n_filled = sum(map(bool, other.cells))
    return is_above and n_filled >= 2 and len(other.cells) == len(row.cells)


def _names_by_place(layout: Layout, cells: list[str]) -> list[str] | None:
    if layout.names_by_place is None:
        return None
    names = layout.names_by_place(cells)
    ends_with_delimiter = 1 < len(cells) <= _MAX_CELLS_WITHOUT_HEADER and not cells[-1]
    if names is not None or not ends_with_delimiter:
        return names
    names = _names_by_place(layout, cells[:-1])
    return [*names, ""] if names else None
