"""report.html for `pmi`, and the parts about words and pairs that `predict`'s report has too."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from notestat.report.figures import COLOURS
from notestat.report.pages import render
from notestat.report.pmi import figures
from notestat.report.pmi.balance import balance_cells
from notestat.report.pmi.findings import Comparison, Contrast, Speller, Tables, comparisons_of
from notestat.report.pmi.listings import MAX_ROWS, Listing, contrast_listing, pmi_listing
from notestat.report.pmi.record import PmiRecord
from notestat.report.text import group_name

_MAX_VOLCANOES = 12


@dataclass(frozen=True)
class _Section:
    """What the page shows of one comparison."""

    comparison: Comparison
    balance: list[list[str]]
    volcano: Markup | None
    listings: list[tuple[Contrast, Listing]]


def pmi_page(record: PmiRecord, tables: Tables) -> str:
    pmi = tables["pmi"]
    inflations = (pmi.se_jackknife / pmi.se_naive).replace(np.inf, np.nan).dropna()
    inflation = inflations.median() if len(inflations) else None
    return render("pmi.html", record=record, inflation=inflation, **about_words(record, tables))


def about_words(record: Mapping[str, Any], tables: Tables) -> dict[str, Any]:
    """What words.html needs."""
    token = record["anchor"]["token"] if "anchor" in record else None
    speller = Speller.of(record, tables)
    comparisons = comparisons_of(record, tables)
    sections = []
    for place, comparison in enumerate(comparisons):
        max_rows = MAX_ROWS // len(comparisons)
        listings = [(contrast, contrast_listing(contrast, token, max_rows)) for contrast in comparison.contrasts]
        volcano = figures.volcano(comparison, speller) if place < _MAX_VOLCANOES else None
        sections.append(_Section(comparison, balance_cells(comparison), volcano, listings))
    return {
        "speller": speller,
        "sections": sections,
        "all_pairs": None if comparisons else pmi_listing(tables["pmi"], token),
        "neighbours": tables.get("anchor"),
        "forest": _forest(record, tables, token, speller) if token else None,
    }


def _forest(record: Mapping[str, Any], tables: Tables, token: str, speller: Speller) -> Markup | None:
    """Of as many groups as there are colours. The table below it has them all."""
    drawn = list(tables["anchor"].group.unique())
    drawn = [group for group in record["groups"] if group in drawn][: len(COLOURS)]
    if not drawn:
        return None
    ends = tables["anchor"][tables["anchor"].group.isin(drawn)]
    pmi = tables["pmi"]
    rows = pmi[(pmi.word == token) & pmi.context.isin(ends.context) & pmi.group.isin(drawn)]
    largest_first = rows.groupby("context").pmi.mean().sort_values(ascending=False, kind="stable").index
    labels = {stem: speller.word(stem) for stem in largest_first}
    return figures.forest(rows, labels, {group: group_name(record, group) for group in drawn}, speller.word(token))
