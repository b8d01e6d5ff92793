"""What a note really says of each word, and in which section. docs/explanation/assertions.md gives the method.

A batch goes through `words`, `headings`, `phrases` and `scopes`, which `reader` joins. The cues are in english.txt.
"""

from notestat.text.assertions.flags import NOT_AFFIRMED, Assertion
from notestat.text.assertions.reader import AssertionReader
from notestat.text.assertions.reading import Headings, Pieces, Reading, SpanAssertions
from notestat.text.assertions.rules import CueRules
from notestat.text.assertions.rules_file import NO_SECTION, OTHER_SECTION

__all__ = [
    "NOT_AFFIRMED",
    "NO_SECTION",
    "OTHER_SECTION",
    "Assertion",
    "AssertionReader",
    "CueRules",
    "Headings",
    "Pieces",
    "Reading",
    "SpanAssertions",
]
