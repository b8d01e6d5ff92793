from datetime import date

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import notestat

pytestmark = pytest.mark.usefixtures("spark")
ICD9, ICD10 = {"codes": "250.x0,250.x2", "exclude_codes": "250.x1"}, {"codes": "e11", "exclude_codes": "E10"}

ONE_RARE_CODE = "".join(f"SECRET{k},i25.1\n" for k in range(11)) + "SECRET1,b20\n" * 20


@pytest.fixture(scope="module")
def from_plain(exported):
    return notestat.cohort(exported / "diagnoses.csv", notes=exported / "notes.csv", quiet=True, **ICD10)


def test_the_groups_and_the_index_dates(from_plain, records):
    notes, diagnoses = records
    excluded = set(diagnoses.patient_id[diagnoses.condition == "type 1"])
    rows = diagnoses[diagnoses.condition.str.startswith("type 2") & ~diagnoses.patient_id.isin(excluded)]
    first_dates = rows.groupby("patient_id").date.min().map(date.fromisoformat)
    cases, controls = (from_plain.cohort[from_plain.cohort.label == label].set_index("patient_id") for label in (1, 0))

    assert cases.index_date.to_dict() == first_dates.to_dict()
    assert set(controls.index) == set(notes.patient_id) - excluded - set(cases.index)
    assert set(controls.index_date) <= set(first_dates)
    assert controls.index_date.nunique() > 10
    assert from_plain.record["groups"]["undiagnosed"] == len(set(notes.patient_id) - set(diagnoses.patient_id)) > 0
    assert f"minus those with an excluding code {-len(excluded)} Cases" in " ".join(from_plain.summary().split())
    assert_frame_equal(notestat.load(from_plain.folder).cohort, from_plain.cohort)
    assert not any(patient in from_plain.summary() + str(from_plain.record) for patient in notes.patient_id)


@pytest.mark.parametrize(
    ("name", "notes", "options"),
    [
        ("DIAGNOSES_ICD.csv.gz", "NOTEEVENTS.csv.gz", ICD9),
        (
            "diagnoses_icd.csv.gz",
            "discharge.csv.gz",
            {key: [ICD9[key], ICD10[key]] for key in ICD9} | {"admissions": "admissions.csv.gz"},
        ),
        ("condition_occurrence.parquet", "note.parquet", {"codes": [201826, 443731], "exclude_codes": "E10"}),
        ("export", "export", {"codes": "44054006,127013003", "exclude_codes": "46635009"}),
        ("diagnoses.xlsx", "notes.csv", ICD10 | {"code_col": "CURRENT_ICD10_LIST", "date_col": "CONTACT_DATE"}),
    ],
)
def test_every_layout_gives_the_same_cohort(exported, from_plain, monkeypatch, name, notes, options):
    monkeypatch.chdir(exported)
    assert_frame_equal(notestat.cohort(name, notes=notes, quiet=True, **options).cohort, from_plain.cohort)


def test_separate_dates_and_a_sample_of_the_controls():
    rows = [("a", "E11", "13/01/2020"), ("a", "E11.9", "02/01/2020"), *[("b", "E11", "13/01/2020")] * 2]
    rows += [("c", "E11", None), *((f"d{k}", "I10", None) for k in range(9))]
    result = notestat.cohort(
        pd.DataFrame(rows, columns=["patient_id", "code", "date"]), codes="E11", min_dates=2, control_ratio=3
    )
    assert list(result.cohort.label) == [1, 0, 0, 0]
    assert (result.cohort.patient_id[0], set(result.cohort.index_date)) == ("a", {date(2020, 1, 2)})
    left_out = result.record["counts"]["patients"]["left_out"]
    assert {k: n for k, n in left_out.items() if n} == {"undated_code": 1, "too_few_dates": 1, "not_sampled": 6}


def test_a_file_with_no_header_whose_lines_end_with_a_delimiter(tmp_path):
    (tmp_path / "dx.csv").write_text("007,E11.9,2021-03-25,\n7,I10,2020-11-14,\n")
    found = notestat.cohort(tmp_path / "dx.csv", codes="E11").cohort
    assert found.to_numpy().tolist() == [["007", 1, date(2021, 3, 25)], ["7", 0, date(2021, 3, 25)]]


def test_no_option_column_or_doubtful_id_is_passed_over_in_silence():
    diagnoses = pd.DataFrame({"patient_id": ["a", "NULL"], "code": ["E11", "I10"], "ruled_out": "no", "hadm_id": "1"})
    admissions = pd.DataFrame({"hadm_id": ["1.0"], "admittime": "2020-01-01"})
    summary = notestat.cohort(diagnoses, codes="E11", since="2020-01-01", admissions=admissions).summary()
    assert "--since had no effect" in summary
    assert "--admissions dated no case" in summary
    assert "Not used  column ruled_out" in summary
    assert "1 patient has an id that reads like a mark for a missing value" in summary
    assert "--date-order had no effect" in notestat.cohort(diagnoses, codes="E11", date_order="dmy").summary()


def test_codiesp(shared):
    result = notestat.cohort(shared / "data/codiesp/diagnoses.tsv", codes="E11")
    cases = pd.read_csv(shared / "data/codiesp/cases.csv.gz").query("e11 == 1").case_id
    assert set(result.cohort.query("label == 1").patient_id) == set(cases)
    assert (len(cases), list(result.cohort)) == (42, ["patient_id", "label"])
    assert "the cohort has no index date" in result.summary()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (ONE_RARE_CODE, {}, "Its commonest codes are 'i25.1'. Give"),
        ("SECRET1,i25.1\nSECRET2,i25.1\nSECRET2,j44.9\n", {}, "shaped like 'a99.9', with"),
        ("code,mrn\nI10,SECRET1\n", {"code_col": "mrn"}, "shaped like 'aaaaaa9'"),
        ("id,code\nSECRET1,E8500\nSECRET2,I10\n", {"codes": "E85"}, "--icd-version"),
        ("id,code\nSECRET1,E11\n", {}, "No control is left"),
        ("id,code\nSECRET1,E11\nSECRET2,I10\n", {"min_dates": 2}, "have no dates"),
        ("id,code,date\nSECRET1,E11,03/04/2021\n", {}, "--date-order"),
        ("id,code\n,E11\n", {}, "must belong to a patient"),
        ("id,code\nSECRET1,E11\n", {"codes": "diabetes"}, "is not a diagnosis code"),
        ("id,code\nSECRET1,E11\n", {"date_col": "when"}, "no column 'when'"),
    ],
)
def test_bad_input(tmp_path, monkeypatch, text, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dx.csv").write_text(text)
    with pytest.raises(notestat.InputError, match=message) as caught:
        notestat.cohort("dx.csv", **{"codes": "E11"} | options)
    assert "secret" not in str(caught.value).lower()


def test_icd_9_codes_that_are_stored_as_numbers_are_refused():
    with pytest.raises(notestat.InputError, match="stored as numbers"):
        notestat.cohort(pd.DataFrame({"patient_id": [1, 2], "code": [42, 250]}), codes="042")
