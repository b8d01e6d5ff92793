"""Labels, and those among them that head a section.

A label is the few words before a colon, or a listed heading that is set apart in another way. Every label ends the
scopes before it. Whether it also opens a section depends on the rules, and on how it looks beside the heading above.
"""

from typing import NamedTuple

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Bools, Ints
from notestat.text.assertions.phrases import END, FIRST, PHRASE, PhraseTable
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
_MAX_MARKS = 6  # on either side of a heading, as in "## Plan" and "**Plan**"
_NOT_LISTED = 0
_IS_PART = 3  # a label has the columns of a match, and this: whether the listed heading is only a part of it
_NONE, _OTHER = 0, 1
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
        assert (names[_NONE], names[_OTHER]) == (NO_SECTION, OTHER_SECTION)
        headings = lexicon.headings.values()
        self._table = PhraseTable(lexicon.headings)
        # Each has a first row for _NOT_LISTED.
        self._section_of = np.array([_OTHER, *(names.index(heading.section) for heading in headings)])
        self._is_whole = np.array([False, *(phrase in lexicon.whole_headings for phrase in lexicon.headings)])
        within = [frozenset(), *(heading.within for heading in headings)]
        self._goes_on = np.array([[name in sections for name in names] for sections in within])

    def find(self, words: Words) -> Sections:
        """The headings in `words`, whose shapes it marks with the labels."""
        listed = self._table.find(words, only_at=CAPITAL | _OPENS)
        may_end_label = words.shapes & (COLON | OPENS_NOTE) != 0
        may_end_label[listed[:, END]] = True
        places = np.flatnonzero(may_end_label)
        labels = np.zeros((2 * len(places), 4), np.int64)
        labels = labels[: _find_labels(words.shapes, places, listed, self._is_whole, labels)]
        numbers = np.full(len(labels), -1)
        _open_sections(words.shapes, labels, self._section_of, self._goes_on, numbers)
        opens = numbers >= 0
        return Sections(labels[opens, FIRST], labels[opens, END], numbers[opens])


@compiled
def _find_labels(shapes: Ints, places: Ints, listed: Ints, is_whole: Bools, labels: Ints) -> int:
    """The number of labels that it wrote, each of which ends at one of the `places`. A note's start is an empty one."""
    n_labels = 0
    n_listed = 0  # the listed headings that have ended so far
    for end in places:
        ends_listed = n_listed < len(listed) and listed[n_listed, END] == end
        n_listed += ends_listed
        first = listed[n_listed - 1, FIRST] if ends_listed else end
        if shapes[end] & COLON and not shapes[end] & OPENS_NOTE:
            first = _label_start(shapes, end, first)
        elif ends_listed and not _is_set_apart(shapes, first, end, is_whole[listed[n_listed - 1, PHRASE]]):
            first = end
        if first < end:
            while labels[n_labels - 1, END] > first:  # that was only the start of this one
                n_labels -= 1
            labels[n_labels, FIRST], labels[n_labels, END] = first, end
            labels[n_labels, PHRASE], labels[n_labels, _IS_PART] = _listed_within(
                first, end, listed, n_listed, is_whole
            )
            n_labels += 1
        if shapes[end] & OPENS_NOTE:
            labels[n_labels, FIRST], labels[n_labels, END], labels[n_labels, PHRASE] = end, end, _NOT_LISTED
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
    follows_label = first < colon and not shapes[first] & _OPENS and shapes[first - 1] & COLON
    is_bounded = colon - first <= _MAX_LABEL_WORDS and not (follows_label and colon - first > 1)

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
    return colon - 1 if follows_label else colon


@compiled
def _listed_within(first: int, end: int, listed: Ints, n_listed: int, is_whole: Bools) -> tuple[int, bool]:
    """The listed heading that names the label `first:end`, and whether it is only a part of it.

    That is the longest. Of two as long it is the first ("FINDINGS AT OPERATION"), unless they touch ("LAB ORDERS").
    """
    best = _NOT_LISTED
    best_first = end + 1
    best_length = 0
    for match in range(n_listed - 1, -1, -1):
        if listed[match, FIRST] < first:
            break
        length = listed[match, END] - listed[match, FIRST]
        if length == end - first:
            return listed[match, PHRASE], False
        is_better = length > best_length or (length == best_length and listed[match, END] < best_first)
        if is_better and not is_whole[listed[match, PHRASE]]:
            best, best_first, best_length = listed[match, PHRASE], listed[match, FIRST], length
    return best, True


@compiled
def _is_set_apart(shapes: Ints, first: int, end: int, is_whole: bool) -> bool:
    """Whether a listed heading with no colon has a line to itself, or opens a sentence in capitals and then stops."""
    opening = first
    while not shapes[opening] & _OPENS and not shapes[opening - 1] & _WORD and first - opening < _MAX_MARKS:
        opening -= 1
    closing = end
    while not shapes[closing] & (_OPENS | _WORD | COLON) and closing - end < _MAX_MARKS:
        closing += 1
    if not (shapes[opening] & OPENS_SENTENCE and shapes[first] & CAPITAL):
        return False
    has_words = end - first > 1
    if shapes[opening] & shapes[closing] & OPENS_LINE and (shapes[closing] & OPENS_SENTENCE or has_words):
        return True
    is_upper = shapes[first] & shapes[end - 1] & UPPER != 0
    is_text_next = shapes[closing] & (OPENS_SENTENCE | NUMBER) != 0 or shapes[closing] & (CAPITAL | UPPER) == CAPITAL
    return is_upper and is_text_next and not is_whole and (has_words or closing > end)


@compiled
def _open_sections(shapes: Ints, labels: Ints, section_of: Ints, goes_on: Bools, numbers: Ints) -> None:
    """Set the section's number for each label that opens one, and mark the labels in `shapes`."""
    section = _NONE
    # Of the heading above: where its text starts, how it is written, and whether labels stand under it.
    section_body = -1
    is_under_capitals = is_under_inline = has_subheadings = False
    for label in range(len(labels)):
        first, end, phrase = labels[label, FIRST], labels[label, END], labels[label, PHRASE]
        if first == end:
            numbers[label] = section = _NONE
            section_body = -1
            is_under_capitals = is_under_inline = has_subheadings = False
            continue
        shapes[first] |= OPENS_LABEL
        body = end + 1 if shapes[end] & COLON else end
        is_upper = shapes[first] & shapes[end - 1] & UPPER != 0
        is_inline = not shapes[body] & OPENS_SENTENCE
        is_subheading = goes_on[phrase, section_of[phrase]]
        is_heading = phrase != _NOT_LISTED and not is_subheading
        is_minor = is_under_capitals and not is_upper

        if is_heading and not labels[label, _IS_PART]:
            opens = True
            for word in range(first, end):
                shapes[word] |= IN_HEADING
        elif goes_on[phrase, section] or body == end or not shapes[first] & CAPITAL:
            opens = False
            has_subheadings |= goes_on[phrase, section]
        elif is_heading:
            opens = is_upper or (shapes[first] & OPENS_SENTENCE != 0 and not (is_minor and is_inline))
        elif is_minor or not shapes[first] & (OPENS_SENTENCE | AFTER_GAP):
            opens = False
        elif first == section_body and (is_inline or not is_upper):
            opens = False
            has_subheadings = True
        elif shapes[first] & (AFTER_BLANK_LINE | OPENS_NOTE) or not is_inline:
            opens = True
        else:
            opens = not has_subheadings and (is_upper or is_under_inline or section == _NONE)

        if opens:
            numbers[label] = section = _OTHER if is_subheading and labels[label, _IS_PART] else section_of[phrase]
            section_body = body
            is_under_capitals, is_under_inline, has_subheadings = is_upper, is_inline, is_subheading
