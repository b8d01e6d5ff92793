"""The author of a note, in each export that has one."""

import pandas as pd
import pytest

from tests.inputs.reading import read_notes, write_files
from tests.inputs.test_fhir import bundle, document, lines, report

NPI = "http://hl7.org/fhir/sid/us-npi"


@pytest.mark.parametrize(
    "header",
    [
        "SUBJECT_ID,CATEGORY,TEXT,CGID",
        "person_id,note_id,note_text,provider_id",
        "PAT_ID,NOTE_ID,NOTE_TEXT,LINE,AUTHOR_USER_ID",
        "PAT_ID,NOTE_ID,NOTE_TEXT,LINE,CURRENT_AUTHOR_ID_NAME",
    ],
)
def test_an_exports_author_is_found(header):
    names = header.split(",")
    notes = pd.DataFrame([["1"] * (len(names) - 1) + ["77"]], columns=names)
    assert read_notes(notes).cells("author_id") == [("77",)]


@pytest.mark.parametrize(
    ("authors", "expected"),
    [
        ([{"reference": "https://server/Practitioner/7/_history/2"}], "Practitioner/7"),
        ([{"reference": "Organization/1"}, {"reference": "PractitionerRole/7"}], "PractitionerRole/7"),
        ([{"reference": f"Practitioner?identifier={NPI}|99", "display": "Dr. A"}], f"Practitioner/{NPI}|99"),
        ([{"identifier": {"system": NPI, "value": "99"}}], f"Practitioner/{NPI}|99"),
        ([{"reference": "#contained", "display": "Dr. A"}], "Practitioner/Dr. A"),
        ([{"reference": "urn:uuid:5"}], "Practitioner/8"),
        ([{"reference": f"Organization?identifier={NPI}|1"}, {"type": "Device", "display": "Scanner"}], ""),
        ({"reference": "Practitioner/7"}, ""),
        (None, ""),
    ],
)
def test_a_fhir_notes_author_is_its_first_person(tmp_path, authors, expected):
    practitioner = {"fullUrl": "urn:uuid:5", "resource": {"resourceType": "Practitioner", "id": "8"}}
    notes = [document("d", author=authors), report("r", "No change", performer=authors)]
    export = lines(bundle(practitioner, *({"resource": note} for note in notes)))
    assert read_notes(write_files(tmp_path, {"export.ndjson": export})).used("author_id") == [(expected,)] * 2
