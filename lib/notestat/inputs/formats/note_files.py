"""A folder of text or XML files, each of which is a note."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from notestat.attrition import Exclusion
from notestat.errors import InputError
from notestat.inputs.columns import Column, Layout, find_columns
from notestat.inputs.doubts import Doubt, count
from notestat.inputs.formats.damage import DamagedNoteError, DamageTally
from notestat.inputs.formats.parts import COMPRESSION_SUFFIX, Format, format_of
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.formats.text_files import MAX_NOTE_BYTES, decode, open_bytes, too_large
from notestat.inputs.formats.xml_notes import read_xml_note
from notestat.inputs.reading import Reading
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts

_HEADER = ["patient_id", "note_id", "text", "left_out"]
_CHUNK_BYTES = 1 << 16


def open_note_files(source: Location, files: Sequence[Location], plain: Layout, reading: Reading) -> Table:
    """A table with a row for each file, whose path is the note's id.

    The patient is what the user's pattern finds in the file's name, or else the first folder in its path.
    """
    base = source.base()
    paths = [base.name_of(file.path) or file.name for file in files]
    formats = _note_formats(files, has_pattern=bool(reading.patient_pattern))
    note_paths = [path for path, file_format in zip(paths, formats, strict=True) if file_format]
    each_note_is_a_patient = plain.columns["patient_id"].names == ("note_id",)
    _check_patients(source, note_paths, reading.patient_pattern, each_note_is_a_patient)
    element = plain.columns["text"].names[0]

    def rows(counts: Counts) -> Iterator[list[str]]:
        reader = _NoteReader(element, reading.encoding, counts)
        for file, path, file_format in zip(files, paths, formats, strict=True):
            patient_id = _patient_of(path, reading.patient_pattern)
            if file_format and not patient_id and not each_note_is_a_patient:
                yield ["", path, "", Exclusion.NO_PATIENT.value]
            else:
                yield [patient_id, path, *reader.read(file, file_format)]
        reader.damage.check()
        if not reader.damage.n_read:
            raise InputError(
                f"No XML file of {source} has an element {element!r}. The note is read from it, so that headers "
                "and annotations give no words. Name the note's element with --text-col."
            )

    has_xml = "XML" in formats
    layout = replace(plain, name="an XML file a note" if has_xml else "a text file a note")
    if has_xml:  # --text-col names an element, and not a column
        layout = replace(layout, columns={**layout.columns, "text": Column(("text",), "")})
    layout = layout.with_names({"left_out": ["left_out"]})
    columns = find_columns(layout.columns, _HEADER, str(source))
    table = table_of_rows(source, [reading, element], layout, columns.without_unused(), rows)
    return replace(table, reads_file_names=True)


def _note_formats(files: Sequence[Location], *, has_pattern: bool) -> list[Format | None]:
    """For each file, the format in which it is a note, or None if it is no note."""
    formats: list[Format] = [format_of(file) for file in files]
    if has_pattern and "text" not in formats:
        formats = ["text" if _has_no_suffix(file) else format_of(file) for file in files]
    # Annotation tools write NAME.xml beside NAME.txt, often with a copy of the text.
    text_stems = {_stem(file) for file, file_format in zip(files, formats, strict=True) if file_format == "text"}
    note_formats: list[Format | None] = []
    for file, file_format in zip(files, formats, strict=True):
        is_xml_note = file_format == "XML" and _stem(file) not in text_stems
        note_formats.append(file_format if file_format == "text" or is_xml_note else None)
    return note_formats


def _has_no_suffix(file: Location) -> bool:
    return "." not in re.sub(COMPRESSION_SUFFIX, "", file.name)


def _stem(file: Location) -> str:
    return re.sub(r"(?i)(\.(txt|text|xml))+$", "", re.sub(COMPRESSION_SUFFIX, "", file.path))


def _patient_of(path: str, pattern: str | None) -> str:
    """The patient's id, or "" if the path gives none."""
    if pattern is None:
        return path.partition("/")[0] if "/" in path else ""
    is_about_folders = "/" in re.sub(r"\[[^\]]*\]", "", pattern)  # a slash in [^/] asks for no folder
    match = re.search(pattern, path if is_about_folders else posixpath.basename(path))
    if match is None:
        return ""
    patient_id = match[1] if match.re.groups else match[0]
    return (patient_id or "").strip()


def _check_patients(source: Location, note_paths: list[str], pattern: str | None, each_is_a_patient: bool) -> None:
    if pattern and each_is_a_patient:
        raise InputError("--patient-pattern and --patient-col were both given. Each names the patient. Keep one.")
    if each_is_a_patient:
        return
    unassigned = [path for path in note_paths if not _patient_of(path, pattern)]
    are_all_unassigned = len(unassigned) == len(note_paths)
    if pattern and are_all_unassigned:
        raise InputError(
            f"--patient-pattern finds a patient in the name of no note in {source}. Its first group in brackets "
            "must match the id: '^([^_]+)_' finds P7 in P7_clinic.txt. Correct it."
        )
    # An XML file above the patients' folders is a schema or an index.
    has_loose_text = any(".xml" not in path.lower() for path in unassigned)
    if not pattern and (are_all_unassigned or has_loose_text):
        raise InputError(
            f"{source} has files that lie in no subfolder ({len(unassigned):,}). The subfolder names the patient. "
            "Take the patient from each name with --patient-pattern '^([^_]+)_', or make each note its own patient "
            "with --patient-col note_id. If they are the parts of a table, name them by a pattern: 'folder/*.txt'."
        )


class _NoteReader:
    """Reads the files of one source, and keeps count of those that are damaged."""

    def __init__(self, element: str, encoding: str, counts: Counts) -> None:
        self.element = element
        self.encoding = encoding
        self.counts = counts
        self.damage = DamageTally()

    def read(self, file: Location, file_format: Format | None) -> tuple[str, str]:
        """The note's text, and why it is left out or else ""."""
        try:
            text = self._text(file, file_format) if file_format else None
        except DamagedNoteError as error:
            self.damage.add(error)
            return "", Exclusion.DAMAGED.value
        if text is None:
            return "", Exclusion.NOT_TEXT.value
        self.damage.n_read += 1
        return text, ""

    def _text(self, file: Location, file_format: Format) -> str | None:
        content = _read_bytes(file)
        if file_format == "text":
            return decode(content, self.encoding, str(file))
        note = read_xml_note(content, self.element, self.encoding, str(file))
        if note.may_be_several:
            count(self.counts, Doubt.SEVERAL_TEXTS)
        return note.text


def _read_bytes(file: Location) -> bytes:
    content = bytearray()
    with open_bytes(file) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            content += chunk
            if len(content) > 2 * MAX_NOTE_BYTES:  # UTF-16 and tags take room; the note itself is measured later
                raise too_large(str(file))
    return bytes(content)
