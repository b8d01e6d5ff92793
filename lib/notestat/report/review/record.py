"""What a review adds to run.json."""

from typing import NotRequired, TypedDict


class Agreement(TypedDict):
    """Of two reviewers, over the items that both answered."""

    first: int  # their files' places among those of --reviewed, from 1
    second: int
    n_items: int
    share_agreed: float
    kappa: float | None  # None where both gave one and the same answer throughout
    ci_low: float | None
    ci_high: float | None


class AnswersRecord(TypedDict):
    """The counts are without the cells that too few patients have."""

    n_reviewers: int
    n_answers: int  # items that someone answered
    n_blank: int
    n_disputed: int
    lacks_small_cells: bool
    is_part_of_sample: bool  # this run counts fewer mentions than the one that drew the sample
    agreement: list[Agreement]


class ReviewRecord(TypedDict):
    size: int  # mentions a concept
    seed: int
    has_page: bool
    answers: NotRequired[AnswersRecord]
