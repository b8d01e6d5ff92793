"""`notestat predict`."""

from notestat.commands.predict.command import predict

__all__ = ["predict"]
