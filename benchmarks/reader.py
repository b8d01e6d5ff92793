"""The memory of the CSV reader, on gzipped files of growing size. It needs no Spark.

usage: reader.py NOTES.parquet
"""

import gzip
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from notestat.inputs.staged import stage_table
from notestat.inputs.tables.notes import open_notes
from notestat.runs.progress import Progress
from notestat.store.location import Location
from notestat.store.stages import Stages

N_ROWS = 50_000


def peak_gb(file: str, work: str) -> float:
    stage_table(open_notes(file, {}, encoding="utf-8"), Stages(Location.parse(work), Progress(quiet=True)), "notes")
    # getrusage would count the memory of the parent at the fork.
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def main() -> None:
    rows = next(pq.ParquetFile(sys.argv[1]).iter_batches(N_ROWS))
    pyarrow.csv.write_csv(rows, sink := pa.BufferOutputStream())
    part = gzip.compress(sink.getvalue(), compresslevel=1)
    print("| notes | peak GB |\n| --- | --- |")
    for n_parts in (1, 4, 16):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as alone:
            Path(folder, "notes.csv.gz").write_bytes(part * n_parts)
            peak = alone.submit(peak_gb, f"{folder}/notes.csv.gz", f"{folder}/work").result()
        print(f"| {n_parts * len(rows):,} | {peak:.2f} |")


if __name__ == "__main__":
    main()
