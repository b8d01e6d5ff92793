import hashlib
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import notestat
from notestat.simulation.notes import write_notes
from notestat.simulation.patients import draw_patients


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    made = notestat.simulate(tmp_path_factory.mktemp("made"), n_patients=300, n_notes=6000, quiet=True)
    return pd.read_parquet(made.notes).merge(pd.read_parquet(made.cohort), validate="many_to_one")


@given(st.integers(1, 40), st.integers(0, 500), st.integers(0, 99))
def test_the_sizes_are_exact(n_patients, extra, seed):
    patients = list(draw_patients(n_patients=n_patients, n_notes=n_patients + extra, case_share=0.25, seed=seed))
    assert len({patient.patient_id for patient in patients}) == n_patients
    assert sum(patient.n_notes for patient in patients) == n_patients + extra
    assert min(patient.n_notes for patient in patients) >= 1
    assert sum(patient.label for patient in patients) == round(n_patients / 4)


def test_a_seed_repeats_the_notes():
    first, again, other = (
        pd.read_parquet(notestat.simulate(n_patients=5, n_notes=20, seed=s).notes) for s in (1, 1, 2)
    )
    pd.testing.assert_frame_equal(first, again)
    assert set(first.text).isdisjoint(other.text)


def test_a_seed_gives_the_cohort_that_the_first_release_gave():
    digest = hashlib.sha256()
    for patient in draw_patients(n_patients=60, n_notes=300, seed=1):
        row = [patient.patient_id, patient.label, patient.sex, patient.age, patient.bmi, patient.died]
        digest.update(repr(row).encode())
        for note in write_notes(patient):
            digest.update("|".join(map(str, note)).encode())
    assert digest.hexdigest() == "69a1c799366162d7c6664e031c9eda423e0033dd689d85199f7309755961ce3d"


def test_the_columns(written):
    assert list(written) == ["patient_id", "note_id", "date", "note_type", "text", "label", "sex", "age", "bmi", "died"]
    assert len(written) == written.note_id.nunique() == 6000
    assert written.notna().all(axis=None)


def test_notes_are_spread_very_unevenly(written):
    sizes = written.patient_id.value_counts()
    assert sizes.max() > 10 * sizes.median()


def test_text_is_copied_forward(written):
    plans = written.text.str.extract("PLAN: (.*)")[0]
    assert (plans == plans.groupby(written.patient_id).shift()).mean() > 0.3


def test_rare_words_have_a_long_tail(written):
    counts = np.array(list(Counter(word for text in written.text for word in text.lower().split()).values()))
    assert len(counts) > 5000
    assert (counts == 1).mean() > 0.3


def test_naming_diabetes_does_not_give_the_label_away(written):
    records = written.groupby(["label", "patient_id"]).text.agg(" ".join).str.lower()
    assert 0.05 < (~records[1].str.contains("diabet|t2dm")).mean() < 0.3
    for mention in ("family history of diabetes", "screening for diabetes", "denies diabetes"):
        assert records[0].str.contains(mention).mean() > 0.02


def test_notes_are_a_stream_however_many_a_patient_has():
    patient = next(draw_patients(n_patients=2, n_notes=10**12))
    assert patient.n_notes > 10**9
    assert next(write_notes(patient)).note_id == "S0000001-1"


def test_a_folder_that_was_shared_without_its_private_part_loads(tmp_path):
    notestat.simulate(tmp_path, n_patients=3, n_notes=5, quiet=True)
    shutil.rmtree(tmp_path / "private")
    loaded = notestat.load(tmp_path)
    assert (loaded.notes, loaded.cohort) == (None, None)
    assert "5 notes of 3 patients" in loaded.summary()
    with pytest.raises(notestat.InputError, match="shared without private/"):
        notestat.inspect(loaded)


def test_every_patient_needs_a_note():
    with pytest.raises(notestat.InputError, match="Raise --n-notes"):
        notestat.simulate(n_patients=10, n_notes=9)


def test_authors_and_remarks_change_nothing_else():
    plain, fuller = (
        notestat.simulate(n_patients=100, n_notes=2000, quiet=True, **options)
        for options in ({}, {"n_authors": 7, "term_ratio": 8, "term_trend": 0.7})
    )
    notes = pd.read_parquet(fuller.notes)
    without_remarks = notes.drop(columns="author_id").assign(text=notes.text.str.partition("\nIMPRESSION: ")[0])
    pd.testing.assert_frame_equal(without_remarks, pd.read_parquet(plain.notes))
    assert plain.terms is None
    assert notes.author_id.nunique() == 7

    terms = pd.read_csv(fuller.terms).query("concept == 'nonadherence'").term
    notes = notes.merge(pd.read_parquet(fuller.cohort))
    has_remark = notes.text.str.contains("|".join(terms), case=False)
    assert has_remark[notes.label == 1].mean() > 2 * has_remark[notes.label == 0].mean()
    is_early = pd.to_datetime(notes.date).dt.year < 2020
    assert has_remark[is_early].mean() > 1.5 * has_remark[~is_early].mean()


def test_the_diagnosis_codes_give_back_the_labels(synthetic, cohort):
    diagnoses = pd.read_parquet(synthetic.diagnoses)
    assert set(diagnoses.patient_id[diagnoses.code == "E11.9"]) == set(cohort.patient_id[cohort.label == 1])
    assert diagnoses.code.nunique() > 10
