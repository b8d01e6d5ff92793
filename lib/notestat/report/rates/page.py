"""report.html for `rates`, with its figures and tables."""

from functools import partial

import pandas as pd

from notestat.report.contents import Plot, Report
from notestat.report.figures import COLOURS
from notestat.report.mentions import findings as mention_words
from notestat.report.rates import figures, tables
from notestat.report.rates.findings import Findings, Tables
from notestat.report.rates.flow import flow
from notestat.report.rates.record import RatesRecord
from notestat.report.review.page import about_review
from notestat.report.tables import attrition_table

_MAX_FOREST_LINES = 40
_MAX_PANELS = 12
_MAX_LINES_OF_PANELS = 72
_MAX_TABLE_ROWS = 300
_MAX_DISCOVERIES = 8
_MAX_TERMS = 30  # of one concept


def rates_report(record: RatesRecord, stored: Tables) -> Report:
    findings = Findings(record, stored)
    listed = findings.leading(_MAX_TABLE_ROWS // len(findings.groups))
    table_two = tables.typeset(tables.table_two(findings, findings.concepts), 2)
    csv_tables = {
        "table1": tables.typeset(tables.table_one(findings), 1),
        "table2": table_two,
        **{name: stored[name] for name in ("rates", "ratios", "differences")},
        "terms": tables.supplement(findings),
        "attrition": attrition_table(record["counts"]),
    }
    facts = {
        "record": record,
        "findings": findings,
        "words": mention_words,
        "discoveries": [
            (ratio, tables.ratio_in_words(findings, ratio))
            for _, ratio in findings.discoveries.head(_MAX_DISCOVERIES).iterrows()
        ],
        "table_one": csv_tables["table1"],
        "table_two": table_two[table_two.iloc[:, 0].isin(listed)],
        "differences": tables.typeset(tables.differences(findings, listed), 2),
        "n_drawn": len(_in_forest(findings)),
        "n_listed": len(listed),
        "terms": _terms_in_words(stored["terms"], listed),
        "unmatched": mention_words.unmatched_in_words(stored["unmatched"], _MAX_TERMS),
    }
    report = Report("rates.html", facts, _plots(findings), csv_tables)
    return report.including(about_review(record, stored.get("ppv")))


def _plots(findings: Findings) -> dict[str, Plot]:
    plots = {"flow": Plot("The flow from the notes that were read to those that were used.", partial(flow, findings))}
    description = f"Forest plot of {findings.measure}s against {findings.reference}. {findings.headline()}"
    plots["forest"] = Plot(description, partial(figures.forest, findings, _in_forest(findings)))

    in_panels = _with_rates(findings, findings.overall.reset_index(), _MAX_LINES_OF_PANELS // len(findings.groups))
    if in_panels:
        description = f"Each group's rate of each concept, in {findings.rate_words}, with 95% intervals."
        plots["rates"] = Plot(description, partial(figures.by_group, findings, in_panels))

    # As many groups as there are colours, the largest of them.
    drawn = findings.overall.groupby("group").n_patients.first().nlargest(len(COLOURS)).index
    over_time = findings.by_period[findings.by_period.group.isin(drawn)]
    if findings.record["settings"]["period"] and findings.by.lower() == "period":
        over_time = findings.overall.reset_index()
        over_time = over_time.assign(period=over_time.group, group="")
    if in_panels := _with_rates(findings, over_time, _MAX_PANELS):
        description = f"The crude rate of each concept over time, in {findings.rate_words}, with 95% intervals."
        plots["over_time"] = Plot(description, partial(figures.over_time, findings, over_time, in_panels))
    return plots


def _in_forest(findings: Findings) -> list[str]:
    return findings.leading(max(1, _MAX_FOREST_LINES // (len(findings.groups) - 1)))


def _with_rates(findings: Findings, rates: pd.DataFrame, max_concepts: int) -> list[str]:
    """The leading concepts that have something to draw."""
    drawable = set(rates.concept[rates.rate > 0])
    leading = findings.leading(max(1, min(max_concepts, _MAX_PANELS)))
    return [concept for concept in leading if concept in drawable]


def _terms_in_words(terms: pd.DataFrame, concepts: list[str]) -> dict[str, str]:
    in_words = {}
    for concept, rows in terms[terms.concept.isin(concepts)].groupby("concept", sort=False):
        named = [f"{row.term} ({mention_words.count(row.n_mentions)})" for row in rows.head(_MAX_TERMS).itertuples()]
        more = f" and {len(rows) - _MAX_TERMS:,} more" if len(rows) > _MAX_TERMS else ""
        in_words[concept] = ", ".join(named) + more
    return in_words
