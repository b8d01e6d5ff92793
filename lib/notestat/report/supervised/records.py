"""run.json of `code` and `match`. A run that trains has a `task`, and one with --model has `applied`."""

from typing import Any, NotRequired, TypedDict

from notestat.metrics.epochs import Epoch
from notestat.run_record import RunCounts, RunRecord


class StartingVectors(TypedDict):
    """The word vectors that a model was given."""

    name: str
    digest: str
    coverage: float  # the share of the training tokens that have a vector
    recipe: dict[str, Any] | None  # the hyperparameters, where notestat made the vectors
    source: str | None  # the digest of the vectors that these were re-embedded from


class SplitSize(TypedDict):
    records: int  # or pairs of sentences
    patients: NotRequired[int]


class TaskRecord(TypedDict):
    method: str  # of the saved model
    baseline: str
    test_digest: str  # the same for runs whose results can be paired
    split: dict[str, SplitSize]
    validation: dict[str, float | None]  # each model's headline metric
    history: list[Epoch]  # empty unless the model is a network


class TrainingRecord(RunRecord):
    """All of `match`'s record, and what `code`'s has in common with it."""

    counts: RunCounts
    task: TaskRecord
    vectors: StartingVectors | None
    words_by_subwords: NotRequired[int]  # distinct words of the sentences, where the vectors have subwords


class TestLabels(TypedDict):
    judged: int  # those that the metrics count
    not_learnt: int


class Categories(TypedDict):
    """How many distinct ICD codes were cut to how many categories."""

    codes: int
    categories: int


class CodingTask(TaskRecord):
    unit: str
    words: int
    codes: int
    codes_in_test: int
    test_labels: TestLabels
    # A folder of format 1 has neither of these.
    categories: NotRequired[Categories | None]  # None where no code was cut
    rare_codes: NotRequired[int]  # those learnt from fewer patients than the minimum cell size


class CodingRecord(RunRecord):
    counts: RunCounts
    task: CodingTask
    vectors: StartingVectors | None
    cut: int  # records that are longer than the model reads
    wordless: int  # records with no word of the vocabulary


class AppliedCoder(TypedDict):
    method: str
    unit: str
    assigned: int


class AppliedCoderRecord(RunRecord):
    counts: RunCounts
    applied: AppliedCoder
    cut: int


class AppliedMatcher(TypedDict):
    method: str


class AppliedMatcherRecord(RunRecord):
    counts: RunCounts
    applied: AppliedMatcher
    words_by_subwords: NotRequired[int]


Trained = TrainingRecord | CodingRecord
