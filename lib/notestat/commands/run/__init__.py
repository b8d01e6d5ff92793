"""`notestat run`."""

from notestat.commands.run.command import run

__all__ = ["run"]
