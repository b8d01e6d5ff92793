"""Joining the rows of a note that takes several, as Epic's do.

Epic starts a new row at each line break, which the export drops, and also wherever a row is full, even inside a word.
Only a row's length tells which of the two ended it.
"""

from dataclasses import dataclass
from typing import Self

import pandas as pd
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from notestat.inputs.tables.exported_text import is_null_mark

# In a public export, rows of under 70 characters end a line, and rows of 430 to 450 are cut. Others cut at about
# 1,950, or at 255.
_FULL_ROW = 400
_FULL_ROW_IF_NONE_IS_LONGER = 250
_SHARE_OF_LONGEST = 0.8
_MIN_ROWS_FOR_A_WIDTH = 3

_NOTE_KEYS = ["patient_id", "note_id"]
# What orders a note's versions, the best first. Epic promises no order of the last, which only tells them apart.
VERSION_COLUMNS = ["contact_day", "contact_number", "version"]


@dataclass(frozen=True)
class Cut:
    """Which rows were cut because they were full. Nothing goes after those, and a line break after the others."""

    length: int = _FULL_ROW  # a full row has at least so many characters
    share_of_longest: float = _SHARE_OF_LONGEST  # and at least this share of its note's longest row

    @classmethod
    def from_lengths(cls, lengths: pd.DataFrame) -> Self:
        """The rule that suits a table. `lengths` are from `count_lengths`."""
        longest = int(lengths.length.max()) if len(lengths) else 0
        if longest >= _FULL_ROW:
            return cls(_FULL_ROW)
        at_longest = lengths[lengths.length == longest]
        is_usual = 2 * at_longest.n_rows.sum() > lengths.n_rows.sum()
        if is_usual and at_longest.n_texts.sum() >= _MIN_ROWS_FOR_A_WIDTH:
            return cls(min(longest, _FULL_ROW_IF_NONE_IS_LONGER))
        return cls(_FULL_ROW_IF_NONE_IS_LONGER)

    def n_doubtful_breaks(self, lengths: pd.DataFrame) -> int:
        """How many rows get a line break where a letter meets a letter, which would otherwise be one word."""
        is_full = (lengths.length >= self.length) & (lengths.is_near_longest | (self.share_of_longest == 0))
        return int(lengths.n_within_letters[~is_full].sum())


def count_lengths(rows: DataFrame) -> DataFrame:
    """The rows that another of their note follows, by `length` and `is_near_longest`. No text is shuffled.

    Each has `n_rows`, `n_texts` that differ, and `n_within_letters`: those that end in a letter before a letter.
    """
    rows = _with_numbers(rows)
    text = _text_of_row()
    keys = _version_keys(rows)
    measured = rows.where(F.col("line").isNotNull() & F.col("note_id").isNotNull()).select(
        *keys,
        "line",
        F.length(text).alias("length"),
        F.xxhash64(text).alias("hash"),
        F.substring(text, 1, 1).rlike(r"[\p{L}\p{N}]").alias("starts_word"),
        F.substring(text, -1, 1).rlike(r"[\p{L}\p{N}]").alias("ends_word"),
    )
    note = Window.partitionBy(*keys)
    in_order = note.orderBy("line")
    compared = measured.withColumns(
        {
            "is_followed": F.lead("line").over(in_order) > F.col("line"),
            "is_within_letters": F.col("ends_word") & F.lead("starts_word").over(in_order),
            "is_near_longest": F.col("length") >= _SHARE_OF_LONGEST * F.max("length").over(note),
        }
    )
    by_length = compared.where("is_followed").groupBy("length", "is_near_longest")
    return by_length.agg(
        F.count("*").alias("n_rows"),
        F.approx_count_distinct("hash").alias("n_texts"),
        F.count(F.when(F.col("is_within_letters"), 1)).alias("n_within_letters"),
    )


def gather_lines(rows: DataFrame, cut: Cut) -> DataFrame:
    """A row for each version of a note, with its `text`, its `line_numbers` and whether it `is_latest`.

    `withdrawn` is that of the version's latest contact, since a join in the export can give it several.
    """
    rows = _with_numbers(rows)
    keys = _version_keys(rows)
    orders = [name for name in VERSION_COLUMNS if name in rows.columns]
    piece = F.struct("line", _text_of_row().alias("text"))
    pieces = F.array_sort(F.collect_set(piece))  # a set, since a join in the export can repeat a line
    aggregates = [pieces.alias("pieces"), F.count("*").alias("n_rows"), F.max(F.length("text")).alias("longest")]
    aggregates.append(F.max(F.struct(*orders, "withdrawn"))["withdrawn"].alias("withdrawn"))
    for name in rows.columns:
        if name not in {*keys, "line", "text", "n_rows", "withdrawn"}:
            aggregates.append((F.max(name) if name in orders else F.min(name)).alias(name))
    notes = rows.groupBy(*keys).agg(*aggregates)

    notes = _mark_latest(notes, orders)
    notes = notes.withColumns({"text": _joined_text(cut), "line_numbers": F.col("pieces.line")})
    return notes.drop("pieces", "longest")


def _text_of_row() -> Column:
    """An empty line is null in the database, which an export may write as NULL."""
    text = F.col("text")
    return F.when(text.isNull() | is_null_mark(text), "").otherwise(text)


def _with_numbers(rows: DataFrame) -> DataFrame:
    """As numbers, so that 10 comes after 9, and with the decimals that tell a day's contacts apart."""
    names = [name for name in ["line", *VERSION_COLUMNS] if name in rows.columns]
    numbers = {name: F.expr(f"try_cast(replace({name}, ',', '.') as decimal(38, 4))") for name in names}
    return rows.withColumns(numbers)


def _version_keys(rows: DataFrame) -> list[str]:
    if "version" in rows.columns:
        return [*_NOTE_KEYS, "version"]
    return [*_NOTE_KEYS, *(name for name in VERSION_COLUMNS if name in rows.columns)]


def _mark_latest(versions: DataFrame, orders: list[str]) -> DataFrame:
    if not orders:
        return versions.withColumn("is_latest", F.lit(True))
    note = Window.partitionBy(*_NOTE_KEYS)
    # A column orders a note's versions only if all of them have it.
    usable = [F.when(F.count(name).over(note) == F.count("*").over(note), F.col(name)) for name in orders]
    ranked = versions.withColumn("rank", F.struct(*usable, *orders))
    return ranked.withColumn("is_latest", F.col("rank") == F.max("rank").over(note)).drop("rank")


def _joined_text(cut: Cut) -> Column:
    full_length = F.greatest(F.lit(cut.length), cut.share_of_longest * F.col("longest"))

    def with_its_end(piece: Column, index: Column) -> Column:
        text = piece["text"]
        is_last = index == F.size("pieces") - 1
        has_break = F.substring(text, -1, 1).isin("\n", "\r")
        is_full = F.length(text) >= full_length
        return F.when(is_last | has_break | is_full, text).otherwise(F.concat(text, F.lit("\n")))

    return F.array_join(F.transform("pieces", with_its_end), "")
