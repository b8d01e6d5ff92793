"""A mention's one assertion, by which mentions are counted and sampled. Its five flags are independent."""

import numpy as np

from notestat.schema import Bools, Bytes, Ints
from notestat.text.assertions import Assertion

ASSERTIONS = ("affirmed", "negated", "uncertain", "hypothetical", "family")
AFFIRMED = ASSERTIONS.index("affirmed")

# The first that is set decides: "no family history of melanoma" is of the family.
_PRECEDENCE = (Assertion.FAMILY, Assertion.NEGATED, Assertion.HYPOTHETICAL, Assertion.UNCERTAIN)


def flag_name(flag: Assertion) -> str:
    return str(flag.name).lower()


def flag_columns(flags: Bytes) -> Bools:
    """A row for each set of flags, and a column for each flag in the order of `Assertion`."""
    return flags[:, None] & np.array(list(Assertion), np.uint8) != 0


def assertion_of(flags: Bytes) -> Ints:
    """For each set of flags, a place in `ASSERTIONS`. A mention that is only historical is affirmed."""
    places = [ASSERTIONS.index(flag_name(flag)) for flag in _PRECEDENCE]
    return np.select([flags & flag != 0 for flag in _PRECEDENCE], places, AFFIRMED)
