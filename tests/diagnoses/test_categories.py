import pandas as pd
import pytest

from notestat import InputError
from notestat.diagnoses.categories import read_labels
from notestat.diagnoses.codes import ICD9, ICD10


def labels_of(*cells, system="", concept="", version=None, whole=False):
    rows = pd.DataFrame({"code": cells, "system": system, "concept": concept, "source_concept": ""})
    return list(read_labels(rows, None, version, whole=whole).sort_values("row", kind="stable").label)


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
