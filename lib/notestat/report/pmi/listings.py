"""The report's searchable tables of words and pairs. listing.js draws them from these data."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from notestat.report.pmi.findings import Contrast, Speller

MAX_ROWS = 10_000

NumberFormat = Literal["count", "fixed", "small", "rate"]


class _Column(NamedTuple):
    heading: str
    name: str
    number_format: NumberFormat
    section: str = ""  # a heading over several columns


_INTERVAL = [_Column("95% from", "ci_low", "fixed"), _Column("to", "ci_high", "fixed")]
# By the start of the names of the two groups' columns.
_RATE_SECTIONS = {
    "words": {"rate": "per 1,000 words"},
    "pairs": {"rate": "pair, per 1,000", "word_rate": "first word", "context_rate": "second word"},
}


@dataclass(frozen=True, eq=False)
class Listing:
    rows: pd.DataFrame  # those that the page holds, in their order
    n_rows: int  # in the file
    file: str
    columns: list[_Column]

    @property
    def unit(self) -> str:
        return "pair" if "context" in self.rows else "word"

    def data(self, speller: Speller) -> dict[str, Any]:
        """What listing.js reads."""
        formats = [column.number_format for column in self.columns]
        numbers = self.rows[[column.name for column in self.columns]].astype(float).to_numpy().tolist()
        is_rare = self.rows.status != "tested" if "status" in self.rows else pd.Series(False, self.rows.index)
        return {
            "names": speller.names(self.rows),
            "stems": Speller({}).names(self.rows),
            "kinds": formats,
            "cells": [list(map(_rounded, row, formats)) for row in numbers],
            "rare": np.flatnonzero(is_rare).tolist(),
        }


def contrast_listing(contrast: Contrast, anchor: str | None, max_rows: int) -> Listing:
    ranked = contrast.ranked
    # The untested rows can be the most telling, so they are never the ones that are cut.
    listed = _top_rows(ranked, max_rows, kept_anyway=(ranked.status != "tested") | _has_word(ranked, anchor))

    def for_both(start: str, number_format: NumberFormat, section: str) -> list[_Column]:
        sides = {"case": contrast.group, "control": contrast.reference}
        return [_Column(name, f"{start}_{side}", number_format, section) for side, name in sides.items()]

    columns = [_Column(contrast.effect_name, contrast.effect, "fixed"), *_INTERVAL, _Column("q", "q_value", "small")]
    for start, section in _RATE_SECTIONS[contrast.unit].items():
        columns += for_both(start, "rate", section)
    columns += for_both("n_patients", "count", "patients")
    return Listing(listed, len(ranked), contrast.file, columns)


def pmi_listing(pmi: pd.DataFrame, anchor: str | None) -> Listing:
    """Each pair once, the highest lower end of an interval first."""
    ranking = pmi.loc[pmi.word.to_numpy() <= pmi.context.to_numpy(), ["word", "context", "ci_low"]]
    ranked = ranking.sort_values("ci_low", ascending=False, kind="stable")
    listed = pmi.loc[_top_rows(ranked, MAX_ROWS, kept_anyway=_has_word(ranked, anchor)).index]
    counts = [_Column("patients", "n_patients", "count"), _Column("times", "n_pairs", "count")]
    return Listing(listed, len(ranked), "pmi.parquet", [*counts, _Column("PMI", "pmi", "fixed"), *_INTERVAL])


def _rounded(value: float, number_format: NumberFormat) -> float | str | None:
    if math.isnan(value):
        return None
    if math.isinf(value):  # which JSON has no number for
        return "Infinity" if value > 0 else "-Infinity"
    if number_format == "count":
        return int(value)
    return round(value, 2) if number_format == "fixed" else float(f"{value:.2g}")


def _top_rows(ranked: pd.DataFrame, max_rows: int, *, kept_anyway: pd.Series) -> pd.DataFrame:
    """The top `max_rows`. Up to half of the room goes to the rows that are `kept_anyway`."""
    is_reserved = kept_anyway & (kept_anyway.cumsum() <= max_rows // 2)
    fits = (~is_reserved).cumsum() <= max_rows - is_reserved.sum()
    return ranked[is_reserved | fits]


def _has_word(rows: pd.DataFrame, word: str | None) -> pd.Series:
    return (rows.filter(["word", "context"]) == word).any(axis=1)
