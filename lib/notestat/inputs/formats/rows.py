"""A source that the driver reads row by row, as a table of text."""

from collections.abc import Callable, Iterator
from itertools import islice

import pyarrow as pa

from notestat.errors import InputError
from notestat.inputs.columns import FoundColumns, Layout
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts, file_fingerprint, fingerprint

_MAX_BATCH_CHARACTERS = 1 << 23
_MAX_BATCH_ROWS = 100_000

Rows = Callable[[Counts], Iterator[list[str]]]  # counts the lines that it skips


def table_of_rows(source: Location, settings: object, layout: Layout, columns: FoundColumns, rows: Rows) -> Table:
    """The table whose batches are the `columns` of `rows`. Nothing is read until they are asked for.

    `settings` are all else that the rows depend on, such as the encoding.
    """

    def batches(skipped_lines: Counts) -> Iterator[pa.Table]:
        try:
            yield from _in_batches(rows(skipped_lines), columns.places)
        except UnicodeEncodeError:
            raise InputError(
                f"{source} holds half of a Unicode character, such as \\ud83d. A text was cut in the middle of one. "
                "Export it again, uncut."
            ) from None

    return Table(
        shown=str(source),
        layout=layout.name,
        fingerprint=fingerprint([file_fingerprint(source), settings, columns.names, columns.places]),
        header=columns.header,
        names=columns.names,
        unused_columns=columns.unused,
        n_unused_columns=columns.n_unused,
        schema=pa.schema(dict.fromkeys(columns.places, pa.string())),
        location=source,
        batches=batches,
    )


def _in_batches(rows: Iterator[list[str]], places: dict[str, int]) -> Iterator[pa.Table]:
    while batch := _next_batch(rows):
        columns = {}
        for ours, place in places.items():
            columns[ours] = pa.array([row[place] for row in batch], pa.string())
        yield pa.table(columns)


def _next_batch(rows: Iterator[list[str]]) -> list[list[str]]:
    batch = []
    n_characters = 0
    for row in islice(rows, _MAX_BATCH_ROWS):
        batch.append(row)
        n_characters += sum(map(len, row))
        if n_characters > _MAX_BATCH_CHARACTERS:
            break
    return batch
