from collections import Counter
from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notestat.attrition import Exclusion
from notestat.schema import BREAK
from notestat.text.anchors import Anchor
from notestat.text.assertions import CueRules
from notestat.text.copies import NoteReader, template_candidates
from notestat.text.located import locate_tokens
from notestat.text.reading import TextChoice
from notestat.text.segments import Segments
from notestat.text.sentences import split_sentences
from notestat.text.tokenizer import Tokenizer, TokenRules
from tests import literal_reading as literal
from tests.text.test_copies import runs_of

CUES = CueRules.from_user(literal.CUES, "the tests' cues")
MARK = TokenRules(assertions="mark")
TOKENIZERS = {preset: Tokenizer(TokenRules(preset)) for preset in ("clinical", "paper")}
each_preset = pytest.mark.parametrize("preset", TOKENIZERS)

_PARTS = [
    *["no", "No", "mother", "if", "type", "Type", "II", "2", "v", "AS", "A", "CAD", "s", "p", "n't", "pain", "é", "É"],
    *["e\u0301", "HPI:", "FAMILY HISTORY:", "b.i.d.", "Dr.", "[**Name 1**]", "😀", "²", "\u00ad", "\u00a0", "\u2013"],
    *" " * 8,
    *"\n.,:;-/'’(\"_",
]
tangled_notes = st.lists(st.lists(st.sampled_from(_PARTS), max_size=25).map("".join), min_size=1, max_size=4)


def read(*texts, rules=MARK, finds_copies=False, **choice):
    reader = NoteReader(Tokenizer(rules), TextChoice(cues=CUES, **choice), finds_copies=finds_copies)
    return reader.read(pa.array(texts, pa.string()), pa.array(["p"] * len(texts)))


def stems(text, **options):
    return " ".join(read(text, **options).tokens.stems()[0])


@each_preset
@pytest.mark.parametrize("assertions", ["ignore", "mark", "affirmed"])
def test_batches_of_any_size_give_what_a_literal_version_does(preset, assertions):
    choices = product([None, ("assessment",), ("none", "family_history")], [False, True], [False, True])
    for seed, (sections, once, within_sentences) in enumerate(choices):
        notes = literal.draw_notes(seed)
        tokenizer = Tokenizer(TokenRules(preset, within_sentences=within_sentences, assertions=assertions))
        reader = NoteReader(tokenizer, TextChoice(once=once, sections=sections, cues=CUES))
        found, left_out = [], Counter()
        for _, batch in notes.groupby(notes.index // (3 + 2 * seed)):
            chosen = reader.read(pa.array(batch.text.tolist()), pa.array(batch.patient_id.tolist()))
            found += runs_of(chosen.tokens)
            left_out.update({reason.value: n.sum() for reason, n in chosen.n_left_out.items()})
        options = {"assertions": assertions, "sections": sections, "once": once, "within_sentences": within_sentences}
        assert (found, +left_out) == literal.choose(notes, **options)


@each_preset
@settings(max_examples=150)
@given(tangled_notes)
def test_no_cut_changes_a_token(preset, texts):
    tokenizer = TOKENIZERS[preset]
    sentences = split_sentences(pa.array(texts))
    segments = Segments.cut(sentences, np.arange(len(sentences.text)), only_at_spaces=preset == "paper")
    by_segment = tokenizer.read_segments(segments)
    by_sentence = by_segment.codes.regrouped(segments.first_segments)
    assert type(by_segment)(by_segment.words, by_sentence).stems() == tokenizer.read_sentences(sentences).stems()


@given(tangled_notes)
def test_marking_keeps_every_word_and_affirmed_keeps_the_unmarked(texts):
    marked = read(*texts).tokens.stems()
    in_sentences = read(*texts, rules=TokenRules(within_sentences=True)).tokens.stems()
    assert [[stem.split(":")[-1] for stem in note] for note in marked] == in_sentences
    affirmed = read(*texts, rules=TokenRules(assertions="affirmed")).tokens.stems()
    assert affirmed == [[stem for stem in note if ":" not in stem] for note in marked]


def test_a_denial_comes_before_the_family_and_that_before_a_doubt():
    assert stems("Mother has no gout.") == "mother family:no no:gout"
    assert stems("Mother, if suspect gout.") == "mother family:suspect family:gout"
    assert stems("If we suspect gout.") == "hypothetical:suspect hypothetical:gout"


def test_a_token_is_never_parted_by_its_mark():
    assert stems("Mother: type 2, s/p gout.") == "mother family:type2 family:s/p family:gout"
    assert stems("No,gout or rash", rules=TokenRules("paper", assertions="mark")) == "nogout no:rash"


def test_an_abbreviation_in_capitals_is_told_by_words_across_a_cut():
    assert stems("No AS") == "no no:as"
    assert stems("Seen. NO AS YET") == "seen no no:yet"


@each_preset
def test_an_excluded_name_is_not_kept_under_a_mark(preset):
    rules = TokenRules(preset, assertions="mark").excluding(["Quorvax", "no:Zed"])
    assert stems("No Quorvax gout. Mother Zed Quorvax's rash.", rules=rules) == "no no:gout mother family:rash"


def test_the_same_words_with_another_mark_or_in_a_section_that_is_left_out_are_no_copy():
    note = "FAMILY HISTORY:\nGout.\nASSESSMENT:\nGout. Gout."
    assert stems(note, once=True) == "famili histori family:gout assess gout"
    assert stems(note, once=True, rules=TokenRules(), sections=("assessment",)) == "assess gout"


def test_a_heading_that_is_left_out_as_a_copy_still_marks_its_section():
    notes = read("FAMILY HISTORY:\nGout.", "FAMILY HISTORY:\nRash.", once=True)
    assert notes.tokens.stems()[1] == ["family:rash"]


def test_a_template_is_found_whatever_its_marks_and_counts_under_its_section_first():
    template = "No gout, rash, cough, edema, asthma, reflux, fever, chills or sweats was seen. "
    _, hashes = template_candidates(TOKENIZERS["clinical"], pa.array([template]))
    notes = read(f"{template}\nHPI:\n{template}Gout.", templates=hashes, sections=("present_illness",))
    assert notes.tokens.stems() == [["hpi", "gout"]]
    assert {reason: n[0] for reason, n in notes.n_left_out.items()} == {"other_section": 11, "template": 11}


def test_positions_tell_why_text_does_not_count_and_copies_can_be_told_where_they_count():
    note = "Gout. HPI: rash. Cough. Cough. ASSESSMENT: edema"
    positions = np.array([note.index("Gout"), note.index("rash"), note.rindex("Cough"), note.index("edema")])
    once = read(note, sections=("present_illness",), once=True)
    assert once.counts_at(positions).tolist() == [False, True, False, False]
    assert once.left_out_at(positions)[Exclusion.COPIED].tolist() == [False, False, True, False]
    assert once.texts().to_pylist() == ["HPI: rash. Cough. "]
    assert once.sentence_tokens.stems() == [[], ["hpi", "rash"], ["cough"], [], []]

    kept = read(note, finds_copies=True)
    assert kept.is_copy.tolist() == [False, False, False, True, False]
    assert kept.counts_at(positions).all()


def test_a_marked_anchor_is_one_word_and_is_not_the_anchor():
    anchor = Anchor.parse(["heart failure", "CHF"], MARK)
    merged, hits = anchor.merge(read("Heart failure. No heart failure. Mother has CHF. Heart, no failure.").tokens)
    expected = "heart_failur no no:heart_failur mother family:heart_failur heart no no:failur"
    assert merged.stems() == [expected.split()]
    assert hits == [1, 0]
    assert anchor.count_by_note(merged).tolist() == [1]


def test_an_anchor_can_be_given_with_a_mark():
    anchor = Anchor.parse(["No:heart failure", "no:CHF"], MARK)
    merged, hits = anchor.merge(read("CHF. No heart failure or CHF.").tokens)
    assert merged.stems() == [["chf", "no", "no:heart_failur", "no:heart_failur"]]
    assert hits == [1, 1]


def test_some_notes_can_be_marked_without_the_copies_that_were_found_unmarked():
    notes = read("Rash.", "Gout.", "Gout. No gout.", rules=TokenRules(), once=True)
    assert notes.marking(np.array([False, False, True])).tokens.stems() == [["no", "no:gout"]]


@pytest.mark.parametrize("assertions", ["ignore", "mark", "affirmed"])
def test_a_tokens_span_is_its_words_in_the_whole_note(assertions):
    rules = TokenRules(assertions=assertions)
    texts = ["", "Café 😀 (gout). No rash. Gout.", "Gout. HPI: the heart, in failure; type 2"]
    notes = read(*texts, rules=rules, once=True)
    anchor = Anchor.parse(["heart failure"], rules)
    tokens, starts, ends = locate_tokens(notes, anchor)
    assert runs_of(tokens) == runs_of(anchor.merge(notes.tokens)[0])
    text = notes.sentences.text.tobytes()
    spans = [text[start:end].decode() for start, end in zip(starts, ends, strict=True) if start != BREAK]
    rash = [] if assertions == "affirmed" else ["rash"]
    assert spans == ["Café", "gout", "No", *rash, "Gout", "HPI", "heart, in failure", "type 2"]
