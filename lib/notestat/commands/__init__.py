"""The commands. Each is the function of that name in the module or package of that name, and nothing else lies here."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from notestat.runs.command import Command

COMMANDS = tuple(module.name for module in pkgutil.iter_modules(__path__))


def find_command(name: str) -> "Command":
    """The command's function, settings and result. This imports it, and no other command."""
    function = getattr(import_module(f"{__name__}.{name}"), name)
    return function._command
