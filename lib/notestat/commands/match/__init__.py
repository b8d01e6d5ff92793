"""`notestat match`."""

from notestat.commands.match.command import match

__all__ = ["match"]
