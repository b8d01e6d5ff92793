"""report.html for `mentions`."""

from functools import partial

import pandas as pd

from notestat.report.contents import Plot, Report
from notestat.report.figures import COLOURS
from notestat.report.mentions import figures, findings
from notestat.report.mentions.findings import Tables
from notestat.report.mentions.record import MentionsRecord
from notestat.report.review.page import about_review
from notestat.report.tables import attrition_table
from notestat.text.terms.assertion import ASSERTIONS

_MAX_DRAWN = 20
_MAX_ROWS = 100
_MAX_PARTS = 12  # terms or sections, for each concept


def mentions_report(record: MentionsRecord, tables: Tables) -> Report:
    main = findings.main_table(record, tables["concepts"])
    listed = main.head(_MAX_ROWS)
    csv_tables = {
        "concepts": main,
        "terms": tables["terms"],
        "sections": tables["sections"],
        "attrition": attrition_table(record["counts"]),
    }
    by_group = None
    if "groups" in tables:
        csv_tables["groups"] = findings.group_table(record, tables["groups"], main.concept)
        by_group = findings.group_table(record, tables["groups"], listed.concept)
    facts = {
        "record": record,
        "words": findings,
        "assertions": ASSERTIONS,
        "headline": findings.headline(record, main),
        "concepts": listed.to_dict("records"),
        "by_group": None if by_group is None else list(by_group.groupby("concept", sort=False)),
        "terms": _parts(tables["terms"], "term", listed.concept),
        "sections": _parts(tables["sections"], "section", listed.concept),
        "hiding": findings.hiding_in_words(record, tables),
        "unmatched": findings.unmatched_in_words(tables["unmatched"], _MAX_ROWS),
    }
    report = Report("mentions.html", facts, _plots(record, listed, by_group), csv_tables)
    return report.including(about_review(record, tables.get("ppv")))


def _plots(record: MentionsRecord, main: pd.DataFrame, by_group: pd.DataFrame | None) -> dict[str, Plot]:
    plots = {}
    drawn = main[main.n_patients.fillna(0) > 0].head(_MAX_DRAWN)
    if len(drawn):
        rows = drawn.assign(group="all")
        names = {"all": "all patients"}
        if by_group is not None and by_group.group.nunique() <= len(COLOURS):
            rows = by_group[by_group.concept.isin(drawn.concept)]
            names = findings.group_names(record)
        description = "Bars of the share of patients who have an affirmed mention of each concept"
        plots["patients"] = Plot(description, partial(figures.patient_bars, rows, names))
        description = "Stacked bars of each concept's mentions by assertion"
        plots["assertions"] = Plot(description, partial(figures.assertion_bars, drawn))
    return plots


def _parts(table: pd.DataFrame, part: str, concepts: pd.Series) -> dict[str, str]:
    """For each of `concepts`, its terms or sections with their affirmed mentions, in words, the commonest first."""
    rows = findings.most_first(findings.affirmed(table[table.concept.isin(concepts)]), "n_mentions")
    in_words = {}
    for concept, parts in rows.groupby("concept"):
        named = [f"{row[part]} ({findings.count(row['n_mentions'])})" for row in parts[:_MAX_PARTS].to_dict("records")]
        more = f" and {len(parts) - _MAX_PARTS:,} more" if len(parts) > _MAX_PARTS else ""
        in_words[concept] = ", ".join(named) + more
    return in_words
