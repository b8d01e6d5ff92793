"""A study, checked as a whole and laid out as a list of runs."""

import re

from notestat.commands import COMMANDS, find_command
from notestat.commands.run.planned_run import PlannedRun
from notestat.commands.run.study_file import STEP_PREFIX, TomlTable, check_keys, in_step, input_beside, table_in
from notestat.commands.run.variants import grid_points, labelled, with_earlier_steps
from notestat.errors import InputError
from notestat.inputs.sources import TABLE_PREFIX, existing
from notestat.runs.command import nearest, validate
from notestat.runs.settings import ClusterOptions
from notestat.store.run_json import PRIVATE

# The study's own options hold for all its steps. Only a master may be a step's own.
_SET_BY_THE_STUDY = [name for name in ClusterOptions.model_fields if name != "master"]
_STEP_KEYS = ["command", "grid"]


def plan(study: TomlTable, path: str = "") -> list[PlannedRun]:
    """The study's runs, in order. Paths are taken from the folder of the file at `path`."""
    steps = table_in(study, "steps")
    defaults = table_in(study, "defaults")
    if not steps:
        raise InputError("The study has no steps. There is nothing to run. Add a table such as [steps.pairs].")
    runs: list[PlannedRun] = []
    for name in steps:
        with in_step(name):
            _check_name(name, runs)
            runs += _runs_of_step(name, table_in(steps, name), defaults, runs, path)
    known = [key for run in runs for key in _options_of(run.command)]
    check_keys(defaults, known, "in [defaults] for these steps")
    return runs


def _runs_of_step(
    name: str, step: TomlTable, defaults: TomlTable, earlier: list[PlannedRun], path: str
) -> list[PlannedRun]:
    command_name = _command_of(step)
    grid = table_in(step, "grid")
    _check_options(step, grid, command_name)
    known = _options_of(command_name)
    shared_options = {key: value for key, value in (defaults | step).items() if key in known}

    runs: list[PlannedRun] = []
    for point in grid_points(grid):
        options = shared_options | {each.key: each.value for each in point}
        for key, mark in find_command(command_name).settings.input_options().items():
            if key in options:
                options[key] = input_beside(path, options[key], mark)
        run = PlannedRun(labelled(name, [each.label for each in point]), command_name, options)
        runs += with_earlier_steps(run, earlier)
    for run in runs:
        _check_run(run)
    return runs


def _check_name(name: str, earlier: list[PlannedRun]) -> None:
    taken = {PRIVATE, *(run.step.lower() for run in earlier)}  # some file systems do not tell case apart
    if not re.fullmatch(r"\w[\w-]*", name) or name.lower() in taken:
        raise InputError("That cannot be a folder's name here. Use letters, digits, - and _, and not 'private'.")


def _command_of(step: TomlTable) -> str:
    name = step.get("command")
    if name in COMMANDS and find_command(name).is_step:
        return name
    possible = [command for command in COMMANDS if find_command(command).is_step]
    if name is not None:
        raise InputError(f"No step can have the command {name!r}. The nearest is {nearest(str(name), possible)!r}.")
    # The key `command` may be there, but mistyped.
    all_options = [option for command in possible for option in _options_of(command)]
    check_keys(step, [*_STEP_KEYS, *all_options], "in a step")
    raise InputError(f"It has no command. Add one of {', '.join(possible)}.")


def _options_of(command_name: str) -> list[str]:
    """The options that a step of this command can set."""
    return [key for key in find_command(command_name).settings.offered() if key not in _SET_BY_THE_STUDY]


def _check_options(step: TomlTable, grid: TomlTable, command_name: str) -> None:
    for key in _SET_BY_THE_STUDY:
        if key in step:
            raise InputError(f"{key} cannot be set in a step. The study sets it for all of them. Remove it here.")
    known = _options_of(command_name)
    check_keys(step, [*_STEP_KEYS, *known], f"for {command_name}")
    check_keys(grid, known, f"for {command_name}")
    for key in grid:
        if key in step:
            raise InputError(f"{key} is both in the step and in its grid. Only one can hold. Remove the other.")


def _check_run(run: PlannedRun) -> None:
    """Refuse whatever can be found wrong with the run before the earlier steps have written anything."""
    settings = validate(run.definition.settings, run.options, spell=str)
    marks = settings.input_options()
    for key, paths in run.given_inputs().items():
        for path in paths:
            if not isinstance(path, str):
                raise InputError(f"{key} is not a path. Write it in quotes.")
            if not marks[key].may_be_a_name and not path.startswith((STEP_PREFIX, TABLE_PREFIX)):
                existing(path, key.replace("_", " "))
    needs_an_earlier_step = any(key != "vectors" for key in run.from_steps)  # no command's check reads the vectors
    if run.definition.check and not needs_an_earlier_step:
        run.definition.check(settings)
