"""Statistical language analysis of clinical notes, on Spark.

The names in `__all__` are the whole public interface. Every module below this one is private.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from notestat.errors import InputError

if _TYPE_CHECKING:
    from notestat.commands.code.command import code
    from notestat.commands.cohort import cohort
    from notestat.commands.demo import demo
    from notestat.commands.embed.command import embed
    from notestat.commands.inspect import inspect
    from notestat.commands.match.command import match
    from notestat.commands.nearest import nearest
    from notestat.commands.pmi import pmi
    from notestat.commands.predict.command import predict
    from notestat.commands.reembed import reembed
    from notestat.commands.run.command import run
    from notestat.commands.score import score
    from notestat.commands.similarity import similarity
    from notestat.commands.simulate import simulate
    from notestat.commands.tokenize import count_pairs, tokenize
    from notestat.loading import load
    from notestat.manifold.mlle import MLLE

__all__ = [
    "MLLE",
    "InputError",
    "code",
    "cohort",
    "count_pairs",
    "demo",
    "embed",
    "inspect",
    "load",
    "match",
    "nearest",
    "pmi",
    "predict",
    "reembed",
    "run",
    "score",
    "similarity",
    "simulate",
    "tokenize",
]
# Every other name is in the workflow of that name.
_MODULES = {"MLLE": "manifold.mlle", "count_pairs": "commands.tokenize", "load": "loading"}


def __getattr__(name: str) -> object:
    # On first use, so that a Spark worker imports only its kernels.
    if name not in __all__:
        raise AttributeError(f"module 'notestat' has no attribute {name!r}")
    return getattr(_import_module("notestat." + _MODULES.get(name, f"commands.{name}")), name)


def __dir__() -> list[str]:
    return __all__
