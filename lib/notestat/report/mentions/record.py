"""run.json of `mentions`."""

from typing import NotRequired, TypedDict

from notestat.report.review.record import ReviewRecord
from notestat.run_record import RunCounts, RunRecord


class MentionSummary(TypedDict):
    """run.json's `mentions`. It has no total of the mentions, from which a hidden count could follow."""

    n_concepts: int
    n_terms: int  # without the excluded phrases
    n_held_to_case: int
    n_excluded_phrases: int
    n_unnamed_terms: int  # those that too few patients' notes contain
    n_words: int  # in the text that counts
    n_words_read: int
    n_patients: dict[str, int]  # by group
    left_out: dict[str, int | None]  # matches, by the values of Exclusion; None where too few patients have them
    copied_share: float | None  # of the affirmed mentions; None where it is not shareable, or was not measured


class MentionsRecord(RunRecord):
    counts: RunCounts
    mentions: MentionSummary
    review: NotRequired[ReviewRecord]
    period: NotRequired[dict[str, int | None]]
