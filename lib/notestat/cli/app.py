"""The commands, with flags made from their settings."""

import inspect
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any, get_args

from cyclopts import App, Parameter
from pydantic.fields import FieldInfo

from notestat.workflows.commands import flag, in_order
from notestat.workflows.demo import demo
from notestat.workflows.options import Options, SparkOptions
from notestat.workflows.pmi import PmiSettings, pmi
from notestat.workflows.runs import Result
from notestat.workflows.simulate import SimulateSettings, simulate
from notestat.workflows.tokenize import TokenizeSettings, tokenize

_METAVARS = {"out": "DIR", "work_dir": "DIR", "master": "URL", "anchor": "TERM"} | dict.fromkeys(
    ["cohort", "stop_words", "exclude_words"], "FILE"
)


def build_app() -> App:
    app = App(
        name="notestat",
        help="Statistical language analysis of clinical notes, on Spark.",
        help_format="plaintext",
        version=version("notestat"),
        result_action="return_none",
        suppress_keyboard_interrupt=False,
    )
    app.command(_command(demo, SparkOptions, default_out="runs/demo"), sort_key=0)
    app.command(_command(simulate, SimulateSettings), sort_key=1)
    app.command(_command(tokenize, TokenizeSettings), sort_key=2)
    app.command(_command(pmi, PmiSettings), sort_key=3)
    return app


def _command(
    function: Callable[..., Result], settings: type[Options], default_out: str | None = None
) -> Callable[..., None]:
    parameters = {name: _parameter(name, settings.model_fields[name]) for name in in_order(settings)}
    # A command's result would be lost without a folder.
    parameters["out"] = parameters["out"].replace(default=default_out or inspect.Parameter.empty)
    signature = inspect.Signature(list(parameters.values()))

    def run(*args: Any, **options: Any) -> None:
        print(function(*args, **({"out": default_out} | options)).summary())

    run.__name__, run.__doc__ = function.__name__, (function.__doc__ or "").splitlines()[0]
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    is_text = field.annotation is Any or type(None) in get_args(field.annotation)
    shown = Parameter(
        name=name.upper() if name == "notes" else flag(name),
        help=field.description,
        negative=None if field.default is True else (),
        show_default=field.default is not False and field.default not in (None, []),
        metavar=_METAVARS.get(name, "NAME" if name.endswith("_col") else None),
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.POSITIONAL_ONLY if name == "notes" else inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if field.is_required() else field.default,
        annotation=Annotated[str | None if is_text else field.annotation, shown],
    )
