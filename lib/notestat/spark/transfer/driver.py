"""The two ways in which data reaches the driver. Both read a finished stage, so neither runs a Spark job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.errors import InputError
from notestat.spark.failures import RowOrderError
from notestat.spark.transfer.order import check_order
from notestat.spark.transfer.packing import unpack
from notestat.store.stages import Stage

# About 6 GB of pairs, once they are in both orders and have their words.
MAX_ROWS = 10_000_000


def check_size(n_rows: int, what: str, fix: str, max_rows: int | None = None) -> None:
    """Refuse more rows than the driver can hold."""
    max_rows = max_rows or MAX_ROWS
    if n_rows > max_rows:
        raise InputError(f"There are {n_rows:,} {what}. The driver takes at most {max_rows:,}. {fix}")


def check_complete(stage: Stage, n_found: int, n_expected: int, what: str) -> None:
    """Refuse a stage that has lost or gained rows."""
    if n_found != n_expected:
        stage.discard()  # or the next run would take it for done
        raise InputError(
            f"Spark gave {n_found:,} {what}, not {n_expected:,}. Either the input changed between two reads, or "
            "some workers cannot see the work folder. Save the input to a file, and put --work-dir on a shared "
            "file system."
        )


def check_each_once(stage: Stage, keys: pd.Index) -> None:
    """Refuse a stage with two results for one key: that key's rows were not brought together."""
    with _discarding_if_out_of_order(stage):
        if not keys.is_unique:
            raise RowOrderError


def collect(stage: Stage, what: str, fix: str = "Please report this.", max_rows: int | None = None) -> pd.DataFrame:
    """All the stage's rows. `what` and `fix` go into the message if there are too many."""
    files = list(_parquet_files(stage))
    check_size(sum(file.metadata.num_rows for file in files), what, fix, max_rows)
    return pa.concat_tables(file.read() for file in files).to_pandas()


def collect_packed(stage: Stage, column: str, *, key: str, schema: pa.Schema | None = None) -> pa.Table:
    """The tables packed in `column`, as one. They are in order of `key`, so that sums repeat to the last digit."""
    keys = []
    tables = []
    for row in stream(stage, [key, column], rows=1):
        keys.append(row[key][0].as_py())
        tables.append(unpack(row[column][0], schema))
    index = pd.Index(keys)
    check_each_once(stage, index)
    return pa.concat_tables(tables[at] for at in index.argsort())


def column_total(stage: Stage, column: str) -> int:
    """The sum of a column of counts."""
    return sum(int(batch[column].to_numpy().sum()) for batch in stream(stage, [column]))


def stream(stage: Stage, columns: list[str], *, rows: int = 1024) -> Iterator[pa.RecordBatch]:
    """The stage's `columns`, some `rows` at a time, in no promised order."""
    for file in _parquet_files(stage):
        yield from file.iter_batches(rows, columns=columns)


def stream_sorted(stage: Stage, columns: list[str], *, sorted_by: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """As `stream`, for a stage that Spark has sorted by some of `columns`. Raises RowOrderError if it has not."""
    with _discarding_if_out_of_order(stage):
        yield from check_order(stream(stage, columns), sorted_by)


@contextmanager
def _discarding_if_out_of_order(stage: Stage) -> Iterator[None]:
    try:
        yield
    except RowOrderError:
        stage.discard()  # or the next run would take it for done
        raise


def _parquet_files(stage: Stage) -> Iterator[pq.ParquetFile]:
    for info in stage.data_files():
        if info.extension == "parquet":
            yield pq.ParquetFile(info.path, filesystem=stage.folder.filesystem)
