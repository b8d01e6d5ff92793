"""private/reasons.html of `predict` and `score`: a card a patient, with the terms that weigh most."""

from collections import defaultdict
from typing import Any

import pandas as pd

from notestat.errors import plural
from notestat.prediction.reasons import BASELINE, NOTE_COUNT, OTHER_WORDS
from notestat.report.reasons import Card, Passage, Reason, reasons_page
from notestat.text.assertions import NO_SECTION, OTHER_SECTION

_MAX_FLAGGED = 200
_MAX_OTHERS = 100
_LAST_TERMS = [OTHER_WORDS, NOTE_COUNT]


def patients_to_show(flags: pd.DataFrame) -> pd.DataFrame:
    """The rows of `flags` that the page has room for: the likeliest who are flagged, then missed cases, then others."""
    by_probability = flags.dropna(subset="flagged").sort_values(["probability", "patient_id"], ascending=[False, True])
    is_flagged = by_probability.flagged.astype(bool)
    others = by_probability[~is_flagged].sort_values("label", ascending=False, kind="stable")
    return pd.concat([by_probability[is_flagged].head(_MAX_FLAGGED), others.head(_MAX_OTHERS)])


def patients_page(
    command: str,
    method: str,
    flags: pd.DataFrame,
    shown: pd.DataFrame,
    *,
    reasons: pd.DataFrame,
    passages: pd.DataFrame,
    covariates: pd.DataFrame,
) -> str:
    """The page's HTML. `reasons` and `passages` are the rows of the patients who are `shown`."""
    passages_by_word = defaultdict(list)
    for row in passages.itertuples():
        passage = Passage(row.before, row.match, row.after, _source(row.note_id, row.section), row.assertion)
        passages_by_word[row.patient_id, row.word].append(passage)

    reasons_by_patient = defaultdict(list)
    baselines = reasons[reasons.term == BASELINE].set_index("patient_id").contribution
    in_order = reasons.assign(is_last=reasons.term.isin(_LAST_TERMS))
    for row in in_order.sort_values(["is_last", "contribution"], ascending=[True, False]).itertuples():
        if row.term != BASELINE:
            of_word = passages_by_word[row.patient_id, row.word]
            reasons_by_patient[row.patient_id].append(
                Reason(row.term, row.contribution, of_word, _remark(row, covariates))
            )

    cards = []
    for patient in shown.itertuples():
        verdict = _verdict(patient, baselines[patient.patient_id])
        cards.append(Card(patient.patient_id, verdict, reasons_by_patient[patient.patient_id], patient.flagged))
    heading = f"The model {method} flags {int(flags.flagged.sum()):,} of {int(flags.flagged.count()):,} patients."
    return reasons_page(command, heading, _introduction(flags, shown), cards)


def _introduction(flags: pd.DataFrame, shown: pd.DataFrame) -> list[str]:
    paragraphs = [
        "Each number is what a term adds to the patient's log odds: orange bars speak for a case, and blue ones "
        "against. With the baseline they add up to the log odds of the probability. They show what the model went by, "
        "and not what caused the illness."
    ]
    if "fold" in flags:
        paragraphs.append("Each patient is scored and explained by the model that was fitted without their fold.")
    order = "Flagged patients come first, from the likeliest down, and then the others"
    order += ", with missed cases first." if flags.label.notna().any() else "."
    if len(shown) < flags.flagged.count():
        order += (
            f" The page holds at most {_MAX_FLAGGED} flagged patients and {_MAX_OTHERS} others. reasons.parquet and "
            "passages.parquet have them all, and score --explain with a --cohort gives a page of any whom you choose."
        )
    return [*paragraphs, order]


def _verdict(patient: Any, baseline: float) -> str:
    """`patient` is a row of the flags."""
    parts = [
        "flagged" if patient.flagged else "not flagged",
        f"probability {_probability(patient.probability)}, threshold {_probability(patient.threshold)}",
        f"baseline {baseline:+.2f}",
    ]
    if pd.notna(patient.label):
        group = "case" if patient.label else "control"
        parts.append(f"a training {group}" if patient.split == "train" else f"a {group}")
    return " · ".join(parts)


def _probability(value: float) -> str:
    """To three places, and never as 0 or 1."""
    if value < 0.0005:
        return "under 0.001"
    return "over 0.999" if value >= 0.9995 else f"{value:.3f}"


def _source(note_id: str | None, section: str) -> str:
    parts = [f"note {note_id}"] if note_id else []
    if section not in (NO_SECTION, OTHER_SECTION):
        parts.append(section.replace("_", " "))
    return ", ".join(parts)


def _remark(reason: Any, covariates: pd.DataFrame) -> str:
    """How often the word occurs, or the covariate's value. `reason` is a row of the reasons."""
    if reason.word:
        return plural(int(reason.n_tokens), "time", "times")
    if reason.term not in covariates:
        return ""
    value = covariates.at[reason.patient_id, reason.term]
    if pd.isna(value):
        return "missing"
    return value if isinstance(value, str) else f"{value:g}"
