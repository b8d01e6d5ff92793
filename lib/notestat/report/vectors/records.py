"""What `embed`, `reembed`, `similarity` and `nearest` add to run.json."""

from typing import Any, NotRequired, TypedDict

from notestat.attrition import Attrition
from notestat.run_record import RunCounts, RunRecord
from notestat.text.tokenizer import AssertionMode, Preset

# The `method`, and those of a command's settings that it used, by the settings' names. It is stored as `recipe`.
Hyperparameters = dict[str, Any]


class TokenizerRecord(TypedDict):
    """What it takes to read a term as a run read its notes. A user's stop list can hold names, and is not kept."""

    tokenizer: Preset
    stem: bool
    language: str
    default_stop_words: bool
    assertions: NotRequired[AssertionMode]  # absent where they were ignored


class Provenance(TypedDict):
    """How a set of vectors was made. Of a file from elsewhere nothing is known, and all are None."""

    recipe: Hyperparameters | None
    source: str | None  # the digest of the set that this one was re-embedded from
    reading: TokenizerRecord | None


class VectorsRecord(Provenance):
    """The vectors that a run wrote."""

    words: int
    dim: int
    digest: str
    # Those of the run's warnings that hold for any use of the vectors. Where the key is missing, all do.
    warnings: NotRequired[list[str]]
    subwords: NotRequired[int]  # how many fastText's private file holds


class EmbedRecord(RunRecord):
    counts: RunCounts
    vectors: VectorsRecord
    phrases: NotRequired[int]  # with --phrases, how many of the vectors are of one
    distinct_pairs: NotRequired[int]  # for glove and ppmi-svd
    losses: NotRequired[list[float]]  # for glove, by epoch


class ReembedRecord(RunRecord):
    counts: RunCounts
    vectors: VectorsRecord
    distinct_in_window: int


class SetRecord(TypedDict):
    """A set of vectors that was evaluated."""

    counts: Attrition
    dim: int
    digest: str
    recipe: Hyperparameters | None
    source: str | None


class SubwordUse(TypedDict):
    pairs: int
    words: int  # distinct


class DatasetRecord(TypedDict):
    """A file of scored pairs."""

    pairs: Attrition
    covered_by: dict[str, int]  # the number of its pairs that each set covers
    by_subwords: NotRequired[dict[str, SubwordUse]]  # those of them that a set covers only with its subwords
    columns: list[str]
    skipped_lines: dict[str, int]


class SimilarityRecord(RunRecord):
    sets: dict[str, SetRecord]
    datasets: dict[str, DatasetRecord]


class NearestRecord(TypedDict):
    """Without notes `nearest` has no run folder, so this is only ever a result's `record`."""

    word: str
    read_as: list[str]
    warnings: list[str]
    files: list[str]


class ProposalSummary(TypedDict):
    seeds: list[str]
    n_added: int
    n_rare: int  # those of the added terms that are not shareable
    n_new_patients: int | None  # who have an added term and no seed; None where that is not shareable


class ProposalRecord(RunRecord):
    """Of `nearest --notes`."""

    counts: RunCounts
    proposal: ProposalSummary
