"""What each command prints. It is made from the run folder's shareable files alone."""

import pandas as pd

from notestat.report.text import WHO, count_lines, file_lines, interval, number, paragraphs, table, warning_lines
from notestat.store.run_folder import Record

_N_CONTRASTS = 5


def simulate_summary(record: Record, folder: str) -> str:
    made = record["synthetic"]
    return (
        f"Synthetic cohort, seed {record['seed']}: {made['notes']:,} notes of {made['patients']:,} patients, "
        f"{made['cases']:,} of them cases.\n\n{file_lines(record, folder)[0]}"
    )


def pmi_summary(
    record: Record,
    folder: str,
    contrast: pd.DataFrame | None,
    word_contrast: pd.DataFrame | None,
    anchor: pd.DataFrame | None,
) -> str:
    settings, groups = record["settings"], record["groups"]
    head = [f"PMI with standard errors clustered by patient: {_method(record)}, window {settings['window']}"]
    head += count_lines(record["counts"])
    for name, group in groups.items():
        size = f"{group['patients']:,} used; " if len(groups) > 1 else ""
        spread = f"{group['median_notes']:g} at the median, {group['most_notes']:,} at most"
        head.append(f"  {WHO[name].capitalize() if size else 'Spread':<9} {size}notes a patient: {spread}")
    head.append("  Intervals are from the jackknife over patients, with Student's t.")
    blocks = [head, warning_lines(record)]
    if contrast is not None and word_contrast is not None:
        blocks.append(_contrast("Pairs that go together more in one group", contrast, "difference", "PMI difference"))
        blocks.append(_contrast("Words that one group uses more", word_contrast, "log_rate_ratio", "log rate ratio"))
    if anchor is not None:
        blocks += [_anchor_table(record, group, anchor[anchor.group == group]) for group in groups]
    return paragraphs(*blocks, file_lines(record, folder))


def _method(record: Record) -> str:
    unit = "stems" if record["settings"]["stem"] else "words"
    return f"{record['settings']['tokenizer']} tokenizer, {record['counts']['words']['read']:,} {unit}"


def _contrast(title: str, rows: pd.DataFrame, value: str, value_name: str) -> list[str]:
    found = rows[rows.q_value < 0.05]
    n_tested = int((rows.status == "tested").sum())
    lines = [f"{title}: {len(found):,} of {n_tested:,} tested have q < 0.05"]
    words = [name for name in ("word", "context") if name in rows]
    cells = [
        [" + ".join(row[words]), number(row[value]), interval(row.ci_low, row.ci_high), number(row.q_value, ".1e")]
        for _, row in found.loc[found[value].abs().nlargest(_N_CONTRASTS).index].iterrows()
    ]
    if cells:
        lines += table([["the largest, case less control", value_name, "95% interval", "q"], *cells], n_left=1)
    for rare, common in (("control", "case"), ("case", "control")):
        untested = rows[rows.status == f"rare_in_{rare}s"].sort_values(
            f"n_patients_{common}", ascending=False, kind="stable"
        )
        if len(untested):
            named = ", ".join(" + ".join(row) for row in untested[words].head(_N_CONTRASTS).to_numpy())
            more = ", ..." if len(untested) > _N_CONTRASTS else ""
            lines.append(f"  Too rare in {rare}s to test ({len(untested):,}): {named}{more}")
    return lines


def _anchor_table(record: Record, group: str, rows: pd.DataFrame) -> list[str]:
    """Paper 1's Table 2, for one group."""
    token, own = record["anchor"]["token"], record["anchor"]["groups"][group]
    title = f"{' = '.join(record['settings']['anchor'])} ({token}) in {WHO[group]}"
    if own["n_patients"] is None:
        return [f"{title}: hidden, since under {record['settings']['min_patients']} of them wrote it"]
    lines = [f"{title}: {own['n_patients']:,} wrote it; P({token}) = {own['prob']:.3g} (SE {own['prob_se']:.2g})"]
    if rows.empty:
        return [*lines, "  No pair with it is in enough patients to show."]
    cells = [["", "stem", "spelling", "patients", "PMI", "95% interval", f"P({token} | stem)", "SE"]]
    for row, is_first in zip(rows.itertuples(), ~rows.end.duplicated(), strict=True):
        words = [row.end if is_first else "", row.context, row.spelling or "-"]
        pmi = [f"{row.n_patients:,}", number(row.pmi), interval(row.ci_low, row.ci_high)]
        cells.append([*words, *pmi, number(row.prob, ".5f"), number(row.prob_se, ".5f")])
    return lines + table(cells, n_left=3)
