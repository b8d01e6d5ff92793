"""Where a stage relies on Spark's order of rows, or on a file being committed, it checks."""

from itertools import pairwise
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyspark.sql import functions as F

import notestat
from notestat.errors import InputError, RunError
from notestat.spark.stages import contexts, records, scores
from notestat.spark.transfer import driver, parquet
from notestat.spark.transfer.batches import whole_groups
from notestat.spark.transfer.packing import one_row
from notestat.spark.transfer.spill_files import PIECES, write_spill_files
from notestat.store.location import Location
from notestat.store.stages import Stage

OUT_OF_ORDER = "out of the order that was asked for"
keys = st.lists(st.none() | st.sampled_from(["", "B", "a", "ab", "é", "\uffff", "\U00010000"]), max_size=8)
cuts = st.lists(st.integers(0, 8), max_size=4)


def in_batches(keys, cuts):
    rows = pa.record_batch({"key": pa.array(keys, pa.string())})
    return [rows[start:stop] for start, stop in pairwise([0, *sorted(cuts), 99])]


def stage_of(folder, *parts):
    folder.mkdir(parents=True, exist_ok=True)
    for number, part in enumerate(parts):
        pq.write_table(pa.table(part), folder / f"part-{number:05}-{uuid4()}-c000.snappy.parquet")
    return Stage(Location.parse(folder), "", {})


@given(keys, cuts, st.booleans())
def test_sorted_keys_pass_with_nulls_at_either_end(keys, cuts, nulls_first):
    values = sorted((key for key in keys if key is not None), key=str.encode)
    nulls = [key for key in keys if key is None]
    keys = nulls + values if nulls_first else values + nulls
    tables = [table["key"].to_pylist() for table in whole_groups(in_batches(keys, cuts), "key", 0)]
    assert [key for table in tables for key in table] == keys
    assert sum(len(set(table)) for table in tables) == len(set(keys))


@pytest.mark.parametrize("keys", [["a", "b", "a"], ["b", "a", "b"], ["a", None, "a"], [None, "a", None]])
@pytest.mark.parametrize("cuts", [[], [1], [2], [1, 1, 2]])
def test_a_key_that_comes_back_is_refused(keys, cuts):
    with pytest.raises(RunError, match=OUT_OF_ORDER):
        list(whole_groups(in_batches(keys, cuts), "key", 0))


@pytest.mark.parametrize("rows_a_batch", [1, 9])
@pytest.mark.parametrize(
    "pieces",
    [
        [(0, "a", 0), (1, "a", 0), (0, "b", 0)],
        [(0, "a", 0), (0, "b", 0), (0, "a", 1)],
        [(0, "a", 1), (0, "a", 0)],
        [(0, "a", 0), (0, "a", 0)],
    ],
)
def test_pieces_out_of_order_are_refused(pieces, rows_a_batch):
    rows = [dict(zip(PIECES.names, (*piece, b"x"), strict=True)) for piece in pieces]
    with pytest.raises(RunError, match=OUT_OF_ORDER):
        list(write_spill_files(pa.Table.from_pylist(rows, PIECES).to_batches(rows_a_batch)))


def note_of(record, order):
    return {"key": [record], "patient_id": ["p"], "record_id": [record], "order": [order], "content": ["text"]}


def scores_of(patient):
    words = pa.table({"patient": [0], "word": [0], "n_tokens": [1]})
    return one_row(features=pa.table({"patient_id": [patient]}), counts=words)


def block_of(number):
    return one_row(block=number, n_pairs=1, pairs=pa.table({"word": [0], "context": [0], "units": [1]}))


@pytest.mark.parametrize(
    ("read", "parts"),
    [
        (records.stream_texts, [note_of("a", "1"), note_of("b", "1"), note_of("a", "2")]),
        (records.stream_texts, [note_of("a", "2"), note_of("a", "1")]),
        (contexts.stream_notes, [{"place": [place], "codes": [b""]} for place in (-1, 5, 3)]),
        (lambda stage: scores.stream_scores(stage, 1), [scores_of("a"), scores_of("b"), scores_of("a")]),
        (lambda stage: [contexts.collect_cooccurrences(stage, 1)], [block_of(0), block_of(0)]),
    ],
)
def test_the_driver_refuses_and_discards_a_stage_that_is_out_of_order(read, parts, tmp_path):
    with pytest.raises(RunError, match=OUT_OF_ORDER):
        list(read(stage_of(tmp_path / "records-0123456789abcdef", *parts)))
    assert not list(tmp_path.rglob("*.parquet"))


def test_an_engine_that_does_not_sort_patients_stops_the_run(spark, notes, monkeypatch):
    frame_class = type(spark.range(1))
    sort = frame_class.sortWithinPartitions

    def sort_patients_at_random(frame, *columns):
        return sort(frame, F.rand(0)) if columns == ("bucket",) else sort(frame, *columns)

    monkeypatch.setattr(frame_class, "sortWithinPartitions", sort_patients_at_random)
    with pytest.raises(RunError, match=OUT_OF_ORDER):
        notestat.pmi(notes)


@pytest.mark.skipif(pyspark.__version__ < "4", reason="collations came with Spark 4")
def test_a_users_collation_does_not_mix_patients(spark):
    rows = [(patient, ["x", "y"]) for patient in ["a", "B", "A", "é", "a", "A", "b", "B"]]
    tokens = spark.createDataFrame(rows, "patient_id string, tokens array<string>")
    pairs = notestat.count_pairs(tokens.withColumn("patient_id", F.collate("patient_id", "UTF8_LCASE")))
    counts = sorted((row.patient_id, row.n_pairs) for row in pairs.collect() if row.word == "x")
    assert counts == [("A", 2), ("B", 2), ("a", 2), ("b", 1), ("é", 1)]


def write_uncommitted(folder):
    for name in ["_temporary/0/_temporary/attempt_1/part-0.parquet", ".spark-staging-1/part-0.parquet", "_a.parquet"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"n": [99]}), folder / name)


def test_no_reader_takes_a_tasks_uncommitted_file(spark, tmp_path):
    folder = tmp_path / "_work" / "stage"  # only the names within a stage count
    write_uncommitted(folder)
    stage = stage_of(folder, {"n": np.arange(2)})

    assert list(driver.collect(stage, "rows").n) == [0, 1]
    assert driver.column_total(stage, "n") == 1
    frame = parquet.read(spark, stage.folder, pa.schema({"n": pa.int64()}))
    assert frame.count() == parquet.read_like(frame, stage.folder).count() == 2


def test_a_write_that_left_only_uncommitted_files_is_refused(spark, tmp_path, monkeypatch):
    frame = spark.range(1)
    monkeypatch.setattr(type(frame.write), "parquet", lambda *_: write_uncommitted(tmp_path))
    with pytest.raises(InputError, match="is not there"):
        parquet.write(frame, Location.parse(tmp_path))
