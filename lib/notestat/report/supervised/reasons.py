"""private/reasons.html of `code`: each record's assigned codes, with the passages that drove them."""

import pandas as pd

from notestat.errors import plural
from notestat.report.reasons import Card, Passage, Reason, reasons_page

MAX_RECORDS = 200

_KEYS = ["patient_id", "record_id"]


def code_reasons_page(assigned: pd.DataFrame, passages: pd.DataFrame, n_records: int, method: str) -> str:
    """`assigned` has the predictions of the records to show, and `n_records` counts all that got a code."""
    passages_of = dict(list(passages.groupby([*_KEYS, "code"])))
    cards = []
    for (patient_id, record_id), codes in assigned.groupby(_KEYS, sort=False):
        reasons = [
            _reason(code, passages_of.get((patient_id, record_id, code["code"]))) for code in codes.to_dict("records")
        ]
        title = (
            f"Patient {patient_id}" if record_id in ("", patient_id) else f"Patient {patient_id}, record {record_id}"
        )
        cards.append(Card(title, plural(len(codes), "code", "codes"), reasons, is_flagged=False))
    introduction = [
        "Each code that a record was given has up to three sentences that raised it most. The number is what "
        "they add to its log odds, and the word that adds most is marked. Where the words of the code's description "
        "add more, those are marked. Passages show what the model went by, and not that the code is right.",
    ]
    if n_records > len(cards):
        introduction.append(f"These are the first {len(cards):,} of {n_records:,} records. passages.parquet has all.")
    heading = f"Why {method} gave these codes" if cards else f"{method} gave no record a code"
    return reasons_page("code", heading, introduction, cards)


def _reason(code: dict[str, object], passages: pd.DataFrame | None) -> Reason:
    remarks = [code.get("description"), f"probability {code['probability']:.2f}"]
    if pd.notna(code.get("is_true")):
        remarks.append("among the given codes" if code["is_true"] else "not among the given codes")
    if passages is None:
        remarks.append("no sentence speaks for it")
    remark = " · ".join(str(part) for part in remarks if part)
    if passages is None:
        return Reason(str(code["code"]), 0.0, remark=remark)
    shown = []
    for row in passages.itertuples():
        tag = "its own words" if row.source == "description" else ""
        shown.append(Passage(row.before, row.match, row.after, f"{row.weight:+.2f}, note {row.note_id}", tag))
    return Reason(str(code["code"]), passages.weight.sum(), shown, remark)
