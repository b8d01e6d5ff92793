"""CSV, read strictly. Spark's and Arrow's readers let an unclosed quote merge two patients' notes in silence."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import islice
from typing import TextIO

from notestat.attrition import Exclusion
from notestat.errors import InputError, plural
from notestat.inputs.columns import Layout, find_columns, recognise
from notestat.inputs.doubts import Doubt, count
from notestat.inputs.formats.headers import MAX_TITLE_LINES, Header, find_header
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.formats.text_files import MAX_NOTE_BYTES, lines_of, not_in_encoding, open_text
from notestat.inputs.formats.workbook import read_sheet
from notestat.inputs.reading import Quoting, Reading
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts

_MAX_HEADER_LENGTH = 1 << 17
_BACKSLASH_ESCAPE = re.compile(r'\\(["\\])')
_UNESCAPED = {'"': '""', "\\": "\\"}
_SELDOM_QUOTED = "\t|"  # delimiters that prose lacks, so that many writers quote nothing

_TextOpener = Callable[[], AbstractContextManager[TextIO]]


def open_delimited(file: Location, layouts: Sequence[Layout], reading: Reading) -> Table:
    """A CSV or TSV file as a table. Only its first lines are read now."""
    return _open(file, lambda: open_text(file, reading.encoding), layouts, reading)


def open_workbook(file: Location, layouts: Sequence[Layout]) -> Table:
    """A workbook as a table. It goes by way of CSV, so that a sheet may have a title or no header just as a CSV may."""
    sheet = io.StringIO()
    csv.writer(sheet, quoting=csv.QUOTE_ALL).writerows(read_sheet(file))
    return _open(file, lambda: io.StringIO(sheet.getvalue(), newline=""), layouts, Reading())


def _open(file: Location, open_again: _TextOpener, layouts: Sequence[Layout], reading: Reading) -> Table:
    csv.field_size_limit(max(MAX_NOTE_BYTES, csv.field_size_limit()))
    with open_again() as text:
        first_lines = [line[:_MAX_HEADER_LENGTH] for line in islice(lines_of(text, file), MAX_TITLE_LINES + 1)]
    if first_lines and "\0" in first_lines[0][:2]:  # UTF-16 with no byte-order mark is valid UTF-8
        raise not_in_encoding(str(file), reading.encoding)

    header = find_header(first_lines, layouts, file)
    layout = recognise(layouts, header.cells)
    columns = find_columns(layout.columns, header.cells, str(file))
    trims_spaces = header.is_spaced or not layout.spaces_matter
    # One --quoting serves all of a command's tables, and a header in quotes shows that this one has them.
    has_quoted_header = '"' in first_lines[header.line - 1] and header.is_written
    quoting = "doubled" if reading.quoting == "none" and has_quoted_header else reading.quoting

    def rows(skipped_lines: Counts) -> Iterator[list[str]]:
        with open_again() as text:
            yield from _rows(lines_of(text, file), header, file, skipped_lines, quoting, trims_spaces=trims_spaces)

    table = table_of_rows(file, [reading.encoding, quoting], layout, columns, rows)
    return replace(table, has_header=header.is_written)


def _rows(
    lines: Iterator[str], header: Header, file: Location, skipped_lines: Counts, quoting: Quoting, *, trims_spaces: bool
) -> Iterator[list[str]]:
    n_lines_above = header.line if header.is_written else header.line - 1
    body = islice(lines, n_lines_above, None)
    reader = csv.reader(
        map(_with_doubled_quotes, body) if quoting == "backslash" else body,
        delimiter=header.delimiter,
        quoting=csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL,
        skipinitialspace=trims_spaces,
        strict=True,
    )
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
                raise _wrong_length(file, line, row, header, quoting)
            elif row == header.cells:
                skipped_lines[Exclusion.REPEATED_HEADER] += 1
            else:
                if n_lines_above + reader.line_num > line and _looks_like_several_rows(row, header.delimiter):
                    count(skipped_lines, Doubt.QUOTES_SPAN_ROWS)
                yield row
            line = n_lines_above + reader.line_num + 1
    except csv.Error as error:
        raise _stray_quote(file, line, error, quoting) from None


def _with_doubled_quotes(line: str) -> str:
    """`csv`'s own escapechar would also take the backslashes of unquoted cells, which Spark writes as they are."""
    return _BACKSLASH_ESCAPE.sub(lambda escape: _UNESCAPED[escape[1]], line)


def _looks_like_several_rows(row: list[str], delimiter: str) -> bool:
    """Whether each line of a row that takes several has as many cells as the row."""
    if delimiter not in _SELDOM_QUOTED or len(row) < 2:
        return False
    return all(line.count(delimiter) == len(row) - 1 for line in delimiter.join(row).splitlines() if line)


def _wrong_length(file: Location, line: int, row: list[str], header: Header, quoting: Quoting) -> InputError:
    standard = "header" if header.is_written else "first row"
    has_sign_of_quotes = quoting != "doubled" or any('"' in cell or "\\" in cell or "\n" in cell for cell in row)
    advice = f" {_other_quoting(quoting)}" if has_sign_of_quotes else ""
    return InputError(
        f"Line {line:,} of {file} has {plural(len(row), 'field', 'fields')}, and the {standard} has "
        f"{len(header.cells)}. A field that holds the delimiter or a line break must be in double quotes. Correct that "
        f"row, or export the file again with quoting on.{advice}"
    )


def _stray_quote(file: Location, line: int, error: csv.Error, quoting: Quoting) -> InputError:
    or_large = f", or a note of over {MAX_NOTE_BYTES / 1e6:g} MB" if "limit" in str(error) else ""
    return InputError(
        f"The row that starts on line {line:,} of {file} has an unclosed or stray quote{or_large}. Reading on "
        'could merge two patients\' notes. Close the quote, and write a quote inside a note twice (""). '
        f"{_other_quoting(quoting)}"
    )


def _other_quoting(quoting: Quoting) -> str:
    if quoting != "doubled":
        return f"It was read with --quoting {quoting}, which holds for every table of the command."
    return (
        "If the file puts a backslash before such a quote, as Spark does, give --quoting backslash. "
        "If it quotes no cell, as many TSVs do, give --quoting none."
    )
