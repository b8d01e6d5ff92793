"""`notestat code`."""

from notestat.commands.code.command import code

__all__ = ["code"]
