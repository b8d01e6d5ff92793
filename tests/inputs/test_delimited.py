import csv
import gzip
import io

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat import InputError
from notestat.inputs.tables.notes import open_notes

CLEAN = 'patient_id,text\n007,"said ""no"", left\nearly"\n7,ends in \\\nNA,null\n'
ROWS = [("007", 'said "no", left\nearly'), ("7", "ends in \\"), ("NA", "null")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def read(content, name="notes.csv", encoding="utf-8", skipped=None):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        table = open_notes(folder / name, {}, encoding=encoding)
        rows = pa.concat_tables([table.schema.empty_table(), *table.batches({} if skipped is None else skipped)])
        return [(row["patient_id"], row["text"].replace("\r\n", "\n").replace("\r", "\n")) for row in rows.to_pylist()]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("patient_id,text", " Patient ID ,TEXT"),
        CLEAN.replace(",", ";").replace("; left", ", left"),
        CLEAN.replace(",", "\t").replace("\t left", ", left"),
        CLEAN.replace('007,"', '007, "'),
        'Export of "notes,\n\n' + CLEAN,
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content):
    assert read(content) == ROWS


def test_gzip_and_another_encoding(read):
    assert read(gzip.compress(CLEAN.encode()), "notes.csv.gz") == ROWS
    assert read(CLEAN.encode("utf-16"), encoding="utf-16") == ROWS


def test_skipped_lines_are_counted(read):
    skipped = {}
    assert read(f"Title\n{CLEAN}\n,\n{CLEAN}", skipped=skipped) == ROWS * 2
    assert skipped == {"above_header": 1, "blank": 2, "repeated_header": 1}


def test_a_very_long_note(read):
    assert read("patient_id,text\n1," + "word " * 100_000) == [("1", "word " * 100_000)]


@given(st.lists(st.tuples(st.text("0a", min_size=1), st.text('a,;"\n\\\t'))))
def test_what_python_writes_is_read_back(read, rows):
    file = io.StringIO()
    csv.writer(file).writerows([("patient_id", "text"), *rows])
    assert read(file.getvalue()) == rows


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('p1,"fine\nreally"\np2,"SECRET\np3,"SECRET"\n', "starts on line 4 .* unclosed"),
        ('p1,fine\np2,"SECRET\np3,SECRET\n', "starts on line 3 .* unclosed"),
        ('p1,"SECRET" he said\n', "starts on line 2 .* stray quote"),
        ('p1,"fine\nreally"\np2,SECRET, SECRET\n', "Line 4 .* has 3 fields, and the header has 2"),
        ("p1,fine\nSECRET\n", "Line 3 .* has 1 field, and"),
    ],
)
def test_a_broken_row_is_named_by_its_line(read, rows, message):
    with pytest.raises(InputError, match=message) as caught:
        read("patient_id,text\n" + rows)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"patient_id,text\n1,don\x92t\n", "notes.csv", "--encoding"),
        (gzip.compress(CLEAN.encode() * 99)[:-20], "notes.csv.gz", "cut short"),
        (CLEAN, "notes.csv.gz", "not compressed"),
        (CLEAN, "notes.tar.gz", "archive"),
        (CLEAN, "notes.parquet", "cannot be read as Parquet"),
        ("\n", "notes.csv", "is empty"),
        ("patient_id,text,text\n", "notes.csv", "2 columns named 'text'"),
    ],
)
def test_an_unreadable_file_names_the_cause(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@pytest.mark.parametrize(
    ("header", "listed"),
    [
        ("patient_id,Note Body,icd10", "patient_id, Note Body, icd10."),
        ("mrn,body", "mrn, body."),
        ("MRN,Visit Date,Clinical Note", "MRN, Visit Date, Clinical Note."),
        ("pat_key,2019 visits,NoteText", "pat_key, NoteText, and 1 not shown"),
    ],
)
def test_a_missing_column_lists_the_header(read, header, listed):
    with pytest.raises(InputError, match=f"has no column .* Its columns are {listed}"):
        read(header + "\n")


@pytest.mark.parametrize(
    "row",
    [
        "p17,Zelda has gout",
        "Zelda,has gout",
        '17,"Zelda\ntext\n"',
        "p17,Zelda",
        "pt_17,Zelda",
        "Zelda,gout",
        "David,Patient has gout",
        "pt_smith,123456,opioid",
        "p1700,text,Zelda has gout",
    ],
)
def test_a_first_row_of_data_is_not_shown(read, row):
    with pytest.raises(InputError, match="not shown") as caught:
        read(row + "\n")
    assert not {"Zelda", "gout", "p17", "pt_17", "David", "pt_smith", "opioid", "p1700"} & set(
        str(caught.value).replace(",", " ").replace(".", " ").split()
    )
