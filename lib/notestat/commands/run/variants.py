"""How one step becomes several runs: by its own grid, and by naming an earlier step that has one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from notestat.commands.run.planned_run import PlannedRun
from notestat.commands.run.study_file import STEP_PREFIX, TomlTable
from notestat.errors import InputError
from notestat.runs.command import nearest

_MAX_LABEL_LENGTH = 40


class GridValue(NamedTuple):
    key: str
    value: Any
    label: str  # in the run's folder name: `window=1`


def grid_points(grid: TomlTable) -> Iterator[tuple[GridValue, ...]]:
    """Each combination of the grid's values. An empty grid has one, which is empty."""
    return product(*(_axis(key, values) for key, values in grid.items()))


def with_earlier_steps(run: PlannedRun, earlier: list[PlannedRun]) -> Iterator[PlannedRun]:
    """The run, with paths for the steps that it names.

    A step with a grid gives a run for each of its points. Within a list, it stands for all of them at once.
    """
    in_lists = {}  # by option, its paths
    alone = {}  # by option, the step that it names
    for key, given in run.given_inputs().items():
        if not any(_names_a_step(each) for each in given):
            continue
        if isinstance(run.options[key], list):
            in_lists[key] = [path for each in given for path in _paths_for(key, each, earlier)]
        else:
            alone[key] = given[0]

    # By step, so that two options that name the same grid take the same point of it.
    runs_by_step = {step: _runs_of(step, key, earlier) for key, step in alone.items()}
    for sources in product(*runs_by_step.values()):
        source_of_step = dict(zip(runs_by_step, sources, strict=True))
        paths = {key: [_offered_path(source_of_step[step], key)] for key, step in alone.items()}
        labels = [source.name.replace("/", ".") for source in sources if source.name != source.step]
        yield replace(run, name=labelled(run.name, labels), from_steps=in_lists | paths)


def labelled(name: str, labels: list[str]) -> str:
    """A run's name with more labels: `step`, then `step/window=1`, then `step/window=1,seed=0`."""
    step, _, variant = name.partition("/")
    all_labels = [variant, *labels] if variant else labels
    return f"{step}/{','.join(all_labels)}" if all_labels else step


def _axis(key: str, values: object) -> list[GridValue]:
    if not isinstance(values, list) or not values or any(values.count(value) > 1 for value in values):
        raise InputError(f"The grid's {key} is not a list of different values. Write it as {key} = [1, 2].")
    labels = [re.sub(r"[^\w.-]+", "+", str(value).lower()).strip("+") for value in values]
    are_distinct = len(set(labels)) == len(labels)
    are_short = all(0 < len(label) <= _MAX_LABEL_LENGTH for label in labels)
    if not (are_distinct and are_short):
        labels = [str(number) for number in range(1, len(values) + 1)]
    return [GridValue(key, value, f"{key}={label}") for value, label in zip(values, labels, strict=True)]


def _names_a_step(given: object) -> bool:
    return isinstance(given, str) and given.startswith(STEP_PREFIX)


def _paths_for(key: str, given: Any, earlier: list[PlannedRun]) -> list[str]:
    if not _names_a_step(given):
        return [given]
    return [_offered_path(source, key) for source in _runs_of(given, key, earlier)]


def _offered_path(source: PlannedRun, key: str) -> str:
    return f"{STEP_PREFIX}{source.name}/{source.definition.result._offers[key]}".rstrip("/")


def _runs_of(step: str, key: str, earlier: list[PlannedRun]) -> list[PlannedRun]:
    """The runs of the @step that was given for the option `key`."""
    runs = [run for run in earlier if run.step == step.removeprefix(STEP_PREFIX)]
    if not runs:
        fix = f"The nearest is @{nearest(step, [run.step for run in earlier])}." if earlier else "Put it first."
        raise InputError(f"{step} is not an earlier step. Steps run in the file's order. {fix}")
    if key not in runs[0].definition.result._offers:
        raise InputError(f"{step} is given as {key}. It is a {runs[0].command} step, which makes none. Name another.")
    return runs
