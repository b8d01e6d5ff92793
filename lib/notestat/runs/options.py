"""The kinds of option, and the marks by which an option's field says what pydantic has no word for.

Flags, signatures, run.json and study files all read these marks, so no list of options is kept anywhere.
"""

import codecs
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, TypeVar, get_args

import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.fields import FieldInfo
from pyspark.sql import DataFrame

from notestat.inputs.reading import Quoting
from notestat.runs.result import Result
from notestat.text.stemming import LANGUAGES

Mark = TypeVar("Mark")


@dataclass(frozen=True)
class Accepts:
    """What a caller may pass, where that is more than the type that it is turned into."""

    annotation: object


@dataclass(frozen=True)
class Metavar:
    """What stands for the value in --help."""

    text: str


@dataclass(frozen=True)
class InputPath:
    """The option names something to read. It is found beside a study file, watched for changes, and never replaced."""

    may_be_a_name: bool = False  # such as a Hugging Face model's, where no folder has it
    # For a list in which paths stand among other values, such as codes: which entries are paths.
    is_path: Callable[[object], bool] | None = None

    def paths_among(self, given: object) -> list[Any]:
        """What was given that names something to read, as a list even where there is one."""
        if self.is_path:
            return list(filter(self.is_path, _as_list(split_at_commas(given))))
        return given if isinstance(given, list) else [given]


@dataclass(frozen=True)
class NotRecorded:
    """The option says where or how a run is carried out, which changes no result. It stays out of run.json."""


@dataclass(frozen=True)
class Negatable:
    """A switch that is off by default has a --no- flag too."""


def find_mark(field: FieldInfo, kind: type[Mark]) -> Mark | None:
    """The outermost mark of that kind on an option, or None."""
    marks = [*reversed(field.metadata), *_inner_marks(field.annotation)]
    return next((mark for mark in marks if isinstance(mark, kind)), None)


def _inner_marks(annotation: object) -> Iterator[object]:
    yield from reversed(getattr(annotation, "__metadata__", ()))
    for inner in get_args(annotation):
        yield from _inner_marks(inner)


def _path_as_text(given: object) -> object:
    return os.fspath(given) if isinstance(given, os.PathLike) else given


def _result_as_folder(given: object) -> object:
    return given.folder if isinstance(given, Result) else given


def _as_list(given: object) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def _as_terms(given: object) -> object:
    if isinstance(given, str):
        return [given]
    return given or []


def split_at_commas(given: object) -> object:
    entries = [given] if isinstance(given, str | int | os.PathLike) else given or []
    if not isinstance(entries, list | tuple) or not all(isinstance(each, str | int | os.PathLike) for each in entries):
        return given  # for pydantic to refuse
    names = [name.strip() for entry in entries for name in str(entry).split(",")]
    return [name for name in names if name]


def _join_with_commas(given: object) -> object:
    is_names = isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)
    return ",".join(_as_list(given)) if is_names else given


def _two_names(names: list[str]) -> list[str]:
    if len(names) not in (0, 2):
        raise ValueError("it should name two columns, as in A,B")
    return names


def _number_as_text(given: object) -> object:
    return str(given) if isinstance(given, int | float) else given


def _iso_day(given: object) -> str:
    try:
        return date.fromisoformat(str(given)[:10]).isoformat()
    except ValueError:
        raise ValueError("it should be a day, written as 2021-03-25") from None


def _known_encoding(name: str) -> str:
    try:
        "".encode(codecs.lookup(name).name)
    except LookupError:
        raise ValueError("it should be a text encoding that Python knows, such as utf-8, cp1252 or utf-16") from None
    return name


def _regular_expression(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        raise ValueError("it should be a regular expression, such as '^([^_]+)_'") from None
    return pattern


def _known_language(name: str) -> str:
    if name.lower() not in LANGUAGES:
        raise ValueError(f"it should be one of {', '.join(LANGUAGES)}")
    return name.lower()


_PATH = str | os.PathLike[str]

# On a list: one value may be given in its place.
Several = BeforeValidator(_as_list)

# Text, not pathlib.Path, which would turn s3://bucket into s3:/bucket.
PathText = Annotated[str, Field(min_length=1), BeforeValidator(_path_as_text), Accepts(_PATH)]
OutputFolder = Annotated[PathText, Metavar("DIR"), NotRecorded()]
InputFile = Annotated[PathText, InputPath(), Metavar("FILE")]
# A run folder, the result that it holds, or a file.
FolderGiven = Annotated[InputFile, BeforeValidator(_result_as_folder), Accepts(_PATH | Result)]
ModelGiven = Annotated[FolderGiven, Metavar("DIR")]
EncoderName = Annotated[PathText, InputPath(may_be_a_name=True), Metavar("NAME")]
# `inputs` checks a table, since pydantic's messages would quote it.
TableGiven = Annotated[
    Any,
    BeforeValidator(_result_as_folder),
    Accepts(_PATH | pd.DataFrame | DataFrame | Result),
    InputPath(),
    Metavar("FILE"),
]

ColumnName = Annotated[str, Metavar("NAME")]
# It stays one text, since a column's name can hold a comma.
ColumnNames = Annotated[str, BeforeValidator(_join_with_commas), Accepts(str | Sequence[str]), Metavar("A,B")]
Terms = Annotated[list[str], BeforeValidator(_as_terms), Accepts(str | Sequence[str] | None)]
AnchorTerms = Annotated[Terms, Metavar("TERM")]
Names = Annotated[
    list[str], BeforeValidator(split_at_commas), Accepts(str | int | Sequence[str | int] | None), Metavar("A,B")
]
TwoNames = Annotated[Names, AfterValidator(_two_names)]
# TOML and Python users write a value of the cohort as the number that it is.
Cell = Annotated[str, BeforeValidator(_number_as_text), Accepts(str | float)]
Day = Annotated[str, BeforeValidator(_iso_day), Accepts(str | date), Metavar("DAY")]
Language = Annotated[str, AfterValidator(_known_language)]
Encoding = Annotated[str, AfterValidator(_known_encoding), Field(description="The text files' encoding.")]
QuotingGiven = Annotated[
    Quoting,
    Field(
        description="How CSV and TSV files write a quote within a cell: doubled; after a backslash, as Spark does; or "
        "none, where no cell is in quotes."
    ),
]
Pattern = Annotated[str, Field(min_length=1), AfterValidator(_regular_expression), Metavar("REGEX")]
Window = Annotated[int, Field(ge=1, le=10_000, description="Words this far apart, or nearer, are a pair.")]
