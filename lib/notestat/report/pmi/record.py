"""run.json of `pmi`."""

from typing import NotRequired

from notestat.run_record import AnchorRecord, CommonShifts, GroupRecord, RunCounts, RunRecord


class PmiRecord(RunRecord):
    counts: RunCounts
    groups: dict[str, GroupRecord]
    anchor: NotRequired[AnchorRecord]
    period: NotRequired[dict[str, int | None]]  # where index dates were used
    # Where groups are compared:
    reference: NotRequired[str]  # the name of the group that each other one is compared with
    common_shift: NotRequired[CommonShifts]
    word_test: NotRequired[dict[str, str]]  # by compared group: "score", "ratio" or "none"
    adjusted_for: NotRequired[list[str]]  # those of --adjust that had an effect
