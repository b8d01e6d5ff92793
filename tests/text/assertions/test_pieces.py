import re

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from notestat.text.assertions import Assertion, CueRules
from tests.text.assertions.reading import cut, read

PARTS = [
    *[
        "no",
        "denies",
        "not",
        "negative",
        "for",
        "resolved",
        "possible",
        "if",
        "mother",
        "history of",
        "non",
        "free",
        "vs",
    ],
    *["but", "and", "or", "is", "with", "he", "mild", "Plan", "FAMILY HISTORY", "LUNGS", "Foo", "é", "🙂", "2"],
    *["gout"] * 8,
    *[",", ".", ":", "?", "(", ")", "-", "[ ]", "’", "\n", "\n\n", "[**x**]", "\u200b"],
]
NOTE = st.lists(st.tuples(st.sampled_from(PARTS), st.sampled_from([" ", " ", "", "  "])), max_size=25).map(
    lambda pairs: "".join(part + gap for part, gap in pairs)
)
NOTES = st.lists(NOTE | st.text(max_size=12), max_size=5)


def pieces_of(*texts):
    reading = read(*texts)
    pieces = reading.pieces()
    spelled = cut(reading, pieces.bounds[:-1], pieces.bounds[1:])
    return list(zip(spelled, pieces.flags.tolist(), pieces.sections.tolist(), strict=True))


def test_pieces_change_where_the_flags_or_the_section_do():
    plan = CueRules.default().sections.index("plan")
    assert pieces_of("No cough, no fever but gout. Plan: rest", "") == [
        ("No ", 0, 0),
        ("cough, ", Assertion.NEGATED, 0),
        ("no ", 0, 0),
        ("fever ", Assertion.NEGATED, 0),
        ("but gout. ", 0, 0),
        ("Plan: rest", 0, plan),
        ("", 0, 0),
    ]


@given(NOTES)
def test_pieces_tile_each_sentence(notes):
    reading = read(*notes)
    pieces = reading.pieces()
    assert pieces.bounds[pieces.first_pieces].tolist() == reading.sentences.bounds.tolist()
    assert "".join(cut(reading, pieces.bounds[:-1], pieces.bounds[1:])) == "".join(notes)
    assert len(pieces.flags) == len(pieces.sections) == len(pieces.bounds) - 1


@settings(max_examples=150)
@given(NOTES)
@example(["Denies:", "gout", "no", "-ve", "Fever?", "no", "FAMILY HISTORY", ": gout", "non", "gout"])
def test_a_note_reads_the_same_whatever_is_beside_it(notes):
    assert pieces_of(*notes) == [piece for note in notes for piece in pieces_of(note)]


@settings(max_examples=150)
@given(st.lists(NOTE, max_size=5))
def test_spans_and_pieces_agree_on_a_word_that_is_no_cue(notes):
    reading = read(*(f" {note} " for note in notes))
    starts = np.array([match.start() for match in re.finditer(rb"(?<= )gout(?= )", bytes(reading.sentences.text))], int)
    said = reading.of_spans(starts, starts + len("gout"))
    pieces = reading.pieces()
    holding = np.searchsorted(pieces.bounds, starts, side="right") - 1
    assert said.flags.tolist() == pieces.flags[holding].tolist()
    assert said.sections.tolist() == pieces.sections[holding].tolist()
    assert ((said.cue_starts >= 0) @ list(Assertion)).tolist() == said.flags.tolist()


WORDS = st.lists(st.sampled_from(["a", "b", "c"]), min_size=1, max_size=3).map(tuple)


@given(st.dictionaries(WORDS, st.booleans(), min_size=1, max_size=6), st.lists(st.sampled_from("abcz"), max_size=12))
def test_the_cues_are_those_that_no_longer_phrase_holds(is_cue, words):
    text = "[replace]\n" + "".join(
        f"[{'negated: next word' if counts else 'false cues'}]\n{' '.join(phrase)}\n"
        for phrase, counts in is_cue.items()
    )
    found = [(i, j) for i in range(len(words)) for j in range(i + 1, len(words) + 1) if tuple(words[i:j]) in is_cue]
    longest = [(i, j) for i, j in found if not any(k <= i and j <= m and (k, m) != (i, j) for k, m in found)]
    reached = {word for i, j in longest if is_cue[tuple(words[i:j])] for word in range(i + 1, j + 1)}

    starts = 2 * np.arange(len(words))
    said = read(" ".join(words), rules=CueRules(text)).of_spans(starts, starts + 1)
    hidden = {i for i, j in longest if j == i + 1 and is_cue[tuple(words[i:j])]}
    assert set(np.flatnonzero(said.flags)) - hidden == (reached & set(range(len(words)))) - hidden
