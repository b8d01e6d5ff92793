"""What a release offered keeps working, and editors and mypy see it.

released-interface.json lists the exports, arguments, flags and results' attributes of the latest release.
"""

import dataclasses
import inspect
import json
import re
import typing
from importlib.metadata import version
from pathlib import Path

import pytest

import notestat
from notestat.cli import main
from notestat.commands import COMMANDS, find_command
from scripts.generate import generated_files

RELEASED = json.loads(Path(__file__).with_name("released-interface.json").read_text())


def test_the_exports_and_the_version():
    assert set(RELEASED["exports"]) <= set(notestat.__all__)
    assert notestat.__version__ == version("notestat")


@pytest.mark.parametrize("name", RELEASED["functions"])
def test_released_arguments_keep_their_place_and_default(name):
    now = {
        parameter.name: [parameter.kind.name, None if parameter.default is parameter.empty else repr(parameter.default)]
        for parameter in inspect.signature(getattr(notestat, name)).parameters.values()
    }
    released = RELEASED["functions"][name]
    by_position = [argument for argument, (kind, _) in released.items() if kind != "KEYWORD_ONLY"]
    assert {argument: now.get(argument) for argument in released} == released
    assert list(now)[: len(by_position)] == by_position


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_released_flags_and_attributes_stay(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "250")
    main([command, "--help"])
    assert set(RELEASED["flags"][command]) <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    result = find_command(command).result
    assert set(RELEASED["results"][command]) <= {*dir(result), *(field.name for field in dataclasses.fields(result))}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_argument_and_result_has_a_real_type(command):
    function = getattr(notestat, command)
    hints = typing.get_type_hints(function)
    assert set(hints) == {*inspect.signature(function).parameters, "return"}
    assert [name for name, hint in hints.items() if "Any" in str(hint) or "Annotated" in str(hint)] == []
    assert hints["return"] is find_command(command).result


def test_the_generated_files_are_current():
    stale = [file.name for file, text in generated_files().items() if not file.exists() or file.read_text() != text]
    assert stale == [], "run `make generated`"
