"""The cells of a file of word pairs: its delimiter, its header if it has one, and its rows.

`formats/headers` finds these by the columns' names. Published sets of pairs have any names or none, and some are
parted by spaces, so here they are found by what a pair looks like: two or more texts and a number.
"""

import csv
import re
from dataclasses import dataclass

import pandas as pd

from notestat.attrition import Exclusion
from notestat.errors import InputError, plural
from notestat.inputs.cells import looks_numeric, tidy
from notestat.inputs.formats import workbook
from notestat.inputs.formats.text_files import lines_of, open_text
from notestat.store.location import Location
from notestat.store.stages import Counts

SCORE_NAME = re.compile(r"mean|(mean|human|gold)?(score|rating|sim|similarity|relatedness)|humanmean|simlex999")

# Of two that fit equally well the first is taken, and terms themselves can hold commas and spaces.
_DELIMITERS = "\t;|, "
_N_LINES_SAMPLED = 60
_LAYOUT = "Each row needs two terms and a score."

_Rows = dict[int, list[str]]  # by line number, and without the blank ones


@dataclass(frozen=True)
class PairCells:
    cells: pd.DataFrame  # trimmed text, by line number and by the column's position from 0
    header: list[str] | None
    header_line: int | None
    skipped_lines: Counts


def read_pair_cells(file: Location, score_col: str | None, encoding: str) -> PairCells:
    """The rows below any titles and header, all of one length. `score_col` helps to find the header."""
    is_workbook = file.path.lower().endswith(workbook.SUFFIXES)
    lines = workbook.read_sheet(file) if is_workbook else _split_lines(file, encoding)
    rows: _Rows = {}
    for number, row in enumerate(lines, start=1):
        trimmed = [cell.strip() for cell in row]
        if any(trimmed):
            rows[number] = trimmed

    first_line, has_header = _find_start(file, rows, score_col)
    header = rows[first_line] if has_header else None
    from_start = {number: row for number, row in rows.items() if number >= first_line}
    body = {number: row for number, row in from_start.items() if row != header}
    n_headers = len(from_start) - len(body)
    skipped_lines = {
        Exclusion.ABOVE_HEADER.value: len(rows) - len(from_start),
        Exclusion.BLANK.value: len(lines) - len(rows),
        Exclusion.REPEATED_HEADER.value: max(n_headers - 1, 0),
    }
    return PairCells(_as_table(file, body, header), header, first_line if has_header else None, skipped_lines)


def plain_name(name: str) -> str:
    """A column's name in lower case, with its letters and digits alone."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _split_lines(file: Location, encoding: str) -> list[list[str]]:
    """Each line's cells. No term holds a line break, so a line is a row."""
    with open_text(file, encoding) as text:
        lines = [line.rstrip("\r\n") for line in lines_of(text, file)]
    delimiter = _find_delimiter(lines)
    rows = []
    for number, line in enumerate(lines, start=1):
        row = _split(line, delimiter)
        if row is None:
            raise InputError(
                f"Line {number:,} of {file} has an unclosed or stray quote. Its cells cannot be told apart. "
                'Close the quote, and write a quote inside a term twice ("").'
            )
        rows.append(row)
    return rows


def _find_delimiter(lines: list[str]) -> str:
    """The one that makes most lines look like pairs."""
    sample = [line for line in lines if line.strip(_DELIMITERS)][:_N_LINES_SAMPLED]

    def n_pairs(delimiter: str) -> int:
        rows = [_split(line, delimiter) for line in sample]
        return sum(_is_pair(row) for row in rows if row)

    return max(_DELIMITERS, key=n_pairs)


def _split(line: str, delimiter: str) -> list[str] | None:
    """The line's cells, or None if its quotes do not match."""
    reader = csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader, [])
    except csv.Error:
        return None


def _is_pair(row: list[str]) -> bool:
    filled = [cell.strip() for cell in row if cell.strip()]
    if len(filled) < 3:
        return False
    n_numbers = looks_numeric(pd.Series(filled)).sum()
    return n_numbers >= 1 and len(filled) - n_numbers >= 2


def _find_start(file: Location, rows: _Rows, score_col: str | None) -> tuple[int, bool]:
    """The number of the first line below any titles, and whether that line is a header."""
    top_lines = list(rows)[:_N_LINES_SAMPLED]
    for number in top_lines:
        if _names_the_score(rows[number], score_col):
            return number, True

    start = next((number for number in top_lines if _is_pair(rows[number])), None)
    if start is None:
        raise InputError(f"{file} holds no pairs. {_LAYOUT} Separate them by tabs, commas or semicolons.")
    holds_numbers = looks_numeric(pd.Series(rows[start]))
    lines_above = [number for number in top_lines if number < start]
    for number in reversed(lines_above):
        row = rows[number]
        is_title = len(row) != len(holds_numbers) or sum(map(bool, row)) < 2
        if is_title:
            break
        has_text_for_number = tidy(pd.Series(row))[holds_numbers].notna().any()
        if has_text_for_number:
            return number, True
        start = number  # a pair with no score
    return start, False


def _names_the_score(row: list[str], score_col: str | None) -> bool:
    """Whether the row is a header that has `score_col`, or a usual name for a score."""
    names = [name for name in map(plain_name, row) if name]
    has_usual_name = any(map(SCORE_NAME.fullmatch, names))
    has_given_name = plain_name(score_col or "") in names
    if len(names) < 3 or not (has_usual_name or has_given_name):
        return False
    # "score" and "mean" can be terms too, but a header has no number.
    return not looks_numeric(pd.Series(row)).any()


def _as_table(file: Location, body: _Rows, header: list[str] | None) -> pd.DataFrame:
    if not body:
        raise InputError(f"{file} has a header and no pairs. {_LAYOUT} Check the export.")
    if header:
        width = len(header)
        min_width = width - header.count("")
        expected = f"the header has {width}"
    else:
        width = pd.Series(map(len, body.values())).mode()[0]
        min_width = width
        expected = f"the others have {width}"

    rows = []
    for number, row in body.items():
        if len(row) < min_width or any(row[width:]):
            raise InputError(
                f"Line {number:,} of {file} has {plural(len(row), 'field', 'fields')}, and {expected}. A cell that "
                "holds the delimiter must be in double quotes. Correct that line, or remove it."
            )
        padding = [""] * (width - len(row))
        rows.append(row[:width] + padding)
    return pd.DataFrame(rows, index=list(body))
