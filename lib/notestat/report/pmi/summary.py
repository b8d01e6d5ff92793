"""What `pmi` prints. It is made from the run folder's shareable files alone."""

from typing import Any

import pandas as pd

from notestat.report import text
from notestat.report.pmi.balance import balance_cells
from notestat.report.pmi.findings import (
    FALSE_DISCOVERY_RATE,
    HEADLINE_RATE,
    Comparison,
    Contrast,
    Speller,
    Tables,
    comparisons_of,
    headline,
    leading_words,
)
from notestat.report.pmi.record import PmiRecord
from notestat.report.text import group_name, interval, number

_N_NAMED = 5
_N_ROWS = 8
_MAX_COMPARISONS_IN_FULL = 3


def pmi_summary(record: PmiRecord, folder: str, tables: Tables) -> str:
    speller = Speller.of(record, tables)
    comparisons = comparisons_of(record, tables)
    answer = [headline(record, comparisons), *text.wrapped(leading_words(comparisons, speller), "  ")]
    blocks = [answer, _head(record), text.warning_lines(record)]
    if len(comparisons) > _MAX_COMPARISONS_IN_FULL:
        blocks.append(_overview(comparisons, speller))
    else:
        for comparison in comparisons:
            blocks.append(_balance_lines(comparison))
            blocks += [_contrast_lines(contrast, speller) for contrast in comparison.contrasts]
    if "anchor" in tables:
        anchor = tables["anchor"]
        blocks += [_anchor_lines(record, group, anchor[anchor.group == group]) for group in record["groups"]]
    return text.paragraphs(*blocks, text.file_lines(record, folder))


def _head(record: PmiRecord) -> list[str]:
    settings, groups = record["settings"], record["groups"]
    tokens = text.tokenizer_in_words(settings, record["counts"])
    lines = [f"PMI with standard errors clustered by patient: {tokens}, window {settings['window']}"]
    lines += text.count_lines(record["counts"])
    for name, group in groups.items():
        spread = f"notes a patient: {group['median_notes']:g} at the median, {group['most_notes']:,} at most"
        if len(groups) == 1:
            lines.append(f"  Spread    {spread}")
            continue
        size = f"{group['patients']:,} used"
        if "effective_patients" in group:
            size += f", as informative as {group['effective_patients']:,} once weighted"
        heading = name if settings.get("by") else group_name(record, name).capitalize()
        lines.append(f"  {heading:<9} {size}; {spread}")
    if settings.get("by"):
        chosen = "" if settings["reference"] else ", the largest (see --reference)"
        lines.append(f"  Groups are by {settings['by']}. Each is compared with {record['reference']}{chosen}.")
    if "adjusted_for" in record:
        lines.append(f"  Adjusted for {', '.join(record['adjusted_for'])}.")
    return [*lines, "  Intervals are from the jackknife over patients, with Student's t."]


def _overview(comparisons: list[Comparison], speller: Speller) -> list[str]:
    """A line a group, where there are too many for all their tables."""
    cells = [["group", f"uses more (q < {HEADLINE_RATE})", "words", "pairs"]]
    for comparison in comparisons:
        words = comparison.words
        used_more = dict(words.headlines()).get(words.group, words.rows[:0])
        counts = [f"{len(contrast.discoveries):,} of {contrast.n_tested:,}" for contrast in comparison.contrasts]
        cells.append([words.group, ", ".join(speller.names(used_more.head(_N_NAMED))), *counts])
    title = (
        f"Differences from {comparisons[0].words.reference} with q < {FALSE_DISCOVERY_RATE}; the report has them all"
    )
    return [title, *text.table(cells, n_left=2)]


def _balance_lines(comparison: Comparison) -> list[str]:
    cells = balance_cells(comparison)
    if not cells:
        return []
    return [f"The groups: {comparison.title}. SMD is the standardised mean difference.", *text.table(cells, n_left=1)]


def _contrast_lines(contrast: Contrast, speller: Speller) -> list[str]:
    discoveries = contrast.discoveries
    lines = [f"{contrast.title}: {len(discoveries):,} of {contrast.n_tested:,} tested have q < {FALSE_DISCOVERY_RATE}"]
    if len(discoveries):
        lines += _discovery_table(contrast, discoveries.head(_N_ROWS), speller)
    for group, untested in contrast.too_rare():
        more = ", ..." if len(untested) > _N_NAMED else ""
        named = ", ".join(speller.names(untested.head(_N_NAMED)))
        lines.append(f"  Too rare in {group} to test ({len(untested):,}): {named}{more}")
    if shift := contrast.shift_in_words():
        lines += text.wrapped([shift], "  ")
    return lines


def _discovery_table(contrast: Contrast, rows: pd.DataFrame, speller: Speller) -> list[str]:
    rates = (
        {"rate": "rate"} if contrast.unit == "words" else {"rate": "pair", "word_rate": "1st", "context_rate": "2nd"}
    )
    rates = {column: heading for column, heading in rates.items() if f"{column}_case" in rows}
    cells = [["clearest first", contrast.effect_name, "95% interval", "q", *rates.values()]]
    for name, (_, row) in zip(speller.names(rows), rows.iterrows(), strict=True):
        test = [number(row[contrast.effect]), interval(row.ci_low, row.ci_high), number(row.q_value, ".1e")]
        cells.append([name, *test, *(_both_rates(row, column) for column in rates)])

    legend = f"Above 0 is more in {contrast.group}."
    if rates:
        of = "" if contrast.unit == "words" else " of the pair and of its two words"
        legend += f" Rates{of} are per 1,000, in {contrast.group} / {contrast.reference}; - is a hidden small cell."
    return [*text.table(cells, n_left=1), *text.wrapped([legend], "  ")]


def _both_rates(row: Any, column: str) -> str:
    return f"{text.rate(row[f'{column}_case'])} / {text.rate(row[f'{column}_control'])}"


def _anchor_lines(record: PmiRecord, group: str, rows: pd.DataFrame) -> list[str]:
    """The first paper's Table 2, for one group."""
    token = record["anchor"]["token"]
    use = record["anchor"]["groups"][group]
    title = f"{' = '.join(record['settings']['anchor'])} ({token}) in {group_name(record, group)}"
    if use["prob"] is None:
        return [f"{title}: hidden, since the notes of under {record['settings']['min_patients']} of them contain it"]
    patients = "" if use["n_patients"] is None else f"in the notes of {use['n_patients']:,}; "
    lines = [f"{title}: {patients}P({token}) = {use['prob']:.3g} (SE {use['prob_se']:.2g})"]
    if rows.empty:
        return [*lines, "  No pair with it is in enough patients to show."]

    cells = [["", "stem", "spelling", "patients", "PMI", "95% interval", f"P({token} | stem)", "SE"]]
    for row, starts_an_end in zip(rows.itertuples(), ~rows.end.duplicated(), strict=True):
        words = [row.end if starts_an_end else "", row.context, row.spelling or "-"]
        pmi = [f"{row.n_patients:,}", number(row.pmi), interval(row.ci_low, row.ci_high)]
        cells.append([*words, *pmi, number(row.prob, ".5f"), number(row.prob_se, ".5f")])
    return lines + text.table(cells, n_left=3)
