"""Pairs of terms that people scored for similarity: a small table, with a header or without."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from notestat.errors import InputError
from notestat.inputs.cells import Decimal, looks_numeric, read_numbers, tidy
from notestat.inputs.formats import workbook
from notestat.inputs.formats.text_files import open_text
from notestat.store.location import Location
from notestat.store.stages import Counts

_DELIMITERS = "\t;|, "
_LINES_TO_JUDGE_BY = 60
_SCORE_NAME = re.compile(r"mean|(mean|human|gold)?(score|rating|sim|similarity|relatedness)|humanmean|simlex999")
_TERM_NAME = re.compile(r"(term|word|w)[12ab]")
_LAYOUT = "Each row needs two terms and a score."

Rows = dict[int, list[str]]  # by line, and without the blank ones


@dataclass(frozen=True)
class WordPairs:
    pairs: pd.DataFrame  # term_1, term_2, score
    n_incomplete: int  # rows left out for a blank term or score
    columns: list[str]  # those three as the file names them, or else their numbers
    skipped_lines: Counts


def read_word_pairs(
    file: Location, *, term_cols: list[str], score_col: str | None, decimal: Decimal | None, encoding: str
) -> WordPairs:
    if file.is_folder():
        raise InputError(f"{file} is a folder. Pairs are one file. Give each file its own --pairs.")
    lines = workbook.read_sheet(file) if file.path.lower().endswith(workbook.SUFFIXES) else _split_lines(file, encoding)
    rows = {number: [cell.strip() for cell in row] for number, row in enumerate(lines, 1) if any(map(str.strip, row))}
    header_line, first_line = _find_start(file, rows, score_col)
    header = rows[header_line] if header_line else None
    body = {line: row for line, row in rows.items() if line >= first_line and row != header}
    n_above = sum(line < (header_line or first_line) for line in rows)
    n_repeated = sum(line >= first_line for line in rows) - len(body)
    skipped = {"above_header": n_above, "blank": len(lines) - len(rows), "repeated_header": n_repeated}

    cells = _as_table(file, body, header)
    names = header or [str(at + 1) for at in cells]
    chosen = _choose_columns(file, cells, names, term_cols, score_col)
    first, second, scores = (cells[at] for at in chosen)
    pairs = pd.DataFrame({"term_1": first, "term_2": second, "score": _read_scores(file, scores, decimal)})
    whole = pairs[(first != "") & (second != "") & pairs.score.notna()]
    return WordPairs(whole.reset_index(drop=True), len(pairs) - len(whole), [names[at] for at in chosen], skipped)


def _split_lines(file: Location, encoding: str) -> list[list[str]]:
    """At the delimiter that makes most lines look like pairs. No term holds a line break, so a line is a row."""
    with open_text(file, encoding) as text:
        lines = [line.rstrip("\r\n") for line in text]
    sample = [line for line in lines if line.strip(_DELIMITERS)][:_LINES_TO_JUDGE_BY]
    delimiter = max(_DELIMITERS, key=lambda mark: sum(_is_pair(_split(line, mark) or []) for line in sample))
    rows = []
    for number, line in enumerate(lines, start=1):
        if (row := _split(line, delimiter)) is None:
            raise InputError(
                f"Line {number:,} of {file} has an unclosed or stray quote. Its cells cannot be told apart. "
                'Close the quote, and write a quote inside a term twice ("").'
            )
        rows.append(row)
    return rows


def _split(line: str, delimiter: str) -> list[str] | None:
    with suppress(csv.Error):
        return next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True, strict=True), [])
    return None


def _is_pair(row: list[str]) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    return len(cells) >= 3 and 1 <= looks_numeric(pd.Series(cells)).sum() <= len(cells) - 2


def _find_start(file: Location, rows: Rows, score_col: str | None) -> tuple[int | None, int]:
    """The header's line, if there is one, and the first line below it or below the titles."""
    top = list(rows)[:_LINES_TO_JUDGE_BY]
    for line in top:
        names = list(filter(None, map(_plain, rows[line])))
        has_score = any(_SCORE_NAME.fullmatch(name) or name == _plain(score_col or "") for name in names)
        # "score" and "mean" are words too, but a header has no number.
        if len(names) >= 3 and has_score and not looks_numeric(pd.Series(rows[line])).any():
            return line, line + 1
    first = next((at for at, line in enumerate(top) if _is_pair(rows[line])), None)
    if first is None:
        raise InputError(f"{file} holds no pairs. {_LAYOUT} Separate them by tabs, commas or semicolons.")
    is_score = looks_numeric(pd.Series(rows[top[first]]))
    for line in reversed(top[:first]):
        row = rows[line]
        if len(row) != len(is_score) or sum(map(bool, row)) < 2:  # a title
            break
        if tidy(pd.Series(row))[is_score].notna().any():
            return line, line + 1
        first -= 1  # a pair with no score
    return None, top[first]


def _as_table(file: Location, body: Rows, header: list[str] | None) -> pd.DataFrame:
    if not body:
        raise InputError(f"{file} has a header and no pairs. {_LAYOUT} Check the export.")
    width = len(header) if header else pd.Series(map(len, body.values())).mode()[0]
    for line, row in body.items():
        if len(row) < width - (header or []).count("") or any(row[width:]):
            raise InputError(
                f"Line {line:,} of {file} has {len(row):,} field{'s' * (len(row) > 1)}, and the "
                f"{'header has' if header else 'others have'} {width}. A cell that holds the delimiter must be in "
                "double quotes. Mend that line, or remove it."
            )
    return pd.DataFrame([(row + [""] * width)[:width] for row in body.values()], index=list(body))


def _choose_columns(
    file: Location, cells: pd.DataFrame, names: list[str], term_cols: list[str], score_col: str | None
) -> list[int]:
    """Those that the user named; or else those with the usual names; or else the only ones that could be meant."""
    plain = [_plain(name) for name in names]
    filled = {at: values for at in cells if plain[at] and len(values := tidy(cells[at]).dropna())}
    numeric = [at for at, values in filled.items() if looks_numeric(values).mean() > 0.5]
    words = [at for at in filled if at not in numeric]
    listed = f"Its columns are {', '.join(filter(None, names))}."
    for name in filter(None, [*term_cols, score_col]):
        if _plain(name) not in plain:
            raise InputError(f"{file} has no column {name!r}. {listed} Check --term-cols and --score-col.")

    terms = [plain.index(_plain(name)) for name in term_cols]
    terms = terms or [at for at in words if _TERM_NAME.fullmatch(plain[at])] or words
    scores = [plain.index(_plain(score_col))] if score_col else []
    scores = scores or [at for at in filled if _SCORE_NAME.fullmatch(plain[at])] or numeric
    terms = [at for at in terms if at not in scores]
    if len(scores) != 1:
        raise InputError(f"There is no telling which column of {file} is the score. {listed} Name it with --score-col.")
    if len(set(terms)) != 2:
        raise InputError(
            f"There is no telling which two columns of {file} are the terms. {listed} Name them with --term-cols."
        )
    return [*terms, *scores]


def _read_scores(file: Location, cells: pd.Series, decimal: Decimal | None) -> pd.Series:
    scores = tidy(cells)
    if not (is_number := looks_numeric(scores.dropna())).all():
        raise InputError(
            f"The score on line {is_number.idxmin():,} of {file} is not a number. Guessing could change the "
            "correlation. Mend it, or blank it to leave that pair out."
        )
    try:
        return read_numbers(scores, str(file), decimal)
    except InputError:
        raise InputError(
            f"The scores in {file} leave their decimal mark open, or have two. 1,250 could be either of two numbers. "
            "Write them all one way, and say which with --decimal point or --decimal comma."
        ) from None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())
