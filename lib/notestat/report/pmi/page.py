"""report.html for `pmi`, and the parts about words and pairs that `predict`'s report has too."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from notestat.report.pages import render
from notestat.report.pmi import figures
from notestat.report.pmi.findings import Contrast, names_of
from notestat.report.pmi.listings import contrast_listing, pmi_listing
from notestat.report.pmi.record import PmiRecord

Tables = dict[str, pd.DataFrame]  # by the result's attributes


def pmi_page(record: PmiRecord, tables: Tables) -> str:
    pmi = tables["pmi"]
    inflations = (pmi.se_jackknife / pmi.se_naive).replace(np.inf, np.nan).dropna()
    inflation = inflations.median() if len(inflations) else None
    return render("pmi.html", record=record, inflation=inflation, **about_words(record, tables))


def about_words(record: Mapping[str, Any], tables: Tables) -> dict[str, Any]:
    """What words.html needs."""
    token = record["anchor"]["token"] if "anchor" in record else None
    if "contrast" in tables:
        contrasts = {
            "pairs": Contrast.of_pairs(tables["contrast"]),
            "words": Contrast.of_words(tables["word_contrast"]),
        }
        listings = [contrast_listing(contrast, token) for contrast in contrasts.values()]
    else:
        contrasts = {}
        listings = [pmi_listing(tables["pmi"], token)]
    return {
        "contrasts": contrasts,
        "listings": listings,
        "neighbours": tables.get("anchor"),
        "forest": _forest(tables, token, record["settings"]["anchor"][0]) if token else None,
        "names_of": names_of,
    }


def _forest(tables: Tables, token: str, term: str) -> Markup | None:
    ends, pmi = tables["anchor"], tables["pmi"]
    if ends.empty:
        return None
    rows = pmi[(pmi.word == token) & pmi.context.isin(ends.context)]
    spellings = ends.groupby("context").spelling.first().dropna()
    largest_first = rows.groupby("context").pmi.mean().sort_values(ascending=False, kind="stable").index
    return figures.forest(rows, {stem: spellings.get(stem, stem) for stem in largest_first}, term)
