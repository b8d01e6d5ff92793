"""What `pmi` prints. It is made from the run folder's shareable files alone."""

import pandas as pd

from notestat.report import text
from notestat.report.pmi.findings import FALSE_DISCOVERY_RATE, Contrast, names_of
from notestat.report.pmi.record import PmiRecord
from notestat.report.text import WHO, interval, number

_N_NAMED = 5


def pmi_summary(
    record: PmiRecord,
    folder: str,
    contrast: pd.DataFrame | None,
    word_contrast: pd.DataFrame | None,
    anchor: pd.DataFrame | None,
) -> str:
    blocks = [_head(record), text.warning_lines(record)]
    if contrast is not None and word_contrast is not None:
        blocks.append(_contrast_lines(Contrast.of_pairs(contrast)))
        blocks.append(_contrast_lines(Contrast.of_words(word_contrast)))
    if anchor is not None:
        blocks += [_anchor_lines(record, group, anchor[anchor.group == group]) for group in record["groups"]]
    return text.paragraphs(*blocks, text.file_lines(record, folder))


def _head(record: PmiRecord) -> list[str]:
    settings, groups = record["settings"], record["groups"]
    tokens = text.tokenizer_in_words(settings, record["counts"])
    lines = [f"PMI with standard errors clustered by patient: {tokens}, window {settings['window']}"]
    lines += text.count_lines(record["counts"])
    for name, group in groups.items():
        spread = f"notes a patient: {group['median_notes']:g} at the median, {group['most_notes']:,} at most"
        if len(groups) > 1:
            lines.append(f"  {WHO[name].capitalize():<9} {group['patients']:,} used; {spread}")
        else:
            lines.append(f"  Spread    {spread}")
    return [*lines, "  Intervals are from the jackknife over patients, with Student's t."]


def _contrast_lines(contrast: Contrast) -> list[str]:
    discoveries = contrast.discoveries
    lines = [f"{contrast.title}: {len(discoveries):,} of {contrast.n_tested:,} tested have q < {FALSE_DISCOVERY_RATE}"]
    largest = discoveries.loc[discoveries[contrast.effect].abs().nlargest(_N_NAMED).index]
    if len(largest):
        cells = [["the largest, case minus control", contrast.effect_name, "95% interval", "q"]]
        for name, (_, row) in zip(names_of(largest), largest.iterrows(), strict=True):
            effect = number(row[contrast.effect])
            cells.append([name, effect, interval(row.ci_low, row.ci_high), number(row.q_value, ".1e")])
        lines += text.table(cells, n_left=1)
    for group in ("control", "case"):
        untested = contrast.too_rare_in(group)
        if len(untested):
            more = ", ..." if len(untested) > _N_NAMED else ""
            named = ", ".join(names_of(untested.head(_N_NAMED)))
            lines.append(f"  Too rare in {group}s to test ({len(untested):,}): {named}{more}")
    return lines


def _anchor_lines(record: PmiRecord, group: str, rows: pd.DataFrame) -> list[str]:
    """The first paper's Table 2, for one group."""
    token = record["anchor"]["token"]
    use = record["anchor"]["groups"][group]
    title = f"{' = '.join(record['settings']['anchor'])} ({token}) in {WHO[group]}"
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
