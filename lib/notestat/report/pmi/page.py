"""The report of `pmi`, and the section about words and pairs that `predict`'s report has too."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from notestat.report.contents import Plot, Report, names_for
from notestat.report.figures import COLOURS
from notestat.report.pmi import figures
from notestat.report.pmi.balance import balance_cells
from notestat.report.pmi.findings import Comparison, Contrast, Speller, Tables, comparisons_of, headline
from notestat.report.pmi.listings import MAX_ROWS, Listing, contrast_listing, pmi_listing
from notestat.report.pmi.record import PmiRecord
from notestat.report.pmi.tables import leading_contrasts, leading_rows
from notestat.report.tables import attrition_table
from notestat.report.text import group_name

_MAX_VOLCANOES = 12


@dataclass(frozen=True)
class _Section:
    """What the page shows of one comparison."""

    comparison: Comparison
    balance: list[list[str]]
    volcano: str  # the name of its figure, if it has one
    listings: list[tuple[Contrast, Listing]]


def pmi_report(record: PmiRecord, tables: Tables) -> Report:
    pmi = tables["pmi"]
    inflations = (pmi.se_jackknife / pmi.se_naive).replace(np.inf, np.nan).dropna()
    facts = {
        "record": record,
        "headline": headline(record, comparisons_of(record, tables)),
        "inflation": inflations.median() if len(inflations) else None,
    }
    report = Report("pmi.html", facts, tables={"attrition": attrition_table(record["counts"])})
    return report.including(about_words(record, tables))


def about_words(record: Mapping[str, Any], tables: Tables) -> Report:
    token = record["anchor"]["token"] if "anchor" in record else None
    speller = Speller.of(record, tables)
    comparisons = comparisons_of(record, tables)
    sections = _sections(comparisons, token)
    all_pairs = None if comparisons else pmi_listing(tables["pmi"], token)

    plots = {}
    for section in sections[:_MAX_VOLCANOES]:
        if any(contrast.n_tested for contrast in section.comparison.contrasts):
            plots[section.volcano] = _volcano(section.comparison, speller)
    if token and len(tables["anchor"]):
        plots["anchor"] = _forest(record, tables, token, speller)

    main_tables = {name: tables[name] for name in ("balance", "anchor") if name in tables}
    if all_pairs:
        main_tables["top_pairs"] = leading_rows(all_pairs.rows, speller)
    else:
        main_tables["top_words"] = leading_contrasts([comparison.words for comparison in comparisons], speller)
        main_tables["top_pairs"] = leading_contrasts([comparison.pairs for comparison in comparisons], speller)
    facts = {"speller": speller, "sections": sections, "all_pairs": all_pairs, "neighbours": tables.get("anchor")}
    return Report("words.html", facts, plots, main_tables)


def _sections(comparisons: list[Comparison], token: str | None) -> list[_Section]:
    volcanoes = names_for("volcano", [comparison.words.group for comparison in comparisons])
    sections = []
    for comparison, volcano in zip(comparisons, volcanoes, strict=True):
        max_rows = MAX_ROWS // len(comparisons)
        listings = [(contrast, contrast_listing(contrast, token, max_rows)) for contrast in comparison.contrasts]
        sections.append(_Section(comparison, balance_cells(comparison), volcano, listings))
    return sections


def _volcano(comparison: Comparison, speller: Speller) -> Plot:
    counts = [f"{len(each.discoveries):,} of {each.n_tested:,} {each.unit}" for each in comparison.contrasts]
    description = f"Volcano plots of {comparison.title}: {' and '.join(counts)} differ at a false discovery rate of 5%."
    return Plot(description, partial(figures.volcano, comparison, speller))


def _forest(record: Mapping[str, Any], tables: Tables, token: str, speller: Speller) -> Plot:
    """Of as many groups as there are colours. The table below it has them all."""
    drawn = list(tables["anchor"].group.unique())
    drawn = [group for group in record["groups"] if group in drawn][: len(COLOURS)]
    ends = tables["anchor"][tables["anchor"].group.isin(drawn)]
    pmi = tables["pmi"]
    rows = pmi[(pmi.word == token) & pmi.context.isin(ends.context) & pmi.group.isin(drawn)]
    largest_first = rows.groupby("context").pmi.mean().sort_values(ascending=False, kind="stable").index
    labels = {stem: speller.word(stem) for stem in largest_first}
    groups = {group: group_name(record, group) for group in drawn}
    anchor = speller.word(token)
    description = (
        f"Forest plot of {len(labels)} words' PMIs with {anchor} in {' and '.join(groups.values())}, with 95% "
        f"intervals. {labels[largest_first[0]]} has the largest, and {labels[largest_first[-1]]} the smallest."
    )
    return Plot(description, partial(figures.forest, rows, labels, groups, anchor))
