"""The command in a process of its own, on a Spark that it starts."""

import psutil
import pytest

import notestat
from tests.processes import BIN, assert_same_tables, listening, run


@pytest.mark.usefixtures("spark")
def test_it_is_quiet_and_leaves_nothing_behind(synthetic, tmp_path):
    arguments = [synthetic.notes, "--cohort", synthetic.cohort, "--anchor", "diabetes", "--out", "run"]
    done = run(BIN / "notestat", "pmi", *arguments, cwd=tmp_path)
    assert_same_tables(tmp_path / "run", notestat.pmi(synthetic.notes, cohort=synthetic.cohort, anchor="diabetes"))
    steps = {
        "Starting Spark",
        "Checking the notes",
        "Tokenizing",
        "Counting words",
        "Measuring the records",
        "Estimating pairs",
        "Testing words",
        "Finding spellings",
        "Drawing the report",
    }
    assert {line.split(":")[0] for line in done.stderr.splitlines()} == steps
    assert "PMI with standard errors" in done.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.usefixtures("spark")
def test_it_listens_on_loopback_alone():
    assert {address for address, _ in listening(psutil.Process())} == {"127.0.0.1"}
