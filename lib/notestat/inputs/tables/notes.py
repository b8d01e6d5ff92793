"""Opening a table of notes: which columns are wanted, and in which layouts they are looked for."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from notestat.errors import InputError
from notestat.inputs.columns import Column, Layout, Wanted
from notestat.inputs.layouts import NoteColumns, known_exports
from notestat.inputs.layouts.epic import CLARITY
from notestat.inputs.reading import Quoting
from notestat.inputs.sources import open_table
from notestat.inputs.table import Table

# The columns that a flag can name.
_FIXES = {
    "patient_id": "Name the patient's id with --patient-col; a note's id there makes each note its own patient.",
    "text": "Name the notes' text with --text-col.",
    "note_id": "Name the note's id with --note-col.",
    "date": "Name the notes' dates with --date-col.",
    "note_type": "Name the notes' types with --type-col.",
    "encounter_id": "Name the notes' admission or visit with --encounter-col.",
    "author_id": "Name the notes' authors with --author-col.",
    "codes": "Name the notes' codes with --codes-col.",
    "split": "Name the column that says train, validation or test with --split-col.",
}


def open_notes(
    given: object,
    named: Mapping[str, str | None],
    *,
    encoding: str,
    quoting: Quoting = "doubled",
    patient_pattern: str | None = None,
    also: Mapping[str, str | None] | None = None,
    may_lack: Collection[str] = (),
    more: Wanted | None = None,
    master: str | None = None,
) -> Table:
    """The notes as a table, in whichever layout they have. `named` has the user's names for our columns.

    Others than the ids and the text are read only if they are in `also`: with the reason why they are needed, or with
    None if the notes may lack them. For those in `may_lack`, the user's name may be another table's. `more` are
    columns that no layout has a name for.
    """
    reasons = {"patient_id": "", "text": "", "note_id": None, **(also or {})}
    columns = {ours: _column(ours, named.get(ours), reason, ours in may_lack) for ours, reason in reasons.items()}
    columns |= more or {}
    layouts = [_export_layout(export.name, export.notes, columns) for export in known_exports() if export.notes]
    layouts += [_layout_with_lines(columns), Layout(columns)]
    table = open_table(
        given, layouts, role="notes", encoding=encoding, quoting=quoting, patient_pattern=patient_pattern, master=master
    )
    _check_columns(table)
    return table


def _column(ours: str, name: str | None, reason: str | None, may_lack: bool) -> Column:
    names = [name or ours]
    if may_lack:
        names.append(ours)
    must_have_that_name = bool(name) and not may_lack
    return Column(
        tuple(names),
        fix=f"{reason or ''} {_FIXES[ours]}".strip(),
        required=reason is not None or must_have_that_name,
        may_hold_dates=ours == "date",
        is_named=must_have_that_name,
    )


def _layout_with_lines(columns: Wanted) -> Layout:
    """Epic has other tables whose texts take several rows, each with its own names for the id and the text."""
    assert CLARITY.notes
    signature = [*CLARITY.notes.line, columns["note_id"].names[0]]
    return _export_layout(None, replace(CLARITY.notes, signature=signature), columns)


def _export_layout(name: str | None, export: NoteColumns, columns: Wanted) -> Layout:
    # A column with no flag, such as the mark of an error, decides what a note is. So it is always read.
    names = {ours: theirs for ours, theirs in export.names().items() if ours in columns or ours not in _FIXES}
    if "note_type" not in columns or columns["note_type"].is_named:
        names.pop("note_class", None)
    if export.deleted_at:
        columns = {**columns, "deleted_at": Column((), "", required=False, may_hold_dates=True)}
    layout = Layout(
        columns,
        name,
        export.signature,
        spaces_matter=bool(export.line),  # a line may start with the space between two words
    )
    return layout.with_names(names)


def _check_columns(table: Table) -> None:
    if not table.holds_text("text"):
        raise InputError(
            f"{table.describe_column('text')} holds no text. The notes are read from it. "
            "Name their column with --text-col."
        )
    if table.names["patient_id"] == table.names["text"]:
        raise InputError(
            f"The column {table.names['text']!r} was named for both the patient and the text. Ids and notes are "
            "different things. Check --patient-col and --text-col."
        )
