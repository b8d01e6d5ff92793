import pyarrow as pa
import pytest

from notestat import InputError
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import Tokenizer, TokenRules


def merged(terms, *texts, **rules):
    rules = TokenRules(**rules)
    tokens, hits = Anchor.parse(terms, rules).merge(Tokenizer(rules).read_notes(pa.array(texts)))
    return [" ".join(note) for note in tokens.stems()], hits


def test_synonyms_become_one_token_named_after_the_first():
    notes, hits = merged(["heart failure", "CHF"], "Heart failure, or chf; failure of the heart")
    assert (notes, hits) == (["heart_failur heart_failur failur heart"], [1, 1])


def test_the_longest_term_wins_and_the_shorter_still_occurs():
    assert merged(["diabetes", "diabetes mellitus"], "diabetes mellitus today") == (["diabet today"], [1, 1])


def test_matches_do_not_overlap():
    assert merged(["pain pain"], "pain pain pain")[0] == ["pain_pain pain"]


def test_a_phrase_crosses_no_note_and_no_marked_sentence():
    assert merged(["heart failure"], "heart", "failure heart") == (["heart", "failur heart"], [0])
    assert merged(["heart failure"], "heart. Failure", within_sentences=True) == (["heart failur"], [0])


def test_an_abbreviation_can_be_an_anchor():
    assert merged(["leukemia", "ALL"], "all with ALL")[0] == ["leukemia"]


@pytest.mark.parametrize("term", ["the", "42", ""])
def test_an_anchor_with_no_word_is_refused(term):
    with pytest.raises(InputError, match="gives no word"):
        Anchor.parse(["diabetes", term], TokenRules())
