"""How far each cue reaches. docs/assertions.md gives the rules with examples.

The kernels walk over the matches, not over the words. A walk stops at the next cue of its own kind, so the time is in
proportion to the text. A scope is a row of flag, first word, end, and the cue's first word and end.
"""

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Bytes, Ints
from notestat.text.assertions.flags import N_FLAGS, Grammar, Role
from notestat.text.assertions.headings import Sections
from notestat.text.assertions.phrases import BOUNDARY, Matches
from notestat.text.assertions.words import AFTER_BLANK_LINE, COLON, LETTERS, OPENS_LABEL, OPENS_NOTE, Words

_FORWARD, _NEXT_PHRASE, _NEXT_WORD, _BACKWARD, _PREVIOUS_PHRASE, _PREVIOUS_WORD = map(int, list(Role)[:6])
_END, _END_AFTER_JOINER, _END_WITH_PHRASE, _PAUSE, _GRAMMAR = map(int, list(Role)[6:])
_COMMA, _AND, _OR, _OPENING_BRACKET, _CLOSING_BRACKET, _PHRASE_END, _ANSWER_MARK = map(int, Grammar)
_JOINER = _COMMA | _AND | _OR


def find_scopes(words: Words, matches: Matches, roles: Bytes, sections: Sections, section_flags: Ints) -> Ints:
    """The scopes of the headings, and then those of the cues. `roles` has each phrase's flags for each `Role`."""
    table = np.column_stack(matches)
    # A match adds at most one scope for each flag and direction, and one more where it ends a pause.
    scopes = np.empty((N_FLAGS * (4 * len(table) + len(sections.firsts)), 5), np.int32)
    n_scopes = _scopes_of_headings(words.shapes, *sections, section_flags, scopes)
    n_scopes = _scopes_of_cues(words.shapes, table, roles, scopes, n_scopes)
    return scopes[:n_scopes]


@compiled
def _scopes_of_headings(
    shapes: Ints, firsts: Ints, ends: Ints, numbers: Ints, section_flags: Ints, scopes: Ints
) -> int:
    n_scopes = 0
    for heading in range(len(firsts) - 1):
        flags = section_flags[numbers[heading]]
        if not flags:
            continue
        body = ends[heading] + 1 if shapes[ends[heading]] & COLON else ends[heading]
        stop = firsts[heading + 1]
        # Prose after a blank line may be under no heading at all, unless blank lines are the note's habit.
        if not shapes[body] & AFTER_BLANK_LINE:
            for word in range(body, stop):
                if shapes[word] & AFTER_BLANK_LINE and shapes[word] & LETTERS:
                    stop = word
                    break
        for place in range(N_FLAGS):
            if flags >> place & 1:
                n_scopes = _add(scopes, n_scopes, 1 << place, body, stop, firsts[heading], ends[heading])
    return n_scopes


@compiled
def _scopes_of_cues(shapes: Ints, matches: Ints, roles: Bytes, scopes: Ints, n_scopes: int) -> int:
    for cue in range(len(matches) - 1):
        first, end, phrase = matches[cue, 0], matches[cue, 1], matches[cue, 2]
        ahead = roles[phrase, _FORWARD] | roles[phrase, _NEXT_PHRASE] | roles[phrase, _NEXT_WORD]
        near = roles[phrase, _PREVIOUS_PHRASE] | roles[phrase, _PREVIOUS_WORD]
        behind = roles[phrase, _BACKWARD] | near
        if not ahead | behind:
            continue

        # A cue that can look either way looks back if its phrase ends with it.
        following = matches[cue + 1, 2]
        ends_phrase = roles[following, _GRAMMAR] & (_JOINER | _CLOSING_BRACKET | _PHRASE_END) or following == BOUNDARY
        if matches[cue + 1, 0] == end and ends_phrase:
            ahead &= ~behind
        elif matches[cue + 1, 0] < end:  # "is negative" gives way to "negative for"
            behind = np.uint8(0)
        else:
            behind &= ~(ahead | near)

        for place in range(N_FLAGS):
            flag = 1 << place
            if ahead & flag & roles[phrase, _NEXT_WORD]:
                is_word_next = following != BOUNDARY or matches[cue + 1, 0] > end
                n_scopes = _add(scopes, n_scopes, flag, end, end + is_word_next, first, end)
            elif ahead & flag:
                n_scopes = _reach_forward(shapes, matches, roles, cue, flag, scopes, n_scopes)
            if behind & flag:
                start = _reach_backward(shapes, matches, roles, cue, flag)
                n_scopes = _add(scopes, n_scopes, flag, start, first, first, end)
    return n_scopes


@compiled
def _reach_forward(shapes: Ints, matches: Ints, roles: Bytes, cue: int, flag: int, scopes: Ints, n_scopes: int) -> int:
    """Add the scopes of a cue that looks forward: one, and another after each pause."""
    cue_first, cue_end = matches[cue, 0], matches[cue, 1]
    is_short = not roles[matches[cue, 2], _FORWARD] & flag
    start = stop = np.int64(cue_end)
    phrase_start = -1  # the comma or "and" before the current phrase
    joiner_end = -1
    depth = 0
    is_paused = is_list = False
    for match in range(cue + 1, len(matches)):
        first, end, phrase = matches[match, 0], matches[match, 1], matches[match, 2]
        grammar = roles[phrase, _GRAMMAR]
        stop = np.int64(first)
        if phrase == BOUNDARY:
            # What a colon announces may be the next sentence, or a list of items.
            is_item = not shapes[first] & LETTERS
            is_announced = shapes[first - 1] & COLON
            goes_on = is_announced or (is_list and is_item and not shapes[first] & AFTER_BLANK_LINE)
            if shapes[first] & (OPENS_NOTE | OPENS_LABEL) or not goes_on:
                break
            is_list = is_item
            phrase_start = -1
            continue
        if first < cue_end and not roles[phrase, _FORWARD] & flag:
            continue
        if first == cue_end and grammar & _ANSWER_MARK:
            continue
        if (roles[phrase, _FORWARD] | (roles[phrase, _NEXT_PHRASE] if is_short else 0)) & flag and depth == 0:
            stop = np.int64(end)  # so that a term which starts with that cue is still reached
            break
        if grammar & _CLOSING_BRACKET:
            depth -= 1
            if depth < 0 and not is_list:
                break
            depth = max(depth, 0)
        if depth > 0:
            if roles[phrase, _FORWARD] & flag:
                break
            depth += grammar & _OPENING_BRACKET != 0
            continue
        if roles[phrase, _END] & flag or (roles[phrase, _END_AFTER_JOINER] & flag and first <= joiner_end):
            break
        if roles[phrase, _END_WITH_PHRASE] & flag:
            stop = phrase_start if phrase_start >= 0 else stop
            break
        if is_short and (grammar & _COMMA or roles[phrase, _PAUSE] & flag):
            break
        if grammar & _OPENING_BRACKET:
            depth = 1
        if grammar & _JOINER:
            if is_paused and grammar & (_COMMA | _OR):
                start = np.int64(end)
                is_paused = False
            phrase_start = -1 if grammar & _OR else stop
            joiner_end = end
        elif roles[phrase, _PAUSE] & flag and not is_paused:
            n_scopes = _add(scopes, n_scopes, flag, start, stop, cue_first, cue_end)
            is_paused = True
    return n_scopes if is_paused else _add(scopes, n_scopes, flag, start, stop, cue_first, cue_end)


@compiled
def _reach_backward(shapes: Ints, matches: Ints, roles: Bytes, cue: int, flag: int) -> int:
    """The first word in the scope of a cue that looks backward."""
    edge = matches[cue, 0]  # the scope's end, less any colon or dash that leads to the cue
    if roles[matches[cue, 2], _PREVIOUS_WORD] & flag:
        return edge if matches[cue - 1, 1] == edge else edge - 1
    is_short = not roles[matches[cue, 2], _BACKWARD] & flag
    phrase_start = -1  # just after the joiner that was passed last
    is_list = False
    for match in range(cue - 1, -1, -1):
        first, end, phrase = matches[match, 0], matches[match, 1], matches[match, 2]
        grammar = roles[phrase, _GRAMMAR]
        if phrase == BOUNDARY:
            is_answer = first == edge and shapes[first - 1] & COLON and not shapes[first] & (OPENS_NOTE | OPENS_LABEL)
            if is_answer:
                continue
            return first
        if (roles[phrase, _BACKWARD] | roles[phrase, _PREVIOUS_PHRASE]) & flag and not roles[phrase, _FORWARD] & flag:
            return first if phrase_start < 0 else phrase_start
        if end >= edge and grammar & (_ANSWER_MARK | _OPENING_BRACKET | _COMMA):
            edge = first
            continue
        if roles[phrase, _END] & flag:
            return end
        if (roles[phrase, _END_WITH_PHRASE] | roles[phrase, _FORWARD]) & flag:
            return end if phrase_start < 0 else phrase_start
        if grammar & _JOINER:
            is_new_clause = roles[matches[match + 1, 2], _END_AFTER_JOINER] & flag and matches[match + 1, 0] <= end
            if is_new_clause or (grammar & _COMMA and (is_short or not is_list)):
                return end
            is_list = True
            phrase_start = end
    return 0


@compiled
def _add(scopes: Ints, n_scopes: int, flag: int, first: int, end: int, cue_first: int, cue_end: int) -> int:
    if first >= end:
        return n_scopes
    for column, value in enumerate(
        (np.int64(flag), np.int64(first), np.int64(end), np.int64(cue_first), np.int64(cue_end))
    ):
        scopes[n_scopes, column] = value
    return n_scopes + 1
