import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import notestat
from tests import kernel

pytestmark = pytest.mark.usefixtures("spark")


def test_the_table_has_each_groups_ten_largest_and_smallest(notes, cohort):
    result = notestat.pmi(notes, cohort=cohort, anchor="diabetes", min_patients=1)
    for group, label in (("case", 1), ("control", 0)):
        own = result.pmi.query("group == @group and word == 'diabet'").pmi
        shown = result.anchor.query("group == @group")
        assert list(shown.pmi[shown.end == "largest"]) == list(own.nlargest(10))
        assert list(shown.pmi[shown.end == "smallest"]) == list(own.nsmallest(10))[::-1]

        margins = result.record["anchor"]["groups"][group]
        # P(anchor) = P(anchor | stem) / exp(pmi), for any stem.
        assert list(shown.prob / np.exp(shown.pmi)) == pytest.approx([margins["prob"]] * 20)
        mentions = notes[notes.text.str.contains(r"(?i)\bdiabet")].merge(cohort).query(f"label == {label}")
        assert margins["n_patients"] == mentions.patient_id.nunique()
        assert f"P(diabet) = {margins['prob']:.3g} (SE {margins['prob_se']:.2g})" in result.summary()


def test_synonyms_and_phrases_count_as_the_same_notes_rewritten(notes):
    result = notestat.pmi(notes, anchor=["heart failure", "CHF"], vocab_size=0, min_patients=1)
    rewritten = notes.assign(text=notes.text.str.replace(r"(?i)heart failure|CHF", "zzz", regex=True))
    expected = kernel.pmi_table(list(kernel.corpus_of(rewritten).values())).query("word == 'zzz'")
    found = result.pmi.query("word == 'heart_failur'").replace({"heart_failur": "zzz"})
    assert len(found) > 10
    assert_frame_equal(found.set_index("context").sort_index(), expected.set_index("context").sort_index(), atol=1e-7)


def test_the_anchor_is_in_the_vocabulary_however_rare(notes):
    words = list(notestat.pmi(notes, anchor="asthma", vocab_size=5, min_patients=1).vocabulary.word)
    assert words == [*kernel.by_frequency(kernel.corpus_of(notes).values())[:5], "asthma"]


def test_a_spelling_is_the_commonest_that_enough_patients_wrote():
    texts = ["gout walking"] * 12 + ["gout walked"] * 11 + ["gout Walks. " * 99]
    result = notestat.pmi(pd.DataFrame({"patient_id": range(24), "text": texts}), anchor="gout")
    assert result.anchor.set_index("context").spelling.to_dict() == {"walk": "walking"}
    assert result.spellings.set_index("word").spelling.to_dict() == {"gout": "gout", "walk": "walking"}


def test_a_spellings_patients_are_counted_once_across_batches():
    # 97 notes make a batch in these tests. No batch has 11 patients, and "walks" has 10 in all.
    texts = [(patient, "gout walks walks" if patient < 10 else "gout") for patient in range(11) for _ in range(40)]
    texts += [(patient, "walking") for patient in range(11)]
    result = notestat.pmi(pd.DataFrame(texts, columns=["patient_id", "text"]))
    assert result.spellings.set_index("word").spelling.to_dict() == {"gout": "gout", "walk": "walking"}


def test_an_absent_synonym_is_named_and_changes_nothing(notes):
    result = notestat.pmi(notes, anchor=["diabetes", "niddmx"])
    assert "The anchor's synonym 'niddmx' occurs nowhere in the notes" in result.summary()
    assert_frame_equal(result.pmi, notestat.pmi(notes, anchor="diabetes").pmi)


def test_near_spellings_come_from_words_that_enough_patients_wrote(notes, tmp_path):
    notes.loc[0, "text"] += " diabetis"
    with pytest.raises(notestat.InputError, match=r"'diabetus' occurs nowhere.* Near spellings: diabetes") as caught:
        notestat.pmi(notes, tmp_path, anchor="diabetus")
    assert "diabetis" not in str(caught.value)
    assert not (tmp_path / "run.json").exists()
