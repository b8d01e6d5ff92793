import numpy as np
import pyarrow as pa
import pytest

from notestat.spark.stages import estimates
from notestat.spark.transfer import spill_files
from notestat.spark.transfer.batches import map_batches
from notestat.spark.transfer.spill_files import PIECES, in_pieces, map_spill_files
from tests import kernel

NUMBERS = pa.schema({"n": pa.int64()})


def test_every_senders_tables_arrive_whole_and_in_order_each_time(spark):
    def send(senders):
        for sender in senders["id"].to_pylist():
            for key in range(3):
                long = pa.table({"n": np.arange(sender * 3000) + key})
                yield in_pieces([long, pa.table({"n": [sender]})], key=key, sender=f"s{sender}")

    def receive(spill_file):
        for _ in range(2):
            rows = [
                (spill_file.key, name["n"][0].as_py(), sum(long["n"].to_pylist()))
                for long, name in spill_file.read([NUMBERS] * 2)
            ]
            yield pa.table(list(zip(*rows, strict=True)), names=["key", "sender", "total"])

    pieces = map_batches(spark.range(7, -1, -1, 3), send, PIECES)
    found = map_spill_files(pieces, receive, pa.schema(dict.fromkeys(["key", "sender", "total"], pa.int64()))).collect()
    for key in range(3):
        expected = [(key, sender, sum(range(key, sender * 3000 + key))) for sender in range(8)]
        assert [tuple(row) for row in found if row.key == key] == expected * 2


def test_a_spill_file_too_large_for_memory_goes_to_sparks_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(spill_files, "_MAX_BYTES_IN_MEMORY", 1000)
    tables = [pa.table({"n": np.arange(20_000) * key}) for key in (1, 2)]
    batches = pa.concat_tables(in_pieces([t], key=key, sender="a") for key, t in enumerate(tables)).to_batches(7)

    monkeypatch.setenv("SPARK_LOCAL_DIRS", f"{tmp_path},/elsewhere")
    assert [list(spill_file.read([NUMBERS])) for spill_file in spill_files.write_spill_files(batches)] == [
        [[table]] for table in tables
    ]
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("SPARK_LOCAL_DIRS", str(tmp_path / "missing"))
    with pytest.raises(FileNotFoundError):
        list(spill_files.write_spill_files(batches))


@pytest.mark.parametrize("rows_a_part", [1, 150, 10**6])
def test_a_block_is_the_same_in_parts_of_any_size(monkeypatch, rows_a_part):
    monkeypatch.setattr(estimates, "_ROWS_A_PART", rows_a_part)
    corpora = [kernel.random_corpus(seed, 3) for seed in range(7)]
    shares = [kernel.count(corpus, list("abcdef")) for corpus in corpora]
    pieces = [in_pieces(s.as_tables(), key=0, sender=str(at)) for at, s in enumerate(shares)]
    [parts] = [
        list(estimates._read_in_parts(spill_file))
        for spill_file in spill_files.write_spill_files(pa.concat_tables(pieces).to_batches())
    ]
    assert (len(parts) == 1) == (rows_a_part == 10**6)
    assert kernel.stack(parts) == kernel.count([patient for corpus in corpora for patient in corpus], list("abcdef"))
