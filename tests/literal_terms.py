"""The rules of docs/reference/mentions.md for matching terms, written out slowly with Python's strings."""

import unicodedata
from typing import NamedTuple

import regex

from notestat.text.terms.term_list import Term

_INVISIBLE = r"[\u00ad\u200d\ufe0f]*"
_LETTER = rf"[\p{{L}}\p{{N}}](?:{_INVISIBLE}\p{{M}}(?<!\ufe0f))*"
_HYPHEN = "[-\u2010\u2013]"
_UNIT = regex.compile(
    rf"""
      (?P<barrier> \[\*\*[^\[\]]*\*\*\] | (?>\r\n|[\r\n]) [ \t\u00a0]* (?>\r\n|[\r\n]) )
    | (?P<word> {_LETTER} (?: {_INVISIBLE}{_LETTER} | (?<=\d)\.(?=[0-9]) | (?<=[nN])['’][tT](?![\p{{L}}\p{{N}}]) )* )
    | (?P<space> (?<=[\p{{L}}\p{{N}}\u0301]) {_HYPHEN} (?= [\p{{L}}\p{{N}}] | [ \t]*[\r\n][ \t\r\n]*[a-z] )
               | \r\n | [\s\u00ad\u200d\ufe0f] )
    | (?P<dash> (?<![\p{{L}}\p{{N}}\u0301]) {_HYPHEN} )
    | (?P<mark> . )
    """,
    regex.VERBOSE,
)


class Unit(NamedTuple):
    kind: str
    written: str
    start: int
    end: int


def units_of(text: str) -> list[Unit]:
    units = []
    for match in _UNIT.finditer(text):
        written = regex.sub(_HYPHEN, "-", regex.sub(_INVISIBLE, "", match[0])).replace("’", "'")
        if match.lastgroup != "space":
            units.append(Unit(match.lastgroup, unicodedata.normalize("NFKD", written), *match.span()))
    return units


def count_words(text: str) -> int:
    units = units_of(text)
    n_words = 0
    for place, unit in enumerate(units):
        before = units[max(place - 2, 0) : place]
        is_joined = [each.kind for each in before] == ["word", "mark"] and before[1].written == "'"
        is_joined = is_joined and before[0].end == before[1].start and before[1].end == unit.start
        n_words += unit.kind == "word" and not is_joined
    return n_words


def spans_of(term: Term, text: str) -> list[tuple[int, int]]:
    """Every place where the term stands."""
    is_prefix = {match.start() for match in regex.finditer(r"(?<=[\p{L}\p{N}\u0301])\*(?= |$)", term.term)}
    wanted = [unit for unit in units_of(term.term) if unit.start not in is_prefix]

    def fits(listed: Unit, unit: Unit) -> bool:
        fold = str if term.match_case else str.casefold
        if listed.end in is_prefix:
            return unit.kind == "word" and fold(unit.written).startswith(fold(listed.written))
        return unit.kind == listed.kind and fold(unit.written) == fold(listed.written)

    units = units_of(text)
    runs = [units[first : first + len(wanted)] for first in range(len(units) - len(wanted) + 1)]
    return [(run[0].start, run[-1].end) for run in runs if all(map(fits, wanted, run))]


def find_mentions(terms: list[Term], text: str) -> list[tuple[int, int, int]]:
    """The start, the end and the term's number of each mention, in ascending order."""
    matches = [(start, end, number) for number, term in enumerate(terms) for start, end in spans_of(term, text)]
    mentions = []
    for start, end, number in sorted(matches, key=lambda match: (match[0], -match[1], match[2])):
        concept = terms[number].concept
        overlapping = [match for match in matches if match[0] < end and start < match[1]]
        is_excluded = any(
            terms[other].exclude
            and terms[other].concept in (concept, "")
            and not (start <= other_start and other_end <= end and (start, end) != (other_start, other_end))
            for other_start, other_end, other in overlapping
        )
        is_taken = any(match in mentions and terms[match[2]].concept == concept for match in overlapping)
        if not (terms[number].exclude or is_excluded or is_taken):
            mentions.append((start, end, number))
    return sorted(mentions)
