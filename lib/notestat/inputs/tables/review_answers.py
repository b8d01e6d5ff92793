"""A reviewer's answers: the file that the review's page saves, or its sheet as a spreadsheet saved it."""

import codecs
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from notestat.errors import InputError, plural
from notestat.inputs.cells import spelling, tidy
from notestat.inputs.columns import Column, Layout
from notestat.inputs.formats.text_files import open_bytes
from notestat.inputs.sources import existing, open_table
from notestat.review.stamp import Stamp
from notestat.store.location import Location

_ROLE = "answers of a review"
_FIX = "Give the file that private/review.html saves, or private/review.csv with its answers and all its columns."
_LAYOUT = Layout(
    {
        **{name: Column((name,), _FIX) for name in ("sample", "item", "answer")},
        "reviewer": Column(("reviewer",), "", required=False),
    }
)
_ANSWERS = {"yes": 1.0, "y": 1.0, "true": 1.0, "1": 1.0, "no": 0.0, "n": 0.0, "false": 0.0, "0": 0.0}
_ITEM = r"m[0-9a-f]{16}"


@dataclass(frozen=True, eq=False)
class ReviewerFile:
    shown: str
    stamp: Stamp
    answers: pd.Series  # by item: 1 for yes, 0 for no and NaN for a blank
    reviewer: str | None  # the name that was typed into the page


def read_answers(path: str) -> ReviewerFile:
    """No message quotes a cell, since one that has slipped out of its column can hold a note's text."""
    file = existing(path, _ROLE)
    if file.size() is None:
        raise InputError(f"{file} is not one file. It was given as the {_ROLE}. {_FIX}")
    table = open_table(path, [_LAYOUT], role=_ROLE, encoding=_encoding_of(file))
    assert table.batches
    cells = pa.concat_tables([table.schema.empty_table(), *table.batches({})])
    rows = cells.cast(pa.schema(dict.fromkeys(cells.column_names, pa.string()))).to_pandas()
    if rows.empty:
        raise InputError(f"{file} has no rows. {_FIX}")

    items = _items(rows["item"], file)
    stamp = _stamp(rows["sample"], file)
    answers = _answers(rows.answer.set_axis(items), file)
    names = tidy(rows.reviewer).dropna() if "reviewer" in rows else []
    return ReviewerFile(str(file), stamp, answers, next(iter(names), None))


def _encoding_of(file: Location) -> str:
    """Excel saves in its computer's code page. Latin-1 reads any of those, and the cells that count are ASCII."""
    with open_bytes(file) as stream:
        start = stream.read(len(codecs.BOM_UTF8))
    if start == codecs.BOM_UTF8:
        return "utf-8"
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "latin-1"


def _items(cells: pd.Series, file: Location) -> pd.Index:
    items = cells.fillna("").map(spelling)
    is_item = items.str.fullmatch(_ITEM)
    if not is_item.all():
        raise InputError(
            f"Row {is_item.idxmin() + 1:,} below the header of {file} does not name an item of a review. Its answer "
            "could not be joined to a mention. Put back the cell in the column item, or remove the row."
        )
    if items.duplicated().any():
        raise InputError(
            f"{file} has the item {items[items.duplicated()].iloc[0]} twice. A reviewer gives one answer to each. "
            "Keep each reviewer's answers in a file of their own, and repeat --reviewed."
        )
    return pd.Index(items, name="item")


def _stamp(cells: pd.Series, file: Location) -> Stamp:
    stamps = {Stamp.parse(spelling(cell)) for cell in cells.fillna("").unique()}
    stamp = stamps.pop()
    if stamp is None or stamps:
        raise InputError(
            f"The column sample of {file} was changed, or has rows of two samples, or is from a later notestat. It "
            "says which mentions were drawn. Give each sample's file as it was written, with only the answers added."
        )
    return stamp


def _answers(cells: pd.Series, file: Location) -> pd.Series:
    given = tidy(cells).dropna()
    answers = given.map(spelling).map(_ANSWERS).astype(float)
    unread = answers.index[answers.isna()]
    if len(unread):
        raise InputError(
            f"In {file}, {plural(len(unread), 'answer is', 'answers are')} neither yes nor no, the first for the item "
            f"{unread[0]}. A guess would change the PPV. Write yes or no, or leave the cell blank."
        )
    if answers.empty:
        raise InputError(
            f"{file} has no answer. Write yes or no in its column answer, and save it. If you answered in "
            "private/review.html, press “Save answers” there, and give the file that it saves."
        )
    return answers.reindex(cells.index)
