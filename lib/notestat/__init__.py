"""Statistical language analysis of clinical notes, on Spark.

The names in `__all__` are the whole public interface. Every module below this one is private.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from notestat.errors import InputError

if _TYPE_CHECKING:
    from notestat.manifold.mlle import MLLE
    from notestat.workflows.code import code
    from notestat.workflows.cohort import cohort
    from notestat.workflows.demo import demo
    from notestat.workflows.embed import embed
    from notestat.workflows.inspect import inspect
    from notestat.workflows.load import load
    from notestat.workflows.match import match
    from notestat.workflows.nearest import nearest
    from notestat.workflows.pmi import pmi
    from notestat.workflows.predict import predict
    from notestat.workflows.reembed import reembed
    from notestat.workflows.run import run
    from notestat.workflows.score import score
    from notestat.workflows.similarity import similarity
    from notestat.workflows.simulate import simulate
    from notestat.workflows.tokenize import count_pairs, tokenize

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
_MODULES = {"MLLE": "manifold.mlle", "count_pairs": "workflows.tokenize"}


def __getattr__(name: str) -> object:
    # On first use, so that a Spark worker imports only its kernels.
    if name not in __all__:
        raise AttributeError(f"module 'notestat' has no attribute {name!r}")
    return getattr(_import_module("notestat." + _MODULES.get(name, f"workflows.{name}")), name)


def __dir__() -> list[str]:
    return __all__
