"""Reading a study file. docs/reference/studies.md describes the format."""

import os
import posixpath
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from notestat.errors import InputError
from notestat.inputs.formats.text_files import open_text
from notestat.inputs.sources import TABLE_PREFIX, existing
from notestat.runs.command import nearest
from notestat.runs.options import InputPath, split_at_commas
from notestat.store.location import URI, Location
from notestat.store.run_folder import check_version

FORMAT_VERSION = 1
STEP_PREFIX = "@"  # before the name of an earlier step, in the place of a path
_TOP_KEYS = ["out", "master", "work_dir", "format_version", "defaults", "steps"]

TomlTable = dict[str, Any]


def read_study(path: str) -> TomlTable:
    """The file's content, once its version and the keys at its top have been checked."""
    with open_text(existing(path, "study"), "utf-8") as text:
        try:
            study = tomllib.loads(text.read())
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f"{path} is not valid TOML: {error}. Text needs quotes, and a Windows path single ones. Correct it."
            ) from None
    version = study.get("format_version", FORMAT_VERSION)
    if not isinstance(version, int):
        raise InputError(
            f"The format_version of {path} is not a whole number. Write format_version = {FORMAT_VERSION}."
        )
    check_version(Location.parse(path), version, FORMAT_VERSION)
    check_keys(study, _TOP_KEYS, f"at the top of {path}")
    return study


def beside(study_path: str, given: Any) -> Any:
    """A relative path, taken from the study file's folder, so that a study runs alike from any folder."""
    if not isinstance(given, str) or not given:
        return given  # for the settings to refuse
    if given.startswith((STEP_PREFIX, TABLE_PREFIX, "~")) or URI.match(given):
        return given
    return posixpath.join(posixpath.dirname(study_path), given)


def input_beside(study_path: str, given: Any, mark: InputPath) -> Any:
    """As `beside`, for an option's path or list of paths. What may be a name stays one, unless a folder has it."""
    if mark.is_path:
        entries = split_at_commas(given)
        if not isinstance(entries, list) or not mark.paths_among(entries):
            return given
        return [beside(study_path, each) if mark.is_path(each) else each for each in entries]
    if isinstance(given, list):
        return [input_beside(study_path, each, mark) for each in given]
    path = beside(study_path, given)
    if mark.may_be_a_name and not (isinstance(path, str) and os.path.isdir(path)):
        return given
    return path


def table_in(parent: Mapping[str, Any], key: str) -> TomlTable:
    """The table under `key`, which is empty if there is none."""
    table = parent.get(key, {})
    if not isinstance(table, dict):
        raise InputError(
            f"{key} is not a table. It holds keys of its own: see docs/reference/studies.md for an example."
        )
    return table


def check_keys(table: TomlTable, known: Iterable[str], where: str) -> None:
    known = list(known)
    for key in table:
        if key not in known:
            raise InputError(f"There is no key {key!r} {where}. The nearest is {nearest(key, known)!r}.")


@contextmanager
def in_step(name: str) -> Iterator[None]:
    """Add the step's name to any message about bad input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In the step {name!r}: {error}") from None
