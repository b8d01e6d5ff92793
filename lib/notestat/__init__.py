"""Statistical language analysis of clinical notes, on Spark.

The names in `__all__` are the whole public interface. Every module below this one is private.
"""

from importlib import import_module as _import_module

from notestat.commands import COMMANDS as _COMMANDS

# The module of each export. `make generated` writes their signatures to __init__.pyi.
_MODULES = {
    "InputError": "errors",
    "MLLE": "manifold.mlle",
    "count_pairs": "commands.tokenize",
    "load": "loading",
    **{name: f"commands.{name}" for name in _COMMANDS},
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    # On first use, so that a Spark worker imports only its kernels.
    if name == "__version__":
        return _import_module("notestat.versions").VERSION
    if name not in _MODULES:
        raise AttributeError(f"module 'notestat' has no attribute {name!r}")
    return getattr(_import_module(f"notestat.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
