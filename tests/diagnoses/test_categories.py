import pandas as pd
import pytest

from notestat import InputError
from notestat.diagnoses.categories import read_labels
from notestat.diagnoses.codes import ICD9, ICD10
from notestat.diagnoses.procedures import names_procedures, procedure_forms


def read(*cells, system="", concept="", version=None, whole=False):
    rows = pd.DataFrame({"code": cells, "system": system, "concept": concept, "source_concept": ""})
    return read_labels(rows, None, version, whole=whole)


def labels_of(*cells, **options):
    return list(read(*cells, **options).table.sort_values("row", kind="stable").label)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("E11.9;e1122; I10", ["E11", "I10"]),
        ("25000 0389,V5861|042", ["250", "038", "V58", "042"]),
        ("['E11.9', 'I10']", ["E11", "I10"]),
        ("['E11.9' 'I10']", ["E11", "I10"]),
        ("E11.9 Type 2 diabetes, without complications, I10 Hypertension", ["E11", "I10"]),
        ("E850.2;E85.1", ["E850", "E85"]),
        ("250,00", ["250"]),
        ("44054006", ["44054006"]),
        ("Surgery,  General Medicine", ["Surgery", "General Medicine"]),
        ("Ear, nose and throat;Urology", ["Ear, nose and throat", "Urology"]),
        ("NA", []),
        ("", []),
    ],
)
def test_a_cell_of_codes(cell, expected):
    assert labels_of(cell) == expected


def test_an_e_code_needs_its_version_only_to_be_grouped():
    with pytest.raises(InputError, match="--icd-version"):
        labels_of("E8500")
    assert [labels_of("E8500", version=version) for version in (ICD9, ICD10)] == [["E850"], ["E85"]]
    assert labels_of("E8500", "E11.9", "E119", whole=True) == ["E8500", "E119", "E119"]


def test_a_category_of_both_versions_is_two_labels():
    assert labels_of("V5861", "V581", "V101", system=["9", "10", "9"]) == ["icd9:V58", "icd10:V58", "V10"]


def test_a_concept_stands_in_for_a_missing_code():
    assert labels_of("E11.9", "", "local-7", concept=["201826", "320128", "255573"]) == [
        "E11",
        "omop:320128",
        "omop:255573",
    ]


def test_the_cut_is_counted_over_distinct_icd_codes():
    labels = read("E11.9;E119", "E11.22", "I10", "Urology", "44054006")
    assert (labels.is_any_cut, labels.n_icd_codes, labels.n_categories) == (True, 3, 2)
    assert not read("E11.9", whole=True).is_any_cut
    assert not read("I10", "Urology", "44054006").is_any_cut


def test_a_word_after_a_systems_name_is_no_code():
    table = read("icd10:Ottoline", "icd10:E11.9", whole=True).table
    assert table.set_index("label").is_code.to_dict() == {"OTTOLINE": False, "E119": True}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["99213;99214"], ["CPT codes"]),
        (["3074F"], ["CPT codes"]),
        ([str(code) for code in range(80047, 80057)], ["CPT codes"]),
        (["0DTJ4ZZ"], ["ICD-10-PCS codes"]),
        (["B2111ZZ"], ["ICD-10-PCS codes"]),
        (["38.93", "4019"], ["ICD-9 procedure codes"]),
        (["99591", "9920", "25000", "038.9", "V5861", "E11.9", "H401131", "S72001A", "44054006"], []),
    ],
)
def test_the_forms_of_procedure_codes(cells, expected):
    assert procedure_forms(cells) == expected


def test_the_names_of_procedures():
    procedures = ["PROCEDURES_ICD.csv.gz", "CPT_CD", "cptevents", "proc_code", "ICD10PCS", "ICD9Proc", "hcpcs_cd"]
    assert all(map(names_procedures, procedures))
    assert not any(map(names_procedures, ["DIAGNOSES_ICD.csv", "processed.csv", "icd9_code", "icd10_primary"]))
