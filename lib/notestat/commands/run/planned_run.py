"""One run of a study: a step, or one point of its grid."""

from dataclasses import dataclass, field
from typing import Any

from notestat.commands import find_command
from notestat.commands.run.study_file import STEP_PREFIX, TomlTable
from notestat.inputs.sources import TABLE_PREFIX
from notestat.runs.command import Command
from notestat.store.location import Location


@dataclass(frozen=True)
class PlannedRun:
    name: str  # its folder within the study's: `step` or `step/window=1`
    command: str
    options: TomlTable  # as the study file has them
    # For each option that names an earlier step, its paths. A path that starts with @ is within the study's folder.
    from_steps: dict[str, list[str]] = field(default_factory=dict)

    @property
    def definition(self) -> Command:
        return find_command(self.command)

    @property
    def step(self) -> str:
        return self.name.partition("/")[0]

    def options_in(self, folder: Location) -> TomlTable:
        """The options to call the command with, for a study in `folder`."""
        options = dict(self.options)
        for key, paths in self.from_steps.items():
            full_paths = [_within(folder, path) for path in paths]
            options[key] = full_paths if isinstance(options[key], list) else full_paths[0]
        return options

    def given_inputs(self) -> dict[str, list[Any]]:
        """What the study file gives for each option that names something to read, as a list even where there is one."""
        marks = self.definition.settings.input_options()
        return {key: mark.paths_among(self.options[key]) for key, mark in marks.items() if key in self.options}

    def outside_inputs(self) -> list[Location]:
        """The inputs that the user named by their paths."""
        paths = [path for paths in self.given_inputs().values() for path in paths]
        return [Location.parse(path) for path in paths if not path.startswith((STEP_PREFIX, TABLE_PREFIX))]


def _within(folder: Location, path: str) -> str:
    return str(folder / path.removeprefix(STEP_PREFIX)) if path.startswith(STEP_PREFIX) else path
