"""A source that the driver reads row by row, as a table of text."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import pyarrow as pa

from notestat.errors import InputError
from notestat.inputs.columns import Layout, find_columns
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts, file_fingerprint, fingerprint

_CHARACTERS_A_BATCH = 1 << 23
_ROWS_A_BATCH = 100_000

Rows = Callable[[Counts], Iterator[list[str]]]  # counts the lines that it skips


def table_of_rows(source: Location, encoding: str, layout: Layout, header: Sequence[str], rows: Rows) -> Table:
    columns = find_columns(layout.columns, header, str(source))

    def batches(skipped: Counts) -> Iterator[pa.Table]:
        try:
            yield from _in_batches(rows(skipped), columns)
        except UnicodeEncodeError:
            raise InputError(
                f"{source} holds half of a Unicode character, such as \\ud83d. A text was cut in the middle of one. "
                "Export it again, uncut."
            ) from None

    return Table(
        shown=str(source),
        layout=layout.name,
        fingerprint=fingerprint([file_fingerprint(source), encoding, header, columns]),
        names={ours: header[at] for ours, at in columns.items()},
        schema=pa.schema(dict.fromkeys(columns, pa.string())),
        location=source,
        batches=batches,
    )


def _in_batches(rows: Iterator[list[str]], columns: dict[str, int]) -> Iterator[pa.Table]:
    while True:
        batch, size = [], 0
        for row in islice(rows, _ROWS_A_BATCH):
            batch.append(row)
            size += sum(map(len, row))
            if size > _CHARACTERS_A_BATCH:
                break
        if not batch:
            return
        yield pa.table({ours: pa.array([row[at] for row in batch], pa.string()) for ours, at in columns.items()})
