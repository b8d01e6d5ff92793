"""Turning a workflow, which takes one object of settings, into the function that users call."""

import difflib
import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from pydantic import ValidationError

from notestat.errors import InputError
from notestat.runs.run import Result
from notestat.runs.settings import Options

S = TypeVar("S", bound=Options)
R = TypeVar("R")

# Each is the function of that name, in the module of that name.
COMMANDS = (
    "demo",
    "simulate",
    "inspect",
    "cohort",
    "tokenize",
    "pmi",
    "predict",
    "score",
    "embed",
    "reembed",
    "nearest",
    "similarity",
    "code",
    "match",
    "run",
)


@dataclass(frozen=True)
class Command:
    function: Callable[..., Any]
    settings: type[Options]
    result: type[Result]
    check: Callable[[Any], object]  # finds what it can of bad input, quickly and without Spark


def find_command(name: str) -> Command:
    return getattr(import_module(f"notestat.commands.{name}"), name)._command


def nearest(typed: str, known: Iterable[str]) -> str:
    return difflib.get_close_matches(typed.lower(), list(known), n=1, cutoff=0)[0]


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def by_position(settings: type[Options]) -> list[str]:
    """The command's input: the notes, unless its settings name other fields in a ClassVar `by_position`."""
    return [name for name in getattr(settings, "by_position", ["notes"]) if name in settings.model_fields]


def in_order(settings: type[Options]) -> list[str]:
    """The input and the run folder, then the command's own options, then those that it shares.

    Settings can inherit fields that their command has no use for, and name them in a ClassVar `not_offered`.
    """
    own_first = [name for cls in settings.__mro__ for name in inspect.get_annotations(cls)]
    offered = settings.model_fields.keys() - getattr(settings, "not_offered", ())
    return [name for name in dict.fromkeys([*by_position(settings), "out", *own_first]) if name in offered]


def validate(settings: type[S], given: dict[str, Any], spell: Callable[[str], str] = flag) -> S:
    offered = in_order(settings)
    if unknown := [name for name in given if name not in offered]:
        offer = nearest(unknown[0], offered)
        raise InputError(f"There is no option {unknown[0]!r}. The nearest is {offer!r}; help() lists them all.")
    try:
        return settings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0]) if fault["loc"] else ""
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if fault["type"] in ("missing", "too_short"):
        raise InputError(f"{spell(name)} is missing. {settings.model_fields[name].description} Add it.")
    raise InputError(f"{spell(name)} is not valid: {reason}. Change it, or leave it out." if name else reason)


def command(
    settings: type[S], check: Callable[[S], object] = lambda _: None
) -> Callable[[Callable[[S], R]], Callable[..., R]]:
    """The function takes each setting as a keyword, and its input and `out` by position too."""
    fields = {name: settings.model_fields[name] for name in in_order(settings)}
    positional = [name for name in (*by_position(settings), "out") if name in fields]
    signature = inspect.Signature(
        [
            inspect.Parameter(
                name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD if name in positional else inspect.Parameter.KEYWORD_ONLY,
                default=inspect.Parameter.empty if field.is_required() else field.default,
            )
            for name, field in fields.items()
        ]
    )

    def decorate(workflow: Callable[[S], R]) -> Callable[..., R]:
        @functools.wraps(workflow)
        def call(*args: Any, **options: Any) -> R:
            unknown = {name: options.pop(name) for name in options.keys() - fields.keys()}
            return workflow(validate(settings, signature.bind_partial(*args, **options).arguments | unknown))

        options = "".join(f"\n{name}\n    {field.description}" for name, field in fields.items())
        call.__doc__ = f"{inspect.getdoc(workflow)}\n\nParameters\n----------{options}"
        call.__signature__ = signature  # type: ignore[attr-defined]
        call._command = Command(call, settings, inspect.get_annotations(workflow)["return"], check)  # type: ignore[attr-defined]
        return call

    return decorate
