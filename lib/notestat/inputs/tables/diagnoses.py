"""Opening a table of diagnoses or of admissions, and what its header says about its codes."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.diagnoses.matching import CONCEPTS
from notestat.disclosure import MinCellSize, shape_of
from notestat.errors import InputError
from notestat.inputs.columns import Column, Layout, Wanted
from notestat.inputs.layouts import DiagnosisColumns, known_exports
from notestat.inputs.reading import Quoting
from notestat.inputs.sources import open_table
from notestat.inputs.staged import as_id
from notestat.inputs.table import Table
from notestat.inputs.tables.code_columns import code_columns, names_like, our_names

CODE_COLUMNS = ["code", "system", *CONCEPTS]

# Diagnoses come from many hands, so each column is looked for under all its usual names.
USUAL_COLUMNS = {
    "patient_id": Column(
        ("patient_id", "subject_id", "person_id", "pat_id", "patient", "mrn"),
        "Name the patient's id with --patient-col.",
    ),
    "code": Column(
        (
            "code", "icd_code", "icd", "icd10", "icd10_code", "icd_10", "icd9", "icd9_code", "icd_9",
            "snomed", "snomed_code", "dx", "dx_code", "diagnosis_code",
        ),
        "Name the codes with --code-col, which takes several columns too: dx1,dx2.",
    ),
    "date": Column(
        ("date", "diagnosis_date", "dx_date", "onset", "onset_date", "start", "start_date"),
        "Name the diagnoses' dates with --date-col.",
        required=False,
        may_hold_dates=True,
    ),
    "system": Column(("system", "code_system", "icd_version"), "", required=False),
    "encounter_id": Column(
        ("encounter_id", "hadm_id"), "Name the admission or visit with --encounter-col.", required=False
    ),
}  # fmt: skip
_PROCEDURE_CODES = Column(
    (
        "procedure_code", "proc_code", "px_code", "cpt", "cpt_code", "cpt_cd", "hcpcs", "hcpcs_cd", "hcpcs_code",
        "procedure_source_value", "procedure", *USUAL_COLUMNS["code"].names,
    ),
    "Name the codes with --procedure-col.",
)  # fmt: skip
# Tried after an export's own names too, since `id` can as well number the rows.
_LAST_RESORT = {"patient_id": ["id"]}

_LOOKS_LIKE_A_CODE = r"[A-Za-z]?\d[\dA-Za-z]+([.,][\dA-Za-z]*)?"
_DOTTED_ICD = r"([A-Za-z]\d\w|[Ee]?\d\d\d)\.\w{1,4}"
_MIN_DIGITS_IN_A_DATE = 4
_MAX_CODES_SHOWN = 6


def open_diagnoses(
    given: object,
    named: Mapping[str, str | None],
    *,
    encoding: str,
    quoting: Quoting = "doubled",
    master: str | None,
    are_procedures: bool = False,
) -> Table:
    """The diagnoses as a table, in whichever layout they have. `named` has the user's names for our columns.

    That for `code` may be several with commas between, in which * stands for any text. A `split` is read only if it
    is in `named`.
    """
    columns = {ours: _column(ours, named.get(ours)) for ours in USUAL_COLUMNS}
    if "split" in named:
        columns["split"] = Column((named["split"] or "split",), "", required=False)
    if are_procedures:
        columns["code"] = replace(columns["code"], fix=_PROCEDURE_CODES.fix) if named.get("code") else _PROCEDURE_CODES
        columns["encounter_id"] = replace(
            columns["encounter_id"], names=(*columns["encounter_id"].names, "visit_occurrence_id")
        )
    role = "procedures" if are_procedures else "diagnoses"

    def open_with(codes: Wanted) -> Table:
        layouts = _layouts({**columns, **codes})
        return open_table(given, layouts, role=role, encoding=encoding, quoting=quoting, master=master)

    code_col = named.get("code") or ""
    names = [name.strip() for name in code_col.split(",") if name.strip()]
    if len(names) < 2 and "*" not in code_col:
        return open_with({})
    # Each name is looked for, so that it helps to find the header below a title.
    first_look = open_with(_code_columns([code_col, *names], required=False))
    if "code" in first_look.names:  # a single column, with a comma or a * in its name
        return open_with({})
    names = [name for pattern in names for name in names_like(pattern, first_look)]
    table = open_with(_code_columns(list(dict.fromkeys(names)), required=True))
    _check_hold_only_codes(table)
    return table


def open_admissions(given: object, *, encoding: str, quoting: Quoting = "doubled", master: str | None) -> Table:
    """The admissions as a table of `encounter_id` and `date`, under any export's names for those, or ours."""
    fix = "Give MIMIC's table of admissions, or one with encounter_id and date."
    layout = Layout({"encounter_id": Column((), fix), "date": Column((), fix, may_hold_dates=True)})
    for export in known_exports():
        if export.admissions:
            layout = layout.with_names(export.admissions.names())
    layout = layout.with_names({ours: [ours] for ours in layout.columns})
    return open_table(given, [layout], role="admissions", encoding=encoding, quoting=quoting, master=master)


def as_text(rows: DataFrame, table: Table, always: list[str]) -> DataFrame:
    """The rows as trimmed text. The columns in `always` are there even if the table lacks them, and never null."""
    columns = {field.name: as_id(field.name, field.type) for field in table.schema}
    blank = F.lit("")
    for name in always:
        columns[name] = F.coalesce(columns.get(name, blank), blank).alias(name)
    return rows.select(list(columns.values()))


def describe_codes(counts: pd.DataFrame, table: Table, min_cell_size: MinCellSize) -> str:
    """A sentence with the table's commonest codes; only their shapes, where they are rare or could be ids or notes.

    `counts` has each `code` and `concept`, with its `n_rows` and `n_patients`.
    """
    cells = counts.code if (counts.code != "").any() else counts.concept
    cells = cells[cells != ""]
    if cells.empty:
        return "It has no codes."
    is_shareable = cells.str.fullmatch(_LOOKS_LIKE_A_CODE) & min_cell_size.allows(counts.n_patients[cells.index])
    if is_shareable.any() and _surely_holds_codes(table, cells):
        return f"Its commonest codes are {_commonest(cells[is_shareable], counts.n_rows)}."
    shapes = _commonest(cells.map(shape_of), counts.n_rows)
    return f"Its codes are shaped like {shapes}, with a for a letter and 9 for a digit."


def _column(ours: str, name: str | None) -> Column:
    usual = USUAL_COLUMNS[ours]
    if not name:
        return usual
    if ours == "code":
        return replace(usual, names=(name,), is_named=True)
    # The other flags may be meant for the notes, so the usual names still count.
    return replace(usual, names=(name, *usual.names))


def _code_columns(names: list[str], *, required: bool) -> Wanted:
    usual = USUAL_COLUMNS["code"]
    return {ours: Column((name,), usual.fix, required, is_named=True) for ours, name in our_names(names).items()}


def _check_hold_only_codes(table: Table) -> None:
    codes = code_columns(table)
    others = {theirs for ours, theirs in table.names.items() if ours not in codes}
    for ours in codes:
        if table.names[ours] in others:
            raise InputError(
                f"{table.describe_column(ours)} is among those of --code-col. It holds ids, dates or code systems, "
                "which would be taken for codes. Name only the columns of codes."
            )


def _layouts(columns: Wanted) -> list[Layout]:
    layouts = [_export_layout(export.name, export.diagnoses, columns) for export in known_exports() if export.diagnoses]
    layouts.append(Layout(columns, names_by_place=_names_by_place))
    return [layout.with_names(_LAST_RESORT) for layout in layouts]


def _export_layout(name: str, export: DiagnosisColumns, columns: Wanted) -> Layout:
    code = columns["code"]
    if export.concept and not code.is_named:
        columns = {**columns, "code": replace(code, required=False)}
    return Layout(columns, name, export.signature).with_names(export.names())


def _names_by_place(cells: list[str]) -> list[str] | None:
    """Our names for a first row that is a patient, a code and perhaps a date."""
    if len(cells) not in (2, 3) or not re.fullmatch(_LOOKS_LIKE_A_CODE, cells[1].strip()):
        return None
    if len(cells) == 2:
        return ["patient_id", "code"]
    # The third must be a date or blank, or else the row could be a patient, a date and a code, or end in a rank.
    n_digits = len(re.findall(r"\d", cells[2]))
    if n_digits >= _MIN_DIGITS_IN_A_DATE or not cells[2].strip():
        return ["patient_id", "code", "date"]
    return None


def _surely_holds_codes(table: Table, cells: pd.Series) -> bool:
    """A column that was taken by its place or by a flag can hold ids or notes, unless it looks like ICD codes."""
    name = table.names.get("code", "").strip().lower()
    is_known_column = table.layout is not None or name in USUAL_COLUMNS["code"].names
    if is_known_column and table.has_header:
        return True
    return cells.str.fullmatch(_DOTTED_ICD).mean() >= 0.5


def _commonest(cells: pd.Series, n_rows: pd.Series) -> str:
    commonest = n_rows.groupby(cells).sum().nlargest(_MAX_CODES_SHOWN)
    return ", ".join(map(repr, commonest.index))
