"""Which export a table is taken for, and that a new one needs only a file."""

import sys

import pandas as pd
import pytest

from notestat.inputs import layouts
from notestat.inputs.tables.diagnoses import open_admissions, open_diagnoses
from notestat.inputs.tables.notes import open_notes

NEW_LAYOUT = """
from notestat.inputs.layouts import AdmissionColumns, DiagnosisColumns, Export, NoteColumns

HOSPITAL = Export(
    name="A hospital",
    notes=NoteColumns(signature=["MEMBER", "LETTER"], patient_id=["MEMBER"], text=["LETTER"], date=["SENT"]),
    diagnoses=DiagnosisColumns(signature=["MEMBER", "FINDING"], patient_id=["MEMBER"], code=["FINDING"]),
    admissions=AdmissionColumns(encounter_id=["STAY"], date=["CAME_IN"]),
)
"""
READING = {"encoding": "utf-8", "master": None}


def table_with(columns):
    return pd.DataFrame([dict.fromkeys(columns.split(), "x")])


@pytest.fixture(params=["a_hospital", "z_hospital"])
def new_layout(request, tmp_path, monkeypatch):
    (tmp_path / f"{request.param}.py").write_text(NEW_LAYOUT)
    monkeypatch.setattr(layouts, "__path__", [*layouts.__path__, str(tmp_path)])
    yield
    del sys.modules[f"{layouts.__name__}.{request.param}"]


@pytest.mark.usefixtures("new_layout")
def test_a_new_file_is_a_new_layout():
    notes = open_notes(table_with("member letter sent"), {}, also={"date": None}, **READING)
    assert notes.layout == "A hospital"
    assert notes.names == {"patient_id": "member", "text": "letter", "date": "sent"}

    diagnoses = open_diagnoses(table_with("ID MEMBER FINDING"), {}, **READING)
    assert diagnoses.layout == "A hospital"
    assert diagnoses.names == {"patient_id": "MEMBER", "code": "FINDING"}

    assert open_admissions(table_with("STAY CAME_IN"), **READING).names == {"encounter_id": "STAY", "date": "CAME_IN"}


@pytest.mark.usefixtures("new_layout")
def test_a_new_layout_takes_no_table_from_a_known_one_whatever_its_file_is_called():
    assert open_notes(table_with("MEMBER LETTER note_id subject_id text"), {}, **READING).layout == "MIMIC-IV"


@pytest.mark.parametrize(
    ("columns", "layout"),
    [
        ("pat_id line person_id note_text category note_id subject_id text", "Epic Clarity"),
        ("person_id note_text category note_id subject_id text", "OMOP"),
        ("category note_id subject_id text", "MIMIC-III"),
        ("note_id subject_id text", "MIMIC-IV"),
        ("note_id patient_id text", None),
    ],
)
def test_which_layout_of_notes_wins(columns, layout):
    assert open_notes(table_with(columns), {}, **READING).layout == layout


@pytest.mark.parametrize(
    ("columns", "layout"),
    [
        ("person_id condition_concept_id icd9_code subject_id hadm_id icd_code icd_version", "OMOP"),
        ("person_id condition_concept_id", "OMOP"),
        ("icd9_code subject_id hadm_id icd_code icd_version", "MIMIC-III"),
        ("subject_id hadm_id icd_code icd_version", "MIMIC-IV"),
        ("id icd_code", None),
    ],
)
def test_which_layout_of_diagnoses_wins(columns, layout):
    assert open_diagnoses(table_with(columns), {}, **READING).layout == layout
