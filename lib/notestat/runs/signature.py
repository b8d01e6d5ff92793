"""The signature and the docstring of a command's function, made from its settings."""

import inspect
from collections.abc import Sequence
from functools import reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from notestat.runs.options import Accepts, Several
from notestat.runs.settings import Options


def signature_of(settings: type[Options], result: type) -> inspect.Signature:
    """Every option is a keyword. The input and `out` can be given by position too."""
    parameters = []
    for name in settings.offered():
        field = settings.model_fields[name]
        is_positional = name == "out" or name in settings.positional()
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD if is_positional else inspect.Parameter.KEYWORD_ONLY
        default = inspect.Parameter.empty if field.is_required() else field.default
        parameters.append(inspect.Parameter(name, kind, default=default, annotation=accepted_type(field)))
    return inspect.Signature(parameters, return_annotation=result)


def docstring_of(settings: type[Options], description: str) -> str:
    lines = [description, "", "Parameters", "----------"]
    for name in settings.offered():
        lines += [name, f"    {settings.model_fields[name].description}"]
    return "\n".join(lines)


def accepted_type(field: FieldInfo) -> Any:
    """The type of what a caller may pass for an option."""
    accepted = _accepted(field.annotation, field.metadata)
    return accepted | None if field.default is None else accepted


def _accepted(annotation: Any, marks: Sequence[object] = ()) -> Any:
    for mark in reversed(marks):
        if isinstance(mark, Accepts):
            return mark.annotation
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _accepted(arguments[0], arguments[1:])
    if origin in (Union, UnionType):
        return reduce(or_, map(_accepted, arguments))
    if origin is list and any(mark is Several for mark in marks):
        one = _accepted(arguments[0])
        return one | Sequence[one]  # type: ignore[valid-type]
    return annotation
