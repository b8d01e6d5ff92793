"""What summaries and reports say of copied text and templates. `repeated` is run.json's `counts.repeated_text`."""

import textwrap
from collections.abc import Mapping
from typing import Literal

from notestat.run_record import RepeatedText, TextShares

Share = Literal["copied", "template"]

RECOMMENDATION = (
    "Much of this text is copied, and here every copy counts. To count a sentence once in each patient's record, "
    "pass --copies once."
)

_LINE_WIDTH = 110
_INDENT = " " * 12
_ORDERS = {"note_id": "by their ids", "length": "by their length"}


def share_lines(repeated: RepeatedText) -> list[str]:
    """The summary's lines. There are none where the shares rest on too few patients."""
    overall = repeated["all"]
    if overall is None:
        return []
    copied = (
        f"{percent(repeated, overall, 'copied')} of the words are in sentences that the patient's record had before"
    )
    template = f"{percent(repeated, overall, 'template')} are in long sentences that {sharers(repeated)} share"
    lines = [*_wrapped(copied, "Copied"), *_breakdowns(repeated, overall, "copied")]
    lines += [*_wrapped(template, "Templates"), *_breakdowns(repeated, overall, "template")]
    for sentence in caveats(repeated):
        lines += _wrapped(sentence)
    if repeated["recommends_once"]:
        lines += _wrapped(RECOMMENDATION, "Advice")
    return lines


def percent(repeated: RepeatedText, shares: TextShares, share: Share) -> str:
    """`12%`; or for an estimate `about 12%`, or `at least 12%` where the sample can show no more than that."""
    value = f"{shares[share]:.0%}"
    if not repeated["is_estimate"]:
        return value
    return f"at least {value}" if share == "template" and _is_lower_bound(repeated) else f"about {value}"


def sharers(repeated: RepeatedText) -> str:
    """`11 or more patients`: who must share a sentence for it to be a template."""
    whose = "training " if repeated["templates"] and repeated["templates_of_training"] else ""
    return f"{repeated['template_patients']:,} or more {whose}patients"


def caveats(repeated: RepeatedText) -> list[str]:
    """What a reader must know of how the shares were found."""
    sentences = []
    if repeated["is_estimate"]:
        sample = f"a sample ({repeated['sampled_patients']:,} patients)"
        limit = ", which misses rare templates" if _is_lower_bound(repeated) else ""
        sentences.append(f"Both are estimates from {sample}{limit}.")
    if repeated["copies"] == "once" or repeated["templates"]:
        sentences.append("Both are shares of the words as they were read, before any were left out.")
    order = _ORDERS.get(repeated["ordered_by"] or "")
    if order and (repeated["note_types"] or repeated["copies"] == "once"):
        sentences.append(f"No dates were read, so a patient's notes were put in order {order}.")
    return sentences


def _is_lower_bound(repeated: RepeatedText) -> bool:
    return repeated["is_estimate"] and repeated["templates"] is None


def _breakdowns(repeated: RepeatedText, overall: TextShares, share: Share) -> list[str]:
    if not overall[share]:
        return []
    return [*_listed("by group", repeated["groups"], share), *_listed("by note type", repeated["note_types"], share)]


def _listed(title: str, rows: Mapping[str, TextShares], share: Share) -> list[str]:
    if not rows:
        return []
    return _wrapped(f"{title}: " + "; ".join(f"{name} {shares[share]:.0%}" for name, shares in rows.items()))


def _wrapped(text: str, heading: str = "") -> list[str]:
    first_indent = f"  {heading}".ljust(len(_INDENT))
    return textwrap.wrap(
        text, _LINE_WIDTH, initial_indent=first_indent, subsequent_indent=_INDENT, break_on_hyphens=False
    )
