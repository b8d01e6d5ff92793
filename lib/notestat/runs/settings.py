"""Each option's one definition. Its flag, its keyword argument and its key in run.json follow from it."""

import codecs
import os
from datetime import date
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from notestat.inputs.cells import Decimal
from notestat.inputs.dates import DateOrder
from notestat.text.tokenizer import LANGUAGES, Preset


def _known_encoding(name: str) -> str:
    try:
        "".encode(codecs.lookup(name).name)
    except LookupError:
        raise ValueError("it should be a text encoding that Python knows, such as utf-8, cp1252 or utf-16") from None
    return name


def _known_language(name: str) -> str:
    if name.lower() not in LANGUAGES:
        raise ValueError(f"it should be one of {', '.join(LANGUAGES)}")
    return name.lower()


def _iso_day(given: object) -> str:
    try:
        return date.fromisoformat(str(given)[:10]).isoformat()
    except ValueError:
        raise ValueError("it should be a day, written as 2021-03-25") from None


def _two(names: list[str]) -> list[str]:
    if len(names) not in (0, 2):
        raise ValueError("it should name two columns, as in A,B")
    return names


def _split_at_commas(given: object) -> object:
    lists = [given] if isinstance(given, str | int) else given or []
    if not isinstance(lists, list | tuple) or not all(isinstance(names, str | int) for names in lists):
        return given
    return [name.strip() for names in lists for name in str(names).split(",") if name.strip()]


# Text, not pathlib.Path, which would turn s3://bucket into s3:/bucket.
PathText = Annotated[
    str, Field(min_length=1), BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path)
]
# A path or a DataFrame. `inputs` checks it, and takes care not to quote it.
TableGiven = Any
Terms = Annotated[list[str], BeforeValidator(lambda terms: [terms] if isinstance(terms, str) else terms or [])]
Names = Annotated[list[str], BeforeValidator(_split_at_commas)]
TwoNames = Annotated[Names, AfterValidator(_two)]
# TOML and Python users write a value of the cohort as the number that it is.
Cell = Annotated[str, BeforeValidator(lambda cell: str(cell) if isinstance(cell, int | float) else cell)]
Encoding = Annotated[str, AfterValidator(_known_encoding), Field(description="The text files' encoding.")]
Day = Annotated[str, BeforeValidator(_iso_day)]
Window = Annotated[int, Field(ge=1, le=10_000, description="Words this far apart, or nearer, are a pair.")]
DEFAULT_WINDOW = 2


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class FolderOptions(Options):
    out: PathText | None = Field(None, description="The run folder, a path or a URI.")
    overwrite: bool = Field(False, description="Replace a finished run in that folder, once this one succeeds.")
    quiet: bool = Field(False, description="Show no progress.")


class RunOptions(FolderOptions):
    seed: int = Field(0, ge=0, description="The seed of whatever is drawn at random.")


class ClusterOptions(FolderOptions):
    master: str | None = Field(
        None, description="A Spark master, or sc://HOST for Spark Connect. By default, a Spark on this machine."
    )
    work_dir: PathText | None = Field(
        None,
        description="A folder for the stages, kept so that later runs can reuse them. It holds notes and ids. "
        "By default private/work in the run folder, or a temporary folder if there is none, removed on success.",
    )


class SparkOptions(ClusterOptions, RunOptions):
    pass


class NotesOptions(SparkOptions):
    notes: TableGiven = Field(
        description="The notes: CSV, Parquet or JSON lines; a folder or a pattern of those, or of text files; or "
        "table:NAME. From Python, also a DataFrame."
    )
    patient_col: str | None = Field(
        None, description="The column of patient ids. By default patient_id, or the layout's."
    )
    text_col: str | None = Field(None, description="The column of the notes' text. By default text.")
    note_col: str | None = Field(None, description="The column of note ids. By default note_id, or else row numbers.")
    date_col: str | None = Field(None, description="The column of the notes' dates. By default date.")
    type_col: str | None = Field(None, description="The column of the notes' types. By default note_type.")
    encounter_col: str | None = Field(None, description="The column of admissions or visits. By default encounter_id.")
    note_type: Terms = Field([], description="Use only the notes of this type. It may be given several times.")
    since: Day | None = Field(None, description="Use only the notes of this day, written as 2021-03-25, or later.")
    until: Day | None = Field(None, description="Use only the notes of this day or earlier.")
    drop_duplicates: bool = Field(False, description="Where a patient has the same text several times, keep one.")
    date_order: DateOrder | None = Field(None, description="How to read a date such as 03/04/2021.")
    encoding: Encoding = "utf-8"


class CorpusOptions(NotesOptions):
    tokenizer: Preset = Field("clinical", description="Words as a clinician reads them, or as the paper's R code did.")
    stem: bool = Field(True, description="Reduce words to their Snowball stems.")
    language: Annotated[str, AfterValidator(_known_language)] = Field("english", description="The stemmer's language.")
    stop_words: PathText | None = Field(None, description="A file of stop words, in place of Snowball's English list.")
    exclude_words: PathText | None = Field(None, description="A file of words to drop, such as names, one a line.")
    vocab_size: int = Field(1500, ge=0, lt=2**31, description="Keep this many of the most frequent stems; 0 keeps all.")
    window: Window = DEFAULT_WINDOW
    within_sentences: bool = Field(False, description="Let no window cross the end of a sentence.")
    min_patients: int = Field(11, ge=1, description="Outside private/, hide what fewer patients than this wrote.")


class LabelOptions(NotesOptions):
    cohort: TableGiven
    label_col: str = Field("label", description="The cohort's column of labels: 1 for a case, 0 for a control.")
    case_label: Cell | None = Field(None, description="The cases' label, where it is not 1, true, yes or case.")


class SampleOptions(LabelOptions):
    prevalence: float | None = Field(
        None, gt=0, lt=1, description="The share of cases in the population that the probabilities are meant for."
    )
    index_dates: bool = Field(True, description="Where the cohort has index dates, use only the notes before them.")
    index_date_col: str | None = Field(None, description="The cohort's column of index dates. By default index_date.")
    decimal: Decimal | None = Field(None, description="The covariates' decimal mark, where 1,250 leaves it open.")
