"""The default stop list, and the words that no stop list removes."""

from importlib.resources import files

ENGLISH = frozenset({"english", "porter"})  # the stemmers for it

# "No diabetes" must stay distinct from "diabetes".
NEGATIONS = frozenset({"no", "not", "nor", "never", "neither", "none", "without"})


def default_stop_words(language: str) -> frozenset[str]:
    """Snowball's list for English. Other languages have none until the user gives one."""
    if language not in ENGLISH:
        return frozenset()
    lines = files(__package__).joinpath("snowball-english.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(line for line in lines if not line.startswith("#"))
