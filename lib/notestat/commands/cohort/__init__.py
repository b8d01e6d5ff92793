"""`notestat cohort`."""

from notestat.commands.cohort.command import cohort

__all__ = ["cohort"]
