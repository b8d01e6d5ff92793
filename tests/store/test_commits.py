"""Folders as Databricks leaves them."""

import json

import pandas as pd
import pytest

from notestat.errors import InputError
from notestat.inputs.tables.notes import open_notes
from notestat.store.location import Location
from notestat.store.stages import Stage

# By part, whether Databricks' Spark reads it.
PARTS = {
    "part-0-tid-1-a.parquet": False,  # replaced by write 3
    "part-0-tid-2-a.parquet": False,  # of a write that failed
    "part-0-tid-3-a.parquet": True,
    "part-0-tid-3-b.parquet": False,  # a second attempt at that task
    "part-1-tid-4-a.parquet": True,  # appended, and its markers since cleared away
}
GOOD = [name for name, is_read in PARTS.items() if is_read]


@pytest.fixture
def folder(tmp_path):
    for name in PARTS:
        pd.DataFrame({"patient_id": [name], "text": ["cough"]}).to_parquet(tmp_path / name)
    for write in "123":
        (tmp_path / f"_started_{write}").touch()
    (tmp_path / "_committed_1").write_text(json.dumps({"added": ["part-0-tid-1-a.parquet"], "removed": []}))
    (tmp_path / "_committed_3").write_text(json.dumps({"added": GOOD[:1], "removed": ["part-0-tid-1-a.parquet"]}))
    return tmp_path


def test_a_stage_has_only_its_committed_parts(folder):
    assert [file.base_name for file in Stage(Location.parse(folder), "", {}).data_files()] == GOOD


@pytest.mark.parametrize("pattern", ["", "*.parquet"])
def test_so_has_a_users_table_and_the_others_are_counted(folder, pattern, spark):
    table = open_notes(folder / pattern, {}, encoding="utf-8")
    assert [name for batch in table.batches({}) for name in batch["patient_id"].to_pylist()] == GOOD
    assert sorted(row.patient_id for row in table.frame(spark).collect()) == GOOD
    assert "3 files that were not read" in table.warnings[0]


def test_a_damaged_marker_is_named(folder):
    (folder / "_committed_3").write_text('{"added": [')
    with pytest.raises(InputError, match="_committed_3 is damaged"):
        open_notes(folder, {}, encoding="utf-8")
