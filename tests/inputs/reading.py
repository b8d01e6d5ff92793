"""Reading a source on the driver, with no JVM."""

from typing import NamedTuple

import pyarrow as pa

from notestat.inputs.doubts import warnings_of, without_doubts
from notestat.inputs.tables.diagnoses import open_diagnoses
from notestat.inputs.tables.notes import open_notes


class Read(NamedTuple):
    rows: list[dict]
    skipped: dict
    warnings: list[str]

    def cells(self, *columns):
        return [tuple(row[name] for name in columns) for row in self.rows]

    def used(self, *columns):
        return [tuple(row[name] for name in columns) for row in self.rows if not row.get("left_out")]


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read_notes(source, named=None, encoding="utf-8", **options):
    also = dict.fromkeys(["date", "note_type", "encounter_id", "author_id"])
    return _read(open_notes(source, named or {}, encoding=encoding, also=also, **options))


def read_diagnoses(source):
    return _read(open_diagnoses(source, {}, encoding="utf-8", master=None))


def _read(table):
    counts = {}
    rows = pa.concat_tables([table.schema.empty_table(), *table.batches(counts)]).to_pylist()
    return Read(rows, without_doubts(counts), warnings_of(counts, table.shown))
