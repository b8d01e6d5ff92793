"""Opening the tables that `code` reads, and deciding what a record is."""

from dataclasses import dataclass

from notestat.coding.model import CodeModel, Unit
from notestat.commands.code.settings import CodeSettings
from notestat.errors import InputError
from notestat.inputs.table import Table
from notestat.inputs.tables.diagnoses import open_diagnoses
from notestat.pipeline.notes import open_notes_of


@dataclass(frozen=True)
class Sources:
    notes: Table
    diagnoses: Table | None
    unit: Unit


def open_sources(settings: CodeSettings, model: CodeModel | None = None) -> Sources:
    """The notes and any diagnoses. A flag that names a column serves whichever of the two has it."""
    id_columns = {"patient_id": settings.patient_col, "encounter_id": settings.encounter_col}
    diagnoses = None
    named_in_diagnoses = []
    if settings.diagnoses is not None:
        named = id_columns | {"code": settings.code_col}
        diagnoses = open_diagnoses(
            settings.diagnoses, named, encoding=settings.encoding, quoting=settings.quoting, master=settings.master
        )
        named_in_diagnoses = [ours for ours, name in id_columns.items() if name and diagnoses.names.get(ours) == name]

    unit = _wanted_unit(settings, model)
    training = model.selection if model else None
    notes = open_notes_of(settings, training=training, may_lack=named_in_diagnoses, also=_other_columns(settings, unit))
    _check_columns(settings, notes, diagnoses)
    has_encounters = all("encounter_id" in table.names for table in (notes, diagnoses) if table)
    if unit == "encounter" and not has_encounters:
        unit = "patient" if diagnoses else "note"
    return Sources(notes, diagnoses, unit)


def _wanted_unit(settings: CodeSettings, model: CodeModel | None) -> Unit:
    """What a record is, should the tables have encounters."""
    if settings.unit:
        return settings.unit
    if model:
        return model.unit
    return "note" if settings.diagnoses is None else "encounter"


def _other_columns(settings: CodeSettings, unit: Unit) -> dict[str, str | None]:
    """The notes' further columns to read, each with the reason why it is needed, or None if it may be missing."""
    columns: dict[str, str | None] = {}
    if unit != "note":
        columns["date"] = None
        columns["encounter_id"] = None
    if settings.unit == "encounter":
        columns["encounter_id"] = "--unit encounter joins the notes of each."
    if settings.codes_col:
        columns["codes"] = ""
    return columns


def _check_columns(settings: CodeSettings, notes: Table, diagnoses: Table | None) -> None:
    if notes.names.get("codes") in (notes.names["patient_id"], notes.names["text"]):
        raise InputError("--codes-col names the column of the patient or the text. Those are no codes. Correct it.")
    table, column = (diagnoses, "code") if diagnoses else (notes, "codes")
    if column in table.names and not table.holds_text(column) and not settings.whole_codes:
        raise InputError(
            f"The codes of {table.shown} are stored as numbers. As numbers 0389 is 389, of another "
            "category. Read or export that column as text. If they are no ICD codes, pass --whole-codes."
        )
    if diagnoses and settings.unit == "encounter" and "encounter_id" not in diagnoses.names:
        raise InputError(
            f"{diagnoses.shown} has no encounters. --unit encounter joins by them. Name them with --encounter-col."
        )
