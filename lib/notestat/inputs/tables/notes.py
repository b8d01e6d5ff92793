"""The layouts that notes come in."""

from collections.abc import Collection, Mapping

import pyarrow as pa

from notestat.errors import InputError
from notestat.inputs.columns import Column, Layout
from notestat.inputs.sources import open_table
from notestat.inputs.table import Table

_FIXES = {
    "patient_id": "Name the patient's id with --patient-col; a note's id there makes each note its own patient.",
    "text": "Name the notes' text with --text-col.",
    "note_id": "Name the note's id with --note-col.",
    "date": "Name the notes' dates with --date-col.",
    "note_type": "Name the notes' types with --type-col.",
    "encounter_id": "Name the notes' admission or visit with --encounter-col.",
    "codes": "Name the notes' codes with --codes-col.",
}
# Each layout's signs, and its names for our columns, in order of preference. The names are from the public schemas.
_KNOWN = {
    "Epic Clarity": (
        "NOTE_ID LINE NOTE_TEXT",
        {"patient_id": "PAT_ID", "text": "NOTE_TEXT", "encounter_id": "PAT_ENC_CSN_ID", "line": "LINE"}
        | {"version": "NOTE_CSN_ID", "date": "CONTACT_DATE CREATE_INSTANT_DTTM", "note_type": "IP_NOTE_TYPE_C"},
    ),
    "OMOP": (
        "person_id note_text",
        {"patient_id": "person_id", "text": "note_text", "encounter_id": "visit_occurrence_id"}
        | {"date": "note_date note_datetime", "note_type": "note_title note_class_concept_id"},
    ),
    "MIMIC-III": (
        "SUBJECT_ID CATEGORY TEXT",
        {"patient_id": "SUBJECT_ID", "note_id": "ROW_ID", "encounter_id": "HADM_ID", "is_error": "ISERROR"}
        | {"date": "CHARTDATE CHARTTIME", "note_type": "CATEGORY"},
    ),
    "MIMIC-IV": (
        "note_id subject_id text",
        {"patient_id": "subject_id", "encounter_id": "hadm_id", "date": "charttime"},
    ),
}


def open_notes(
    given: object,
    named: Mapping[str, str | None],
    *,
    encoding: str,
    also: Mapping[str, str | None] | None = None,
    may_lack: Collection[str] = (),
    master: str | None = None,
) -> Table:
    """`named` has the user's names for our columns.

    `date`, `note_type`, `encounter_id` and `codes` are read only if they are in `also`: with the reason why they are
    needed, or with None if the notes may lack them. For those in `may_lack`, the user's name may be another table's.
    """
    reasons = {"patient_id": "", "text": "", "note_id": None, **(also or {})}
    insisted = {ours for ours, name in named.items() if name and ours not in may_lack}
    columns = {
        ours: Column(
            (named.get(ours) or ours, *([ours] if ours in may_lack else [])),
            f"{reason or ''} {_FIXES[ours]}".strip(),
            required=reason is not None or ours in insisted,
            may_hold_dates=ours == "date",
            is_named=ours in insisted,
        )
        for ours, reason in reasons.items()
    }
    layouts = [*(_layout(name, Layout(columns)) for name in _KNOWN), Layout(columns)]
    return _checked(open_table(given, layouts, role="notes", encoding=encoding, master=master))


def _layout(name: str, plain: Layout) -> Layout:
    signs, names = _KNOWN[name]
    wanted = {ours: theirs for ours, theirs in names.items() if ours in plain.columns or ours not in _FIXES}
    rarely_filled = tuple(names[ours] for ours in names.keys() & {"is_error"})
    return Layout(plain.columns, name, signs, spaces_matter="line" in names, rarely_filled=rarely_filled).also(**wanted)


def _checked(table: Table) -> Table:
    if table.schema.field("text").type != pa.string():
        raise InputError(
            f"The column {table.names['text']!r} of {table.shown} holds no text. The notes are read from it. "
            "Name their column with --text-col."
        )
    if table.names["patient_id"] == table.names["text"]:
        raise InputError(
            f"The column {table.names['text']!r} was named for both the patient and the text. Ids and notes are "
            "different things. Check --patient-col and --text-col."
        )
    return table
