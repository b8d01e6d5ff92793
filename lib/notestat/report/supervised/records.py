"""run.json of `code` and `match`. A run that trains has a `task`, and one with --model has `applied`."""

from typing import Any, Literal, NotRequired, TypedDict

from notestat.attrition import Attrition
from notestat.coding.denials import DeniedWords
from notestat.metrics.epochs import Epoch
from notestat.run_record import RunCounts, RunRecord


class StartingVectors(TypedDict):
    """The word vectors that a model was given."""

    name: str
    digest: str
    coverage: float  # the share of the training tokens that have a vector
    recipe: dict[str, Any] | None  # the hyperparameters, where notestat made the vectors
    source: str | None  # the digest of the vectors that these were re-embedded from
    phrases: NotRequired[int]  # how many of them a network of codes reads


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
    judged: int  # those of the codes that were learnt
    not_learnt: int


class Categories(TypedDict):
    """How many distinct ICD codes were cut to how many categories."""

    codes: int
    categories: int


class Described(TypedDict):
    learnt: int  # codes that have a description
    others: int  # codes that only their description can give
    is_evidence: bool


class DeniedWordsRecord(TypedDict):
    choice: DeniedWords
    validation: dict[str, float]  # micro F1, by choice
    exempt_codes: int


# With `fixed_test`, the validation patients were drawn from a fixed training set.
SplitSource = Literal["drawn", "fixed", "fixed_test"]


class CodingTask(TaskRecord):
    unit: str
    words: int
    codes: int
    codes_in_test: int
    test_labels: TestLabels
    # A folder of format 1 has none of these.
    categories: NotRequired[Categories | None]  # None where no code was cut
    rare_codes: NotRequired[int]  # those learnt from fewer patients than the minimum cell size
    procedures: NotRequired[int]  # among the codes
    split_source: NotRequired[SplitSource]
    network: NotRequired[str | None]
    shares: NotRequired[dict[str, float] | None]  # of an ensemble's members
    described: NotRequired[Described | None]
    denied_words: NotRequired[DeniedWordsRecord | None]  # None where they were not told apart
    band_edges: NotRequired[list[int] | None]  # the fewest training patients of an uncommon code, and of a common one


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
    denied_words: NotRequired[str | None]


class Evaluated(TypedDict):
    """What a saved model was evaluated on."""

    records: Attrition
    patients: int
    codes: int
    codes_in_test: int
    test_labels: TestLabels
    is_closed: bool  # whether labels that the model did not learn count nowhere
    band_edges: list[int] | None


class AppliedCoderRecord(RunRecord):
    counts: RunCounts
    applied: AppliedCoder
    evaluated: NotRequired[Evaluated]
    cut: int


class AppliedMatcher(TypedDict):
    method: str


class AppliedMatcherRecord(RunRecord):
    counts: RunCounts
    applied: AppliedMatcher
    words_by_subwords: NotRequired[int]


Trained = TrainingRecord | CodingRecord
