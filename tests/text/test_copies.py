from hashlib import blake2b
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from notestat.attrition import Exclusion
from notestat.schema import BREAK
from notestat.text.copies import NoteReader, count_once, template_candidates
from notestat.text.reading import TextChoice
from notestat.text.sentence_hashes import hash_sentences, letters_of
from notestat.text.sentences import split_sentences
from notestat.text.tokenizer import Tokenizer, TokenRules
from tests import literal_copies as literal

each_preset = pytest.mark.parametrize("preset", ["clinical", "paper"])


def runs_of(tokens):
    """For each note, its runs of stems between breaks."""
    notes = []
    for start, end in pairwise(tokens.codes.offsets):
        spelt = " ".join("|" if code == BREAK else tokens.words[code].stem for code in tokens.codes.values[start:end])
        notes.append([run.split() for run in spelt.split("|") if spelt])
    return notes


def once(*texts, patients=None, rules=TokenRules()):  # noqa: B008
    return runs_of(count_once(pa.array(texts), pa.array(patients or ["p"] * len(texts)), rules))


@each_preset
@pytest.mark.parametrize(
    "copy", ["Glucose was 95.5, no fever.", "GLUCOSE WAS 180, NO FEVER", "glucose  was 180,\nno fever ."]
)
def test_a_changed_reading_case_or_spacing_is_still_a_copy(preset, copy):
    assert once("Glucose was 180, no fever.", copy, rules=TokenRules(preset)) == [[["glucos", "no", "fever"]], []]


@each_preset
def test_a_changed_negation_or_order_is_new(preset):
    notes = once("Has fever.", "Has no fever.", "Fever, no.", rules=TokenRules(preset))
    assert notes == [[["fever"]], [["no", "fever"]], [["fever", "no"]]]


def test_another_patients_sentence_is_no_copy():
    assert once("Fever.", "Fever.", "Fever.", patients=["p", "q", "p"]) == [[["fever"]], [["fever"]], []]


def test_a_window_crosses_a_sentences_end_but_not_the_place_of_a_copy():
    assert once("Gout. 12/3.", "Rash. 14/3. Cough. Gout. Fever.")[1] == [["rash", "cough"], ["fever"]]


def test_the_same_sentences_are_copies_with_a_list_of_names_and_without():
    notes = once(
        "Quorvax saw gout.", "Zed saw gout.", "Zed saw gout.", rules=TokenRules().excluding(["Quorvax", "Zed"])
    )
    assert notes == [[["saw", "gout"]], [["saw", "gout"]], []]


@each_preset
@pytest.mark.parametrize("seed", range(8))
def test_batches_of_any_size_give_what_a_literal_version_does(preset, seed):
    is_once, has_templates, within_sentences = seed % 4 != 3, seed % 2 == 1, seed >= 4
    notes = literal.draw_notes(seed).sort_values(["patient_id", "note_id"], ignore_index=True)
    tokenizer = Tokenizer(TokenRules(preset, within_sentences=within_sentences))
    rows, hashes = template_candidates(tokenizer, pa.array(notes.text.tolist()))
    n_patients = notes.patient_id[rows].groupby(hashes).nunique()
    templates = n_patients.index[n_patients >= 4].to_numpy()
    assert len(templates) == len(literal.templates(notes, 4)) > 0

    reader = NoteReader(tokenizer, TextChoice(is_once, templates if has_templates else None))
    found = []
    for _, batch in notes.groupby(notes.index // (1 + 3 * seed)):
        chosen = reader.read(pa.array(batch.text.tolist()), pa.array(batch.patient_id.tolist()))
        assert tokenizer.read_notes(chosen.texts()).stems() == chosen.tokens.stems()
        n_lost = [chosen.n_left_out.get(reason, [0] * len(batch)) for reason in (Exclusion.COPIED, Exclusion.TEMPLATE)]
        found += zip(runs_of(chosen.tokens), *n_lost, strict=True)

    literal_templates = literal.templates(notes, 4) if has_templates else ()
    expected = literal.choose(notes, once=is_once, templates=literal_templates, within_sentences=within_sentences)
    assert found == list(expected.itertuples(index=False, name=None))


@pytest.mark.parametrize("seed", range(5))
def test_copying_notes_forward_changes_nothing(seed):
    notes = literal.draw_notes(seed)
    so_far = notes.groupby("patient_id").text.transform(lambda texts: (texts + "\n\n").cumsum())
    patients = notes.patient_id.tolist()
    assert once(*so_far, patients=patients) == once(*notes.text, patients=patients)


def test_letters_are_counted_without_digits_marks_or_placeholders():
    letters = letters_of(split_sentences(pa.array(["Él has 2 cats [**Name**]!", "él HAS, 30 cats", "Él has dogs"])))
    assert list(letters.counts) == [9, 9, 9]
    assert list(pd.factorize(letters.hashes)[0]) == [0, 0, 1]


def test_the_hash_is_the_one_that_saved_models_hold():
    expected = 0
    for stem in ["no", "fever"]:
        expected ^= int.from_bytes(blake2b(stem.encode(), digest_size=8).digest(), "little")
        expected = expected * 0x9E3779B97F4A7C15 % 2**64
        expected ^= expected >> 32
    hashes = hash_sentences(Tokenizer(TokenRules()), split_sentences(pa.array(["No fevers."]))).hashes
    assert hashes.view(np.uint64).tolist() == [expected]
