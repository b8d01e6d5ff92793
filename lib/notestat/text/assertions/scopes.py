"""How far each cue reaches. docs/explanation/assertions.md gives the rules with examples.

The kernels walk over the matches, not over the words. A walk stops at the next cue of its own kind, so the time is in
proportion to the text. A match is a row of first word, end and phrase; `roles[phrase, role]` holds flags.
"""

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Ints
from notestat.text.assertions.flags import N_FLAGS, Assertion, Grammar, Role
from notestat.text.assertions.headings import Sections
from notestat.text.assertions.phrases import BOUNDARY, END, FIRST, PHRASE
from notestat.text.assertions.words import (
    AFTER_BLANK_LINE,
    COLON,
    LETTERS,
    OPENS_LABEL,
    OPENS_LINE,
    OPENS_NOTE,
    OPENS_SENTENCE,
    Words,
)

# The columns of a scope: its one flag, its words, and the words of its cue.
FLAG, START, STOP, CUE_START, CUE_STOP = range(5)
_Scopes = list[tuple[int, int, int, int, int]]

_NEGATED, _UNCERTAIN = int(Assertion.NEGATED), int(Assertion.UNCERTAIN)
_FORWARD, _NEXT_PHRASE, _NEXT_WORD, _BACKWARD, _PREVIOUS_PHRASE, _PREVIOUS_WORD = map(int, list(Role)[:6])
_END, _END_AFTER_JOINER, _END_WITH_PHRASE, _PAUSE, _START, _GRAMMAR = map(int, list(Role)[6:])
_COMMA, _AND, _OR, _OPENING_BRACKET, _CLOSING_BRACKET, _PHRASE_END, _LINK, _RESUME = map(int, Grammar)
_JOINER = _COMMA | _AND | _OR
_MAX_DEPTH = 2  # of brackets
_NOWHERE = -1


def find_scopes(words: Words, matches: Ints, roles: Ints, sections: Sections, section_flags: Ints) -> Ints:
    """The scopes of the headings, and then those of the cues, a row each."""
    of_headings = _scopes_of_headings(words.shapes, sections, section_flags)
    return np.concatenate([of_headings, _scopes_of_cues(words.shapes, matches, roles)])


def _scopes_of_headings(shapes: Ints, sections: Sections, section_flags: Ints) -> Ints:
    flags = section_flags[sections.numbers[:-1]]
    headings, places = np.nonzero(flags[:, None] >> np.arange(N_FLAGS) & 1)
    ends = sections.ends[headings]
    bodies = ends + (shapes[ends] & COLON != 0)
    stops = sections.firsts[headings + 1]

    # Prose after a blank line may be under no heading at all, unless blank lines are the note's habit.
    opens_paragraph = shapes & (AFTER_BLANK_LINE | LETTERS) == AFTER_BLANK_LINE | LETTERS
    paragraphs = np.append(np.flatnonzero(opens_paragraph), len(shapes))
    next_paragraphs = paragraphs[np.searchsorted(paragraphs, bodies)]
    stops = np.where(shapes[bodies] & AFTER_BLANK_LINE, stops, np.minimum(stops, next_paragraphs))
    return np.column_stack([1 << places, bodies, stops, sections.firsts[headings], ends])


@compiled
def _scopes_of_cues(shapes: Ints, matches: Ints, roles: Ints) -> Ints:
    scopes = [(0, 0, 0, 0, 0) for _ in range(0)]  # so that numba knows the type
    negated_until = 0
    for cue in range(len(matches) - 1):
        first, end, phrase = matches[cue, FIRST], matches[cue, END], matches[cue, PHRASE]
        ahead = roles[phrase, _FORWARD] | roles[phrase, _NEXT_PHRASE] | roles[phrase, _NEXT_WORD]
        near = roles[phrase, _PREVIOUS_PHRASE] | roles[phrase, _PREVIOUS_WORD]
        behind = roles[phrase, _BACKWARD] | near
        if not ahead | behind:
            continue

        # A cue that can look either way looks back if its phrase ends with it.
        next_first, next_phrase = matches[cue + 1, FIRST], matches[cue + 1, PHRASE]
        is_cut = next_first == end and next_phrase == BOUNDARY
        closers = roles[next_phrase, _GRAMMAR] & (_COMMA | _AND | _CLOSING_BRACKET | _PHRASE_END)
        is_closed = is_cut or (next_first == end and closers != 0)
        # A mere word does not turn a long forward cue round: "denies at present any pain".
        is_closed_by_word = closers == _PHRASE_END and shapes[end] & LETTERS != 0
        if is_closed and not (is_closed_by_word and roles[phrase, _FORWARD]):
            ahead &= ~behind
        else:
            behind &= ~(ahead | near) | (ahead & roles[phrase, _PREVIOUS_WORD])  # "versus" looks both ways
        if next_first < end:  # "is negative" gives way to "negative for"
            behind &= ~(roles[next_phrase, _FORWARD] | roles[next_phrase, _END])
        if first < negated_until and roles[phrase, _GRAMMAR] & _RESUME:  # "no findings suspicious for" is no doubt
            ahead &= ~_UNCERTAIN

        for place in range(N_FLAGS):
            flag = 1 << place
            if ahead & flag & roles[phrase, _NEXT_WORD]:
                scopes.append((flag, first + 1, end if is_closed else end + 1, first, end))
            elif ahead & flag:
                after_links = _skip_links(matches, roles, cue, flag)
                stop = _forward_stop(shapes, matches, roles, cue, after_links, flag)
                _add_between_pauses(matches, roles, cue, after_links, flag, stop, scopes)
                negated_until = stop if flag == _NEGATED else negated_until
            if behind & flag:
                scopes.append((flag, _backward_start(shapes, matches, roles, cue, flag), first, first, end))

    table = np.empty((len(scopes), 5), np.int64)
    for row, scope in enumerate(scopes):
        for column in range(5):
            table[row, column] = scope[column]
    return table


@compiled
def _skip_links(matches: Ints, roles: Ints, cue: int, flag: int) -> int:
    """The first match that can end a forward scope. Those that overlap the cue, or only link it, cannot."""
    match = cue + 1
    edge = matches[cue, END]
    while not (roles[matches[match, PHRASE], _FORWARD] | roles[matches[match, PHRASE], _NEXT_PHRASE]) & flag:
        is_link = matches[match, FIRST] <= edge and roles[matches[match, PHRASE], _GRAMMAR] & _LINK
        if not (is_link or matches[match, FIRST] < matches[cue, END]):
            break
        edge = matches[match, END]
        match += 1
    return match


@compiled
def _forward_stop(shapes: Ints, matches: Ints, roles: Ints, cue: int, after_links: int, flag: int) -> int:
    """The word at which the scope of a cue that looks forward stops."""
    is_short = not roles[matches[cue, PHRASE], _FORWARD] & flag
    # "No mass and fluid are seen" is one clause, but "there is no mass and fluid is seen" is two.
    follows_verb = roles[matches[cue - 1, PHRASE], _END_WITH_PHRASE] & flag != 0
    joiner = joiner_end = _NOWHERE  # the comma or "and" before the current phrase
    new_clause = _NOWHERE  # a comma at which to stop, unless an "or" shows that the list goes on
    stop = depth = 0
    is_list = False
    for match in range(after_links, len(matches)):
        stop, end, phrase = matches[match, FIRST], matches[match, END], matches[match, PHRASE]
        grammar, pause = roles[phrase, _GRAMMAR], roles[phrase, _PAUSE]
        if phrase == BOUNDARY:
            # What a colon announces may be the next sentence, or a list of items.
            is_line = shapes[stop] & OPENS_LINE != 0 and shapes[stop - 1] & (LETTERS | COLON) != 0
            is_item = is_line or not shapes[stop] & LETTERS
            goes_on = shapes[stop - 1] & COLON or (is_list and is_item and not shapes[stop] & AFTER_BLANK_LINE)
            if shapes[stop] & (OPENS_NOTE | OPENS_LABEL) or not goes_on:
                break
            is_list = is_item
            joiner = _NOWHERE
        elif grammar & (_OPENING_BRACKET | _CLOSING_BRACKET):
            depth += 1 if grammar & _OPENING_BRACKET else -1
            if depth > _MAX_DEPTH or (depth < 0 and not is_list):
                break
            depth = max(depth, 0)
        elif (depth > 0 and not is_list) or (is_list and grammar & _LINK and shapes[stop] & OPENS_SENTENCE):
            continue  # an aside in brackets, or a bullet
        elif (roles[phrase, _FORWARD] | roles[phrase, _BACKWARD] | is_short * roles[phrase, _NEXT_PHRASE]) & flag:
            stop = end  # so that a term which holds that cue is still reached
            break
        elif roles[phrase, _END_WITH_PHRASE] & flag and (follows_verb or not (roles[phrase, _END] | pause) & flag):
            stop = stop if joiner == _NOWHERE else joiner
            break
        elif roles[phrase, _END] & flag or (is_short and grammar & _AND):
            break
        elif is_short and pause & flag:
            stop = end
            break
        elif roles[phrase, _END_AFTER_JOINER] & flag and stop <= joiner_end:
            new_clause = joiner if new_clause == _NOWHERE else new_clause
            if is_short or roles[matches[match - 1, PHRASE], _GRAMMAR] & _AND:
                break
        elif grammar & _OR:
            joiner = joiner_end = new_clause = _NOWHERE
        elif grammar & _JOINER:
            joiner, joiner_end = stop, end
            new_clause = stop if is_short and new_clause == _NOWHERE else new_clause
    return stop if new_clause == _NOWHERE else new_clause


@compiled
def _add_between_pauses(
    matches: Ints, roles: Ints, cue: int, after_links: int, flag: int, stop: int, scopes: _Scopes
) -> None:
    """Add a forward scope, less its pauses. Within brackets, what would end it only pauses it."""
    cue_first, cue_end = matches[cue, FIRST], matches[cue, END]
    start = cue_first + 1  # a term may start within the cue, as "change in vision" does
    for match in range(after_links, len(matches)):
        first, end, phrase = matches[match, FIRST], matches[match, END], matches[match, PHRASE]
        if first >= stop:
            break
        if start == _NOWHERE:
            if phrase == BOUNDARY or roles[phrase, _GRAMMAR] & (_COMMA | _OR | _RESUME):
                start = end
        elif roles[phrase, _PAUSE] & flag or (roles[phrase, _END] & flag and not roles[phrase, _GRAMMAR] & _LINK):
            scopes.append((flag, start, first if roles[phrase, _END] & flag else end, cue_first, cue_end))
            start = _NOWHERE
    if start != _NOWHERE:
        scopes.append((flag, start, stop, cue_first, cue_end))


@compiled
def _backward_start(shapes: Ints, matches: Ints, roles: Ints, cue: int, flag: int) -> int:
    """The first word in the scope of a cue that looks backward. The batch's first match is a boundary."""
    edge = matches[cue, FIRST]  # where the links before the cue start
    if roles[matches[cue, PHRASE], _PREVIOUS_WORD] & flag:
        is_cut = matches[cue - 1, END] == edge and (
            matches[cue - 1, PHRASE] == BOUNDARY or roles[matches[cue - 1, PHRASE], _GRAMMAR] & _JOINER
        )
        return edge if is_cut else edge - 1
    is_short = not roles[matches[cue, PHRASE], _BACKWARD] & flag
    after_joiner = _NOWHERE  # the start of the last whole phrase that was passed
    for match in range(cue - 1, -1, -1):
        first, end, phrase = matches[match, FIRST], matches[match, END], matches[match, PHRASE]
        grammar = roles[phrase, _GRAMMAR]
        is_cue = (roles[phrase, _FORWARD] | roles[phrase, _BACKWARD] | roles[phrase, _PREVIOUS_PHRASE]) & flag
        if phrase == BOUNDARY:
            is_answer = first == edge and shapes[first - 1] & COLON and not shapes[first] & (OPENS_NOTE | OPENS_LABEL)
            if not is_answer:
                return first
        elif end >= edge and grammar & (_LINK | _OPENING_BRACKET | _COMMA) and not is_cue:
            edge = first
        elif roles[phrase, _END] & flag and (grammar & _PHRASE_END or shapes[first] & COLON):
            return end
        elif is_cue or (roles[phrase, _END] | roles[phrase, _END_WITH_PHRASE] | roles[phrase, _START]) & flag:
            # A verb has the words up to the next joiner: "he had a cough and his fever has resolved".
            return end if after_joiner == _NOWHERE or shapes[first] & LETTERS == 0 else after_joiner
        elif grammar & _JOINER:
            opens_clause = (
                matches[match + 1, FIRST] <= end and roles[matches[match + 1, PHRASE], _END_AFTER_JOINER] & flag
            )
            if opens_clause or (grammar & _COMMA and (is_short or after_joiner == _NOWHERE)):
                return end
            after_joiner = end
    return 0
