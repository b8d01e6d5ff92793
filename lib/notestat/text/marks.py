"""Marked words. With `--assertions mark`, a word that is not affirmed is another word, such as `no:diabet`."""

from dataclasses import replace

import numpy as np

from notestat.schema import Bytes, Ints
from notestat.text.assertions import Assertion
from notestat.text.tokens import RaggedArray, Tokens, Word

# Where several flags apply the first wins, so that `family:` never stands for a denial.
# No preset leaves a colon in a word, so a marked word is never taken for a written one.
_PREFIX_OF_FLAG = {
    Assertion.NEGATED: "no:",
    Assertion.FAMILY: "family:",
    Assertion.HYPOTHETICAL: "hypothetical:",
    Assertion.UNCERTAIN: "uncertain:",
}
PREFIXES = ("", *_PREFIX_OF_FLAG.values())  # a mark is a place among these
UNMARKED = 0


def marks_of(flags: Bytes) -> Bytes:
    """The mark for each of `flags`, which hold the bits of `Assertion`."""
    has_flag = [flags & int(flag) != 0 for flag in _PREFIX_OF_FLAG]
    return np.select(has_flag, range(1, len(PREFIXES)), UNMARKED).astype(np.uint8)


def with_marks(tokens: Tokens, marks: Ints) -> Tokens:
    """`tokens`, which have no breaks, with the mark of each before its spelling and its stem."""
    n_words = len(tokens.words)
    is_marked = marks != UNMARKED
    uses = marks[is_marked].astype(np.int64) * n_words + tokens.codes.values[is_marked]
    occurs = np.bincount(uses, minlength=len(PREFIXES) * n_words) > 0

    words = list(tokens.words)
    for use in np.flatnonzero(occurs).tolist():
        mark, code = divmod(use, n_words)
        spelling, stem = tokens.words[code]
        words.append(Word(PREFIXES[mark] + spelling, PREFIXES[mark] + stem))
    codes = tokens.codes.values.copy()
    codes[is_marked] = n_words + np.cumsum(occurs)[uses] - 1
    return replace(tokens, words=words, codes=RaggedArray(codes, tokens.codes.offsets))


def count_marked(tokens: Tokens) -> int:
    """How many of the tokens have a mark."""
    is_marked = np.array([":" in word.stem for word in tokens.words], bool)
    return int(tokens.counts()[is_marked].sum())


def split_mark(term: str) -> tuple[str, str]:
    """The mark that a term starts with, or "", and the rest of it."""
    for prefix in PREFIXES[1:]:
        rest = term[len(prefix) :]
        if term[: len(prefix)].lower() == prefix and rest[:1].strip():  # "Family: lives alone" has no mark
            return prefix, rest
    return "", term
