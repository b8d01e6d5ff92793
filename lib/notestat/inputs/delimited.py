"""CSV, read strictly. Spark's and Arrow's readers let an unclosed quote merge two patients' notes in silence."""

import codecs
import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TextIO

import pyarrow as pa

from notestat.errors import InputError
from notestat.inputs.columns import Wanted, find_columns, positions
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Tallies, file_fingerprint, fingerprint

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 20
_LONGEST_FIELD = 1 << 26
_CHARACTERS_A_BATCH = 1 << 23
_ROWS_A_BATCH = 100_000


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    cells: list[str]


def open_delimited(file: Location, wanted: Wanted, encoding: str) -> Table:
    csv.field_size_limit(max(_LONGEST_FIELD, csv.field_size_limit()))
    header = _find_header(file, wanted, encoding)
    columns = find_columns(wanted, header.cells, str(file))

    def batches(skipped: Tallies) -> Iterator[pa.Table]:
        with open_text(file, encoding) as text:
            yield from _in_batches(_rows(text, header, file, skipped), columns)

    return Table(
        shown=str(file),
        fingerprint=fingerprint([file_fingerprint(file), encoding, header, columns]),
        names={ours: header.cells[at] for ours, at in columns.items()},
        schema=pa.schema(dict.fromkeys(columns, pa.string())),
        location=file,
        batches=batches,
    )


@contextmanager
def open_text(file: Location, encoding: str) -> Iterator[TextIO]:
    """Arrow unpacks .gz, .bz2, .lz4 and .zst by the file's name."""
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        with io.TextIOWrapper(file.filesystem.open_input_stream(file.path), codec, newline="") as text:
            yield text
    except UnicodeError:
        raise InputError(
            f"{file} is not {encoding} text. Guessing its encoding could garble words. Name it with --encoding: "
            "Excel on Windows saves cp1252, and its Unicode text is utf-16."
        ) from None
    except OSError:
        raise InputError(
            f"{file} cannot be read to its end. It is cut short, not compressed as its name says, or not open to "
            "you. Check the file and its permissions."
        ) from None


def _find_header(file: Location, wanted: Wanted, encoding: str) -> _Header:
    """The line and the delimiter that give most of the wanted columns; with none, the first line."""
    with open_text(file, encoding) as text:
        lines = list(islice(text, _MOST_TITLE_LINES + 1))
    candidates = [
        _Header(number, delimiter, cells)
        for number, line in enumerate(lines, start=1)
        for delimiter in _DELIMITERS
        if line.strip(_DELIMITERS + " \r\n")
        for cells in csv.reader([line[: _LONGEST_FIELD - 1]], delimiter=delimiter, skipinitialspace=True)
    ]
    if not candidates:
        raise InputError(f"{file} is empty. It needs a header, and rows below it. Check the export.")

    def fit(header: _Header) -> tuple[int, int, int]:
        found = len({at for column in wanted.values() for at in positions(column, header.cells)[:1]})
        # Below the first line, one matching cell is too weak a sign: the line may be part of a note.
        return found if found > 1 or header.line == candidates[0].line else 0, -header.line, len(header.cells)

    return max(candidates, key=fit)


def _rows(text: TextIO, header: _Header, file: Location, skipped: Tallies) -> Iterator[list[str]]:
    reader = csv.reader(islice(text, header.line, None), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    skipped.update(above_header=header.line - 1, blank=0, repeated_header=0)
    line = header.line + 1  # where the row being read starts
    try:
        for row in reader:
            if not any(map(str.strip, row)):
                skipped["blank"] += 1
            elif len(row) != len(header.cells):
                raise InputError(
                    f"Line {line:,} of {file} has {len(row):,} field{'s' * (len(row) > 1)}, and the header has "
                    f"{len(header.cells)}. "
                    "A field that holds the delimiter or a line break must be in double quotes. Mend that row, or "
                    "export the file again with quoting on."
                )
            elif row == header.cells:
                skipped["repeated_header"] += 1
            else:
                yield row
            line = header.line + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"The row that starts on line {line:,} of {file} has an unclosed or stray quote. Reading on could merge "
            'two patients\' notes. Close the quote, and write a quote inside a note twice ("").'
        ) from None


def _in_batches(rows: Iterator[list[str]], columns: dict[str, int]) -> Iterator[pa.Table]:
    while True:
        batch, size = [], 0
        for row in islice(rows, _ROWS_A_BATCH):
            batch.append(row)
            size += sum(map(len, row))
            if size > _CHARACTERS_A_BATCH:
                break
        if not batch:
            return
        yield pa.table({ours: pa.array([row[at] for row in batch], pa.string()) for ours, at in columns.items()})
