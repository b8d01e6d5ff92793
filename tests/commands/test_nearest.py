"""`nearest --notes`, in a study that goes on to `mentions`."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import notestat
from notestat.store.location import Location
from notestat.store.vector_file import write_vectors
from tests import planted_terms

STUDY = """
out = "study"
defaults = { notes = "notes.parquet" }
steps.proposed = { command = "nearest", vectors = "vectors.txt", word = "hypertension" }
steps.found = { command = "mentions", terms = "@proposed" }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nearest")
    vectors = planted_terms.vectors()
    write_vectors(Location.parse(folder / "vectors.txt"), vectors.words, vectors.matrix)
    planted_terms.notes().to_parquet(folder / "notes.parquet")
    (folder / "study.toml").write_text(STUDY)
    return folder


@pytest.fixture(scope="module")
def study(folder, spark):
    return notestat.run(folder / "study.toml", quiet=True)


def patients_with(term):
    notes = planted_terms.notes()
    return set(notes.patient_id[notes.text.str.contains(rf"\b{term}\b")])


def test_the_list_has_each_terms_patients_and_goes_into_mentions(study):
    proposed = notestat.load(study.steps["proposed"])
    terms = proposed.terms.set_index("term")
    seeded = patients_with("hypertension")
    assert terms.kind.to_dict() == planted_terms.KINDS
    assert terms.n_patients.to_dict() == {term: len(patients_with(term)) for term in terms.index}
    assert terms.n_new_patients.to_dict() == {term: len(patients_with(term) - seeded) for term in terms.index}

    everyone = set().union(*map(patients_with, terms.index))
    assert f"which adds {len(everyone - seeded)} patients" in proposed.summary()
    assert set(pd.read_parquet(f"{study.steps['found']}/private/mentions.parquet").patient_id) == everyone


def test_a_rare_spelling_is_named_only_under_private(study, tmp_path):
    shared = shutil.copytree(study.folder, tmp_path / "passed", ignore=shutil.ignore_patterns("private"))
    proposed = notestat.load(shared / "proposed")
    assert proposed.terms is None
    assert set(proposed.shareable_terms.term) == set(planted_terms.KINDS) - {"hypertensoin"}
    assert "hypertensoin" not in notestat.load(study.steps["proposed"]).summary() + study.summary()
    assert not [file for file in shared.rglob("*.*") if re.search(b"hypertensoin|SECRET", file.read_bytes())]


def test_the_studys_report_has_both_steps(study):
    page = Path(study.folder, "report.html").read_text()
    assert 'href="found/report.html"' in page
    for step in study.steps.values():
        assert notestat.load(step).summary().split()[0] in page
    assert "5 terms are proposed beside hypertension" in page


@pytest.mark.parametrize(
    ("word", "options", "message"),
    [
        ("hypertension", {"out": "out"}, "--notes is missing"),
        ("hypertension", {"notes": "notes.parquet"}, "--out is missing"),
        ("hypert*", {"notes": "notes.parquet", "out": "out"}, "no whole term"),
    ],
)
def test_what_cannot_be_proposed_is_refused(folder, monkeypatch, word, options, message):
    monkeypatch.chdir(folder)
    with pytest.raises(notestat.InputError, match=message):
        notestat.nearest("vectors.txt", word, **options)


def test_without_notes_several_terms_have_common_neighbours(folder):
    found = notestat.nearest(folder / "vectors.txt", ["hypertension", "hyperpiesia"], top=1, concept="x")
    assert list(found.neighbors.word) == ["hyperlipidemia"]
    assert "--concept had no effect, because there are no --notes" in found.summary()
