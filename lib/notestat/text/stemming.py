"""The stemmers of Snowball 2.2. Snowball 3 changed stems that the paper prints and that saved models hold.

PyStemmer is their compiled form. Where it has no wheel, as on Linux for arm64, snowballstemmer gives the same stems.
"""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module

from notestat.errors import RunError
from notestat.versions import version_of

LANGUAGES = (
    "arabic", "armenian", "basque", "catalan", "danish", "dutch", "english", "finnish", "french", "german", "greek",
    "hindi", "hungarian", "indonesian", "irish", "italian", "lithuanian", "nepali", "norwegian", "porter",
    "portuguese", "romanian", "russian", "serbian", "spanish", "swedish", "tamil", "turkish", "yiddish",
)  # fmt: skip
PACKAGES = ("PyStemmer", "snowballstemmer")  # the faster first
NO_STEMMER = (
    "neither PyStemmer 2.2 nor snowballstemmer 2.2. Other versions give other stems. "
    "Install one with: pip install 'snowballstemmer==2.2.*'"
)


def stemmer_for(language: str) -> Callable[[str], str]:
    """A function from a word in lower case to its stem."""
    if _installed_package() == "PyStemmer":
        return import_module("Stemmer").Stemmer(language, 0).stemWord
    # Not snowballstemmer.stemmer(), which hands over to a PyStemmer of any version.
    module = import_module(f"snowballstemmer.{language}_stemmer")
    return getattr(module, f"{language.title()}Stemmer")().stemWord


def usable_package(versions: Mapping[str, str | None]) -> str | None:
    """The first of `PACKAGES` that is at version 2.2, if any is."""
    for package in PACKAGES:
        if (versions[package] or "").startswith("2.2."):
            return package
    return None


@cache
def _installed_package() -> str:
    package = usable_package({name: version_of(name) for name in PACKAGES})
    if package is None:
        raise RunError(f"This Python has {NO_STEMMER}")
    return package
