"""CSV, read strictly. Spark's and Arrow's readers let an unclosed quote merge two patients' notes in silence."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import islice
from typing import TextIO

from notestat.errors import InputError
from notestat.inputs.columns import Layout, positions, recognise
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.formats.text_files import LARGEST_NOTE, lines_of, not_in_encoding, open_text
from notestat.inputs.formats.workbook import read_sheet
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts

_DELIMITERS = ",;\t|"
_MAX_TITLE_LINES, _MAX_UNNAMED = 20, 30
_LONGEST_HEADER = 1 << 17

_Opener = Callable[[], AbstractContextManager[TextIO]]


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    cells: list[str]
    is_written: bool = True  # if not, `line` is the first row, and `cells` are our names for its columns
    is_spaced: bool = False  # after each delimiter


def open_delimited(file: Location, layouts: Sequence[Layout], encoding: str) -> Table:
    return _open(file, lambda: open_text(file, encoding), layouts, encoding)


def open_workbook(file: Location, layouts: Sequence[Layout], encoding: str) -> Table:
    """By way of CSV, so that a sheet may have a title or no header just as a CSV may."""
    sheet = io.StringIO()
    csv.writer(sheet, quoting=csv.QUOTE_ALL).writerows(read_sheet(file))
    return _open(file, lambda: io.StringIO(sheet.getvalue(), newline=""), layouts, encoding)


def _open(file: Location, opened: _Opener, layouts: Sequence[Layout], encoding: str) -> Table:
    csv.field_size_limit(max(LARGEST_NOTE, csv.field_size_limit()))
    with opened() as text:
        lines = [line[:_LONGEST_HEADER] for line in islice(lines_of(text, file), _MAX_TITLE_LINES + 1)]
    if lines and "\0" in lines[0][:2]:
        raise not_in_encoding(str(file), encoding)
    header = _find_header(lines, layouts, file)
    layout = recognise(layouts, header.cells)

    def rows(skipped: Counts) -> Iterator[list[str]]:
        with opened() as text:
            trims = header.is_spaced or not layout.spaces_matter
            yield from _rows(lines_of(text, file), header, file, skipped, trims=trims)

    return replace(table_of_rows(file, encoding, layout, header.cells, rows), has_header=header.is_written)


def _find_header(lines: list[str], layouts: Sequence[Layout], file: Location) -> _Header:
    """The line and the delimiter that give most of the wanted columns; with none, the first line."""
    candidates = [
        _Header(number, delimiter, cells, is_spaced=line.count(f"{delimiter} ") == len(cells) - 1)
        for number, line in enumerate(lines, start=1)
        for delimiter in _DELIMITERS
        if line.strip(_DELIMITERS + '" \r\n')
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    ]
    if not candidates:
        raise InputError(f"{file} is empty. It needs a header, and rows below it. Check the export.")

    def fit(header: _Header) -> tuple[int, int, int]:
        wanted = recognise(layouts, header.cells).columns.values()
        found = len({at for column in wanted for at in positions(column, header.cells)[:1]})
        # Below the first line, one matching cell is too weak a sign: the line may be part of a note.
        return found if found > 1 or header.line == candidates[0].line else 0, -header.line, len(header.cells)

    best = max(candidates, key=fit)
    return best if fit(best)[0] else _first_row(candidates, layouts[-1]) or best


def _first_row(candidates: list[_Header], layout: Layout) -> _Header | None:
    """Of a file with no header. A line above it that has as many cells is a header that we do not know."""
    for row in sorted(candidates, key=lambda row: (row.line, row.delimiter != "\t")):  # prose has commas, not tabs
        if names := _names_by_place(layout, row.cells):
            above = [other.cells for other in candidates if other.delimiter == row.delimiter and other.line < row.line]
            is_first = all(sum(map(bool, cells)) < 2 or len(cells) != len(names) for cells in above)
            return _Header(row.line, row.delimiter, names, is_written=False) if is_first else None
    return None


def _names_by_place(layout: Layout, cells: list[str]) -> list[str] | None:
    names = layout.names_by_place(cells) if layout.names_by_place else None
    if (
        names is None
        and 1 < len(cells) <= _MAX_UNNAMED
        and not cells[-1]
        and (shorter := _names_by_place(layout, cells[:-1]))
    ):
        return [*shorter, ""]  # each line ends with a delimiter
    return names


def _rows(
    lines: Iterator[str], header: _Header, file: Location, skipped: Counts, *, trims: bool
) -> Iterator[list[str]]:
    n_above, n_cells = header.line - (not header.is_written), len(header.cells)
    reader = csv.reader(islice(lines, n_above, None), delimiter=header.delimiter, skipinitialspace=trims, strict=True)
    skipped.update(above_header=header.line - 1, blank=0, repeated_header=0)
    line = n_above + 1  # where the row being read starts
    try:
        for row in reader:
            if not any(map(str.strip, row)):
                skipped["blank"] += 1
            elif len(row) != n_cells:
                raise InputError(
                    f"Line {line:,} of {file} has {len(row):,} field{'s' * (len(row) > 1)}, and the "
                    f"{'header' if header.is_written else 'first row'} has {n_cells}. A field that holds the "
                    "delimiter or a line break must be in double quotes. Mend that row, or export the file again "
                    "with quoting on."
                )
            elif row == header.cells:
                skipped["repeated_header"] += 1
            else:
                yield row
            line = n_above + reader.line_num + 1
    except csv.Error as error:
        or_large = f", or a note of over {LARGEST_NOTE / 1e6:g} MB" if "limit" in str(error) else ""
        raise InputError(
            f"The row that starts on line {line:,} of {file} has an unclosed or stray quote{or_large}. Reading on "
            'could merge two patients\' notes. Close the quote, and write a quote inside a note twice ("").'
        ) from None
