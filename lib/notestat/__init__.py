"""Statistical language analysis of clinical notes, on Spark.

The names in `__all__` are the whole public interface. Every module below this one is private.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from notestat.errors import InputError

if _TYPE_CHECKING:
    from notestat.workflows.cohort import cohort
    from notestat.workflows.demo import demo
    from notestat.workflows.inspect import inspect
    from notestat.workflows.load import load
    from notestat.workflows.pmi import pmi
    from notestat.workflows.predict import predict
    from notestat.workflows.run import run
    from notestat.workflows.score import score
    from notestat.workflows.simulate import simulate
    from notestat.workflows.tokenize import count_pairs, tokenize

__all__ = [
    "InputError",
    "cohort",
    "count_pairs",
    "demo",
    "inspect",
    "load",
    "pmi",
    "predict",
    "run",
    "score",
    "simulate",
    "tokenize",
]


def __getattr__(name: str) -> object:
    # On first use, so that a Spark worker imports only its kernels.
    if name not in __all__:
        raise AttributeError(f"module 'notestat' has no attribute {name!r}")
    return getattr(_import_module(f"notestat.workflows.{'tokenize' if name == 'count_pairs' else name}"), name)


def __dir__() -> list[str]:
    return __all__
