"""A folder of text files, each of which is a note."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from notestat.attrition import Exclusion
from notestat.errors import InputError
from notestat.inputs.columns import Layout, find_columns
from notestat.inputs.formats.parts import format_of
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.formats.text_files import MAX_NOTE_BYTES, open_text, too_large
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts

_HEADER = ["patient_id", "note_id", "text", "left_out"]


def open_note_files(source: Location, files: Sequence[Location], plain: Layout, encoding: str) -> Table:
    """A table with a row for each file. Its path is the note's id, and the first folder in that path is the patient."""
    base = source.base()
    files_by_path = {posixpath.relpath(file.path, base.path): file for file in files}

    n_loose = sum("/" not in path and format_of(file) == "text" for path, file in files_by_path.items())
    each_note_is_a_patient = plain.columns["patient_id"].names == ("note_id",)
    if n_loose and not each_note_is_a_patient:
        raise InputError(
            f"{source} has text files that lie in no subfolder ({n_loose:,}). The subfolder names the patient. "
            "Move them, or make each note its own patient with --patient-col note_id. If they are the parts of a "
            "table, name them by a pattern: 'folder/*.txt'."
        )

    def rows(_: Counts) -> Iterator[list[str]]:
        for path, file in files_by_path.items():
            patient_id = path.partition("/")[0] if "/" in path else ""
            if format_of(file) == "text":
                yield [patient_id, path, _read_note(file, encoding), ""]
            else:
                yield [patient_id, path, "", Exclusion.NOT_TEXT.value]

    layout = replace(plain, name="a text file a note").with_names({"left_out": ["left_out"]})
    columns = find_columns(layout.columns, _HEADER, str(source))
    return table_of_rows(source, encoding, layout, columns.without_unused(), rows)


def _read_note(file: Location, encoding: str) -> str:
    with open_text(file, encoding) as text:
        note = text.read(MAX_NOTE_BYTES + 1)
    if len(note) > MAX_NOTE_BYTES:
        raise too_large(str(file))
    return note
