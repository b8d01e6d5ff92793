from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyspark.sql import functions as F

import notestat
from notestat.errors import RunError
from notestat.spark.failures import on_driver
from notestat.spark.transfer.batches import map_batches, whole_groups
from notestat.spark.transfer.packing import one_row, unpack


@given(st.lists(st.integers(0, 6)), st.lists(st.integers(0, 30)), st.integers(0, 100))
def test_no_group_is_cut_and_no_row_is_lost(keys, cuts, min_bytes):
    keys = sorted(keys)
    whole = pa.record_batch({"key": pa.array(keys, pa.int64())})
    batches = [whole[start:stop] for start, stop in pairwise([0, *sorted(cuts), 999])]
    tables = [table["key"].to_pylist() for table in whole_groups(batches, "key", min_bytes)]
    assert [key for table in tables for key in table] == keys
    assert sum(len(set(table)) for table in tables) == len(set(keys))


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-130, 260), max_size=4))
def test_packing_keeps_every_integer(values):
    table = pa.table({"n": pa.array(values, pa.int64())})
    assert unpack(one_row(cell=table)["cell"][0]) == table


def test_a_kernels_error_is_passed_on_without_its_text(spark, capfd):
    def kernel(batch):
        yield int(batch["text"][0].as_py())

    frame = map_batches(spark.createDataFrame([("SECRET",)], "text string"), kernel, pa.schema({"n": pa.int64()}))
    with pytest.raises(RunError, match=r"ValueError at \w+\.py:\d+") as caught, on_driver():
        frame.collect()
    assert "SECRET" not in f"{caught.value}{capfd.readouterr()}"


def test_sparks_error_is_passed_on_without_its_text(spark, capfd, caplog):
    notes = spark.createDataFrame([("SECRET", "a b")], "id string, text string")
    spark.conf.set("spark.sql.ansi.enabled", True)  # as it is by default from Spark 4
    with pytest.raises(RunError, match="Its own message is withheld") as caught:
        notestat.pmi(notes.withColumn("patient_id", F.col("id").cast("int")))
    assert caught.value.__suppress_context__
    assert "SECRET" not in f"{caught.value}{capfd.readouterr()}{caplog.text}"
