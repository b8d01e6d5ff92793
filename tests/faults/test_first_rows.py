"""A first row can be a patient's data. No reader may quote it, while real headers are still listed."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from notestat import InputError
from notestat.inputs.tables.diagnoses import open_admissions, open_diagnoses
from notestat.inputs.tables.notes import open_notes
from notestat.store.location import Location

NAMES = ["Ottoline Marsh", "Marsh", "MARSH", "Pat", "marsh17", "S0000017"]
FINDINGS = ["HIV positive", "HIV", "Syphilis", "Seen today for HIV, and doing well"]
HEADER_WORDS = ["Clinical Note", "clinical_note", "text", "Patient", "date", "MRN", "Patient ID", "note", "code"]


def as_csv(folder, row):
    pd.DataFrame([row, row]).to_csv(folder / "t.csv", header=False, index=False)
    return folder / "t.csv"


def as_frame(folder, row):
    return pd.read_csv(as_csv(folder, row))


def as_parquet(folder, row):
    as_frame(folder, row).to_parquet(folder / "t.parquet")
    return folder / "t.parquet"


def as_json_keys(folder, row):
    (folder / "t.jsonl").write_text(2 * (json.dumps(dict.fromkeys(row, "x")) + "\n"))
    return folder / "t.jsonl"


def as_workbook(folder, row):
    book = Workbook()
    book.active.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def refusal(open_table, *arguments, **options):
    with pytest.raises(InputError) as caught:
        open_table(*arguments, encoding="utf-8", master=None, **options)
    return str(caught.value)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rows")


@pytest.mark.parametrize("write", [as_csv, as_frame, as_parquet, as_json_keys, as_workbook])
@given(st.sampled_from(NAMES), st.sampled_from(HEADER_WORDS), st.sampled_from(FINDINGS))
def test_no_reader_quotes_a_row_of_data(folder, write, name, header_word, finding):
    table = write(folder, [name, header_word, finding])
    for message in [
        refusal(open_notes, table, {}),
        refusal(open_diagnoses, table, {}),
        refusal(open_admissions, table),
    ]:
        message = message.replace("Patient", "")
        assert name not in message
        assert finding not in message


def test_naming_one_of_its_cells_does_not_make_a_row_a_header(tmp_path):
    table = as_csv(tmp_path, ["Ottoline Marsh", "Clinical Note", "HIV positive"])
    assert "Clinical Note, and 2 not shown" in refusal(open_notes, table, {"text": "Clinical Note"})


def test_a_doubled_cell_of_data_is_not_quoted(tmp_path):
    assert "Marsh" not in refusal(open_notes, as_csv(tmp_path, ["Marsh", "Marsh", "text", "text"]), {})


def test_a_key_that_one_record_has_is_counted_and_not_shown(tmp_path):
    records = [{"patient_id": 1, "text": "a", "ward": "b", name: "c"} for name in ("Marsh", "Quorvax", "Zelda")]
    (tmp_path / "n.jsonl").write_text("\n".join(map(json.dumps, records)))
    table = open_notes(tmp_path / "n.jsonl", {}, encoding="utf-8")
    assert (table.unused_columns, table.n_unused_columns) == (("ward",), 4)


def test_a_folder_that_cannot_be_listed_is_not_named(tmp_path, monkeypatch):
    def closed(_):
        raise PermissionError("Cannot list directory 'Ottoline Marsh'")

    monkeypatch.setattr(Location, "matches", closed)
    assert refusal(open_notes, tmp_path, {}).startswith(f"{tmp_path} cannot be listed. It, or a folder within it")


@pytest.mark.parametrize(
    ("write", "header"),
    [
        (as_csv, ["patient_id", "freitext", "ward"]),
        (as_csv, ["Patient ID", "Progress Note", "Visit Date"]),
        (as_csv, ["PAT_MRN_ID", "NOTE_BODY", "SIGNING_CLINICIAN"]),
        (as_json_keys, ["docId", "freitext"]),
        (as_frame, ["who", "body", "ward"]),
        (as_parquet, ["who", "body", "ward"]),
    ],
)
def test_a_real_header_is_listed(tmp_path, write, header):
    assert f"Its columns are {', '.join(header)}." in refusal(open_notes, write(tmp_path, header), {})


@pytest.mark.parametrize("write", [as_csv, as_frame, as_parquet, as_json_keys])
def test_the_columns_that_are_not_read_are_named_or_counted(tmp_path, write):
    header = ["patient_id", "Ward", "text", "Signed by", "S0012345"]
    table = open_notes(write(tmp_path, header), {}, encoding="utf-8")
    assert (table.unused_columns, table.n_unused_columns) == (("Ward", "Signed by"), 3)


def test_the_unused_columns_of_every_part_count(tmp_path):
    (tmp_path / "a.csv").write_text("patient_id,text,ward,\n")
    (tmp_path / "b.csv").write_text("patient_id,text,ward,split\n")
    table = open_notes(tmp_path, {}, encoding="utf-8")
    assert (table.unused_columns, table.n_unused_columns) == (("ward", "split"), 2)
    assert table.has_column("Split")
    assert not table.has_column("fold")
