"""Write the files that follow from the commands: the package's type stub, and a list and jobs of those that use Spark.

usage: generate.py        (`make generated`; a test fails while they are out of date)
"""

import inspect
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import notestat
from notestat.commands import COMMANDS, find_command
from notestat.runs.settings import ClusterOptions

ROOT = Path(__file__).resolve().parents[1]
STUB = ROOT / "lib/notestat/__init__.pyi"
SPARK_COMMANDS = ROOT / "lib/notestat/cli/spark_commands.py"

_LISTING = '''"""Written by `make generated`: the commands that always use Spark, known before any is imported."""

SPARK_COMMANDS = {names}
'''
_JOB = '''"""spark-submit --properties-file conf/local.conf jobs/{name}.py ARGUMENTS: those of `notestat {name}`."""

import os
import sys

if __name__ == "__main__":
    # Python looks in this folder first, where code.py, inspect.py and tokenize.py would hide its own.
    sys.path = [folder for folder in sys.path if folder != os.path.dirname(os.path.realpath(__file__))]
    from notestat.cli import main

    main(["{name}", *sys.argv[1:]])
'''
# Two classes are called DataFrame, so each goes by the module from which users import it.
_PUBLIC_MODULES = {"pandas": "pandas", "pyspark": "pyspark.sql"}


class Stub:
    """The text of __init__.pyi, with the imports that its annotations need."""

    def __init__(self) -> None:
        self._imports: set[str] = set()
        self._definitions: list[str] = []

    def add_export(self, name: str) -> None:
        exported = getattr(notestat, name)
        if name in COMMANDS:
            self._add_command(name, exported)
        else:
            self._imports.add(f"from {exported.__module__} import {name}")

    def text(self) -> str:
        header = '"""Written by `make generated` from the commands\' settings. Change those, and not this file."""'
        exports = [f"__all__ = {notestat.__all__}", "__version__: str"]
        return "\n".join([header, "", *sorted(self._imports), "", *exports, "", *self._definitions, ""])

    def _add_command(self, name: str, function: Callable[..., object]) -> None:
        signature = inspect.signature(function)
        parameters = []
        for parameter in signature.parameters.values():
            if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parameters:
                parameters.append("*")
            default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
            parameters.append(f"{parameter.name}: {self._spell(parameter.annotation)}{default}")
        result = self._spell(signature.return_annotation)
        description = (function.__doc__ or "").splitlines()[0]
        self._definitions.append(f'def {name}({", ".join(parameters)}) -> {result}:\n    """{description}"""\n')

    def _spell(self, annotation: Any) -> str:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin in (Union, UnionType):
            none_last = sorted(arguments, key=lambda argument: argument is NoneType)
            return " | ".join(map(self._spell, none_last))
        if origin is Literal:
            self._imports.add("from typing import Literal")
            return f"Literal[{', '.join(map(repr, arguments))}]"
        if origin:
            return f"{self._spell(origin)}[{', '.join(map(self._spell, arguments))}]"
        return self._spell_class(annotation)

    def _spell_class(self, kind: type) -> str:
        if kind is NoneType:
            return "None"
        if module := _PUBLIC_MODULES.get(kind.__module__.partition(".")[0]):
            self._imports.add(f"import {module}")
            return f"{module}.{kind.__name__}"
        if kind.__module__ != "builtins":
            self._imports.add(f"from {kind.__module__} import {kind.__name__}")
        return kind.__name__


def generated_files() -> dict[Path, str]:
    """Each file's text, as it should be."""
    stub = Stub()
    for name in notestat.__all__:
        stub.add_export(name)
    on_spark = [name for name in COMMANDS if issubclass(find_command(name).settings, ClusterOptions)]
    jobs = {ROOT / f"jobs/{name}.py": _JOB.format(name=name) for name in on_spark}
    listing = _tidied(_LISTING.format(names=tuple(filter(_always_uses_spark, on_spark))), SPARK_COMMANDS)
    return {STUB: _tidied(stub.text(), STUB), SPARK_COMMANDS: listing, **jobs}


def _always_uses_spark(name: str) -> bool:
    """Whether it does so on every run. A command whose notes are optional needs no Spark without them."""
    notes = find_command(name).settings.model_fields.get("notes")
    return notes is None or notes.is_required()


def _tidied(source: str, path: Path) -> str:
    for action in (["check", "--select", "I,RUF022", "--fix"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *action, "--stdin-filename", str(path)]
        source = subprocess.run(ruff, input=source, capture_output=True, text=True, check=True, cwd=ROOT).stdout
    return source


if __name__ == "__main__":
    for file, content in generated_files().items():
        file.write_text(content)
