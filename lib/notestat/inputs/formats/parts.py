"""A folder or a pattern: which files it stands for, and how they make one table."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import pyarrow as pa

from notestat.errors import InputError
from notestat.inputs.columns import Layout
from notestat.inputs.formats import workbook
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.formats.text_files import LARGEST_NOTE, open_text, too_large
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts, fingerprint

Format = Literal["Parquet", "JSON lines", "CSV", "text", "workbook", "archive", "other"]

_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "Parquet": (".parquet", ".parq", ".pq", ".parquet.gzip", ".parquet.snappy"),
    "JSON lines": (".jsonl", ".ndjson", ".json"),
    "CSV": (".csv", ".tsv", ".psv", ".tab"),
    "text": (".txt", ".text", ".md", ".rtf", ".html", ".htm"),
    "workbook": workbook.SUFFIXES,
    "archive": (".tar", ".tgz", ".zip", ".7z", ".xls"),
}
# What file managers, Spark and a bulk export leave beside the data.
_NOT_DATA = re.compile(
    r"(?i)(^|/)(\.|~\$|_(temporary|_macosx|success|started|committed|metadata|common_metadata|spark_metadata)|"
    r"(thumbs\.db|desktop\.ini|manifest\.json|log\.ndjson)$)"
)


def format_of(file: Location) -> Format:
    name = re.sub(r"\.(gz|bz2|xz|zst|lz4)$", "", file.path.lower())
    return next((kind for kind, suffixes in _SUFFIXES.items() if name.endswith(suffixes)), "other")


def parts_of(source: Location) -> list[Location]:
    """In messages a part goes by its number, since its name can be a patient's."""
    base = source.base()
    names = [posixpath.relpath(info.path, base.path) for info in source.matches()]
    names = [name for name in names if not _NOT_DATA.search(name)]
    if not names:
        raise InputError(f"{source} holds no files. There is nothing to read. Check the path.")
    return [
        replace(base / name, shown=f"{source} (file {number:,} of {len(names):,}, by name)")
        for number, name in enumerate(names, start=1)
    ]


def common_format(source: Location, parts: Sequence[Location]) -> Format:
    formats = Counter(map(format_of, parts))
    if set(formats) == {"other"}:  # Hive gives its Parquet files no suffix
        return "Parquet"
    # Among notes a file, the others are counted. Elsewhere they could be a part that is silently lost.
    if len(formats) == 1 or set(formats) == {"text", "other"}:
        return next(kind for kind in formats if kind != "other")
    raise InputError(
        f"{source} holds files of several kinds: {', '.join(f'{n:,} {kind}' for kind, n in formats.items())}. "
        "There is no telling which are meant. Name them by a pattern in quotes, such as 'folder/*.csv'."
    )


def open_parts(source: Location, parts: Sequence[Location], open_one: Callable[[Location], Table]) -> Table:
    """Each part has a header of its own. Spark writes a file of no bytes for an empty partition."""
    tables = [open_one(part) for part in [part for part in parts if part.files()[0].size] or parts]
    for table in tables:
        if (table.layout, table.names.keys()) != (tables[0].layout, tables[0].names.keys()):
            raise InputError(
                f"{table.shown} has other columns than the first part. They are not parts of one table. "
                "Give every part the same columns, or narrow the pattern."
            )

    def batches(skipped: Counts) -> Iterator[pa.Table]:
        for table in tables:
            assert table.batches
            own: Counts = {}
            yield from (batch.select(tables[0].schema.names) for batch in table.batches(own))
            skipped.update({reason: skipped.get(reason, 0) + n for reason, n in own.items()})

    whole = fingerprint([table.fingerprint for table in tables])
    return replace(tables[0], shown=str(source), fingerprint=whole, location=source, batches=batches)


def open_text_files(source: Location, parts: Sequence[Location], plain: Layout, encoding: str) -> Table:
    """A file is a note, its path is the note's id, and the first folder in that path is the patient."""
    names = [posixpath.relpath(part.path, source.base().path) for part in parts]
    n_loose = sum("/" not in name for name, part in zip(names, parts, strict=True) if format_of(part) == "text")
    if n_loose and plain.columns["patient_id"].names != ("note_id",):
        raise InputError(
            f"{source} has text files that lie in no subfolder ({n_loose:,}). The subfolder names the patient. "
            "Move them, or make each note its own patient with --patient-col note_id. If they are the parts of a "
            "table, name them by a pattern: 'folder/*.txt'."
        )

    def rows(_: Counts) -> Iterator[list[str]]:
        for name, part in zip(names, parts, strict=True):
            ids = [name.partition("/")[0] if "/" in name else "", name]
            yield [*ids, _read_note(part, encoding), ""] if format_of(part) == "text" else [*ids, "", "not_text"]

    layout = replace(plain, name="a text file a note").also(left_out="left_out")
    return table_of_rows(source, encoding, layout, ["patient_id", "note_id", "text", "left_out"], rows)


def _read_note(file: Location, encoding: str) -> str:
    with open_text(file, encoding) as text:
        if len(note := text.read(LARGEST_NOTE + 1)) > LARGEST_NOTE:
            raise too_large(str(file))
        return note
