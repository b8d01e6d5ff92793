"""The report's searchable tables of words and pairs. listing.js draws them from these data."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from notestat.report.pmi.findings import Contrast, names_of

_MAX_ROWS = 10_000
_REMARKS = {"tested": "", "rare_in_cases": "too rare in cases", "rare_in_controls": "too rare in controls"}

NumberFormat = Literal["count", "fixed", "small"]


class _Column(NamedTuple):
    heading: str
    name: str
    number_format: NumberFormat


_INTERVAL = [_Column("95% from", "ci_low", "fixed"), _Column("to", "ci_high", "fixed")]


@dataclass(frozen=True, eq=False)
class Listing:
    rows: pd.DataFrame  # those that the page holds, in their order
    n_rows: int  # in the file
    file: str
    columns: list[_Column]
    contrast: Contrast | None = None

    @property
    def unit(self) -> str:
        return "pair" if "context" in self.rows else "word"

    def data(self) -> dict[str, Any]:
        """What listing.js reads."""
        formats = [column.number_format for column in self.columns]
        numbers = self.rows[[column.name for column in self.columns]].astype(float).to_numpy().tolist()
        return {
            "names": names_of(self.rows),
            "kinds": formats,
            "cells": [list(map(_rounded, row, formats)) for row in numbers],
            "remarks": list(self.rows.status.map(_REMARKS)) if self.contrast else None,
        }


def contrast_listing(contrast: Contrast, anchor: str | None) -> Listing:
    ranked = contrast.rows.sort_values("p_value", kind="stable")
    # The untested rows can be the most telling, so they are never the ones that are cut.
    listed = _top_rows(ranked, kept_anyway=(ranked.status != "tested") | _has_word(ranked, anchor))
    columns = [
        _Column("cases", "n_patients_case", "count"),
        _Column("controls", "n_patients_control", "count"),
        _Column(contrast.effect_name, contrast.effect, "fixed"),
        *_INTERVAL,
        _Column("q", "q_value", "small"),
    ]
    return Listing(listed, len(ranked), contrast.file, columns, contrast)


def pmi_listing(pmi: pd.DataFrame, anchor: str | None) -> Listing:
    """Each pair once, the highest lower end of an interval first."""
    ranked = pmi[pmi.word <= pmi.context].sort_values("ci_low", ascending=False, kind="stable")
    listed = _top_rows(ranked, kept_anyway=_has_word(ranked, anchor))
    counts = [_Column("patients", "n_patients", "count"), _Column("times", "n_pairs", "count")]
    return Listing(listed, len(ranked), "pmi.parquet", [*counts, _Column("PMI", "pmi", "fixed"), *_INTERVAL])


def _rounded(value: float, number_format: NumberFormat) -> float | None:
    if not np.isfinite(value):
        return None
    if number_format == "count":
        return int(value)
    return round(value, 2) if number_format == "fixed" else float(f"{value:.2g}")


def _top_rows(ranked: pd.DataFrame, *, kept_anyway: pd.Series) -> pd.DataFrame:
    """As many of the top rows as a page holds. Up to half of the room goes to those that are `kept_anyway`."""
    is_reserved = kept_anyway & (kept_anyway.cumsum() <= _MAX_ROWS // 2)
    fits = (~is_reserved).cumsum() <= _MAX_ROWS - is_reserved.sum()
    return ranked[is_reserved | fits]


def _has_word(rows: pd.DataFrame, word: str | None) -> pd.Series:
    return (rows.filter(["word", "context"]) == word).any(axis=1)
