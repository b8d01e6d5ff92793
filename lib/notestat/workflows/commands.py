"""Turning a workflow, which takes one object of settings, into the function that users call."""

import difflib
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ValidationError

from notestat.errors import InputError
from notestat.workflows.options import Options

S = TypeVar("S", bound=Options)
R = TypeVar("R")


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def in_order(settings: type[Options]) -> list[str]:
    """The notes and the run folder, then the command's own options, then those that it shares."""
    own_first = [name for cls in settings.__mro__ for name in inspect.get_annotations(cls)]
    return [name for name in dict.fromkeys(["notes", "out", *own_first]) if name in settings.model_fields]


def validate(settings: type[S], given: dict[str, Any]) -> S:
    try:
        return settings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0]) if fault["loc"] else ""
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if fault["type"] == "extra_forbidden":
        nearest = difflib.get_close_matches(name, settings.model_fields, n=1, cutoff=0)[0]
        raise InputError(f"There is no option {name!r}. The nearest is {nearest!r}; help() lists them all.")
    raise InputError(f"{flag(name)} is not valid: {reason}. Change it, or leave it out." if name else reason)


def command(settings: type[S]) -> Callable[[Callable[[S], R]], Callable[..., R]]:
    """The function takes each setting as a keyword, and the notes and `out` by position too."""
    fields = {name: settings.model_fields[name] for name in in_order(settings)}
    positional = [name for name in ("notes", "out") if name in fields]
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
            return workflow(validate(settings, signature.bind(*args, **options).arguments | unknown))

        options = "".join(f"\n{name}\n    {field.description}" for name, field in fields.items())
        call.__doc__ = f"{inspect.getdoc(workflow)}\n\nParameters\n----------{options}"
        call.__signature__ = signature  # type: ignore[attr-defined]
        return call

    return decorate
