"""Write the manual's reference of commands, functions and files from the code.

usage: reference.py        (`make generated`; a test fails while the pages are out of date)
"""

import inspect
import re
from collections import Counter
from dataclasses import fields
from pathlib import Path
from types import UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

import notestat
from notestat.cli.flag_groups import MAIN, MORE, SHARED_OPTIONS, grouped_options
from notestat.commands import COMMANDS, find_command
from notestat.runs.command import REQUIRED, Command, Topic
from notestat.runs.options import Metavar, Negatable, find_mark
from notestat.runs.result import Result
from notestat.runs.settings import flag

_FOLDER = Path(__file__).resolve().parents[1] / "docs/reference"
_NOTICE = "<!-- Written by `make generated` from the code. Change the code, and not this page. -->"
# The page that says more of each command.
_PAGES = {
    "code": "coding",
    "cohort": "cohorts",
    "embed": "vectors",
    "inspect": "inputs",
    "match": "coding",
    "mentions": "mentions",
    "nearest": "vectors",
    "pmi": "groups",
    "predict": "prediction",
    "rates": "rates",
    "reembed": "vectors",
    "run": "studies",
    "score": "prediction",
    "similarity": "vectors",
    "simulate": "synthetic",
    "tokenize": "tokens",
}
_OPTION_HEADER = ["option", "default", "meaning"]


class _Option(NamedTuple):
    usage: str
    default: str
    meaning: str


def reference_pages() -> dict[Path, str]:
    """Each page's text, as it should be."""
    return {_FOLDER / "commands.md": _commands_page(), _FOLDER / "python.md": _python_page()}


def _commands_page() -> str:
    commands = _by_topic()
    shared = _shared_options(commands)
    overview = [[f"[`{name}`](#{name})", _purpose(command)] for name, command in commands.items()]
    blocks = [
        _NOTICE,
        "# Commands",
        "`notestat COMMAND --help` prints the same options. [In Python](python.md) and in a [study file](studies.md), "
        "an option is spelt with `_` for `-`, and without the two dashes in front. "
        "[The run folder](run-folder.md) describes the files.",
        _table(["command", "what it does"], overview),
    ]
    for name, command in commands.items():
        blocks += _command_section(name, command, shared)
    blocks += ["## Shared options", "Each command's section above says which of these it takes."]
    for heading, names in SHARED_OPTIONS.items():
        blocks += [f"### {heading}", _table(_OPTION_HEADER, [shared[name] for name in names.split()])]
    return "\n\n".join(blocks) + "\n"


def _python_page() -> str:
    commands = _by_topic()
    rows = [[f"[`{_call(name)}`](commands.md#{name})", _attributes(each.result)] for name, each in commands.items()]
    blocks = [
        _NOTICE,
        "# Python functions",
        "This page lists all that `import notestat` offers, besides `__version__`. Every module below it is private. "
        "[Running](running.md#from-python) has an example.",
        "## Commands",
        "Each command is a function of the same name, with its options as keywords. An editor and `help()` show their "
        "types. Most attributes of a result are pandas DataFrames, and are `None` where the run has no such file.",
        _table(["function", "attributes of its result"], rows),
        "## Results",
        "Every result has `folder`, the path of its run folder, and `record`, its `run.json` as a dict. "
        "In a notebook it draws its report.",
        _table(
            ["method", "what it returns"],
            [[f"`{_signature(method)}`", _prose(inspect.getdoc(method))] for method in (Result.summary, Result.plot)],
        ),
    ]
    for name in notestat.__all__:
        if name not in COMMANDS:
            blocks += [f"## {name}", _described(getattr(notestat, name))]
    return "\n\n".join(blocks) + "\n"


def _by_topic() -> dict[str, Command]:
    commands = {name: find_command(name) for name in COMMANDS}
    return {name: command for topic in Topic for name, command in commands.items() if command.topic is topic}


def _shared_options(commands: dict[str, Command]) -> dict[str, _Option]:
    """Each shared option as most commands have it."""
    shared = {}
    for name in " ".join(SHARED_OPTIONS.values()).split():
        forms = Counter(_option(each, name) for each in commands.values() if name in each.settings.offered())
        shared[name] = forms.most_common(1)[0][0]
    return shared


def _command_section(name: str, command: Command, shared: dict[str, _Option]) -> list[str]:
    groups = grouped_options(name, command.settings)
    main = [_option(command, option) for option in groups.pop(MAIN, [])]
    more = [_option(command, option) for option in groups.pop(MORE, [])]
    links = []
    for heading, options in groups.items():
        usual = [option for option in options if _option(command, option) == shared[option]]
        more += [_option(command, option) for option in options if option not in usual]
        if usual:
            flags = ", ".join(f"`{flag(option)}`" for option in usual)
            links.append(f"- [{heading}](#{heading.lower().replace(' ', '-')}): {flags}")

    details = f" See also [its rules and limits]({_PAGES[name]}.md)." if name in _PAGES else ""
    blocks = [f"## {name}", _purpose(command) + details]
    if main:
        blocks.append(_table(["main option", *_OPTION_HEADER[1:]], main))
    if more:
        blocks.append(_table(["other option", *_OPTION_HEADER[1:]], more))
    if links:
        blocks.append("\n".join(links))
    files = command.result._files()
    if files and command.is_step:
        blocks.append(f"Besides `run.json`, it can write {', '.join(f'`{file}`' for file in sorted(files))}.")
    return blocks


def _option(command: Command, name: str) -> _Option:
    field = command.settings.model_fields[name]
    default = REQUIRED if field.is_required() else field.default
    if name == "out":
        default = command.default_out
    if name in command.settings.positional():
        usage = f"`{name.upper()}`"
    elif default is True or find_mark(field, Negatable) is not None:
        usage = f"`{flag(name)}`, `{flag(f'no_{name}')}`"
    elif default is False:
        usage = f"`{flag(name)}`"
    else:
        metavar = find_mark(field, Metavar)
        value = metavar.text if metavar else _value_name(field.annotation)
        usage = f"`{flag(name)} {value}`"
    return _Option(usage, _default_in_words(default), _prose(field.description))


def _value_name(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return "|".join(map(str, arguments))
    if origin in (Union, UnionType) or arguments:
        return _value_name(arguments[0])
    return {int: "N", float: "X"}.get(annotation, "TEXT")


def _default_in_words(default: object) -> str:
    if default is REQUIRED:
        return "required"
    if default is True:
        return "on"
    if default is None or default is False or default == []:
        return ""
    return f"`{default}`"


def _purpose(command: Command) -> str:
    return _prose((command.function.__doc__ or "").splitlines()[0])


def _call(name: str) -> str:
    parameters = inspect.signature(getattr(notestat, name)).parameters.values()
    by_position = [each.name for each in parameters if each.kind is not each.KEYWORD_ONLY]
    return f"{name}({', '.join([*by_position, '...'])})"


def _attributes(result: type[Result]) -> str:
    stored = [field.name for field in fields(result)]
    computed = [name for name in dir(result) if hasattr(inspect.getattr_static(result, name), "__get__")]
    names = [*stored, *(name for name in computed if not callable(getattr(result, name)))]
    public = [name for name in dict.fromkeys(names) if name not in ("folder", "record") and not name.startswith("_")]
    return ", ".join(f"`{name}`" for name in public)


def _described(exported: Any) -> str:
    """Its signature and its docstring, as they are."""
    is_error = isinstance(exported, type) and issubclass(exported, Exception)
    heading = exported.__name__ if is_error else _signature(exported)
    return f"```text\n{heading}\n\n{inspect.getdoc(exported)}\n```"


def _signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{function.__name__}{inspect.Signature(bare)}"


def _prose(text: str | None) -> str:
    """A plain sentence as Markdown, with its flags as code."""
    escaped = re.sub(r"([*<])", r"\\\1", " ".join((text or "").split()))
    return re.sub(r"(?<![\w`])--[a-z][a-z-]*", r"`\g<0>`", escaped)


def _table(header: list[str], rows: list[Any]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    for page, content in reference_pages().items():
        page.write_text(content)
