"""run.json: what every command records. Each command's record adds its own keys to `RunRecord`.

`result.record` is public, so these are plain dicts. docs/reference/run-folder.md describes the keys.
"""

from typing import Any, Literal, NotRequired, TypedDict

from notestat.attrition import Attrition


class RunRecord(TypedDict):
    command: str
    seed: int | None
    settings: dict[str, Any]
    versions: dict[str, str]
    warnings: list[str]
    # These are added as the run finishes.
    format_version: NotRequired[int]
    files: NotRequired[list[str]]
    parts: NotRequired[dict[str, list[str]]]  # the files within each table that is a folder


class Copies(TypedDict):
    repeats: int  # notes whose text the same patient has in another note
    shared: int  # notes whose text another patient has


class TextShares(TypedDict):
    """Shares of the tokens, before any were left out. A token can be in both."""

    copied: float
    template: float


class RepeatedText(TypedDict):
    """What was done with copied sentences and templates, and how much of the text they are."""

    copies: Literal["keep", "once"]
    templates: int | None  # those that so many patients share were left out
    templates_of_training: bool  # whether only a model's training patients counted towards that
    template_patients: int  # how many share a template, for the shares
    is_estimate: bool
    sampled_patients: int | None  # None, like the next two, where the shares are not shareable
    ordered_by: Literal["date", "note_id", "length"] | None
    all: TextShares | None
    groups: dict[str, TextShares]
    note_types: dict[str, TextShares]
    recommends_once: bool


class ReadingRecord(TypedDict):
    """What was done with sections and assertions."""

    sections: list[str]  # only these counted
    skip_sections: list[str]
    assertions: Literal["ignore", "mark", "affirmed"]
    marked: int  # tokens, before the vocabulary was cut
    has_default_cues: bool  # whether the rules were those of the release that ran


class RunCounts(TypedDict, total=False):
    """run.json's `counts`. A command has the keys for what it read."""

    layout: str | None
    diagnoses: Attrition
    procedures: Attrition
    rows: Attrition
    notes: Attrition
    patients: Attrition
    records: Attrition
    cohort: Attrition
    tokens: Attrition
    words: Attrition
    pairs: Attrition
    vectors: Attrition
    train_pairs: Attrition
    validation_pairs: Attrition
    test_pairs: Attrition
    all_pairs: Attrition
    copies: Copies
    repeated_text: RepeatedText
    reading: ReadingRecord  # absent where all sections counted and assertions were ignored
    markup: int  # notes from which some was removed
    text: dict[str, int]  # notes by the values of Trouble; absent where there is none
    excluded_words: Attrition  # the entries of --exclude-words
    unused_cohort_columns: list[str]
    skipped_lines: dict[str, dict[str, int]]  # by file, and then by the values of Exclusion
    sets: list["RunCounts"]  # where several sets of notes were read


class Spread(TypedDict):
    """How unevenly the notes lie among patients."""

    median_notes: float
    most_notes: int
    top_tenth_share: float


class GroupRecord(Spread):
    patients: int  # those who have a pair of words
    ordered_pairs: int
    effective_patients: NotRequired[int]  # with --adjust: as many unweighted patients would be as informative


class AnchorUse(TypedDict):
    """A group's use of the anchor. What is not shareable is None."""

    n_patients: int | None
    prob: float | None
    prob_se: float | None


class AnchorRecord(TypedDict):
    token: str
    groups: dict[str, AnchorUse]


class CommonShift(TypedDict):
    """The difference that the unchanged pairs, or words, of one contrast share."""

    value: float | None  # None where too few rows were tested to estimate it
    removed: bool  # whether p and q test what exceeds it
    n_rows: int  # the tested rows


class CommonShifts(TypedDict):
    """run.json's `common_shift`. Each is by the name of the group that is compared with the reference."""

    pairs: dict[str, CommonShift]
    words: dict[str, CommonShift]
