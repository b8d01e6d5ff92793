"""JSON lines, FHIR, workbooks and folders, as the driver reads them."""

import gzip
import json

import pyarrow as pa
import pytest
from openpyxl import Workbook

from notestat import InputError
from notestat.inputs.formats import text_files
from notestat.inputs.tables.diagnoses import open_diagnoses
from notestat.inputs.tables.notes import open_notes
from tests.exports import attachment

DOCUMENT = {"resourceType": "DocumentReference", "id": "n", "subject": {"reference": "Patient/007"}}


def rows_of(table, *columns):
    return [tuple(row[name] for name in columns) for row in pa.concat_tables(table.batches({})).to_pylist()]


@pytest.fixture
def read(tmp_path):
    def read(files, given=None, columns=("patient_id", "text")):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return rows_of(open_notes(tmp_path / (given or name), {}, encoding="utf-8", also={"date": None}), *columns)

    return read


def test_json_numbers_keep_their_digits_and_keys_may_be_missing(read):
    lines = '\ufeff{"patient_id": 9007199254740993}\r\n\r\n{"Patient_ID": 7.0, "text": "a"}\n{"patient_id": "007"}'
    assert read({"n.jsonl": lines}) == [("9007199254740993", ""), ("7", "a"), ("007", "")]


def nested(depth):
    return '{"patient_id": 1, "text": "[SECRET", "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def test_json_may_nest_a_hundred_deep(read):
    assert read({"n.jsonl": nested(100)}) == [("1", "[SECRET")]


@pytest.mark.parametrize(
    ("files", "given", "message"),
    [
        ({"n.jsonl": nested(101)}, None, "Line 1 .* nests over 100"),
        ({"n.jsonl": nested(100_000)}, None, "nests over 100"),
        ({"n.jsonl": '{"patient_id": 1, "text": "a"}\n{"text": "SECRET'}, None, "Line 2 .* not one whole JSON"),
        ({"n.json": '[{"patient_id": 1, "text": "SECRET"}]'}, None, "a single array"),
        ({"n.jsonl": '{"patient_id": 1, "text": ["SECRET"]}'}, None, "a list or an object as its 'text'"),
        ({"n.jsonl": '{"patient_id": 1, "text": "SECRET\\ud83d"}'}, None, "half of a Unicode character"),
        ({"n.ndjson": json.dumps(DOCUMENT | {"content": [{"attachment": {"data": "SECRET!"}}]})}, None, "not base64"),
        ({"n.ndjson": json.dumps(DOCUMENT | {"content": "SECRET"})}, None, "not a DocumentReference of FHIR R4"),
        ({"n.ndjson": '{"resourceType": "Patient"}'}, None, "holds no DocumentReference"),
        ({"n.xlsx": ""}, None, "Excel cuts a cell"),
        ({"SECRET.csv": "patient_id,text\n", "b.parquet": ""}, ".", "several kinds: 1 CSV, 1 Parquet"),
        ({"a.csv": "patient_id,text\n", "b SECRET.csv": 'patient_id,text\n1,"'}, ".", "file 2 of 2"),
        ({"a.csv": "patient_id,text\n", "b.csv": "person_id,note_text\n"}, "*.csv", "other columns than the first"),
        ({"SECRET.txt": "a", "p/b.txt": "b"}, ".", "lie in no subfolder"),
        ({"SECRET/a.txt": b"\x92"}, ".", "--encoding"),
        ({"a.csv": ""}, "*.tsv", "There is no file"),
    ],
)
def test_what_cannot_be_read_names_the_cause_and_no_patient(read, files, given, message):
    with pytest.raises(InputError, match=message) as caught:
        read(files, given)
    assert "SECRET" not in str(caught.value)


def test_a_compressed_file_with_no_line_break_is_refused_before_it_fills_the_memory(read, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_LINE_LENGTH", 1000)
    with pytest.raises(InputError, match=r"Line 2 .* is over 20 MB"):
        read({"n.csv.gz": gzip.compress(b"patient_id,text\n" + b"a" * 10**6)})


@pytest.mark.parametrize("subject", ["Patient/007", "urn:uuid:007", "https://example.org/r4/Patient/007/_history/2"])
def test_a_fhir_note_in_its_own_charset_with_a_partial_date(read, subject):
    content = [attachment("Ménière", "text/plain; charset=ISO-8859-1", "latin-1")]
    document = DOCUMENT | {"subject": {"reference": subject}, "date": "2020-03", "content": content}
    found = read({"n.ndjson": json.dumps(document)}, columns=("patient_id", "date", "text"))
    assert found == [("007", "2020-03-01", "Ménière")]


def test_a_workbook_keeps_the_zeros_that_it_shows(tmp_path):
    book = Workbook()
    for row in [["Diagnoses"], [], ["MRN", "ICD code"], [7, 250], ["7", "E11"]]:
        book.active.append(row)
    book.active["A4"].number_format, book.active["B4"].number_format = "000", "0.00"
    book.save(tmp_path / "dx.xlsx")
    table = open_diagnoses(tmp_path / "dx.xlsx", {}, encoding="utf-8", master=None)
    assert rows_of(table, "patient_id", "code") == [("007", "250.00"), ("7", "E11")]


@pytest.mark.parametrize(
    "text", ["007\tE11\n7\ti10\n", "Title\n\n007;E11;\r\n7;i10;\r\n", "Patient,DX\n007,E11\n7,i10"]
)
def test_plain_diagnoses_with_or_without_a_header(tmp_path, text):
    (tmp_path / "dx.txt").write_text(text)
    table = open_diagnoses(tmp_path / "dx.txt", {}, encoding="utf-8", master=None)
    assert rows_of(table, "patient_id", "code") == [("007", "E11"), ("7", "i10")]
