"""A folder or a pattern: which files it stands for, and how they make one table."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import pyarrow as pa

from notestat.errors import InputError, plural
from notestat.inputs.formats import workbook
from notestat.inputs.table import Table
from notestat.store.commits import committed
from notestat.store.location import Location
from notestat.store.stages import Counts, fingerprint

Format = Literal["Parquet", "JSON lines", "CSV", "text", "XML", "workbook", "archive", "other"]

_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "Parquet": (".parquet", ".parq", ".pq", ".parquet.gzip", ".parquet.snappy"),
    "JSON lines": (".jsonl", ".ndjson", ".json"),
    "CSV": (".csv", ".tsv", ".psv", ".tab"),
    "text": (".txt", ".text", ".md", ".rtf", ".html", ".htm"),
    "XML": (".xml", ".xhtml"),
    "workbook": workbook.SUFFIXES,
    "archive": (".tar", ".tgz", ".zip", ".7z", ".xls"),
}
COMPRESSION_SUFFIX = r"\.(gz|bz2|xz|zst|lz4)$"
# What file managers, Spark and a bulk export leave beside the data.
_NOT_DATA = re.compile(
    r"(?i)(^|/)(\.|~\$|_(temporary|_macosx|success|metadata|common_metadata|spark_metadata)(/|$)|"
    r"_(started|committed)_(vacuum)?\d+$|"
    r"(thumbs\.db|desktop\.ini|manifest\.json|log\.ndjson)$)"
)


def format_of(file: Location) -> Format:
    """A file's format, going by its name."""
    name = re.sub(COMPRESSION_SUFFIX, "", file.path.lower())
    for file_format, suffixes in _SUFFIXES.items():
        if name.endswith(suffixes):
            return file_format
    return "other"


def parts_of(source: Location) -> list[Location]:
    """The data files of a folder or a pattern. In messages each goes by its number: its name can be a patient's."""
    try:
        files = source.matches()
    except OSError:  # whose text names the subfolder
        raise InputError(
            f"{source} cannot be listed. It, or a folder within it, is not open to you. Check their permissions."
        ) from None
    base = source.base()
    paths = [file.path for file in files if not _NOT_DATA.search(base.name_of(file.path))]
    if not paths:
        raise InputError(f"{source} holds no files. There is nothing to read. Check the path.")
    return [
        replace(base / base.name_of(path), shown=f"{source} (file {number:,} of {len(paths):,}, by name)")
        for number, path in enumerate(paths, start=1)
    ]


def committed_parts(source: Location, parts: Sequence[Location]) -> tuple[list[Location], tuple[str, ...]]:
    """The parts that Databricks' Spark would read, and a warning if there are others."""
    paths = set(committed(source.base(), [part.path for part in parts]))
    if not paths:
        raise InputError(f"{source} holds only the parts of a write that did not finish. Write the table again.")
    kept = [part for part in parts if part.path in paths]
    if len(kept) == len(parts):
        return kept, ()
    others = plural(len(parts) - len(kept), "file that was", "files that were")
    return kept, (f"{source} has {others} not read: its _committed_ markers show a failed or replaced write.",)


def common_format(source: Location, parts: Sequence[Location]) -> Format:
    """The one format that the parts have. A mixture is refused."""
    formats = Counter(map(format_of, parts))
    if set(formats) == {"other"}:  # Hive gives its Parquet files no suffix
        return "Parquet"
    # Where each file is a note, the other files are counted. Elsewhere one could be a part that is silently lost.
    if set(formats) <= {"text", "XML", "other"}:
        return "XML" if "XML" in formats else "text"
    if len(formats) == 1:
        return format_of(parts[0])
    counts = ", ".join(f"{n:,} {file_format}" for file_format, n in formats.items())
    raise InputError(
        f"{source} holds files of several kinds: {counts}. There is no telling which are meant. "
        "Name them by a pattern in quotes, such as 'folder/*.csv'."
    )


def open_parts(
    source: Location, parts: Sequence[Location], open_file: Callable[[Location], Table], *, may_differ: bool = False
) -> Table:
    """The parts as one table. Each has a header of its own.

    With `may_differ`, an optional column that a part lacks is blank in it.
    """
    # Spark writes a file of no bytes for an empty partition.
    filled_parts = [part for part in parts if part.files()[0].size]
    tables = [open_file(part) for part in filled_parts or parts]
    first = tables[0]
    names: dict[str, str] = {}
    for table in tables:
        if table.layout != first.layout or (table.names.keys() != first.names.keys() and not may_differ):
            raise InputError(
                f"{table.shown} has other columns than the first part. They are not parts of one table. "
                "Give every part the same columns, or narrow the pattern."
            )
        for ours, theirs in table.names.items():
            names.setdefault(ours, theirs)

    unused_columns = tuple(dict.fromkeys(name for table in tables for name in table.unused_columns))
    n_unnamed = max(table.n_unused_columns - len(table.unused_columns) for table in tables)
    return replace(
        first,
        shown=str(source),
        fingerprint=fingerprint([table.fingerprint for table in tables]),
        header=tuple(dict.fromkeys(cell for table in tables for cell in table.header)),
        unused_columns=unused_columns,
        n_unused_columns=len(unused_columns) + n_unnamed,
        names=names,
        schema=pa.schema(dict.fromkeys(names, pa.string())),
        location=source,
        batches=lambda skipped_lines: _batches_of_all(tables, list(names), skipped_lines),
    )


def _batches_of_all(tables: list[Table], columns: list[str], skipped_lines: Counts) -> Iterator[pa.Table]:
    for table in tables:
        assert table.batches
        skipped_in_part: Counts = {}
        for batch in table.batches(skipped_in_part):
            blank = pa.repeat("", len(batch))
            yield pa.table({name: batch[name] if name in table.names else blank for name in columns})
        for reason, n_lines in skipped_in_part.items():
            skipped_lines[reason] = skipped_lines.get(reason, 0) + n_lines
