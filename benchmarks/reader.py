"""The time and peak memory of each reader, at one and ten times a modest size. It needs no Spark and no data.

usage: reader.py [N_NOTES]
"""

import base64
import csv
import gzip
import json
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from notestat.inputs.staged import stage_table
from notestat.inputs.tables.diagnoses import open_diagnoses
from notestat.inputs.tables.notes import open_notes
from notestat.runs.progress import Progress
from notestat.store.location import Location
from notestat.store.stages import Stages

N_NOTES = 5_000  # these fill a batch of notes; one of diagnoses holds 100,000 rows
NOTES_A_PATIENT = 20
WORDS_A_NOTE = 300


class Note(NamedTuple):
    patient_id: str
    note_id: str
    text: str


Notes = Iterator[Note]


def make_notes(n_notes: int) -> Notes:
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghilmnoprstu", k=draw.randint(2, 9))) for _ in range(5000)]
    texts = [" ".join(draw.choices(words, k=WORDS_A_NOTE)) for _ in range(100)]
    for number in range(n_notes):
        yield Note(f"p{number // NOTES_A_PATIENT}", f"n{number}", f'"Note {number}", {texts[number % 100]}')


def write_gzipped_csv(folder: Path, notes: Notes) -> None:
    with gzip.open(folder / "notes.csv.gz", "wt", compresslevel=1, newline="") as file:
        writer = csv.writer(file)
        writer.writerow(Note._fields)
        writer.writerows(notes)


def write_as_spark(folder: Path, notes: Notes) -> None:
    with (folder / "notes.csv").open("w") as file:
        print(*Note._fields, sep=",", file=file)
        for note in notes:
            escaped = note.text.replace('"', '\\"')
            print(note.patient_id, note.note_id, f'"{escaped}"', sep=",", file=file)


def write_unquoted(folder: Path, notes: Notes) -> None:
    with (folder / "notes.tsv").open("w") as file:
        print(*Note._fields, sep="\t", file=file)
        for note in notes:
            print(*note, sep="\t", file=file)


def write_lines(file: Path, records: Iterator[dict[str, Any]]) -> None:
    with file.open("w") as stream:
        stream.writelines(json.dumps(record) + "\n" for record in records)


def write_json_lines(folder: Path, notes: Notes) -> None:
    """With no note ids, so that the whole file is searched for that key."""
    write_lines(folder / "notes.jsonl", ({"patient_id": note.patient_id, "text": note.text} for note in notes))


def as_resource(note: Note, resource_type: str) -> dict[str, Any]:
    return {"resourceType": resource_type, "id": note.note_id, "subject": {"reference": f"Patient/{note.patient_id}"}}


def as_document(note: Note) -> dict[str, Any]:
    attachment = {"contentType": "text/plain", "data": base64.b64encode(note.text.encode()).decode()}
    return as_resource(note, "DocumentReference") | {"content": [{"attachment": attachment}]}


def write_bulk_export(folder: Path, notes: Notes) -> None:
    write_lines(folder / "DocumentReference.ndjson", map(as_document, notes))


def write_conditions(folder: Path, notes: Notes) -> None:
    coded = {"code": {"coding": [{"code": "E11.9"}]}, "onsetDateTime": "2021-03-25"}
    write_lines(folder / "Condition.ndjson", (as_resource(note, "Condition") | coded for note in notes))


def write_one_bundle(folder: Path, notes: Notes) -> None:
    with (folder / "bundle.json").open("w") as file:
        file.write('{"resourceType": "Bundle", "entry": [\n{}')
        file.writelines(",\n" + json.dumps({"resource": as_document(note)}) for note in notes)
        file.write("]}")


def write_text_files(folder: Path, notes: Notes) -> None:
    for note in notes:
        (folder / f"{note.patient_id}_{note.note_id}.txt").write_text(note.text)


def write_xml_files(folder: Path, notes: Notes) -> None:
    for note in notes:
        record = f"<record><TEXT><![CDATA[{note.text}]]></TEXT><TAGS/></record>"
        (folder / f"{note.patient_id}_{note.note_id}.xml").write_text(record)


READERS: dict[str, tuple[Callable[[Path, Notes], None], dict[str, Any]]] = {
    "CSV, gzipped": (write_gzipped_csv, {}),
    "CSV as Spark writes it": (write_as_spark, {"quoting": "backslash"}),
    "TSV with no quoting": (write_unquoted, {"quoting": "none"}),
    "JSON lines": (write_json_lines, {}),
    "FHIR bulk export": (write_bulk_export, {}),
    "FHIR, one Bundle": (write_one_bundle, {}),
    "FHIR Conditions": (write_conditions, {}),
    "Text files": (write_text_files, {"patient_pattern": "^([^_]+)_"}),
    "XML files": (write_xml_files, {"patient_pattern": "^([^_]+)_"}),
}


def measure(reader: str, source: Path, work: Path, n_notes: int) -> tuple[float, float]:
    """The seconds and the peak GB that it takes to open the source and stream it to Parquet."""
    write, options = READERS[reader]
    start = time.perf_counter()
    if write is write_conditions:
        table = open_diagnoses(source, {}, encoding="utf-8", master=None)
    else:
        table = open_notes(source, {}, encoding="utf-8", **options)
    stage_table(table, Stages(Location.parse(work), Progress(quiet=True)), "notes")
    seconds = time.perf_counter() - start
    assert pq.read_metadata(next(work.rglob("rows.parquet"))).num_rows == n_notes
    # getrusage would count the memory of the parent at the fork.
    peak_kb = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]
    return seconds, int(peak_kb) * 1024 / 1e9


def main() -> None:
    n_notes = int(sys.argv[1]) if len(sys.argv) > 1 else N_NOTES
    print(f"| reader | seconds, {n_notes:,} rows | peak GB | seconds, {10 * n_notes:,} rows | peak GB |")
    print("| --- | --- | --- | --- | --- |")
    for reader, (write, _) in READERS.items():
        cells = [reader]
        for size in (n_notes, 10 * n_notes):
            with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as alone:
                source = Path(folder, "source")
                source.mkdir()
                write(source, make_notes(size))
                seconds, peak_gb = alone.submit(measure, reader, source, Path(folder, "work"), size).result()
            cells += [f"{seconds:.2f}", f"{peak_gb:.2f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
