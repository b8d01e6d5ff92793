"""run.json of `pmi`."""

from typing import NotRequired

from notestat.run_record import AnchorRecord, GroupRecord, RunCounts, RunRecord


class PmiRecord(RunRecord):
    counts: RunCounts
    groups: dict[str, GroupRecord]
    anchor: NotRequired[AnchorRecord]
    period: NotRequired[dict[str, int | None]]  # where index dates were used
