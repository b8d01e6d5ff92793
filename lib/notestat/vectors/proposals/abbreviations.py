"""Whether some letters can stand for some words, and which longer terms a term is usually part of."""

import re
from collections import Counter
from itertools import product, takewhile

import pandas as pd
import regex

from notestat.text.stop_words import default_stop_words

MAX_LENGTH = 6

_WORD = regex.compile(r"[\p{L}\p{N}]+")
_JOINED_BEFORE = regex.compile(r"(?r)(?:[\p{L}\p{N}]+[ -]){1,4}$")
_JOINED_AFTER = regex.compile(r"(?:[ -][\p{L}\p{N}]+){1,4}")
_ROMAN = {"i": "1", "ii": "2"}
_MIN_SHARE = 0.01  # of a term's passages, for a longer term to count
_SMALL_WORDS = default_stop_words("english") - {"i"}


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def initials_of(term: str) -> set[str]:
    """With the small words and without, as in SOB and HPI. None for one word."""
    words = [_ROMAN.get(word, word) for word in words_of(term)]
    versions = (words, [word for word in words if word not in _SMALL_WORDS])
    return {"".join(word[0] for word in version) for version in versions if len(version) > 1}


def contraction_pattern(term: str) -> re.Pattern[str]:
    """What matches the first letter of each word, and any of its other letters in order: HTN, AFib, GERD."""
    words = [word for word in words_of(term) if word not in _SMALL_WORDS or len(word) == 1]
    return re.compile("".join(word[0] + "".join(f"{letter}?" for letter in word[1:]) for word in words))


def is_abbreviation(term: str) -> bool:
    """Whether a term is written as one: short, and with several capitals."""
    return len(term) <= MAX_LENGTH and sum(map(str.isupper, term)) > 1


def is_contracted(word: str) -> bool:
    """Whether a word has lost its vowels, as htn has. In lower case, nothing else tells it from a short word."""
    return set(word[1:].lower()).isdisjoint("aeiouy")


def longer_terms(passages: pd.DataFrame) -> dict[str, float]:
    """The runs of words that recur around a term, such as `congestive heart failure`, and their shares of passages."""
    counts = Counter[str]()
    for row in passages.itertuples():
        left = _joined_words(_JOINED_BEFORE.search(row.before), backwards=True)
        right = _joined_words(_JOINED_AFTER.match(row.after), backwards=False)
        for start, end in product(range(len(left) + 1), range(len(right) + 1)):
            counts[" ".join([*left[start:], *words_of(row.match), *right[:end]])] += 1
    min_count = max(2, _MIN_SHARE * len(passages))
    return {term: count / len(passages) for term, count in counts.most_common() if count >= min_count}


def _joined_words(found: regex.Match[str] | None, *, backwards: bool) -> list[str]:
    """The words on one side of a term, as far as the first small word."""
    step = -1 if backwards else 1
    outwards = words_of(found[0])[::step] if found else []
    return list(takewhile(lambda word: word not in _SMALL_WORDS, outwards))[::step]
