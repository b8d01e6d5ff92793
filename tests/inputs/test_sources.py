"""Every kind of source, through Spark, to the same rows."""

from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from notestat import InputError
from notestat.inputs.staged import stage_table
from notestat.inputs.tables.assembly import assemble
from notestat.inputs.tables.cohort import group_labels, open_cohort, select_cohort
from notestat.inputs.tables.notes import open_notes
from notestat.runs.progress import Progress
from notestat.schema import CASE, CONTROL
from notestat.store.location import Location
from notestat.store.stages import Stages

NOTES = pd.DataFrame({"patient_id": ["007", "7", "NA"], "text": ["null", None, "a\nb"]})
ROWS = {("007", "null"), ("7", None), ("NA", "a\nb")}


def opened(given, **named):
    return open_notes(given, named, encoding="utf-8")


@pytest.fixture
def staged(spark, tmp_path):
    stages = Stages(Location.parse(tmp_path / "work"), Progress(quiet=True))
    return lambda table: stage_table(table, stages, "table").frame(spark)


@pytest.fixture
def read(staged):
    def read(given, **columns):
        table = opened(given, **columns)
        return set(map(tuple, assemble(staged(table), table).select("patient_id", "text").collect()))

    return read


@pytest.mark.parametrize("name", ["notes.parquet", "my [1] {a,b} 100% *.parquet", "_notes.parquet", "12:30.parquet"])
def test_parquet_under_any_name(read, tmp_path, name):
    # pandas' nanosecond dates are a type that Spark refuses.
    NOTES.assign(date=pd.Timestamp("2020-01-01").as_unit("ns")).to_parquet(tmp_path / name)
    assert read(tmp_path / name) == read((tmp_path / name).as_uri()) == ROWS


def test_a_folder_partitioned_by_patient_keeps_its_ids(read, tmp_path):
    NOTES.to_parquet(tmp_path / "notes", partition_cols=["patient_id"])
    assert read(tmp_path / "notes") == ROWS


@pytest.mark.parametrize("subfolder", ["2024", "year=2024"])
def test_no_part_of_a_folder_is_passed_over(read, tmp_path, subfolder):
    (tmp_path / "notes" / subfolder).mkdir(parents=True)
    NOTES[:1].to_parquet(tmp_path / "notes/a.parquet")
    NOTES[1:].to_parquet(tmp_path / "notes" / subfolder / "b.parquet")
    assert read(tmp_path / "notes") == ROWS


def test_a_folder_that_is_not_one_plain_table_is_refused(tmp_path):
    NOTES.to_parquet(tmp_path / "a.parquet")
    NOTES.rename(columns={"text": "body"}).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(InputError, match=r"Some parts .* have no column 'text'"):
        opened(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta"):
        opened(tmp_path)


def test_dataframes(read, spark):
    assert read(NOTES) == read(NOTES.set_index("patient_id")) == read(NOTES.astype("category")) == ROWS
    assert read(spark.createDataFrame(list(ROWS), ["a.b`", "Text"]), patient_id="a.b`") == ROWS


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (pa.array([7, 2**62]), {"7", str(2**62)}),
        (pa.array([7, 2**63], pa.uint64()), {"7", str(2**63)}),
        (pa.array([7.0, 1e15]), {"7", "1000000000000000"}),
        (pa.array([Decimal("7.00"), Decimal("8.00")]), {"7", "8"}),
        (pa.array([" 7", "7\t"]).dictionary_encode(), {"7"}),
        (pa.array([" ", None]), {None}),
        (pa.array([float("nan"), 7.5]), {None}),
        (pa.array([2.0**53, float("inf")]), {None}),
    ],
)
def test_ids_become_text_or_are_missing(read, tmp_path, ids, expected):
    pq.write_table(pa.table({"patient_id": ids, "text": ["a", "b"]}), tmp_path / "notes.parquet")
    assert {row[0] for row in read(tmp_path / "notes.parquet")} == expected


def test_a_pandas_column_of_mixed_types(read):
    mixed = pd.DataFrame({"patient_id": [7, "a"], "text": ["b", float("nan")]})
    assert read(mixed) == {("7", "b"), ("a", None)}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (NOTES.assign(text=1.5), "holds no text"),
        (NOTES.assign(text=[["a"]] * 3), "holds dates, lists or records"),
        (NOTES.assign(text=b"SECRET\x92"), "not Unicode text"),
        (["SECRET"], "A list was given"),
        ("no-such.csv", "There is no file 'no-such.csv'"),
    ],
)
def test_what_is_not_a_table_of_notes_is_refused(given, message):
    with pytest.raises(InputError, match=message) as caught:
        opened(given)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    "labels", [[1, 0, 0], [1.0, 0.0, 0.0], [True, False, False], [" Yes", "NO", "no"], ["case", "Control", "0"]]
)
def test_labels_as_people_write_them(staged, labels):
    notes = opened(NOTES.rename(columns={"patient_id": "mrn"}), patient_id="mrn")
    table = open_cohort(pd.DataFrame({"MRN": [1, 2, 3], "dx": labels}), notes=notes, label_col="dx", encoding="utf-8")
    written = pd.Series(dict(select_cohort(staged(table), table).collect()))
    groups = written.map(group_labels(written.value_counts(), table, None))
    assert groups.to_dict() == {"1": CASE, "2": CONTROL, "3": CONTROL}
