"""The tables of a paper, as text that is ready to print."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from notestat.rate_models.tables import ADJUSTED_RATE, CRUDE_RATE
from notestat.report.mentions.findings import count
from notestat.report.rates.findings import Findings, digits, with_interval
from notestat.report.text import number, p_value
from notestat.review.ppv import ALL

_INTERVAL = ["estimate", "ci_low", "ci_high"]


def typeset(table: pd.DataFrame, n_labels: int) -> pd.DataFrame:
    """With true minus signs and dashes after its columns of labels. A hyphen would start a formula in a spreadsheet."""
    typed = table.copy()
    signs = {"^-$": "\N{EN DASH}", "-": "\N{MINUS SIGN}"}
    for pattern, sign in signs.items():
        typed.iloc[:, n_labels:] = typed.iloc[:, n_labels:].replace(pattern, sign, regex=True)
    return typed


def supplement(findings: Findings) -> pd.DataFrame:
    """Each term with its counts and, after a review, with its concept's PPV."""
    terms = findings.tables["terms"]
    if "ppv" not in findings.tables:
        return terms
    ppv = findings.tables["ppv"]
    of_concepts = ppv[(ppv.assertion == "affirmed") & (ppv.group == ALL)]
    names = {"concept": "concept", "share_yes": "concept_ppv", "ci_low": "ppv_ci_low", "ci_high": "ppv_ci_high"}
    return terms.merge(of_concepts[list(names)].rename(columns=names), how="left")


def table_one(findings: Findings) -> pd.DataFrame:
    """A column a group, and then a standardised difference for each but the reference."""
    others = [group for group in findings.groups if group != findings.reference]
    lines = []
    for _, cells in findings.tables["table1"].groupby(["variable", "level", "statistic"], sort=False):
        by_group = cells.set_index("group")
        values = [_described(by_group.loc[group]) for group in findings.groups]
        has_smd = cells.statistic.iloc[0] not in ("count", "blank")
        smds = [number(by_group.smd[group], "z.2f") if has_smd else "" for group in others]
        lines.append([_characteristic(cells.iloc[0]), *values, *smds])
    smd_names = ["SMD"] if len(others) == 1 else [f"SMD, {findings.label(group)}" for group in others]
    return pd.DataFrame(
        lines, columns=["Characteristic", *(f"{findings.by}: {g}" for g in findings.groups), *smd_names]
    )


def _characteristic(cell: pd.Series) -> str:
    return {
        "count": cell.variable,
        "median": f"{cell.variable}, median (IQR)",
        "mean": f"{cell.variable}, mean (SD){' over notes' if cell.unit == 'notes' else ''}",
        "share": f"{cell.variable}: {cell.level}, {cell.unit} (%)",
        "blank": f"{cell.variable}: blank, {cell.unit} left out",
    }[cell.statistic]


def _described(cell: pd.Series) -> str:
    if cell.statistic in ("count", "blank"):
        return count(cell.n)
    if pd.isna(cell.value):
        return "-"
    if cell.statistic == "median":
        return f"{cell.value:,g} ({cell.q1:,g} to {cell.q3:,g})"
    if cell.statistic == "mean":
        return f"{cell.value:.1f} ({cell.sd:.1f})" if cell.sd >= 1 else f"{digits(cell.value)} ({digits(cell.sd)})"
    return f"{count(cell.n)} ({100 * cell.value:.1f})"


def table_two(findings: Findings, concepts: Sequence[str]) -> pd.DataFrame:
    """A row for each concept and group: its patients with a mention, its rates, and its ratios."""
    words = findings.rate_words
    rates = [f"Crude rate, {words} (95% CI)", f"Standardised rate, {words} (95% CI)"]
    ratios = [f"Crude {findings.measure} (95% CI)", f"Adjusted {findings.measure} (95% CI)"]
    n_fits = len(findings.fits)
    header = ["Concept", findings.by, "Patients with a mention (%)", *rates[:n_fits], *ratios[:n_fits], "p", "q"]
    return pd.DataFrame(list(_rows_of_table_two(findings, concepts)), columns=header)


def _rows_of_table_two(findings: Findings, concepts: Sequence[str]) -> Iterator[list[str]]:
    for concept in concepts:
        for group in findings.groups:
            cell = findings.overall.loc[concept, group]
            columns = [ADJUSTED_RATE if is_adjusted else CRUDE_RATE for is_adjusted in findings.fits]
            rates = [with_interval(*(findings.scale * cell[name] for name in names)) for names in columns]
            yield [concept, group, _patients_with(cell), *rates, *_ratio_cells(findings, concept, group)]


def _patients_with(cell: pd.Series) -> str:
    if pd.isna(cell.n_patients_with):
        return "-"
    return f"{count(cell.n_patients_with)} ({100 * cell.n_patients_with / cell.n_patients:.1f})"


def _ratio_cells(findings: Findings, concept: str, group: str) -> list[str]:
    """Each fit's ratio, and the last one's p and q."""
    if group == findings.reference:
        return [*["reference"] * len(findings.fits), "", ""]
    ratios = [findings.ratios.loc[concept, group, is_adjusted] for is_adjusted in findings.fits]
    return [*(ratio_in_words(findings, ratio) for ratio in ratios), *map(p_value, ratios[-1][["p_value", "q_value"]])]


def ratio_in_words(findings: Findings, ratio: Any) -> str:
    return findings.why_blank(ratio) if pd.isna(ratio.ci_low) else with_interval(*ratio[_INTERVAL])


def differences(findings: Findings, concepts: Sequence[str]) -> pd.DataFrame:
    """A row for each concept and group that has a difference from the reference."""
    rows = findings.tables["differences"]
    rows = rows[rows.concept.isin(concepts)]
    lines = []
    for (concept, group), fits in rows.groupby(["concept", "group"], sort=False):
        if fits.estimate.notna().any():
            lines.append([concept, group, *(with_interval(*row) for row in findings.scale * fits[_INTERVAL].values)])
    words = "per 1,000 words" if findings.unit == "word" else "percentage points"
    names = [f"{fit} difference, {words} (95% CI)" for fit in ["Crude", "Standardised"][: len(findings.fits)]]
    return pd.DataFrame(lines, columns=["Concept", findings.by, *names])
