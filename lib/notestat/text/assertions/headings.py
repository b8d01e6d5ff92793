"""Labels, and those among them that head a section.

A label is the few words before a colon, or a listed heading that is set apart in another way. Every label ends the
scopes before it. Whether it also opens a section depends on the rules, and on how it looks beside the heading above.
"""

from typing import NamedTuple

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Bools, Ints
from notestat.text.assertions.phrases import PhraseTable
from notestat.text.assertions.rules_file import NO_SECTION, OTHER_SECTION, Lexicon
from notestat.text.assertions.words import (
    AFTER_BLANK_LINE,
    AFTER_GAP,
    CAPITAL,
    COLON,
    IN_HEADING,
    IN_LABEL,
    LETTERS,
    NUMBER,
    OPENS_LABEL,
    OPENS_LINE,
    OPENS_NOTE,
    OPENS_SENTENCE,
    UPPER,
    Words,
)

_MAX_LABEL_WORDS = 7
_MAX_ANSWER_WORDS = 1
_NOT_LISTED = 0
_NONE, _OTHER = 0, 1  # the numbers of NO_SECTION and OTHER_SECTION
_WORD = LETTERS | NUMBER
_OPENS = OPENS_SENTENCE | OPENS_LINE


class Sections(NamedTuple):
    """In the text's order. Heading h is the words `firsts[h]:ends[h]`. Each note opens with one that has no words."""

    firsts: Ints
    ends: Ints
    numbers: Ints


class HeadingFinder:
    def __init__(self, lexicon: Lexicon) -> None:
        names = list(lexicon.section_flags)
        assert names[:2] == [NO_SECTION, OTHER_SECTION]
        headings = lexicon.headings.values()
        self._table = PhraseTable(lexicon.headings)
        self._section_of = np.array([_OTHER, *(names.index(heading.section) for heading in headings)])
        self._is_whole = np.array([False, *(phrase in lexicon.whole_headings for phrase in lexicon.headings)])
        within = [frozenset(), *(heading.within for heading in headings)]
        self._goes_on = np.array([[name in sections for name in names] for sections in within])

    def find(self, words: Words) -> Sections:
        """The headings in `words`, whose shapes it marks with the labels."""
        listed = self._table.find(words, only_at=CAPITAL | _OPENS)
        labels = np.empty((2 * len(words.keys), 3), np.int32)
        n_labels = _find_labels(words.shapes, *listed.T.copy(), self._is_whole, labels)
        sections = np.empty((n_labels, 3), np.int64)
        n_sections = _find_sections(words.shapes, labels[:n_labels], self._section_of, self._goes_on, sections)
        return Sections(*sections[:n_sections].T.copy())


@compiled
def _find_labels(shapes: Ints, firsts: Ints, ends: Ints, phrases: Ints, is_whole: Bools, labels: Ints) -> int:
    """The number of labels that it wrote, as first word, end and listed heading. A note's start is an empty one."""
    n_labels = 0
    n_listed = 0  # the listed headings that have ended so far
    for at in range(len(shapes)):
        first = at
        phrase = _NOT_LISTED
        ends_listed = n_listed < len(ends) and ends[n_listed] == at
        n_listed += ends_listed
        if shapes[at] & COLON and not shapes[at] & OPENS_NOTE:
            first = _label_start(shapes, at, firsts[n_listed - 1] if ends_listed else at)
            phrase = _listed_within(first, at, n_listed, firsts, ends, phrases, is_whole)
        elif ends_listed and _is_set_apart(shapes, firsts[n_listed - 1], at):
            first = firsts[n_listed - 1]
            phrase = phrases[n_listed - 1]
        if first < at:
            while n_labels and labels[n_labels - 1, 1] > first:  # it was only the start of this one
                n_labels -= 1
            labels[n_labels, 0], labels[n_labels, 1], labels[n_labels, 2] = first, at, phrase
            n_labels += 1
        if shapes[at] & OPENS_NOTE:
            labels[n_labels, 0], labels[n_labels, 1], labels[n_labels, 2] = at, at, _NOT_LISTED
            n_labels += 1
    return n_labels


@compiled
def _label_start(shapes: Ints, colon: int, listed_first: int) -> int:
    """Where the label before `colon` starts, or `colon` if there is none. A listed heading starts at `listed_first`."""
    if listed_first < colon and shapes[listed_first] & OPENS_SENTENCE:
        return listed_first
    first = colon
    while colon - first <= _MAX_LABEL_WORDS and shapes[first - 1] & (_WORD | IN_LABEL):
        first -= 1
        if shapes[first] & _OPENS or (shapes[first] & AFTER_GAP and shapes[first] & CAPITAL):
            break
    is_value_first = first < colon and not shapes[first] & (_OPENS | AFTER_GAP) and shapes[first - 1] & COLON
    is_bounded = colon - first <= _MAX_LABEL_WORDS and not (is_value_first and colon - first > 1)

    # With no mark before it, a label shows by its capitals: "no edema NEURO:", "Diabetes: no Chest pain:".
    capitals = colon
    while capitals > first and shapes[capitals - 1] & (UPPER | IN_LABEL):
        capitals -= 1
    if is_bounded and (capitals == first or (capitals == colon and shapes[first] & CAPITAL)):
        return min(first, listed_first)
    if listed_first < colon:
        return listed_first
    if first < capitals < colon and shapes[colon - 1] & UPPER:
        return capitals
    for word in range(colon - 1, first, -1):
        if shapes[word] & CAPITAL:
            return word
    if is_bounded:
        return first
    return colon - 1 if is_value_first else colon


@compiled
def _listed_within(
    first: int, end: int, n_listed: int, firsts: Ints, ends: Ints, phrases: Ints, is_whole: Bools
) -> int:
    """The listed heading that says most about the label `first:end`: the longest, and of those the first."""
    best = _NOT_LISTED
    best_length = 0
    for listed in range(n_listed - 1, -1, -1):
        if firsts[listed] < first:
            break
        length = ends[listed] - firsts[listed]
        if length == end - first:
            return phrases[listed]
        if length >= best_length and not is_whole[phrases[listed]]:
            best = -phrases[listed]  # the sign tells that it is only a part
            best_length = length
    return best


@compiled
def _is_set_apart(shapes: Ints, first: int, end: int) -> bool:
    """Whether a listed heading with no colon has a line to itself, or opens a sentence in capitals and then stops."""
    opening = first
    while not shapes[opening] & _OPENS and not shapes[opening - 1] & _WORD and first - opening < 6:  # "## Plan"
        opening -= 1
    closing = end
    while not shapes[closing] & (_OPENS | _WORD | COLON) and closing - end < 6:
        closing += 1
    if not (shapes[opening] & OPENS_SENTENCE and shapes[first] & CAPITAL):
        return False
    if (
        shapes[opening] & OPENS_LINE
        and shapes[closing] & OPENS_LINE
        and (shapes[closing] & OPENS_SENTENCE or end - first > 1)
    ):
        return True
    is_upper = shapes[first] & shapes[end - 1] & UPPER
    is_text_next = shapes[closing] & OPENS_SENTENCE or (shapes[closing] & CAPITAL and not shapes[closing] & UPPER)
    return bool(is_upper and (is_text_next or (closing > end and shapes[closing] & NUMBER)))


@compiled
def _find_sections(shapes: Ints, labels: Ints, section_of: Ints, goes_on: Bools, sections: Ints) -> int:
    """The number of headings that it wrote, as first word, end and section."""
    n_sections = 0
    section = _NONE
    is_under_capitals = False
    for label in range(len(labels)):
        first, end, phrase = labels[label, 0], labels[label, 1], abs(labels[label, 2])
        is_part = labels[label, 2] < 0
        is_upper = shapes[first] & shapes[max(end - 1, first)] & UPPER != 0
        body = end + 1 if shapes[end] & COLON else end
        is_subheading = goes_on[phrase, section_of[phrase]]
        if first == end or (phrase != _NOT_LISTED and not is_part and not is_subheading):
            opens_section = True
        elif goes_on[phrase, section] or not shapes[first] & CAPITAL or body == end:
            opens_section = False
        elif is_upper:
            opens_section = phrase != _NOT_LISTED or shapes[first] & (OPENS_SENTENCE | AFTER_GAP) != 0
        else:
            stands_out = shapes[first] & (AFTER_BLANK_LINE | OPENS_NOTE) or shapes[first] & shapes[body] & OPENS_LINE
            is_listed_part = is_part and not is_subheading and shapes[first] & OPENS_SENTENCE != 0
            opens_section = is_listed_part or (stands_out != 0 and not is_under_capitals)

        if first < end:
            shapes[first] |= OPENS_LABEL
        if opens_section:
            section = section_of[phrase] if first < end else _NONE
            is_under_capitals = is_upper and first < end
            sections[n_sections, 0], sections[n_sections, 1], sections[n_sections, 2] = first, end, section
            n_sections += 1
            if phrase != _NOT_LISTED and not is_part and not is_subheading:
                for word in range(first, end):
                    shapes[word] |= IN_HEADING
    return n_sections
