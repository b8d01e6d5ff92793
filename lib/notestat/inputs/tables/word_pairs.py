"""Pairs of terms that people scored for similarity: a small table, with a header or without."""

import re
from dataclasses import dataclass

import pandas as pd

from notestat.disclosure import is_single_letter, shareable_header_cells
from notestat.errors import InputError
from notestat.inputs.cells import Decimal, looks_numeric, tidy
from notestat.inputs.tables.scored_pairs import ScoredPairs, complete_pairs, read_scores
from notestat.inputs.tables.word_pair_cells import SCORE_NAME, PairCells, plain_name, read_pair_cells
from notestat.store.location import Location

TERMS = ["term_1", "term_2"]

_TERM_NAME = re.compile(r"(term|word|w)[12ab]")


@dataclass(frozen=True, kw_only=True)
class WordPairs(ScoredPairs):
    """`pairs` has the TERMS and `score`."""

    columns: list[str]  # those three as the file names them, or else their numbers
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class _Column:
    number: str  # from 1
    name: str  # in the header, or else the number
    cells: pd.Series

    @property
    def is_filled(self) -> bool:
        """Whether it has a name and some value. A column of row numbers has no name."""
        return bool(plain_name(self.name)) and tidy(self.cells).notna().any()

    @property
    def is_numeric(self) -> bool:
        return looks_numeric(tidy(self.cells).dropna()).mean() > 0.5

    @property
    def has_usual_name(self) -> bool:
        return self.is_named(SCORE_NAME) or self.is_named(_TERM_NAME)

    def is_named(self, names: re.Pattern[str]) -> bool:
        return bool(names.fullmatch(plain_name(self.name)))


def read_word_pairs(
    file: Location, *, term_cols: list[str], score_col: str | None, decimal: Decimal | None, encoding: str
) -> WordPairs:
    """The complete pairs of a file. `term_cols` and `score_col` are names, or numbers from 1."""
    if file.is_folder():
        raise InputError(f"{file} is a folder. Pairs are one file. Give each file its own --pairs.")
    table = read_pair_cells(file, score_col, encoding)
    first, second, score = _choose_columns(file, _columns_of(table), term_cols, score_col)
    scores = read_scores(score.cells, str(file), decimal, row_is="on line")
    pairs = pd.DataFrame({"term_1": first.cells, "term_2": second.cells, "score": scores})
    complete = complete_pairs(pairs)

    chosen = [first, second, score]
    given_names = [plain_name(name) for name in [*term_cols, score_col] if name]
    is_known_by_name = any(column.has_usual_name or plain_name(column.name) in given_names for column in chosen)
    # A first pair whose score is mistyped looks like a header. Its terms could be private, so they are not recorded.
    is_header_guessed = table.header is not None and not is_known_by_name
    return WordPairs(
        pairs=complete.reset_index(drop=True),
        n_incomplete=len(pairs) - len(complete),
        skipped_lines=table.skipped_lines,
        columns=[column.number if is_header_guessed else column.name for column in chosen],
        warnings=[_guessed_header(file, table)] if is_header_guessed else [],
    )


def _columns_of(table: PairCells) -> list[_Column]:
    columns = []
    for at, cells in table.cells.items():
        number = str(at + 1)
        columns.append(_Column(number, table.header[at] if table.header else number, cells))
    return columns


def _choose_columns(
    file: Location, columns: list[_Column], term_cols: list[str], score_col: str | None
) -> list[_Column]:
    """The two of terms and the one of scores: as the user named them, or by the usual names, or by what they hold."""
    filled = [column for column in columns if column.is_filled]
    numeric = [column for column in filled if column.is_numeric]
    textual = [column for column in filled if column not in numeric]

    if term_cols:
        terms = [_find_column(file, columns, name) for name in term_cols]
    else:
        terms = [column for column in textual if column.is_named(_TERM_NAME)] or textual
    if score_col:
        scores = [_find_column(file, columns, score_col)]
    else:
        scores = [column for column in filled if column.is_named(SCORE_NAME)] or numeric
    terms = [column for column in terms if column not in scores]

    if len(scores) != 1:
        raise InputError(
            f"There is no telling which column of {file} is the score. {_listed(columns)} Name it with --score-col."
        )
    if len(set(terms)) != 2:
        raise InputError(
            f"There is no telling which two columns of {file} are the terms. {_listed(columns)} Name them with "
            "--term-cols."
        )
    return [*terms, *scores]


def _find_column(file: Location, columns: list[_Column], name: str) -> _Column:
    by_name = [column for column in columns if plain_name(column.name) == plain_name(name)]
    by_number = [column for column in columns if column.number == name]
    matches = by_name or by_number
    if not matches:
        raise InputError(f"{file} has no column {name!r}. {_listed(columns)} Check --term-cols and --score-col.")
    return matches[0]


def _listed(columns: list[_Column]) -> str:
    """A sentence that lists the columns, by name where that cannot be data, and else by number."""
    names = [column.name for column in columns]
    usual = [at for at, column in enumerate(columns) if column.has_usual_name]
    shareable = shareable_header_cells(names, usual)
    shareable += [at for at, name in enumerate(names) if is_single_letter(name)]
    labels = [column.name if at in shareable else column.number for at, column in enumerate(columns)]
    if labels == names:
        return f"Its columns are {', '.join(labels)}."
    return f"Its columns are {', '.join(labels)}; a number stands for a name that is not shown, in case it is data."


def _guessed_header(file: Location, table: PairCells) -> str:
    return (
        f"Line {table.header_line} of {file} was read as a header, since it has no number for a score. If it is a "
        "pair, correct its score. If it is a header, give --score-col the score's name to say so."
    )
