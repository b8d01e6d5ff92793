"""Proposing terms, on synthetic notes with planted spellings. The passages are found by a plain search."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest

from notestat.errors import InputError
from notestat.vectors.proposals.proposer import propose
from notestat.vectors.proposals.spellings import Lexicon, edit_distance
from notestat.vectors.word_vectors import WordVectors
from tests import planted_terms


@pytest.fixture(scope="module")
def proposed():
    texts = planted_terms.notes().text
    lexicon = Lexicon(texts.str.lower().str.findall(r"\w+").explode().value_counts(), "english")
    text = "\n".join(texts)

    def find(probes):
        passages = {}
        for probe in probes:
            case = "" if probe.match_case else "(?i)"
            matches = re.finditer(rf"{case}\b{probe.term.replace(' ', '[ -]')}\b", text)
            rows = [(text[: m.start()].rpartition("\n")[2], m[0], text[m.end() :].partition("\n")[0]) for m in matches]
            if rows:
                passages[probe] = pd.DataFrame(rows, columns=["before", "match", "after"])
        return passages

    def proposed(*seeds, vectors=None):
        return {each.term: each for each in propose(seeds, vectors or planted_terms.vectors(), lexicon, find)}

    return proposed


def test_the_planted_spellings_are_proposed_and_their_look_alikes_are_not(proposed):
    found = proposed("hypertension")
    assert {term: each.kind for term, each in found.items()} == planted_terms.KINDS
    assert [term for term, each in found.items() if each.match_case] == ["HTN"]


def test_a_term_of_several_words_and_its_abbreviation_lead_to_each_other(proposed):
    assert set(proposed("heart failure")) == {"heart failure", "cardiac failure", "heart falure", "CHF"}
    assert proposed("CHF")["congestive heart failure"].kind == "expansion"


def test_where_the_vectors_tell_nothing_the_spelling_decides(proposed):
    found = proposed("hypertension", vectors=WordVectors(["quorvax"], np.ones((1, 3), np.float32)))
    assert {"hypertensive", "hypertensoin"} <= set(found)
    assert not {"HRT", "hypotension", "hyperlipidemia"} & set(found)


def test_a_seed_that_no_note_has(proposed):
    assert "hypertensoin" in proposed("quorvaxia", "hypertension")
    with pytest.raises(InputError, match="No note has 'quorvaxia'"):
        proposed("quorvaxia")


def test_one_edit_is_what_a_literal_list_of_edits_gives():
    words = ["".join(letters) for n in range(1, 5) for letters in product("abc", repeat=n)]
    for word in np.random.default_rng(0).choice(words, 10):
        cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
        edits = {head + letter + tail[n:] for head, tail in cuts for letter in ("", *"abc") for n in (0, 1)}
        edits |= {head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1}
        assert {other for other in words if edit_distance(word, other) <= 1} == edits & set(words)


def test_forms_cross_british_spelling_and_medical_endings():
    lexicon = Lexicon(pd.Series(9, ["anemia", "anaemia", "anemic", "anemone", "pneumonia", "pneumonitis"]), "english")
    assert (lexicon.forms_of("anemia"), lexicon.forms_of("pneumonia")) == (["anaemia", "anemic"], [])
