from itertools import pairwise

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from notestat.spark.transfer.batches import whole_groups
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
