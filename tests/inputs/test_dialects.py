"""Tables as other programs write them: other quoting, keys that come late, and folders that Spark would skip."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat import InputError
from notestat.inputs.tables.notes import open_notes
from tests.inputs.reading import read_notes, write_files


def as_spark_writes(cell):
    if not set(cell) & set('",\n'):
        return cell
    return '"' + cell.replace("\\", "\\\\").replace('"', '\\"') + '"'


@given(texts=st.lists(st.text('a,"\n\\', min_size=1).filter(lambda text: "\\\\" not in text), min_size=1))
def test_quotes_after_a_backslash(tmp_path_factory, texts):
    rows = "".join(f"p,{as_spark_writes(text)}\n" for text in texts)
    folder = write_files(tmp_path_factory.mktemp("f"), {"part-0.csv": "patient_id,text\n" + rows, "_SUCCESS": ""})
    assert read_notes(folder, quoting="backslash").cells("text") == [(text,) for text in texts]


@pytest.mark.parametrize("row", [r'p,"Says \"no\"."', r'p,"5\", tall"', 'p,"No" she said'])
def test_other_quoting_is_refused_with_the_flag_that_reads_it(tmp_path, row):
    with pytest.raises(InputError, match=r"--quoting backslash.*--quoting none"):
        read_notes(write_files(tmp_path, {"n.csv": f"patient_id,text\n{row}\n"}))


def test_unquoted_rows_that_happen_to_be_one_quoted_row_give_a_warning(tmp_path):
    write_files(tmp_path, {"n.tsv": 'patient_id\ttext\n1\t"I feel faint\n2\tHeight 5\' 9"\n'})
    assert "give --quoting none" in read_notes(tmp_path).warnings[0]
    assert read_notes(tmp_path, quoting="none").cells("text") == [('"I feel faint',), ("Height 5' 9\"",)]


def test_a_table_whose_header_is_in_quotes_has_quotes(tmp_path):
    write_files(tmp_path, {"n.tsv": '"patient_id"\t"text"\n"1"\t"a\nb"\n'})
    found = read_notes(tmp_path, quoting="none")
    assert (found.cells("patient_id", "text"), found.warnings) == ([("1", "a\nb")], [])


def test_a_json_key_that_comes_late(tmp_path):
    early = [{"patient_id": 1, "text": 'a "date": b', "x": {"date": 1}}] * 1500
    late = {"patient_id": 2, "text": "b", "Note Type": "Consult", "DATE": "2020-01-02", "ward": "3"}
    files = {"0.jsonl": json.dumps(early[0]), "1.jsonl": "\n".join(map(json.dumps, [*early, late]))}
    found = read_notes(write_files(tmp_path, files))
    assert found.cells("date", "note_type") == [("", "")] * 1501 + [("2020-01-02", "Consult")]
    assert "a key that no early record has, and that is not used: 1." in found.warnings[0]


@pytest.mark.parametrize("subfolder", ["_late", "2021/_more", "_metadata_2021", "_started_late"])
def test_a_subfolder_that_spark_would_skip_is_read_by_the_driver(tmp_path, subfolder):
    for place, patient_id in {".": "1", subfolder: "2", "_temporary/0": "unfinished"}.items():
        (tmp_path / place).mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"patient_id": [patient_id], "text": "a"}).to_parquet(tmp_path / place / "part.parquet")
    assert open_notes(tmp_path, {}, encoding="utf-8").frame is None
    assert sorted(read_notes(tmp_path).cells("patient_id")) == [("1",), ("2",)]
