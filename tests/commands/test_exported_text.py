"""What an export does to text, from the table to the tokens and to `inspect`."""

import shlex

import pandas as pd
import pytest

import notestat
from notestat.cli import main

pytestmark = pytest.mark.usefixtures("spark")

# A note as it was exported, and its words.
NOTES = [
    ("NULL", ""),
    (" null ", ""),
    (r"\N", ""),
    ("None", "none"),
    ("Null cell adenoma", "null cell adenoma"),
    (r"Findings:\r\nnodule\n\tno mass", "findings nodule no mass"),
    (r"gout\nno rash, see x\\new", "gout no rash see x new"),
    (r"gout\nanaemia", "gout anaemia"),  # doubtful, so it follows the others
    (r"{\\rtf1 no\\par\ngout}", "no gout"),
    (r"Liver\.br\no mass", "liver no mass"),
    (r"{\rtf1 no\tab gout \u8804100\par}", "no gout"),
    ("pain\\tenderness\nleft knee", "pain tenderness left knee"),
    (r"see D:\Scans\new", "see d scans new"),
    ("Zorbex_x000D_wonâ€™t", None),
]


def table_of(texts):
    return pd.DataFrame({"patient_id": [f"p{number:02}" for number in range(len(texts))], "text": texts})


def test_escapes_and_null_are_read_and_counted(tmp_path):
    (tmp_path / "stop.txt").write_text("the")
    notes = table_of([text for text, _ in NOTES])
    result = notestat.tokenize(notes, vocab_size=0, min_patients=1, stem=False, stop_words=tmp_path / "stop.txt")

    tokens = pd.read_parquet(f"{result.folder}/private/tokens.parquet").sort_values("patient_id").tokens
    assert [" ".join(note) for note in tokens][:-1] == [words for _, words in NOTES][:-1]
    counts = result.record["counts"]
    assert counts["notes"]["left_out"]["empty"] == 3
    assert counts["copies"]["shared"] == 0
    troubles = {"null_text": 3, "escaped_breaks": 4, "excel_escapes": 1, "hl7_escapes": 1, "rtf_malformed": 1}
    assert counts["text"] == troubles | {"garbled": 1}
    assert "3 notes with NULL for a text" in result.summary()
    assert "1 note has garbled characters" in result.summary()


def test_inspect_names_each_trouble_and_its_next_command_settles_the_doubt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [r"zorbex\nanaemia", r"zorbex\nasthma", r"gout r\t diet", "<p>zorbex <never> wonâ€™t</p>", "<p> </p>"]
    table_of(texts).to_csv("notes.csv", index=False)
    result = notestat.inspect("notes.csv")

    assert result.record["counts"]["text"] == {"doubtful_backslashes": 3, "bracketed_words": 1, "garbled": 1}
    assert result.record["counts"]["notes"]["left_out"] == {"empty": 1}
    assert "1 note with words in angle brackets" in result.summary()
    assert "zorbex" not in result.summary() + str(result.record)
    assert result.summary().endswith("notestat pmi notes.csv --backslashes escapes --out runs/pmi")

    main(shlex.split(result.record["next"])[1:])
    record = notestat.load("runs/pmi").record
    assert record["counts"]["text"] == {"escaped_breaks": 3, "bracketed_words": 1, "garbled": 1}
    assert not [warning for warning in record["warnings"] if "backslash" in warning]
