"""Turning a function of one object of settings into the command that users call."""

import difflib
import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeVar

from pydantic import ValidationError

from notestat.disclosure import IS_DEBUGGING
from notestat.errors import InputError
from notestat.runs.result import Result
from notestat.runs.settings import Options, flag
from notestat.runs.signature import docstring_of, signature_of

Settings = TypeVar("Settings", bound=Options)
AnyResult = TypeVar("AnyResult", bound=Result)

# For `default_out`. The result of most commands would be lost without a folder.
REQUIRED = inspect.Parameter.empty


class Topic(Enum):
    """The headings under which --help lists the commands, in their order."""

    START = "Getting started"
    DATA = "Notes and cohorts"
    TERMS = "Listed terms"
    PAIRS = "Word pairs and prediction"
    VECTORS = "Word vectors"
    SUPERVISED = "Coding and matching"
    STUDIES = "Studies"


@dataclass(frozen=True)
class Command:
    function: Callable[..., Any]
    settings: type[Options]
    result: type[Result]
    topic: Topic
    check: Callable[[Any], object] | None  # finds what it can of bad input, quickly and without Spark
    is_step: bool  # whether a study file can run it
    default_out: object  # on the command line


def command(
    settings: type[Settings],
    topic: Topic,
    *,
    check: Callable[[Settings], object] | None = None,
    is_step: bool = True,
    default_out: object = REQUIRED,
) -> Callable[[Callable[[Settings], AnyResult]], Callable[..., AnyResult]]:
    """A decorator. The function that it returns takes the options as arguments, and has its Command as `_command`."""

    def decorate(run: Callable[[Settings], AnyResult]) -> Callable[..., AnyResult]:
        result = inspect.get_annotations(run)["return"]
        signature = signature_of(settings, result)

        @functools.wraps(run)
        def function(*arguments: Any, **options: Any) -> AnyResult:
            # Left for `validate`, whose message offers the nearest name.
            unknown = {name: options.pop(name) for name in options.keys() - signature.parameters.keys()}
            given = signature.bind_partial(*arguments, **options).arguments | unknown
            return _run_checked(run, validate(settings, given))

        function.__doc__ = docstring_of(settings, inspect.getdoc(run) or "")
        function.__annotations__ = {name: parameter.annotation for name, parameter in signature.parameters.items()}
        function.__annotations__["return"] = result
        described = Command(function, settings, result, topic, check, is_step, default_out)
        vars(function).update(__signature__=signature, _command=described)
        return function

    return decorate


def _run_checked(run: Callable[[Settings], AnyResult], settings: Settings) -> AnyResult:
    # A study's steps inherit its --debug.
    before = IS_DEBUGGING.set(settings.debug or IS_DEBUGGING.get())
    try:
        return run(settings)
    finally:
        IS_DEBUGGING.reset(before)


def validate(settings: type[Settings], given: dict[str, Any], spell: Callable[[str], str] = flag) -> Settings:
    """The settings that `given` stands for. `spell` gives an option's name as the user typed it, for messages."""
    offered = settings.offered()
    for name in given:
        if name not in offered:
            raise InputError(
                f"There is no option {name!r}. The nearest is {nearest(name, offered)!r}; help() lists them all."
            )
    try:
        return settings(**given)
    except ValidationError as error:
        raise InputError(_explain(error, settings, spell)) from None


def _explain(error: ValidationError, settings: type[Options], spell: Callable[[str], str]) -> str:
    fault = error.errors()[0]
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not fault["loc"]:  # a check of several options together, with a whole message of its own
        return reason
    name = str(fault["loc"][0])
    if fault["type"] in ("missing", "too_short"):
        return f"{spell(name)} is missing. {settings.model_fields[name].description} Add it."
    return f"{spell(name)} is not valid: {reason}. Change it, or leave it out."


def nearest(typed: str, known: Iterable[str]) -> str:
    """Of the `known` names, the one that is most like `typed`."""
    return difflib.get_close_matches(typed.lower(), list(known), n=1, cutoff=0)[0]
