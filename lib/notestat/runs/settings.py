"""The options that commands share. Each has one definition, from which its flag, keyword and TOML key follow."""

import inspect
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from notestat.disclosure import DEFAULT_MIN_PATIENTS, MinCellSize
from notestat.errors import InputError
from notestat.inputs.cells import Decimal
from notestat.inputs.dates import DateOrder
from notestat.inputs.tables.exported_text import Backslashes
from notestat.note_selection import CopyRule
from notestat.runs.options import (
    Cell,
    ColumnName,
    Day,
    Encoding,
    InputFile,
    InputPath,
    Language,
    Metavar,
    Names,
    Negatable,
    NotRecorded,
    OutputFolder,
    Pattern,
    QuotingGiven,
    TableGiven,
    Terms,
    Window,
    find_mark,
)
from notestat.text.tokenizer import AssertionMode, Preset

DEFAULT_WINDOW = 2


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    by_position: ClassVar[tuple[str, ...]] = ("notes",)  # the command's input, which needs no flag
    not_offered: ClassVar[tuple[str, ...]] = ()  # inherited options that the command has no use for

    debug: Annotated[bool, NotRecorded()] = Field(
        False, description="If the run fails, show and log the error's own text, which can quote a note."
    )

    @classmethod
    def positional(cls) -> list[str]:
        return [name for name in cls.by_position if name in cls.model_fields]

    @classmethod
    def offered(cls) -> list[str]:
        """The options' names: the input and the run folder, then the command's own, then those that it shares."""
        own_first = [name for ancestor in cls.__mro__ for name in inspect.get_annotations(ancestor)]
        in_order = dict.fromkeys([*cls.positional(), "out", *own_first])
        return [name for name in in_order if name in cls.model_fields and name not in cls.not_offered]

    @classmethod
    def input_options(cls) -> dict[str, InputPath]:
        """The options that name something to read."""
        marks = {name: find_mark(field, InputPath) for name, field in cls.model_fields.items()}
        return {name: mark for name, mark in marks.items() if mark}

    def inputs(self) -> dict[str, list[Any]]:
        """What was given for each of `input_options`: paths or DataFrames, as a list even where there is one."""
        marks = self.input_options()
        given = {name: getattr(self, name) for name in marks}
        return {name: marks[name].paths_among(value) for name, value in given.items() if value is not None}

    def changed(self, *names: str) -> list[str]:
        """Those of the options `names` whose value is not their default."""
        return [name for name in names if _differs(getattr(self, name), type(self).model_fields[name].default)]

    @property
    def min_cell_size(self) -> MinCellSize:
        """The rule for what is shareable. A command with no --min-patients has the default one."""
        return MinCellSize(getattr(self, "min_patients", DEFAULT_MIN_PATIENTS))


def _differs(value: object, default: object) -> bool:
    # A DataFrame cannot be compared with None by `!=`.
    return value is not None if default is None else value != default


class FolderOptions(Options):
    out: OutputFolder | None = Field(None, description="The run folder, a path or a URI.")
    overwrite: Annotated[bool, NotRecorded()] = Field(
        False, description="Replace a finished run in that folder, once this one succeeds."
    )
    quiet: Annotated[bool, NotRecorded()] = Field(False, description="Show no progress.")


class RunOptions(FolderOptions):
    seed: int = Field(0, ge=0, description="The seed of whatever is drawn at random.")


class ClusterOptions(FolderOptions):
    # A master's URL can hold a token.
    master: Annotated[str | None, Metavar("URL"), NotRecorded()] = Field(
        None, description="A Spark master, or sc://HOST for Spark Connect. By default, a Spark on this machine."
    )
    work_dir: OutputFolder | None = Field(
        None,
        description="A folder for the stages, kept so that later runs can reuse them. It holds notes and ids. "
        "By default private/work in the run folder, or a temporary folder if there is none, removed on success.",
    )


class SparkOptions(ClusterOptions, RunOptions):
    pass


class NotesOptions(SparkOptions):
    notes: TableGiven = Field(
        description="The notes: CSV, Parquet, JSON lines or FHIR; a folder or a pattern of those, or of text or XML "
        "files; or table:NAME. From Python, also a DataFrame."
    )
    patient_col: ColumnName | None = Field(
        None, description="The column of patient ids. By default patient_id, or the layout's."
    )
    patient_pattern: Pattern | None = Field(
        None, description="Where each file is a note: the first group of this, found in its name, is the patient."
    )
    text_col: ColumnName | None = Field(
        None, description="The column, or XML element, of the notes' text. By default text."
    )
    note_col: ColumnName | None = Field(
        None, description="The column of note ids. By default note_id, or else row numbers."
    )
    date_col: ColumnName | None = Field(None, description="The column of the notes' dates. By default date.")
    type_col: ColumnName | None = Field(None, description="The column of the notes' types. By default note_type.")
    encounter_col: ColumnName | None = Field(
        None, description="The column of admissions or visits. By default encounter_id."
    )
    note_type: Terms = Field([], description="Use only the notes of this type. It may be given several times.")
    since: Day | None = Field(None, description="Use only the notes of this day, written as 2021-03-25, or later.")
    until: Day | None = Field(None, description="Use only the notes of this day or earlier.")
    drop_duplicates: Annotated[bool, Negatable()] = Field(
        False, description="Where a patient has the same text several times, keep one."
    )
    date_order: DateOrder | None = Field(None, description="How to read a date such as 03/04/2021.")
    encoding: Encoding = "utf-8"
    backslashes: Backslashes = Field(
        "auto", description="Whether a backslash before n, r or t in a note is an escaped line break or tab, or text."
    )
    quoting: QuotingGiven = "doubled"
    cut_length: int | None = Field(
        None,
        ge=1,
        lt=2**31,
        description="Where a note takes several rows: those of this many characters or more were cut, and shorter "
        "ones end a line. By default it is inferred from the rows' lengths.",
    )


class CueOptions(Options):
    cues: InputFile | None = Field(None, description="A UTF-8 file of your own rules for assertions and sections.")


class TextOptions(CueOptions):
    """Which parts of the notes count. Every command that reads their words has these options."""

    copies: CopyRule = Field(
        "keep", description="With once, a sentence counts only where it first occurs in a patient's record."
    )
    templates: int | None = Field(
        None, ge=0, lt=2**31, description="Leave out the long sentences that this many patients share; 0 keeps all."
    )
    sections: Names = Field([], description="Use only these sections of each note. inspect lists the common ones.")
    skip_sections: Names = Field([], description="Use all of each note but these sections.")

    @model_validator(mode="after")
    def _sections_are_chosen_one_way(self) -> Self:
        if self.sections and self.skip_sections:
            raise InputError(
                "--sections and --skip-sections were both given. --sections already leaves out all that it does not "
                "name. Give one of the two."
            )
        return self

    @field_validator("templates")
    @classmethod
    def _templates_are_shared(cls, n_patients: int | None) -> int | None:
        if n_patients == 1:
            raise InputError(
                "--templates 1 would leave out every long sentence. A template is one that several patients share. "
                "Give 2 or more, or 0 to keep all."
            )
        return n_patients


class NoteTextOptions(TextOptions, NotesOptions):
    """The options of a command that counts in the notes' text, with or without a vocabulary."""

    min_patients: int = Field(
        DEFAULT_MIN_PATIENTS,
        ge=1,
        description="The minimum cell size: outside private/, hide what is in the notes of fewer patients than this.",
    )


class CorpusOptions(NoteTextOptions):
    tokenizer: Preset = Field("clinical", description="Words as a clinician reads them, or as in Egleston et al.")
    stem: bool = Field(True, description="Reduce words to their Snowball stems.")
    language: Language = Field("english", description="The stemmer's language.")
    stop_words: InputFile | None = Field(
        None, description="A UTF-8 file of stop words, in place of Snowball's English list."
    )
    exclude_words: InputFile | None = Field(
        None, description="A UTF-8 file of words to drop, such as names, one a line."
    )
    vocab_size: int = Field(1500, ge=0, lt=2**31, description="Keep this many of the most frequent stems; 0 keeps all.")
    window: Window = DEFAULT_WINDOW
    within_sentences: bool = Field(False, description="Let no window cross the end of a sentence.")
    assertions: AssertionMode = Field(
        "ignore",
        description="What becomes of a word that is negated, uncertain, hypothetical or of the family. With mark it "
        "is another word, such as no:diabet. With affirmed it is left out.",
    )


class PairOptions(CorpusOptions):
    common_shift: Literal["remove", "keep"] = Field(
        "remove", description="Whether p and q test only what exceeds the shift that all pairs, or all words, share."
    )

    @property
    def removes_shift(self) -> bool:
        return self.common_shift == "remove"


class CohortOptions(NotesOptions):
    cohort: TableGiven
    label_col: ColumnName = Field("label", description="The cohort's column of labels: 1 for a case, 0 for a control.")
    case_label: Cell | None = Field(None, description="The cases' label, where it is not 1, true, yes or case.")
    index_dates: bool = Field(True, description="Where the cohort has index dates, use only the notes before them.")
    index_date_col: ColumnName | None = Field(
        None, description="The cohort's column of index dates. By default index_date."
    )


class PeriodOptions(Options):
    gap_days: int = Field(0, ge=0, description="With index dates, leave out the notes of this many days before, too.")
    lookback_days: int | None = Field(None, ge=1, description="With index dates, use no note older than this.")

    @model_validator(mode="after")
    def _period_is_not_empty(self) -> Self:
        if self.lookback_days is not None and self.lookback_days <= self.gap_days:
            raise InputError(
                "--lookback-days is not above --gap-days. Both count back from the index date, so no note would be "
                "left. Raise --lookback-days."
            )
        return self


class CovariateOptions(CohortOptions):
    decimal: Decimal | None = Field(None, description="The covariates' decimal mark, where 1,250 leaves it open.")


class SampleOptions(CovariateOptions):
    prevalence: float | None = Field(
        None, gt=0, lt=1, description="The share of cases in the population that the probabilities are meant for."
    )
