import shlex

import pandas as pd
import pytest

import notestat
from notestat.cli import main

pytestmark = pytest.mark.usefixtures("spark")


def test_the_unused_columns_are_listed_and_the_next_command_runs_without_a_warning(notes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notes = notes[:60].rename(columns={"patient_id": "who", "date": "sent", "note_type": "-kind"})
    notes.assign(ward="a", S0000017="b").to_csv("my notes.csv", index=False)
    result = notestat.inspect(
        "my notes.csv", patient_col="who", date_col="sent", type_col="-kind", note_type="progress"
    )

    assert "Not used  column ward; 1 column whose name could be data" in result.summary()
    assert "S0000017" not in result.summary() + str(result.record)
    main(shlex.split(result.record["next"])[1:])
    record = notestat.load("runs/pmi").record
    assert record["counts"]["notes"]["used"] == (notes["-kind"] == "progress").sum()
    assert not [warning for warning in record["warnings"] if "no effect" in warning]


def test_dates_that_cannot_be_read_give_a_warning():
    result = notestat.inspect(pd.DataFrame({"patient_id": [1, 2], "text": ["a", "b"], "date": "03/04/2021"}))
    assert result.record["dates"] is None
    assert "--date-order" in result.summary()
    assert result.record["next"] == "notestat.pmi(notes)"
