"""Short ways to read a text by some rules."""

from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from notestat.text.assertions import Assertion, AssertionReader, CueRules
from notestat.text.sentences import split_sentences

DOCS = Path(__file__).parents[3] / "docs/explanation/assertions.md"
LETTERS = dict(zip("NUYHF", Assertion, strict=True))


@cache
def reader_of(rules=None):
    return AssertionReader(rules or CueRules.default())


def read(*texts, rules=None):
    return reader_of(rules).read(split_sentences(pa.array(texts, pa.string())))


def said_of(marked, rules=None):
    """What is said of the words in braces."""
    before, rest = marked.split("{")
    term, after = rest.split("}")
    start = len(before.encode())
    return read(before + term + after, rules=rules).of_spans(np.array([start]), np.array([start + len(term.encode())]))


def flags_of(marked, rules=None):
    (flags,) = said_of(marked, rules).flags
    return "".join(letter for letter, flag in LETTERS.items() if flags & flag) or "-"


def section_of(marked, rules=None):
    return reader_of(rules).rules.sections[said_of(marked, rules).sections[0]]


def cut(reading, starts, ends):
    return [bytes(reading.sentences.text[start:end]).decode() for start, end in zip(starts, ends, strict=True)]
