"""A user's terms: a table of `concept` and `term`, or a plain list. Messages quote no cell, in case it is a note."""

import csv
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from notestat.attrition import Exclusion
from notestat.errors import InputError, plural
from notestat.inputs.cells import plain
from notestat.inputs.columns import Column, Layout, positions
from notestat.inputs.formats.headers import DELIMITERS, MAX_TITLE_LINES, find_header
from notestat.inputs.formats.parts import format_of
from notestat.inputs.sources import existing, open_table
from notestat.inputs.table import Table
from notestat.inputs.tables.word_lists import read_word_list
from notestat.store.location import Location
from notestat.store.stages import Counts
from notestat.text.terms.term_list import EVERY_CONCEPT, Term

MAX_TERMS = 2_000_000

_COLUMNS = {
    "concept": Column(("concept", "concepts", "category", "concept_name"), "", required=False),
    "term": Column(
        ("term", "terms", "word", "words", "phrase", "phrases", "keyword", "keywords"),
        "Start it with the line concept,term. If it is a plain list whose terms hold commas, name it .txt.",
    ),
    "match_case": Column(("match_case", "case_sensitive"), "", required=False),
    "exclude": Column(("exclude", "excluded", "exclusion"), "", required=False),
}
_ANSWERS = {"1": True, "x": True, "0": False, "": False}
_MAX_BYTES = 300_000_000
_LINES_JUDGED = 100
_LENGTH_JUDGED = 10_000
_MIN_SHARE_OF_ROWS = 0.8  # that have as many cells as each other, in what is taken for a table
_GUARDED_FORMULA = re.compile(r"^'(?=[=+\-@'])")  # as spreadsheets and `to_csv` write +ve


@dataclass(frozen=True)
class TermRows:
    """The rows of a source of terms, as they were written."""

    shown: str
    terms: list[Term]
    warnings: list[str]


def as_term_table(given: object) -> object:
    """Python's list of terms, or dict from concepts to terms, as a DataFrame. Anything else is unchanged."""
    if isinstance(given, Mapping):
        rows = [(str(concept), term) for concept, terms in given.items() for term in _as_texts(terms)]
        return pd.DataFrame(rows, columns=["concept", "term"], dtype=object)
    if isinstance(given, list | tuple | set | frozenset | pd.Series):
        return pd.DataFrame({"term": _as_texts(given)}, dtype=object)
    return given


def read_terms(given: object) -> TermRows:
    """The terms of a file or a pandas DataFrame. A file is UTF-8, whatever the notes' encoding."""
    if not isinstance(given, str | os.PathLike | pd.DataFrame):
        raise InputError(
            f"A {type(given).__name__} was given as the terms. They are read on the driver. Pass a path, a list, a "
            "dict from concepts to lists, or a pandas DataFrame."
        )
    layout = Layout(_COLUMNS)
    if not isinstance(given, pd.DataFrame):
        file = existing(given, "terms")
        if format_of(file) == "workbook":
            layout = Layout(_COLUMNS, names_by_place=_names_by_place)
        elif format_of(file) in ("CSV", "text", "other") and file.exists() and not file.is_folder():
            if file.files()[0].size > _MAX_BYTES:
                raise InputError(
                    f"{file} has over {_MAX_BYTES / 1e6:g} MB. No list of terms is so long. Check the path."
                )
            lines = read_word_list(given, role="terms")
            if not _is_a_table([line[:_LENGTH_JUDGED] for line in lines[:_LINES_JUDGED]], file):
                return _read_list(lines, file)
    return _read_table(open_table(given, [layout], role="terms", encoding="utf-8"))


def _as_texts(terms: object) -> list[str]:
    if isinstance(terms, set | frozenset):
        terms = sorted(terms, key=str)
    entries = list(terms) if isinstance(terms, list | tuple | pd.Series) else [terms]
    if not entries or not all(isinstance(entry, str) for entry in entries):
        raise InputError(
            "A list of terms is empty, or holds something that is not text. Each term is a word or a phrase. "
            "Pass a list of strings, or a dict from each concept to such a list."
        )
    return list(map(str, entries))


def _names_by_place(cells: list[str]) -> list[str] | None:
    """Our name for a sheet's one column, where it has no header."""
    return ["term"] if len(cells) == 1 and '"' not in cells[0] else None


def _is_a_table(lines: Sequence[str], file: Location) -> bool:
    """Whether the lines have a header of several columns, or columns whose header is missing or unknown."""
    if not lines:
        return False
    header = find_header(lines[: MAX_TITLE_LINES + 1], [Layout(_COLUMNS)], file)
    if positions(_COLUMNS["term"], header.cells):
        return len(header.cells) > 1
    for delimiter in DELIMITERS:
        is_prose = format_of(file) != "CSV" and delimiter != "\t" and f"{delimiter} " in lines[0]  # "pain, chronic"
        n_cells = pd.Series([len(next(csv.reader([line], delimiter=delimiter))) for line in lines])
        shares = n_cells[n_cells > 1].value_counts() / len(n_cells)
        if len(lines) > 1 and not is_prose and (shares >= _MIN_SHARE_OF_ROWS).any():
            return True
    return False


def _read_list(lines: Sequence[str], file: Location) -> TermRows:
    cells = [_tidy(_unquoted(line)) for line in lines]
    warnings = []
    if positions(_COLUMNS["term"], cells[:1]):
        if format_of(file) != "CSV":
            warnings.append(f"The first line of {file}, {cells[0]!r}, was taken for a header, and not for a term.")
        cells = cells[1:]
    return TermRows(str(file), [Term(cell, cell) for cell in cells if cell], warnings)


def _unquoted(line: str) -> str:
    """A spreadsheet puts quotes around a cell that holds a comma, even where there is one column."""
    is_quoted = len(line) > 1 and line[0] == line[-1] == '"'
    return line[1:-1].replace('""', '"') if is_quoted else line


def _tidy(cell: object) -> str:
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell))
    return _GUARDED_FORMULA.sub("", " ".join(text.split()))


def _read_table(table: Table) -> TermRows:
    assert table.batches
    skipped_lines: Counts = {}
    terms = []
    n_rows = 0
    for batch in table.batches(skipped_lines):
        for row in batch.to_pylist():
            n_rows += 1
            cells = {column: _tidy(cell) for column, cell in row.items()}
            if cells["term"]:
                terms.append(_term_of(cells, table, n_rows))
        if n_rows > MAX_TERMS:
            raise InputError(f"{table.shown} has over {MAX_TERMS:,} rows. No list of terms is so long. Check the path.")

    warnings = []
    if n_rows > len(terms):
        warnings.append(f"{plural(n_rows - len(terms), 'row', 'rows')} of {table.shown} had no term.")
    if n_above := skipped_lines.get(Exclusion.ABOVE_HEADER):
        warnings.append(f"{plural(n_above, 'line', 'lines')} above the header of {table.shown} did not count as terms.")
    if table.n_unused_columns:
        warnings.append(_unused_columns(table))
    if "concept" in table.names:
        terms = _with_one_spelling(terms, table, warnings)
    return TermRows(table.shown, terms, warnings)


def _term_of(cells: dict[str, str], table: Table, number: int) -> Term:
    answers = {}
    for column in ("match_case", "exclude"):
        answer = plain(cells.get(column, ""))
        if answer not in _ANSWERS:
            raise InputError(
                f"{table.describe_column(column)} says neither yes nor no in row {number:,}. It marks the row's own "
                "term. Write yes or no, or leave it blank; a phrase to exclude has a row of its own."
            )
        answers[column] = _ANSWERS[answer]

    if answers["exclude"]:
        return Term(cells.get("concept", EVERY_CONCEPT), cells["term"], **answers)
    if cells.get("concept") == "":
        raise InputError(
            f"{table.describe_column('concept')} is blank in row {number:,}. The term could be of the concept above "
            "it, or stand alone. Write the concept in every row."
        )
    return Term(cells.get("concept", cells["term"]), cells["term"], **answers)


def _unused_columns(table: Table) -> str:
    n_hidden = table.n_unused_columns - len(table.unused_columns)
    names = [*table.unused_columns, *([f"{n_hidden:,} not shown"] if n_hidden else [])]
    advice = "" if "concept" in table.names else " It has no column concept, so each term is its own concept."
    return f"These columns of {table.shown} were not used: {', '.join(names)}.{advice}"


def _with_one_spelling(terms: list[Term], table: Table, warnings: list[str]) -> list[Term]:
    """Concepts whose names differ only in letter case or a final full stop are one, under the first name."""
    names: dict[str, str] = {}
    renamed = []
    for term in terms:
        key = unicodedata.normalize("NFKC", term.concept).casefold().removesuffix(".")
        renamed.append(term._replace(concept=names.setdefault(key, term.concept)))
    if renamed != terms:
        warnings.append(
            f"{table.describe_column('concept')} has names that differ only in letter case or a full stop. They were "
            "taken for one concept."
        )
    return renamed
