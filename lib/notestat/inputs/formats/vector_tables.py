"""Vectors that were saved as a table: by R's write.csv, write.csv2 or write.table, by pandas, or by a spreadsheet."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from notestat.errors import InputError, plural

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|[+-]?(nan|inf|infinity)", re.IGNORECASE)

_DELIMITERS = "\t;, "
_QUOTED_WORD = re.compile(r'".+"')
_NAMES_OF_THE_WORDS = {"", "word", "words", "token", "term", "cui", "concept", "key", "id", "index"}
_MISSING = {"", "NA"}


@dataclass(frozen=True)
class VectorTable:
    """How a table is laid out."""

    delimiter: str
    has_header: bool
    word_place: int  # 1 where the rows are numbered first
    dim: int
    n_title_lines: int = 0  # filled lines above the header

    def split(self, line: str, where: str) -> tuple[str, list[str]]:
        """A row's word and its numbers. Spaces in a word become _, since word2vec's formats have none."""
        n_cells = self.word_place + 1 + self.dim
        cells = _cells(line, self.delimiter)
        if not any(cells[n_cells:]):  # a spreadsheet's empty columns
            cells = cells[:n_cells]
        if len(cells) != n_cells:
            raise InputError(
                f"{where} has {plural(len(cells), 'field', 'fields')}, and the first vector's line has {n_cells}. All "
                "vectors have one length, and a word that holds the delimiter must be in quotes. Correct that line."
            )
        word = cells[self.word_place].replace(" ", "_").replace("\t", "_")
        if not word:
            raise InputError(f"{where} has no word. A vector is found by its word. Remove that line.")
        numbers = cells[self.word_place + 1 :]
        if self.delimiter == ";":  # which is chosen because the comma is the decimal mark
            numbers = [number.replace(",", ".") for number in numbers]
        return word, numbers


def recognise_table(first_lines: Sequence[str], source: str) -> VectorTable | None:
    """The layout that a file's first filled lines show, or None if they are no table's. A title may come first."""
    for n_above, line in enumerate(first_lines):
        table = _table_from(first_lines[n_above : n_above + 2], source)
        if table and (table.has_header or not n_above):
            return replace(table, n_title_lines=n_above)
        if table or _could_be_a_vector(line):
            return None
    return None


def _could_be_a_vector(line: str) -> bool:
    fields = re.split(r"[\s,;]+", line.strip())
    n_numbers = sum(bool(NUMBER.fullmatch(field)) for field in fields[1:])
    return 2 * n_numbers >= len(fields)


def _table_from(first_lines: Sequence[str], source: str) -> VectorTable | None:
    for delimiter in _DELIMITERS:
        first = _cells(first_lines[0], delimiter)
        second = _cells(first_lines[-1], delimiter)
        while first and second and not first[-1] and not second[-1]:
            first.pop()
            second.pop()
        if not first or len(second) < 2 or not _is_number(second[-1]):
            continue
        if _is_header(first, second):
            return _below_header(first, second, delimiter, source)
        if _is_row_of_a_table(first_lines[0], first, delimiter):
            return VectorTable(delimiter, has_header=False, word_place=0, dim=len(first) - 1)
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.strip(" \r\n")
    if delimiter == " ":
        line = line.replace("\t", " ")
    # write.table puts a backslash before a quote in a word, and write.csv doubles the quote.
    escape = "\\" if delimiter in " \t" and line.startswith('"') and '\\"' in line[: line.rfind('"')] else None
    try:
        cells = next(csv.reader([line], delimiter=delimiter, escapechar=escape, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip(" ") for cell in cells]


def _is_number(cell: str) -> bool:
    return cell in _MISSING or bool(NUMBER.fullmatch(cell))


def _is_header(first: list[str], second: list[str]) -> bool:
    """R gives the column of words no name, so its header is one field short. pandas numbers the columns."""
    is_short = len(first) == len(second) - 1
    if not is_short and len(first) != len(second):
        return False
    names = first if is_short else first[1:]
    if not any(map(_is_number, names)):
        return True
    if names[0].lower() in _NAMES_OF_THE_WORDS:  # after a column of row numbers
        names = names[1:]
    counts_up = any(names == [str(start + n) for n in range(len(names))] for start in (0, 1))
    # `word 1 2` could be a vector, but whole numbers among fractions are none.
    is_named = first[0].lower() in _NAMES_OF_THE_WORDS and not all(map(str.isdigit, second[1:]))
    return counts_up and len(names) > 1 and (is_short or is_named or not first[0])


def _below_header(header: list[str], row: list[str], delimiter: str, source: str) -> VectorTable:
    names = header if len(header) == len(row) else ["", *header]
    is_numbered = len(row) > 2 and (names[1].lower() in _NAMES_OF_THE_WORDS or not _is_number(row[1]))
    word_place = 1 if is_numbered and row[0].isdigit() else 0
    is_fraction = _is_number(row[word_place]) and not row[word_place].isdigit()
    if is_fraction and re.fullmatch(r"[A-Za-z_]*[01]", names[word_place]):
        raise InputError(
            f"{source} is a table of numbers, with no column of words. A vector is found by its word. Save it again "
            "with the words first: in R, with row.names = TRUE."
        )
    return VectorTable(delimiter, has_header=True, word_place=word_place, dim=len(row) - word_place - 1)


def _is_row_of_a_table(line: str, cells: list[str], delimiter: str) -> bool:
    """With spaces or tabs between its fields and no quotes, a row is one of GloVe's text."""
    if len(cells) < 2 or not all(map(NUMBER.fullmatch, cells[1:])):
        return False
    if delimiter in " \t":
        return bool(_QUOTED_WORD.match(line))
    is_spaced_vector = re.fullmatch(r"\S*[^\s,;]\s+[-+.\d].*|[,;]\s.*", line.strip())
    return not is_spaced_vector
