"""The two ways in which data reaches the driver. Both read a finished stage, so neither runs a Spark job."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.errors import InputError
from notestat.store.stages import Stage

# About 6 GB of pairs, once they are in both orders and have their words.
MAX_ROWS = 10_000_000


def check_size(n_rows: int, what: str, fix: str, most: int | None = None) -> None:
    if n_rows > (most := most or MAX_ROWS):
        raise InputError(f"There are {n_rows:,} {what}. The driver takes at most {most:,}. {fix}")


def check_complete(stage: Stage, n_found: int, n_expected: int, what: str) -> None:
    if n_found != n_expected:
        stage.discard()  # or the next run would take it for done
        raise InputError(
            f"Spark gave {n_found:,} {what}, not {n_expected:,}. Either the input changed between two reads, or "
            "some workers cannot see the work folder. Save the input to a file, and put --work-dir on a shared "
            "file system."
        )


def collect(stage: Stage, what: str, fix: str = "Please report this.") -> pd.DataFrame:
    parts = list(_parts(stage))
    check_size(sum(part.metadata.num_rows for part in parts), what, fix)
    return pa.concat_tables(part.read() for part in parts).to_pandas()


def stream(stage: Stage, columns: list[str], *, rows: int = 1024) -> Iterator[pa.RecordBatch]:
    for part in _parts(stage):
        yield from part.iter_batches(rows, columns=columns)


def _parts(stage: Stage) -> Iterator[pq.ParquetFile]:
    for info in stage.folder.files():
        if info.extension == "parquet":
            yield pq.ParquetFile(info.path, filesystem=stage.folder.filesystem)
