"""The forms in which an excluded name can stand in a note, or in the user's list.

A token can hold more than one word: the `paper` preset joins "Dr.Quorvax", and the `clinical` one keeps "Quorvax2"
whole. So the list is compared with the words within a token too. A single letter is no such word, or the surname
"Ho" would take "h/o" with it, and "O'Brien" every "y/o".
"""

import unicodedata
from itertools import pairwise

import regex

_INVISIBLE = regex.compile(r"\p{Cf}")
# Unicode counts some of these as letters.
_APOSTROPHES = regex.compile(r"[’\u00b4\u02b9-\u02bf]")
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_LETTERS_OR_DIGITS = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_NEGATED_VERB = regex.compile(r"\b\p{L}+n't\b")


def forms_of_entry(entry: str) -> list[str]:
    """The ways to write an entry of the list: as it is, folded, and each word both split and joined at its marks."""
    folded = _fold(entry)
    forms = [entry, folded]
    for word in folded.split():
        forms += _parts_and_joins(_LETTERS_OR_DIGITS.findall(word))
    return list(dict.fromkeys(forms))


def words_within(written: str) -> list[str]:
    """The words between the marks and digits of one token as it was `written`, folded."""
    without_negations = _NEGATED_VERB.sub(" ", _fold(written))  # "don't" holds no Don
    return _parts_and_joins(_LETTERS.findall(without_negations))


def _parts_and_joins(parts: list[str]) -> list[str]:
    """Each part, each two neighbours joined, and all joined; but nothing that is made of single letters alone."""
    runs = [*([part] for part in parts), *pairwise(parts), parts]
    return ["".join(run) for run in runs if any(len(part) > 1 for part in run)]


def _fold(text: str) -> str:
    """`text` in one case and one Unicode form, so that "STRAUSS" is "Strauß". Accents stay."""
    visible = _APOSTROPHES.sub("'", _INVISIBLE.sub("", text))
    caseless = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    # Turkish has a dotted and a dotless i, and their capitals do not fold to them.
    return caseless.replace("i\u0307", "i").replace("\u0131", "i")
