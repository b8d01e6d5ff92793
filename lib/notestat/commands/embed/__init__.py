"""`notestat embed`."""

from notestat.commands.embed.command import embed

__all__ = ["embed"]
