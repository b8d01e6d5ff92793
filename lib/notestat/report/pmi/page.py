"""report.html for `pmi`, and the parts about words and pairs that `predict`'s report has too."""

from typing import Any

import numpy as np
import pandas as pd

from notestat.report import figures
from notestat.report.pages import render
from notestat.store.run_folder import Record

_MAX_ROWS = 10_000
_N_NAMED = 5
_STATUSES = {"tested": "", "rare_in_cases": "too rare in cases", "rare_in_controls": "too rare in controls"}

Tables = dict[str, pd.DataFrame]


def pmi_page(record: Record, tables: Tables) -> str:
    pmi = tables["pmi"]
    inflation = (pmi.se_jackknife / pmi.se_naive).replace(np.inf, np.nan).dropna()
    return render(
        "pmi.html",
        record=record,
        inflation=inflation.median() if len(inflation) else None,
        **about_words(record, tables),
    )


def about_words(record: Record, tables: Tables) -> dict[str, Any]:
    token = record.get("anchor", {}).get("token")
    facts = {"neighbours": tables.get("anchor"), "forest": _forest(record, tables) if token else None}
    if "contrast" not in tables:
        return facts | {"contrasts": None, "listings": [_strongest_pairs(tables["pmi"], token)]}
    pairs = _contrast(tables["contrast"], "contrast.parquet", "difference", "PMI difference", token)
    words = _contrast(tables["word_contrast"], "word_contrast.parquet", "log_rate_ratio", "log rate ratio", token)
    return facts | {"contrasts": {"pairs": pairs, "words": words}, "listings": [pairs, words]}


def _forest(record: Record, tables: Tables) -> str | None:
    ends, pmi = tables["anchor"], tables["pmi"]
    if ends.empty:
        return None
    rows = pmi[(pmi.word == record["anchor"]["token"]) & pmi.context.isin(ends.context)]
    spellings = ends.groupby("context").spelling.first().dropna()
    order = rows.groupby("context").pmi.mean().sort_values(ascending=False, kind="stable").index
    return figures.forest(rows, {stem: spellings.get(stem, stem) for stem in order}, record["settings"]["anchor"][0])


def _contrast(rows: pd.DataFrame, file: str, value: str, value_name: str, token: str | None) -> dict[str, Any]:
    # The untested rows can be the most telling, so they are never the ones that are cut.
    is_tested, writers = rows.status == "tested", rows[["n_patients_case", "n_patients_control"]].sum(axis=1)
    ranked = rows.assign(tested=is_tested, fewness=-writers).sort_values(["p_value", "fewness"], kind="stable")
    listed = _cut(ranked, first=~ranked.tested | _has(ranked, token))
    found = ranked[ranked.q_value < 0.05]
    columns = {
        "cases": ("n_patients_case", "count"),
        "controls": ("n_patients_control", "count"),
        value_name: (value, "fixed"),
        "95% from": ("ci_low", "fixed"),
        "to": ("ci_high", "fixed"),
        "q": ("q_value", "small"),
    }
    return _listing(listed, len(rows), file, columns, listed.status.map(_STATUSES)) | {
        "n_tested": int(is_tested.sum()),
        "n_found": len(found),
        "more_in_cases": _names(found[found[value] > 0].head(_N_NAMED)),
        "more_in_controls": _names(found[found[value] < 0].head(_N_NAMED)),
        "rare": {
            group: (len(rare), _names(rare.head(_N_NAMED)))
            for group in ("controls", "cases")
            if len(rare := ranked[ranked.status == f"rare_in_{group}"])
        },
    }


def _strongest_pairs(pmi: pd.DataFrame, token: str | None) -> dict[str, Any]:
    ranked = pmi[pmi.word <= pmi.context].sort_values("ci_low", ascending=False, kind="stable")
    columns = {
        "patients": ("n_patients", "count"),
        "times": ("n_pairs", "count"),
        "PMI": ("pmi", "fixed"),
        "95% from": ("ci_low", "fixed"),
        "to": ("ci_high", "fixed"),
    }
    listed = _cut(ranked, first=_has(ranked, token))
    return _listing(listed, len(ranked), "pmi.parquet", columns) | {"strongest": _names(ranked.head(_N_NAMED))}


def _listing(
    rows: pd.DataFrame, n_rows: int, file: str, columns: dict[str, tuple[str, str]], remarks: pd.Series | None = None
) -> dict[str, Any]:
    numbers = rows[[name for name, _ in columns.values()]].astype(float).to_numpy().tolist()
    kinds = [kind for _, kind in columns.values()]
    cells = [[_rounded(value, kind) for value, kind in zip(row, kinds, strict=True)] for row in numbers]
    return {
        "unit": "pair" if "context" in rows else "word",
        "file": file,
        "n_rows": n_rows,
        "headings": list(columns),
        "has_remarks": remarks is not None,
        "data": {
            "names": _names(rows),
            "kinds": kinds,
            "cells": cells,
            "remarks": None if remarks is None else list(remarks),
        },
    }


def _rounded(value: float, kind: str) -> float | None:
    if not np.isfinite(value):
        return None
    return int(value) if kind == "count" else round(value, 2) if kind == "fixed" else float(f"{value:.2g}")


def _cut(ranked: pd.DataFrame, *, first: pd.Series) -> pd.DataFrame:
    """The top rows, in their order, with room kept for those that come `first`."""
    kept = first & (first.cumsum() <= _MAX_ROWS // 2)
    return ranked[kept | ((~kept).cumsum() <= _MAX_ROWS - kept.sum())]


def _has(rows: pd.DataFrame, token: str | None) -> pd.Series:
    return (rows.filter(["word", "context"]) == token).any(axis=1)


def _names(rows: pd.DataFrame) -> list[str]:
    return [" + ".join(row) for row in rows.filter(["word", "context"]).to_numpy()]
