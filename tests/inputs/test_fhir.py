"""FHIR as servers and Synthea write it: Bundles, reports, versions, deletions and damage."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat import InputError
from notestat.inputs.formats.fhir import json_values
from tests.inputs.reading import read_diagnoses, read_notes, write_files


def attached(text, kind="text/plain"):
    content = text.encode() if isinstance(text, str) else text
    return {"contentType": kind, "data": base64.b64encode(content).decode()}


def document(name, text="gout", patient="Patient/a", **more):
    attachments = text if isinstance(text, list) else [attached(text)]
    content = [{"attachment": attachment} for attachment in attachments]
    return {
        "resourceType": "DocumentReference",
        "id": name,
        "subject": {"reference": patient},
        "content": content,
    } | more


def report(name, text, patient="Patient/a", **more):
    about = {"resourceType": "DiagnosticReport", "id": name, "subject": {"reference": patient}}
    return about | {"presentedForm": [attached(text)]} | more


def condition(name, status="confirmed", **more):
    about = {"resourceType": "Condition", "id": name, "subject": {"reference": "Patient/a"}}
    return about | {"verificationStatus": {"coding": [{"code": status}]}, "code": {"coding": [{"code": "E11"}]}} | more


def bundle(*entries, **more):
    return {"resourceType": "Bundle", **more, "entry": list(entries)}


def deletion(url):
    return {"request": {"method": "DELETE", "url": url}}


def lines(*resources):
    return "".join(json.dumps(resource) + "\n" for resource in resources)


def updated(time):
    return {"meta": {"lastUpdated": time}}


@pytest.fixture
def read(tmp_path):
    return lambda *resources: read_notes(write_files(tmp_path, {"export.ndjson": lines(*resources)}))


VISIT = bundle(
    {"resource": document("1", "first", "urn:uuid:x")},
    {"fullUrl": "urn:uuid:x", "resource": {"resourceType": "Patient", "id": "007"}},
    {"fullUrl": "urn:uuid:g", "resource": {"resourceType": "Group"}},
    {"resource": document("2", "of a group", "urn:uuid:g")},
    {"resource": bundle({"resource": document("3", "nested", "urn:uuid:y")})},
    total=12345,
)


@pytest.mark.parametrize(
    "written",
    [
        json.dumps(VISIT),
        json.dumps(VISIT, indent=2),
        json.dumps(VISIT, indent="\t", sort_keys=True),
        "\ufeff\r\n" + json.dumps(VISIT, indent=1).replace("\n", "\r\n"),
        json.dumps([VISIT]),
    ],
    ids=["compact", "indented", "sorted", "windows", "array"],
)
@pytest.mark.parametrize("chunk", [8, 1 << 20])
def test_a_bundle_however_it_is_written(tmp_path, monkeypatch, written, chunk):
    monkeypatch.setattr(json_values, "_CHUNK", chunk)
    monkeypatch.setattr(json_values, "_LOOKAHEAD", 8)
    found = read_notes(write_files(tmp_path, {"visit.json": written, "about.json": '{\n"tool": "x"}'}))
    assert found.cells("patient_id", "text", "left_out") == [
        ("007", "first", ""),
        ("", "", "no_patient"),
        ("y", "nested", ""),
    ]


def test_bundles_may_each_number_their_own_resources(tmp_path):
    def of(patient):
        named = {"fullUrl": "urn:uuid:me", "resource": {"resourceType": "Patient", "id": patient}}
        return bundle(named, {"resource": document("1", patient, "urn:uuid:me")})

    found = read_notes(write_files(tmp_path, {"all.ndjson": lines(of("a"), of("b")), "c.json": lines(of("c"))}))
    assert found.used("patient_id", "text") == [("a", "a"), ("b", "b"), ("c", "c")]


def test_a_file_of_mixed_resources_is_read_beside_those_of_one_type(tmp_path):
    patients = [{"resourceType": "Patient"}] * 200
    files = {"DocumentReference.ndjson": lines(document("1")), "more.ndjson": lines(*patients, document("2"))}
    assert read_notes(write_files(tmp_path, files)).used("note_id") == [("1",), ("2",)]


@given(order=st.permutations(range(9)))
def test_only_the_latest_version_counts_in_any_order(tmp_path_factory, order):
    resources = [
        document("same", "twice"),
        document("same", "twice"),
        document("zones", "old", **updated("2024-01-01T10:00:00+02:00")),
        document("zones", "moved", "Patient/b", **updated("2024-01-01T09:00:00.5Z")),
        document("numbers", "old", meta={"versionId": "9"}),
        document("numbers", "tenth", meta={"versionId": "10"}),
        document("wrong", "old"),
        document("wrong", "old", status="entered-in-error"),
        document(None, "no id"),
    ]
    folder = write_files(tmp_path_factory.mktemp("f"), {"n.ndjson": lines(*(resources[at] for at in order))})
    found = read_notes(folder)
    assert sorted(found.used("text")) == [("moved",), ("no id",), ("tenth",), ("twice",)]
    reasons = sorted(reason for (reason,) in found.cells("left_out") if reason)
    assert reasons == ["marked_error", "repeated_resource", "replaced", "replaced", "replaced"]
    assert not found.warnings


def test_versions_that_nothing_orders_give_a_warning(read):
    found = read(document("1", "one"), document("1", "other"))
    assert found.used("text") == [("other",)]
    assert "no meta.lastUpdated or versionId to order them: 1." in found.warnings[0]


def test_deletions(tmp_path):
    def replaces(name):
        return [{"code": "replaces", "target": {"reference": f"DocumentReference/{name}"}}]

    resources = [
        document("gone", relatesTo=replaces("kept")),
        document("kept", relatesTo=replaces("earlier")),
        document("earlier"),
        document("restored", **updated("2024-06-01T00:00:00Z")),
        document("of a merged patient", patient="Patient/b"),
    ]
    urls = ["https://x.example/r4/DocumentReference/gone", "Condition/kept", "DocumentReference/restored", "Patient/b"]
    deleted = bundle(*map(deletion, [*urls, "DocumentReference?identifier=1"]), **updated("2024-03-01T00:00:00Z"))
    files = {"DocumentReference.ndjson": lines(*resources), "deleted/Bundle.ndjson": lines(deleted)}
    found = read_notes(write_files(tmp_path, files))
    assert found.cells("left_out") == [("deleted",), ("",), ("replaced",), ("",), ("deleted",)]
    assert "deletions that name a search and not an id: 1." in found.warnings[0]


def test_a_report_counts_unless_a_document_has_its_text(read):
    found = read(
        report("1", "No  change.\r\n", effectiveDateTime="2020-01-01", code={"text": "X-ray"}),
        report("2", "No change.", effectiveDateTime="2021-01-01"),
        report("3", "No change.", "Patient/b", issued="2022-01-01T00:00:00Z"),
        {"resourceType": "DiagnosticReport", "id": "potassium"},
        document("1", [attached("<p>No change.</p>", "text/html")], date="2021-01-01T08:00:00Z"),
    )
    assert found.cells("note_id", "date", "note_type", "left_out") == [
        ("DiagnosticReport/1", "2020-01-01", "X-ray", ""),
        ("DiagnosticReport/2", "2021-01-01", "", "repeats_document"),
        ("DiagnosticReport/3", "2022-01-01T00:00:00Z", "", ""),
        ("1", "2021-01-01T08:00:00Z", "", ""),
    ]
    assert found.skipped["no_presented_form"] == 1


def test_xml_is_read_only_if_it_is_xhtml(read):
    page = '<?xml version="1.0" encoding="ISO-8859-1"?><!-- <a> --><html><body>Ménière</body></html>'
    found = read(
        document("1", [attached(page.encode("latin-1"), "Text/XML")]),
        document("2", [attached("<scan><html>JVBERi0</html></scan>", "application/xml")]),
    )
    assert found.cells("text", "left_out") == [(page, ""), ("", "not_text")]


def test_a_note_is_dated_by_the_care(read):
    found = read(document("1", date="2024-05-05T00:00:00Z", context={"period": {"start": "2015-02-03"}}))
    assert found.cells("date") == [("2015-02-03",)]


def test_a_note_of_no_patient_is_counted(read, tmp_path):
    subjects = [None, {"reference": "Group/1"}, {"reference": "#p"}, {"reference": "urn:uuid:1", "type": "Device"}]
    found = read(document("a"), *(document(str(at), subject=subject) for at, subject in enumerate(subjects)))
    assert found.cells("left_out") == [("",)] + [("no_patient",)] * 4
    assert len(read_notes(tmp_path, {"patient_id": "note_id"}).used("text")) == 5


def test_damaged_notes_are_counted(read):
    found = read(
        document("1", [{"data": "cut!"}]),
        document("2", [attached(b"\x92")]),
        document("3", [attached("x", "text/plain; charset=unknown")]),
        document("4", content="none"),
        document("5", [{"data": "cut!"}, attached("<p>whole</p>", "text/html")]),
    )
    assert found.cells("text", "left_out") == [("", "damaged")] * 4 + [("<p>whole</p>", "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines(document("a"), *(document(str(n), [{"data": "SECRET!"}]) for n in range(100))), "100 of 101 notes"),
        (lines(document("a"), *(document(str(n), [attached(b"SECRET\x92")]) for n in range(2))), "--encoding"),
        (json.dumps(VISIT, indent=1)[:-30], "not whole JSON"),
        (json.dumps(bundle({"resource": document("a")}, "SECRET"), indent=1), "not a Bundle"),
        (json.dumps(VISIT, indent=1)[:-1] + ', "x":' + "[" * 100_000, "nests over 100"),
    ],
    ids=["base64", "encoding", "cut", "entry", "deep"],
)
def test_an_export_that_is_wholly_wrong_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read_notes(write_files(tmp_path, {"SECRET.json": content}))
    assert "SECRET" not in str(caught.value).replace(str(tmp_path), "")


def test_conditions(tmp_path):
    conditions = [
        condition("1", recordedDate="2020", encounter={"reference": "Encounter/e"}),
        condition("2", encounter={"reference": "Encounter/e"}),
        condition("3", "provisional"),
        condition("4", **updated("2020-01-01T00:00:00Z")),
        condition("4", "refuted", **updated("2021-01-01T00:00:00Z")),
        condition("5"),
        condition("6", subject={"reference": "Group/1"}),
    ]
    files = {
        "Condition.ndjson": lines(*conditions),
        "Encounter.ndjson": lines({"resourceType": "Encounter", "id": "e", "period": {"start": "2019-04-05"}}),
        "deleted/1.ndjson": lines(bundle(deletion("Condition/5"))),
    }
    found = read_diagnoses(write_files(tmp_path, files))
    assert found.used("date") == [("2020-01-01",), ("2019-04-05",)]
    assert found.cells("left_out")[2:] == [("unconfirmed",), ("replaced",), ("refuted",), ("deleted",), ("no_patient",)]
