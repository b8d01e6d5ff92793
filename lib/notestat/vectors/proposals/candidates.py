"""The terms that might be a seed's concept, each with how much like the seeds it must be used.

The more a spelling says by itself, the less is asked of its use. The bounds were set on MTSamples, with 35 seeds.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from math import inf
from typing import NamedTuple

import pandas as pd

from notestat.vectors.proposals import abbreviations, usage
from notestat.vectors.proposals.abbreviations import MAX_LENGTH, words_of
from notestat.vectors.proposals.spellings import Lexicon, edit_distance, same_part

_LONG_WORD = 9  # few other words are within a slip or two of one so long
_MEDIUM_WORD = 7
_USUAL_SHARE = 0.2  # of a seed's passages: a longer term that has so many is the seed's usual full form
_ENDINGS = ("s", "1", "2", "i", "ii")  # UTIs, DM2
_POSSESSIVE = re.compile(r"(?<=\w)['’][sS]\b")


class Kind(StrEnum):
    SEED = "seed"
    VARIANT = "variant"
    MISSPELLING = "misspelling"
    ABBREVIATION = "abbreviation"
    EXPANSION = "expansion"
    SYNONYM = "synonym"


class Candidate(NamedTuple):
    term: str  # in lower case
    kind: Kind
    source: str  # the term that it was derived from
    min_likeness: float
    min_passages: int = 1
    needs: str | None = None  # another candidate, which must be accepted first
    may_be_lower_case: bool = True  # for an abbreviation: or else the notes must mostly write it in capitals


def by_spelling(seed: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """The seed with one word in another form or misspelled. In a term of several words, the others vouch for it."""
    words = words_of(_POSSESSIVE.sub("", seed))
    is_one_word = len(words) == 1
    yield Candidate(" ".join(words), Kind.VARIANT, seed, -inf)  # Crohn disease
    for place, word in enumerate(words):
        forms = lexicon.forms_of(word) if word.isalpha() else []
        others = {form: (Kind.VARIANT, -inf if _is_plural(word, form) else 0.6) for form in forms}
        for misspelling in lexicon.misspellings_of(word, forms):
            others[misspelling] = (Kind.MISSPELLING, _likeness_for_slip(word, misspelling))
        if not is_one_word:
            others |= dict.fromkeys(same_part(word), (Kind.SYNONYM, 0.3))
        for other, (kind, min_likeness) in others.items():
            term = " ".join([*words[:place], other, *words[place + 1 :]])
            yield Candidate(term, kind, seed, min_likeness if is_one_word else min(min_likeness, 0.3))
    if not is_one_word:
        yield Candidate("".join(words), Kind.VARIANT, seed, -inf)
        yield Candidate(" ".join([f"{words[0]}'s", *words[1:]]), Kind.VARIANT, seed, -inf)


def by_letters(seed: str, passages: pd.DataFrame, lexicon: Lexicon) -> Iterator[Candidate]:
    """Abbreviations of the seed, and of the longer terms that it stands in."""
    short_words = lexicon.counts.index[lexicon.counts.index.str.len() <= MAX_LENGTH]
    bracketed = {text.lower() for text in usage.bracketed_after(passages)}
    seed = _POSSESSIVE.sub("", seed)
    for candidate in [*_initialisms(seed, passages), *_contractions(seed, short_words)]:
        if candidate.term in bracketed:
            yield candidate._replace(min_likeness=0.3, min_passages=1)
        elif candidate.min_likeness < inf:
            yield candidate
        else:
            continue
        yield from _extensions(candidate.term, short_words)


def by_name(seed: str, passages: pd.DataFrame) -> Iterator[Candidate]:
    """What the notes say that the seed is also called, and what they spell it out as in brackets."""
    for name in usage.other_names(passages):
        yield Candidate(name, Kind.SYNONYM, seed, 0.5)
    for text in usage.bracketed_after(passages):
        if stands_for(seed, text):
            yield Candidate(text.lower(), Kind.EXPANSION, seed, 0.3)


def stands_for(short: str, term: str) -> bool:
    """Whether `short` can be an abbreviation of `term`."""
    if short.lower() in abbreviations.initials_of(term):
        return True
    is_written_so = abbreviations.is_abbreviation(short) or abbreviations.is_contracted(short)
    is_much_shorter = 2 < len(short) <= len(term) / 2
    return is_written_so and is_much_shorter and bool(abbreviations.contraction_pattern(term).fullmatch(short.lower()))


def _initialisms(seed: str, passages: pd.DataFrame) -> Iterator[Candidate]:
    """Two letters can stand for much, so they need more. An infinite bound asks for a definition in brackets."""
    own = " ".join(words_of(seed))
    for term, share in (abbreviations.longer_terms(passages) | {own: 1.0}).items():
        for letters in sorted(abbreviations.initials_of(term)):
            if term == own:
                bounds = (0.6, 0.4)
            elif share >= _USUAL_SHARE:
                bounds = (0.75, 0.5)
            else:
                bounds = (inf, 0.8)
            yield Candidate(letters, Kind.ABBREVIATION, term, bounds[len(letters) > 2])


def _contractions(seed: str, short_words: pd.Index) -> Iterator[Candidate]:
    words = words_of(seed)
    pattern = abbreviations.contraction_pattern(seed)
    for word in short_words[short_words.str.fullmatch(pattern)]:
        if 1 < len(word) < len(seed):
            is_no_word = len(words) > 1 or abbreviations.is_contracted(word)
            min_likeness = 0.8 if len(word) > 2 else inf
            yield Candidate(word, Kind.ABBREVIATION, seed, min_likeness, 3, may_be_lower_case=is_no_word)
    if len(words) == 2:  # a-fib, v-tach
        for length in range(3, min(5, len(words[1]))):
            yield Candidate(f"{words[0][0]} {words[1][:length]}", Kind.ABBREVIATION, seed, 0.6)


def _extensions(letters: str, short_words: pd.Index) -> Iterator[Candidate]:
    """An abbreviation with an ending, or with letters before it as in NSTEMI."""
    for word in short_words[short_words.str.contains(re.escape(letters))]:
        if word.removeprefix(letters) in _ENDINGS and word.startswith(letters):
            yield Candidate(word, Kind.ABBREVIATION, letters.upper(), 0.6, needs=letters, may_be_lower_case=False)
        elif word.endswith(letters) and word != letters:
            yield Candidate(word, Kind.ABBREVIATION, letters.upper(), 0.8, needs=letters, may_be_lower_case=False)


def _likeness_for_slip(word: str, misspelling: str) -> float:
    """A changed letter often makes another word. One that is added, dropped or swapped seldom does."""
    if edit_distance(word, misspelling) > 1:
        return 0.3
    is_changed_letter = len(word) == len(misspelling) and sorted(word) != sorted(misspelling)
    return -inf if len(word) >= (_LONG_WORD if is_changed_letter else _MEDIUM_WORD) else 0.7


def _is_plural(first: str, second: str) -> bool:
    singular, plural = sorted([first, second], key=len)
    return plural in (f"{singular}s", f"{singular}es")
