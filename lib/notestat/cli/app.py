"""The commands, with flags made from their settings."""

import inspect
from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from cyclopts import App, Group, Parameter

from notestat.cli.flag_groups import grouped_options
from notestat.commands import COMMANDS, find_command
from notestat.runs.command import REQUIRED, Command, Topic
from notestat.runs.options import Metavar, Negatable, find_mark
from notestat.runs.settings import flag
from notestat.versions import VERSION


def build_app(arguments: Sequence[str]) -> App:
    app = App(
        name="notestat",
        help="Statistical language analysis of clinical notes, on Spark. To see it work, run: notestat demo",
        help_format="plaintext",
        version=VERSION,
        result_action="return_none",
        suppress_keyboard_interrupt=False,
    )
    app["--help"].group = app["--version"].group = Group("Help", sort_key=len(Topic))
    groups = {topic: Group(topic.value, sort_key=place) for place, topic in enumerate(Topic)}
    # A command is spared the others' imports.
    names = [arguments[0]] if arguments and arguments[0] in COMMANDS else COMMANDS
    for name in names:
        command = find_command(name)
        app.command(_printing_summary(name, command), name=name, group=groups[command.topic])
    return app


def _printing_summary(command_name: str, command: Command) -> Callable[..., None]:
    """The function that cyclopts calls. It makes the flags from that function's signature."""
    parameters: dict[str, inspect.Parameter] = {}
    for place, (heading, names) in enumerate(grouped_options(command_name, command.settings).items()):
        group = Group(heading, sort_key=place)
        parameters |= {name: _parameter(command, name, group) for name in names}
    signature = inspect.Signature(list(parameters.values()))

    def run(*arguments: Any, **options: Any) -> None:
        # Defaults are not passed on, so that the command can tell what the user chose.
        given = signature.bind(*arguments, **options).arguments
        if "out" in parameters:
            given.setdefault("out", command.default_out)
        print(command.function(**given).summary(), flush=True)

    run.__doc__ = (command.function.__doc__ or "").splitlines()[0]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    vars(run).update(__signature__=signature)
    return run


def _parameter(command: Command, name: str, group: Group) -> inspect.Parameter:
    field = command.settings.model_fields[name]
    is_positional = name in command.settings.positional()
    default = REQUIRED if field.is_required() else field.default
    if name == "out":
        default = command.default_out
    metavar = None if is_positional else find_mark(field, Metavar)
    has_negative = default is True or find_mark(field, Negatable) is not None
    in_help = Parameter(
        name=name.upper() if is_positional else flag(name),
        help=field.description,
        group=group,
        negative=None if has_negative else (),
        show_default=default is not False and default not in (None, []),
        metavar=metavar.text if metavar else None,
    )
    kind = inspect.Parameter.POSITIONAL_ONLY if is_positional else inspect.Parameter.KEYWORD_ONLY
    annotation = _as_typed(field.annotation)
    if default is None:
        annotation |= None
    return inspect.Parameter(name, kind, default=default, annotation=Annotated[annotation, in_help])


def _as_typed(annotation: Any) -> Any:
    """The type without its marks. What is a path or a DataFrame in Python is a path here."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _as_typed(arguments[0])
    if origin in (Union, UnionType):
        return reduce(or_, map(_as_typed, arguments))
    if origin is list:
        return list[_as_typed(arguments[0])]  # type: ignore[misc]
    return str if annotation is Any else annotation
