"""`notestat rates`."""

from notestat.commands.rates.command import rates

__all__ = ["rates"]
