"""`notestat nearest`."""

from notestat.commands.nearest.command import nearest

__all__ = ["nearest"]
