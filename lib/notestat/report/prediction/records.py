"""What `predict` and `score` add to run.json."""

from typing import Any, NotRequired, TypedDict

from notestat.note_selection import NoteSelection
from notestat.run_record import AnchorRecord, CommonShifts, GroupRecord, RunCounts, RunRecord


class GroupSizes(TypedDict):
    """The patients who have a score."""

    case: int
    control: int


class PeriodRecord(TypedDict):
    gap_days: int
    lookback_days: int | None


def period_record(selection: NoteSelection) -> PeriodRecord | None:
    if selection.period is None:
        return None
    return PeriodRecord(gap_days=selection.period.gap_days, lookback_days=selection.period.lookback_days)


class _ScoringRecord(RunRecord):
    counts: RunCounts
    period: PeriodRecord | None  # None where no index dates were used
    covariates: list[str]  # what was done with each


class PredictRecord(_ScoringRecord):
    groups: dict[str, GroupRecord]
    anchor: AnchorRecord
    common_shift: NotRequired[CommonShifts]  # older runs lack it
    word_test: NotRequired[dict[str, str]]  # by compared group: "score", "ratio" or "none"
    split: dict[str, GroupSizes]  # by `train` and `test`
    split_from: str  # `cohort`, `seed`, or `cross_validation`, in which every patient is on both sides
    floors: dict[str, float] | None
    covariate_fills: NotRequired[dict[str, str]]  # by covariate in the models: `mean` or `mode`, for its blanks
    fitting: list[str]  # what had to be done to fit the models


class AppliedModel(TypedDict):
    method: str
    anchor: list[str]
    prevalence: float
    min_patients: NotRequired[int]  # older runs lack it


class ScoreRecord(_ScoringRecord):
    model: AppliedModel
    above_threshold: int | None  # None where too few patients were scored for it to be shareable
    split: dict[str, GroupSizes] | None  # by `all`; None without labels
    selection: NotRequired[dict[str, Any]]  # the NoteSelection that was applied; older runs lack it
