"""A study file, checked as a whole and laid out as a list of runs. docs/studies.md describes the format."""

import os
import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from notestat.commands import find_command
from notestat.errors import InputError
from notestat.inputs.formats.text_files import open_text
from notestat.inputs.sources import TABLE_PREFIX, existing
from notestat.runs.command import nearest, validate
from notestat.store.location import Location
from notestat.store.run_folder import check_version

FORMAT_VERSION = 1
PATHS = {"notes", "diagnoses", "admissions", "cohort", "model", "stop_words", "exclude_words", "vectors", "pairs"}
PATHS |= {"test", "validation"}  # TRANSITIONAL
# The commands that can be a step, and where in its folder each keeps what a later step's key can take from it.
_OFFERS: dict[str, dict[str, str]] = {
    "simulate": {"notes": "private/notes.parquet", "cohort": "private/cohort.parquet"},
    "cohort": {"cohort": "private/cohort.parquet"},
    "tokenize": {},
    "pmi": {},
    "predict": {"model": "model"},
    "score": {},
    "embed": {"vectors": ""},
    "reembed": {"vectors": ""},
    "similarity": {},
    "code": {"model": "model"},
    "match": {"model": "private/model"},
}
_TOP_KEYS = ["out", "master", "work_dir", "format_version", "defaults", "steps"]
_THE_STUDY_SETS = ["out", "overwrite", "quiet", "work_dir"]
_LONGEST_LABEL = 40

Given = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One run: a step, or one point of its grid."""

    name: str  # its folder within the study's: `step` or `step/window=1`
    command: str
    options: Given
    taken: dict[str, list[str]]  # for a key that names a step, its paths; @ stands for the study's folder

    @property
    def step(self) -> str:
        return self.name.partition("/")[0]

    def options_in(self, folder: Location) -> Given:
        options = dict(self.options)
        for key, paths in self.taken.items():
            placed = [str(folder / path[1:]) if path.startswith("@") else path for path in paths]
            options[key] = placed if isinstance(options[key], list) else placed[0]
        return options


def read_study(path: str) -> Given:
    """The file's content. Its paths are relative to the file, so a study runs alike from any folder."""
    with open_text(existing(path, "study"), "utf-8") as text:
        try:
            study = tomllib.loads(text.read())
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f"{path} is not valid TOML: {error}. Text needs quotes, and a Windows path single ones. Mend it there."
            ) from None
    if not isinstance(study.get("format_version", 1), int):
        raise InputError(
            f"The format_version of {path} is not a whole number. Write format_version = {FORMAT_VERSION}."
        )
    check_version(Location.parse(path), study.get("format_version", 1), FORMAT_VERSION)
    _check_keys(study, _TOP_KEYS, f"at the top of {path}")
    return study


def paths_in(options: Given) -> dict[str, list[Any]]:
    """By key, whether it has one path or several. tokenize's `pairs` is a switch."""
    given = {key: value for key, value in options.items() if key in PATHS and not isinstance(value, bool | None)}
    return {key: value if isinstance(value, list) else [value] for key, value in given.items()}


def beside(study_path: str, given: Any) -> Any:
    if isinstance(given, list):
        return [beside(study_path, each) for each in given]
    if not isinstance(given, str) or not given or re.match(rf"[@~]|{TABLE_PREFIX}|[a-z][a-z0-9+]*://", given):
        return given
    return posixpath.join(posixpath.dirname(study_path), given)


def plan(study: Given, path: str = "") -> list[Job]:
    steps, defaults = _table(study, "steps"), _table(study, "defaults")
    if not steps:
        raise InputError("The study has no steps. There is nothing to run. Add a table such as [steps.pairs].")
    jobs: list[Job] = []
    for name in steps:
        try:
            jobs += _jobs_of(name, _table(steps, name), defaults, jobs, path)
        except InputError as error:
            raise InputError(f"In the step {name!r}: {error}") from None
    _check_keys(defaults, [key for job in jobs for key in _keys_of(job.command)], "in [defaults] for these steps")
    return jobs


def _jobs_of(name: str, step: Given, defaults: Given, earlier: list[Job], path: str) -> list[Job]:
    if not re.fullmatch(r"\w[\w-]*", name) or name.lower() in {"private", *(job.step.lower() for job in earlier)}:
        raise InputError("That cannot be a folder's name here. Use letters, digits, - and _, and not 'private'.")
    command = step.get("command")
    if command is None:
        _check_keys(step, ["command", "grid", *(key for known in _OFFERS for key in _keys_of(known))], "in a step")
        raise InputError(f"It has no command. Add one of {', '.join(_OFFERS)}.")
    if str(command) not in _OFFERS:
        raise InputError(
            f"No step can have the command {command!r}. The nearest is {nearest(str(command), _OFFERS)!r}."
        )
    if placed := [key for key in _THE_STUDY_SETS if key in step]:
        raise InputError(f"{placed[0]} cannot be set in a step. The study sets it for all of them. Remove it here.")
    keys, grid = _keys_of(command), _table(step, "grid")
    _check_keys(step, ["command", "grid", *keys], f"for {command}")
    _check_keys(grid, keys, f"for {command}")
    if twice := grid.keys() & step.keys():
        raise InputError(f"{min(twice)} is both in the step and in its grid. Only one can hold. Remove the other.")

    jobs = []
    for labels, point in _points(grid):
        given = {key: value for key, value in (defaults | step | point).items() if key in keys}
        given |= {key: beside(path, value) for key, value in given.items() if key in PATHS}
        if "pretrained" in given:
            given["pretrained"] = _folder_or_name(path, given["pretrained"])
        for more_labels, taken in _sources(given, earlier):
            variant = ",".join([*labels, *more_labels])
            jobs.append(_checked(Job(f"{name}/{variant}" if variant else name, command, given, taken)))
    return jobs


def _folder_or_name(study_path: str, given: Any) -> Any:
    if isinstance(given, list):
        return [_folder_or_name(study_path, each) for each in given]
    return beside(study_path, given) if isinstance(given, str) and os.path.isdir(beside(study_path, given)) else given


def _points(grid: Given) -> Iterator[tuple[list[str], Given]]:
    axes = []
    for key, values in grid.items():
        if not isinstance(values, list) or not values or any(values.count(value) > 1 for value in values):
            raise InputError(f"The grid's {key} is not a list of different values. Write it as {key} = [1, 2].")
        labels = [re.sub(r"[^\w.-]+", "+", str(value).lower()).strip("+") for value in values]
        if len(set(labels)) < len(labels) or not all(0 < len(label) <= _LONGEST_LABEL for label in labels):
            labels = [str(place) for place in range(1, len(values) + 1)]
        axes.append([(f"{key}={label}", value) for label, value in zip(labels, values, strict=True)])
    for point in product(*axes):
        yield [label for label, _ in point], dict(zip(grid, (value for _, value in point), strict=True))


def _sources(given: Given, earlier: list[Job]) -> Iterator[tuple[list[str], dict[str, list[str]]]]:
    """What each @step stands for. A grid gives a run for each of its points, or within a list all of them."""
    wanted = {key: paths for key, paths in paths_in(given).items() if any(str(path).startswith("@") for path in paths)}
    alone = {key: paths[0] for key, paths in wanted.items() if not isinstance(given[key], list)}
    listed = {
        key: [offer for path in wanted[key] for offer in _offers(key, path, earlier)] for key in wanted.keys() - alone
    }
    runs = {step: _runs_of(key, step, earlier) for key, step in alone.items()}
    for chosen in product(*runs.values()):
        of = dict(zip(runs, chosen, strict=True))
        labels = [job.name.replace("/", ".") for job in chosen if "/" in job.name]
        yield labels, listed | {key: _offers(key, step, [of[step]]) for key, step in alone.items()}


def _offers(key: str, path: Any, earlier: list[Job]) -> list[str]:
    if not str(path).startswith("@"):
        return [path]
    return [f"@{job.name}/{_OFFERS[job.command][key]}".rstrip("/") for job in _runs_of(key, path, earlier)]


def _runs_of(key: str, step: str, earlier: list[Job]) -> list[Job]:
    runs = [job for job in earlier if job.step == step[1:]]
    if not runs:
        offer = f"The nearest is @{nearest(step, [job.step for job in earlier])}." if earlier else "Put it first."
        raise InputError(f"{step} is not an earlier step. Steps run in the file's order. {offer}")
    if key not in _OFFERS[command := runs[0].command]:
        raise InputError(f"{step} is given as {key}. It is a {command} step, which makes none. Name another.")
    return runs


def _checked(job: Job) -> Job:
    command = find_command(job.command)
    settings = validate(command.settings, job.options, spell=str)
    for key, paths in paths_in(job.options).items():
        for path in paths:
            if not isinstance(path, str):
                raise InputError(f"{key} is not a path. Write it in quotes.")
            if not path.startswith(("@", TABLE_PREFIX)):
                existing(path, key.replace("_", " "))
    if not job.taken.keys() - {"vectors"}:  # no check reads the vectors
        command.check and command.check(settings)  # TRANSITIONAL
    return job


def _keys_of(command: str) -> list[str]:
    return [key for key in find_command(command).settings.offered() if key not in _THE_STUDY_SETS]


def _table(within: Mapping[str, Any], key: str) -> Given:
    if not isinstance(table := within.get(key, {}), dict):
        raise InputError(f"{key} is not a table. It holds keys of its own: see docs/studies.md for an example.")
    return table


def _check_keys(given: Given, known: list[str], where: str) -> None:
    for key in given:
        if key not in known:
            raise InputError(f"There is no key {key!r} {where}. The nearest is {nearest(key, known)!r}.")
