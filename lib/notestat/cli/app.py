"""The commands, with flags made from their settings."""

import inspect
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated, Any

from cyclopts import App, Parameter
from pydantic.fields import FieldInfo

from notestat.runs.command import COMMANDS, Command, by_position, find_command, flag, in_order

_METAVARS = {
    **dict.fromkeys(["out", "work_dir", "model"], "DIR"),
    **dict.fromkeys(["cohort", "admissions", "diagnoses", "notes", "pairs", "test", "validation"], "FILE"),
    **dict.fromkeys(["vectors", "stop_words", "exclude_words"], "FILE"),
    **dict.fromkeys(["covariates", "categorical", "term_cols", "sentence_cols"], "A,B"),
    **dict.fromkeys(["since", "until"], "DAY"),
    "master": "URL",
    "pretrained": "NAME",
    "anchor": "TERM",
    "subgroup": "COLUMN=VALUE",
}
_REQUIRED = inspect.Parameter.empty
# Any other command's result would be lost without a folder.
_DEFAULT_OUT = {"demo": "runs/demo", "run": None}
# What is a path or an object in Python is a path here.
_AS_TYPED: dict[object, object] = {Any: str | None, list[Any]: list[str]}


def build_app(arguments: Sequence[str]) -> App:
    app = App(
        name="notestat",
        help="Statistical language analysis of clinical notes, on Spark.",
        help_format="plaintext",
        version=version("notestat"),
        result_action="return_none",
        suppress_keyboard_interrupt=False,
    )
    # A command is spared the others' imports.
    for place, name in enumerate([name for name in arguments[:1] if name in COMMANDS] or COMMANDS):
        app.command(_runner(name, find_command(name)), name=name, sort_key=place)
    return app


def _runner(name: str, command: Command) -> Callable[..., None]:
    fields, inputs = command.settings.model_fields, by_position(command.settings)
    defaults = {key: _REQUIRED if field.is_required() else field.default for key, field in fields.items()}
    defaults["out"] = _DEFAULT_OUT.get(name, _REQUIRED)
    parameters = {
        key: _parameter(key, fields[key], defaults[key], is_input=key in inputs) for key in in_order(command.settings)
    }
    signature = inspect.Signature(list(parameters.values()))

    def run(*args: Any, **options: Any) -> None:
        given = signature.bind(*args, **options)
        given.apply_defaults()
        print(command.function(**given.arguments).summary())

    run.__doc__ = (command.function.__doc__ or "").splitlines()[0]
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {option: parameter.annotation for option, parameter in parameters.items()}
    return run


def _parameter(name: str, field: FieldInfo, default: object, *, is_input: bool) -> inspect.Parameter:
    shown = Parameter(
        name=name.upper() if is_input else flag(name),
        help=field.description,
        negative=None if default is True else (),
        show_default=default is not False and default not in (None, []),
        metavar=None
        if is_input or field.annotation is bool
        else _METAVARS.get(name, "NAME" if name.endswith("_col") else None),
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.POSITIONAL_ONLY if is_input else inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[_AS_TYPED.get(field.annotation, field.annotation), shown],
    )
