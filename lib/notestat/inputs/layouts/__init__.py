"""What each known export calls our columns. A file of this folder holds one source.

To add a source, add a file that defines an `Export`. The folder is listed, so nothing else has to name it.
"""

import pkgutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import import_module

# What an export calls one column, in order of preference. Letter case and spaces do not matter.
Names = list[str] | tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ExportedTable:
    """One table of an export. The fields of a subclass are our columns."""

    def names(self) -> dict[str, Names]:
        """The export's names for each of our columns that it has."""
        return {ours: theirs for ours, theirs in asdict(self).items() if theirs and ours != "signature"}


@dataclass(frozen=True, kw_only=True)
class NoteColumns(ExportedTable):
    """An export's table of notes. A column that has our own name need not be listed."""

    signature: Names  # a table that has all these columns is taken to be this one
    patient_id: Names = ()
    text: Names = ()
    note_id: Names = ()
    date: Names = ()
    note_type: Names = ()
    note_class: Names = ()  # the type of a note that has none, and a second name for that of any other
    encounter_id: Names = ()
    author_id: Names = ()
    is_error: Names = ()  # marks the notes that were entered in error
    line: Names = ()  # numbers the rows of a note that takes several
    version: Names = ()  # tells the versions of such a note apart; with nothing else, the highest is the latest
    contact_day: Names = ()  # a number that orders those versions
    contact_number: Names = ()  # another, for where that is blank
    status: Names = ()  # of such a note, as one of Epic's names or numbers
    deleted_at: Names = ()  # filled for such a note if it was deleted
    is_unsigned: Names = ()


@dataclass(frozen=True, kw_only=True)
class DiagnosisColumns(ExportedTable):
    """An export's table of diagnoses. With a `concept`, the table may lack a `code`."""

    signature: Names
    patient_id: Names = ()
    code: Names = ()
    system: Names = ()  # says for each row which ICD version or other system its code is of
    date: Names = ()
    encounter_id: Names = ()
    concept: Names = ()  # an OMOP concept id
    source_concept: Names = ()


@dataclass(frozen=True, kw_only=True)
class AdmissionColumns(ExportedTable):
    """An export's table of admissions, from which undated diagnoses take their dates."""

    encounter_id: Names
    date: Names


@dataclass(frozen=True, kw_only=True)
class Export:
    """A source of tables. Where a table has the signatures of several, the lowest `precedence` wins."""

    name: str  # as summaries and run.json give it
    precedence: int = 100
    notes: NoteColumns | None = None
    diagnoses: DiagnosisColumns | None = None
    admissions: AdmissionColumns | None = None


def known_exports() -> Sequence[Export]:
    """Every `Export` that a file of this folder defines, by precedence and then by name."""
    exports: list[Export] = []
    for file in pkgutil.iter_modules(__path__):
        module = import_module(f"{__name__}.{file.name}")
        exports += [value for value in vars(module).values() if isinstance(value, Export)]
    return sorted(exports, key=lambda export: (export.precedence, export.name))
