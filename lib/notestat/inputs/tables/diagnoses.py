"""The layouts that diagnoses come in."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.diagnoses.codes import system_named
from notestat.diagnoses.matching import CONCEPTS
from notestat.inputs.columns import Column, Layout
from notestat.inputs.formats import fhir
from notestat.inputs.sources import open_table
from notestat.inputs.staged import as_id
from notestat.inputs.table import Table

CODE_COLUMNS = ["code", "system", *CONCEPTS]

_PLAIN = {
    "patient_id": "patient_id subject_id person_id pat_id patient mrn id",
    "code": "code icd_code icd icd10 icd10_code icd_10 icd9 icd9_code icd_9 snomed snomed_code dx dx_code "
    "diagnosis_code",
    "date": "date diagnosis_date dx_date onset onset_date start start_date",
    "system": "system code_system icd_version",
    "encounter_id": "encounter_id hadm_id",
}
_FIXES = {
    "patient_id": "Name the patient's id with --patient-col.",
    "code": "Name the codes with --code-col.",
    "date": "Name the diagnoses' dates with --date-col.",
    "encounter_id": "Name the admission or visit with --encounter-col.",
}
_KNOWN = {
    "OMOP": (
        "person_id condition_concept_id",
        {"code": "condition_source_value", "date": "condition_start_date condition_start_datetime"}
        | {"concept": "condition_concept_id", "source_concept": "condition_source_concept_id"}
        | {"encounter_id": "visit_occurrence_id"},
    ),
    "MIMIC-III": ("subject_id hadm_id icd9_code", {}),
    "MIMIC-IV": ("subject_id hadm_id icd_code icd_version", {}),
}
_LOOKS_LIKE_A_CODE = r"[A-Za-z]?\d[\dA-Za-z]+([.,][\dA-Za-z]*)?"
_DOTTED_ICD = r"([A-Za-z]\d\w|[Ee]?\d\d\d)\.\w{1,4}"


def open_diagnoses(given: object, named: Mapping[str, str | None], *, encoding: str, master: str | None) -> Table:
    """`named` has the user's names for our columns. They may be meant for the notes, so the usual ones still count."""
    columns = {
        ours: Column(
            (*filter(None, [named.get(ours)]), *([] if ours == "code" and named.get(ours) else usual.split())),
            _FIXES.get(ours, ""),
            required=ours in ("patient_id", "code"),
            may_hold_dates=ours == "date",
            is_named=ours == "code" and bool(named.get(ours)),
        )
        for ours, usual in _PLAIN.items()
    }
    known = [Layout(columns, name, signs).also(**names) for name, (signs, names) in _KNOWN.items()]
    # OMOP's source value is optional, since the concept is enough.
    known[0] = replace(
        known[0],
        columns={**known[0].columns, "code": replace(known[0].columns["code"], required=bool(named.get("code")))},
    )
    plain = Layout(columns, names_by_place=_names_by_place)
    return open_table(given, [*known, plain], role="diagnoses", encoding=encoding, master=master)


def open_admissions(given: object, *, encoding: str, master: str | None) -> Table:
    fix = "Give MIMIC's table of admissions, or one with encounter_id and date."
    columns = {
        "encounter_id": Column(("hadm_id", "encounter_id"), fix),
        "date": Column(("admittime", "date"), fix, may_hold_dates=True),
    }
    return open_table(given, [Layout(columns)], role="admissions", encoding=encoding, master=master)


def as_text(rows: DataFrame, table: Table, always: list[str]) -> DataFrame:
    """Trimmed. The columns in `always` are there even if the table lacks them, and blank in place of null."""
    cells = {field.name: as_id(field.name, field.type) for field in table.schema}
    filled = {name: F.coalesce(cells.get(name, F.lit("")), F.lit("")).alias(name) for name in always}
    return rows.select(*(cells | filled).values())


def stated_system(table: Table) -> str | None:
    return system_named(table.names.get("code", "").replace("_", ""))


def has_numeric_codes(table: Table) -> bool:
    return "code" in table.names and table.schema.field("code").type != pa.string()


def describe_codes(distinct: pd.DataFrame, table: Table) -> str:
    """A column that was taken by place or by a flag can hold ids or notes, so it must look like codes to be shown."""
    cells = distinct.code if (distinct.code != "").any() else distinct.concept
    if (cells := cells[cells != ""]).empty:
        return "It has no codes."
    is_named = table.layout in {*_KNOWN, fhir.NAME} or table.names["code"].strip().lower() in _PLAIN["code"].split()
    is_trusted = (is_named and table.has_header) or cells.str.fullmatch(_DOTTED_ICD).mean() >= 0.5
    codes = cells[cells.str.fullmatch(_LOOKS_LIKE_A_CODE) & is_trusted]
    shown = codes if len(codes) else cells.str[:12].replace({r"\d": "9", r"[^\W\d]": "a"}, regex=True)
    commonest = ", ".join(map(repr, distinct.n_rows.groupby(shown).sum().nlargest(6).index))
    if len(codes):
        return f"Its commonest codes are {commonest}."
    return f"Its codes are shaped like {commonest}, with a for a letter and 9 for a digit."


def _names_by_place(cells: list[str]) -> list[str] | None:
    has_code = 2 <= len(cells) <= 3 and re.fullmatch(_LOOKS_LIKE_A_CODE, cells[1].strip())
    # Nothing would tell a date in the second place, or a rank in the third, from what is expected there.
    has_date = len(cells) == 3 and (not cells[2].strip() or len(re.findall(r"\d", cells[2])) >= 4)
    return ["patient_id", "code", "date"][: len(cells)] if has_code and (len(cells) == 2 or has_date) else None
