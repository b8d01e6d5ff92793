"""FHIR R4, as a bulk export or as Bundles: its resources as flat rows. No url in it is ever fetched.

The files are read twice. The first reading fills a catalogue, which says which resources are repeated, replaced or
deleted. The second makes the rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from notestat.inputs.columns import Column, Layout, find_columns
from notestat.inputs.formats.fhir.conditions import Diagnosis, diagnosis_rows
from notestat.inputs.formats.fhir.documents import Note, note_rows
from notestat.inputs.formats.fhir.files import Export, first_resource_type
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts

NAME = "FHIR bulk export"

# These say whether a row counts and what its code means, so they are read whether or not a command asks for them.
_ALWAYS_READ = ("left_out", "system")
_HEADERS = {"notes": Note._fields, "diagnoses": Diagnosis._fields}


def is_fhir(files: Sequence[Location], role: str, encoding: str) -> bool:
    """Whether these JSON files are to be read as FHIR."""
    return role in _HEADERS and any(first_resource_type(file, encoding) for file in files)


def open_fhir(source: Location, files: Sequence[Location], plain: Layout, role: str, encoding: str) -> Table:
    """The export's notes or diagnoses, as `role` says, as a table."""
    header = _HEADERS[role]
    always_read = {name: Column((name,), "") for name in _ALWAYS_READ if name in header}
    layout = replace(plain, name=NAME, columns={**always_read, **plain.columns})
    columns = find_columns(layout.columns, header, str(source))

    def rows(counts: Counts) -> Iterator[list[str]]:
        export = Export(source, files, encoding)
        flattened: Iterator[Note | Diagnosis]
        if role == "notes":
            flattened = note_rows(export, counts, needs_subject=columns.names["patient_id"] == "patient_id")
        else:
            flattened = diagnosis_rows(export, counts)
        for row in flattened:
            yield [str(cell or "") for cell in row]

    return table_of_rows(source, encoding, layout, columns.without_unused(), rows)
