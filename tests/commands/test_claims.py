"""Claims with a column for each code, and ids that lost their zeros, through Spark."""

import pandas as pd
import pytest

import notestat

pytestmark = pytest.mark.usefixtures("spark")

NOTES = pd.DataFrame({"patient_id": ["0031", "47", "58", "69", "700000"], "text": list("abcde")})


def test_a_code_in_any_column_counts_and_ids_that_miss_the_notes_are_counted(tmp_path):
    (tmp_path / "claims.csv").write_text(
        "patient_id,icd9_1,icd10_1,icd10_2\n31,,I21.4,\n47,401.9,,I25.10\n58,V1005,V100XXA,\n69,,,\n700000,V1005,,\n"
    )
    (tmp_path / "heart.txt").write_text("I20-I25\nicd10:V10\nI50\n")
    result = notestat.cohort(tmp_path / "claims.csv", code_col="icd*", codes=tmp_path / "heart.txt", notes=NOTES)
    labels = result.cohort.set_index("patient_id").label.to_dict()
    assert labels == {"0031": 0, "47": 1, "58": 1, "69": 0, "700000": 0}
    assert result.record["counts"]["diagnoses"] == {"read": 7, "used": 6, "left_out": {"no_code": 1}}
    warnings = " ".join(result.record["warnings"])
    assert "1 of the 3 codes" in warnings
    assert "but for leading zeros" in warnings


def test_an_exponent_in_the_cohort_is_never_another_patient():
    cohort = pd.DataFrame({"patient_id": ["0031", "47", "58", "69", "7e+05"], "label": [0, 0, 1, 1, 1]})
    with pytest.raises(notestat.InputError, match=r"1 id of .he cohort DataFrame would match .* scientific"):
        notestat.pmi(NOTES, cohort=cohort)
