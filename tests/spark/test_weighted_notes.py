import pyarrow as pa
import pytest

from notestat.spark.stages.patients import _notes_with_weights


def rows(notes, weights):
    """Notes and weights as they come out of the shuffle by patient."""
    both = [{"patient_id": patient, "codes": b"\xff\xff", "weight": 0.0} for patient in notes]
    both += [{"patient_id": patient, "codes": b"", "weight": weight} for patient, weight in weights]
    return pa.Table.from_pylist(both).sort_by("patient_id")


def test_each_note_gets_its_patients_weight_and_a_patient_without_notes_gets_no_row():
    notes = _notes_with_weights(rows("aacc", [("c", 3.0), ("b", 2.0), ("a", 0.5)]))
    assert notes.select(["patient_id", "weight"]).to_pydict() == {
        "patient_id": list("aacc"),
        "weight": [0.5, 0.5, 3, 3],
    }


@pytest.mark.parametrize("weights", [[("a", 1.0)], [("a", 1.0), ("b", 1.0), ("b", 2.0)]])
def test_a_missing_or_second_weight_stops_the_run(weights):
    with pytest.raises(ValueError, match="exactly one weight"):
        _notes_with_weights(rows("ab", weights))
