"""The page of reasons: why a model said what it did, with passages of the notes. It belongs under `private/`."""

from collections.abc import Sequence
from dataclasses import dataclass

from notestat.report.pages import render


@dataclass(frozen=True)
class Passage:
    before: str
    match: str
    after: str
    source: str = ""  # where to find it in the chart, such as the note's id and date
    assertion: str = ""  # shown as a tag; empty for none


@dataclass(frozen=True)
class Reason:
    term: str
    weight: float
    passages: Sequence[Passage] = ()
    remark: str = ""  # shown under the term


@dataclass(frozen=True)
class Card:
    """One decision, such as a patient's flag or a record's code."""

    title: str
    verdict: str
    reasons: Sequence[Reason]
    is_flagged: bool = True

    @property
    def largest_weight(self) -> float:
        """What a bar of full length stands for."""
        return max((abs(reason.weight) for reason in self.reasons), default=0) or 1


def reasons_page(command: str, heading: str, introduction: Sequence[str], cards: Sequence[Card]) -> str:
    """The page's HTML. `introduction` has a paragraph each, and should say what a weight is."""
    return render("reasons.html", command=command, heading=heading, introduction=introduction, cards=cards)
