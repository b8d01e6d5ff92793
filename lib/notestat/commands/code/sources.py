"""Opening the tables that `code` reads, and deciding what a record is."""

from dataclasses import dataclass

from notestat.coding.model import CodeModel, Unit
from notestat.commands.code.settings import CodeSettings
from notestat.errors import InputError
from notestat.inputs.table import Table
from notestat.inputs.tables.code_columns import has_numeric_codes
from notestat.inputs.tables.diagnoses import open_diagnoses
from notestat.pipeline.notes import open_notes_of


@dataclass(frozen=True)
class Sources:
    notes: Table
    diagnoses: Table | None
    procedures: Table | None
    unit: Unit

    @property
    def code_tables(self) -> dict[str, Table]:
        """Those that were given, by their role."""
        tables = {"diagnoses": self.diagnoses, "procedures": self.procedures}
        return {role: table for role, table in tables.items() if table}


def open_sources(settings: CodeSettings, model: CodeModel | None = None) -> Sources:
    """The notes and any tables of codes. A flag that names a column serves whichever of them has it."""
    shared_columns = {"patient_id": settings.patient_col, "encounter_id": settings.encounter_col}
    if _reads_split_column(settings):
        shared_columns["split"] = settings.split_col
    diagnoses = _open_codes(settings, settings.diagnoses, shared_columns | {"code": settings.code_col})
    procedures = _open_codes(
        settings, settings.procedures, shared_columns | {"code": settings.procedure_col}, are_procedures=True
    )
    code_tables = [table for table in (diagnoses, procedures) if table]
    named_elsewhere = [
        ours for ours, name in shared_columns.items() if name and any(t.names.get(ours) == name for t in code_tables)
    ]

    unit = _wanted_unit(settings, model)
    training = model.selection if model else None
    notes = open_notes_of(settings, training=training, may_lack=named_elsewhere, also=_other_columns(settings, unit))
    has_encounters = all("encounter_id" in table.names for table in (notes, *code_tables))
    if unit == "encounter" and not has_encounters:
        unit = "patient" if code_tables else "note"
    sources = Sources(notes, diagnoses, procedures, unit)
    _check_columns(settings, sources, model.rules_of_labels.whole_codes if model else settings.whole_codes)
    return sources


def _open_codes(
    settings: CodeSettings, given: object, named: dict[str, str | None], *, are_procedures: bool = False
) -> Table | None:
    if given is None:
        return None
    reading = settings.model_dump(include={"encoding", "quoting", "master"})
    return open_diagnoses(given, named, are_procedures=are_procedures, **reading)


def _reads_split_column(settings: CodeSettings) -> bool:
    return settings.has_codes and not settings.draw_split and settings.test_ids is None


def _wanted_unit(settings: CodeSettings, model: CodeModel | None) -> Unit:
    """What a record is, should the tables have encounters."""
    if settings.unit:
        return settings.unit
    has_table_of_codes = bool(settings.changed("diagnoses", "procedures"))
    if model and not (has_table_of_codes and model.unit == "note"):
        return model.unit
    return "encounter" if has_table_of_codes else "note"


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
    if _reads_split_column(settings):
        columns["split"] = None
    return columns


def _check_columns(settings: CodeSettings, sources: Sources, whole_codes: bool) -> None:
    notes = sources.notes
    if notes.names.get("codes") in (notes.names["patient_id"], notes.names["text"]):
        raise InputError("--codes-col names the column of the patient or the text. Those are no codes. Correct it.")
    table, column = (sources.diagnoses, "code") if sources.diagnoses else (notes, "codes")
    if column in table.names and not table.holds_text(column) and not whole_codes:
        raise InputError(
            f"The codes of {table.shown} are stored as numbers. As numbers 0389 is 389, of another "
            "category. Read or export that column as text. If they are no ICD codes, pass --whole-codes."
        )
    if sources.procedures and has_numeric_codes(sources.procedures):
        raise InputError(
            f"The codes of {sources.procedures.shown} are stored as numbers. As numbers 0331 is 331, another "
            "procedure. Read or export that column as text."
        )
    for table in sources.code_tables.values():
        if settings.unit == "encounter" and "encounter_id" not in table.names:
            raise InputError(
                f"{table.shown} has no encounters. --unit encounter joins by them. Name them with --encounter-col."
            )
