import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from notestat.spark.stages import parcels

NOTES = st.lists(
    st.fixed_dictionaries(
        {
            "patient_id": st.text("aAé\0 ", min_size=1, max_size=2),
            "codes": st.binary(max_size=6) | st.just(b"long" * 1500),
            "group": st.integers(0, 3),
            "weight": st.floats(0.1, 10),
        }
    ),
    min_size=1,
    max_size=30,
)


def in_order(notes):
    return sorted(notes, key=lambda note: sorted(note.items()))


@given(st.lists(NOTES, min_size=1, max_size=3))
def test_every_note_comes_out_whole_and_a_patients_notes_share_a_bucket(batches):
    sent = pa.concat_tables(parcels.in_parcels(pa.Table.from_pylist(notes)).cast(parcels.PARCELS) for notes in batches)
    received = parcels.out_of_parcels(sent).to_pylist()
    assert in_order(received) == in_order(note | {"fold": 0, "n_affirmed": 0} for notes in batches for note in notes)
    assert [note["patient_id"] for note in received] == sorted(note["patient_id"] for note in received)

    buckets = {}
    for row, bucket in enumerate(sent["bucket"].to_pylist()):
        for patient in parcels.out_of_parcels(sent.slice(row, 1))["patient_id"].to_pylist():
            assert buckets.setdefault(patient, bucket) == bucket


def test_a_long_record_is_cut_into_small_parcels():
    notes = pa.table({"patient_id": ["p"] * 1000, "codes": [b"x" * 200] * 1000})
    sizes = [len(cell) for cell in parcels.in_parcels(notes)["codes"].to_pylist()]
    assert sum(sizes) == 200_000
    assert max(sizes) < 9000
