"""CSV, read strictly. Spark's and Arrow's readers let an unclosed quote merge two patients' notes in silence."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import islice
from typing import TextIO

from notestat.attrition import Exclusion
from notestat.errors import InputError, plural
from notestat.inputs.columns import Layout, find_columns, recognise
from notestat.inputs.formats.headers import MAX_TITLE_LINES, Header, find_header
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.formats.text_files import MAX_NOTE_BYTES, lines_of, not_in_encoding, open_text
from notestat.inputs.formats.workbook import read_sheet
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts

_MAX_HEADER_LENGTH = 1 << 17

_TextOpener = Callable[[], AbstractContextManager[TextIO]]


def open_delimited(file: Location, layouts: Sequence[Layout], encoding: str) -> Table:
    """A CSV or TSV file as a table. Only its first lines are read now."""
    return _open(file, lambda: open_text(file, encoding), layouts, encoding)


def open_workbook(file: Location, layouts: Sequence[Layout], encoding: str) -> Table:
    """A workbook as a table. It goes by way of CSV, so that a sheet may have a title or no header just as a CSV may."""
    sheet = io.StringIO()
    csv.writer(sheet, quoting=csv.QUOTE_ALL).writerows(read_sheet(file))
    return _open(file, lambda: io.StringIO(sheet.getvalue(), newline=""), layouts, encoding)


def _open(file: Location, open_again: _TextOpener, layouts: Sequence[Layout], encoding: str) -> Table:
    csv.field_size_limit(max(MAX_NOTE_BYTES, csv.field_size_limit()))
    with open_again() as text:
        first_lines = [line[:_MAX_HEADER_LENGTH] for line in islice(lines_of(text, file), MAX_TITLE_LINES + 1)]
    if first_lines and "\0" in first_lines[0][:2]:  # UTF-16 with no byte-order mark is valid UTF-8
        raise not_in_encoding(str(file), encoding)

    header = find_header(first_lines, layouts, file)
    layout = recognise(layouts, header.cells)
    columns = find_columns(layout.columns, header.cells, str(file))
    trims_spaces = header.is_spaced or not layout.spaces_matter

    def rows(skipped_lines: Counts) -> Iterator[list[str]]:
        with open_again() as text:
            yield from _rows(lines_of(text, file), header, file, skipped_lines, trims_spaces=trims_spaces)

    table = table_of_rows(file, encoding, layout, columns, rows)
    return replace(table, has_header=header.is_written)


def _rows(
    lines: Iterator[str], header: Header, file: Location, skipped_lines: Counts, *, trims_spaces: bool
) -> Iterator[list[str]]:
    n_lines_above = header.line if header.is_written else header.line - 1
    body = islice(lines, n_lines_above, None)
    reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=trims_spaces, strict=True)
    skipped_lines[Exclusion.ABOVE_HEADER.value] = header.line - 1
    skipped_lines[Exclusion.BLANK.value] = 0
    skipped_lines[Exclusion.REPEATED_HEADER.value] = 0

    n_cells = len(header.cells)
    line = n_lines_above + 1  # where the row being read starts
    try:
        for row in reader:
            if not any(map(str.strip, row)):
                skipped_lines[Exclusion.BLANK] += 1
            elif len(row) != n_cells:
                raise _wrong_length(file, line, row, header)
            elif row == header.cells:
                skipped_lines[Exclusion.REPEATED_HEADER] += 1
            else:
                yield row
            line = n_lines_above + reader.line_num + 1
    except csv.Error as error:
        raise _stray_quote(file, line, error) from None


def _wrong_length(file: Location, line: int, row: list[str], header: Header) -> InputError:
    standard = "header" if header.is_written else "first row"
    return InputError(
        f"Line {line:,} of {file} has {plural(len(row), 'field', 'fields')}, and the {standard} has "
        f"{len(header.cells)}. A field that holds the delimiter or a line break must be in double quotes. Mend that "
        "row, or export the file again with quoting on."
    )


def _stray_quote(file: Location, line: int, error: csv.Error) -> InputError:
    or_large = f", or a note of over {MAX_NOTE_BYTES / 1e6:g} MB" if "limit" in str(error) else ""
    return InputError(
        f"The row that starts on line {line:,} of {file} has an unclosed or stray quote{or_large}. Reading on "
        'could merge two patients\' notes. Close the quote, and write a quote inside a note twice ("").'
    )
