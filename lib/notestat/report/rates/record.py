"""run.json of `rates`."""

from typing import TypedDict

from notestat.report.mentions.record import MentionsRecord

ANY_CONCEPT = "any concept"


class ModelRecord(TypedDict):
    """run.json's `model`."""

    by: str
    groups: list[str]
    reference: str
    group_varies: bool  # within a patient
    covariates: dict[str, str]  # how each was read: as a number, a date or a category
    n_authors: int | None  # None, like the next, where the errors are clustered by patient alone
    n_unsigned: int | None  # notes that are used, and have no author
    n_tests: dict[str, int]  # crude and adjusted, the hidden ones too


class RatesRecord(MentionsRecord):
    model: ModelRecord
