"""What codes mean: CMS's text files, MIMIC's D_ICD tables, or any table of a code and its description."""

import re
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from notestat.diagnoses.codes import system_named
from notestat.errors import InputError, plural
from notestat.inputs.columns import Column, Layout
from notestat.inputs.formats.parts import format_of
from notestat.inputs.formats.text_files import decode, open_bytes
from notestat.inputs.sources import existing, open_table
from notestat.inputs.tables.code_columns import stated_system
from notestat.inputs.tables.diagnoses import USUAL_COLUMNS
from notestat.store.location import Location
from notestat.store.stages import Counts

_MAX_ROWS = 1_000_000
_FIX = "Give the columns the names code and description, in a first line."
_CODE_NAMES = (
    *USUAL_COLUMNS["code"].names, "procedure_code", "concept_code", "icd10cm", "icd9cm", "icd_10_code", "icd_9_code",
    "cpt", "cpt_code", "hcpcs", "label",
)  # fmt: skip
_DESCRIPTION_NAMES = (
    "description", "long_title", "long_description", "long_desc", "concept_name", "title", "name", "term", "desc",
    "code_description", "display", "text", "short_title", "short_description", "label",
)  # fmt: skip
_COLUMNS = {
    "code": Column(_CODE_NAMES, _FIX),
    "description": Column(_DESCRIPTION_NAMES, _FIX),
    "translation": Column(("translation",), "", required=False),
    "system": Column((*USUAL_COLUMNS["system"].names, "vocabulary_id", "vocabulary"), "", required=False),
}

_CODE = r"(?=\S*\d)[A-Za-z\d][A-Za-z\d.]{1,7}"
# CMS's "order" files: a number, the code, whether it can be billed, a short description of 60 places and the long one.
_ORDER_LINE = re.compile(r"\d{5} (?P<code>.{7}) [01] (?:.{60} (?=\S))?(?P<description>\S.*)")
_CODE_LINE = re.compile(rf" *(?P<code>{_CODE}) +(?P<description>[^\s,;|].*)")
_LINES_TO_TELL_BY = 50


@dataclass(frozen=True)
class DescriptionList:
    shown: str
    rows: pd.DataFrame  # `code`, `description` and `system`, which is "" unless a column gives it
    stated_system: str | None  # by the header
    warnings: list[str]


def read_descriptions(given: object, role: str, encoding: str) -> DescriptionList:
    """The rows that have both a code and a description. A code may have several."""
    lines = None if isinstance(given, pd.DataFrame) else _lines_of_cms_file(given, role, encoding)
    if lines is None:
        shown, rows, system = _read_table(given, role, encoding)
    else:
        shown, rows, system = str(Location.parse(str(given))), _read_lines(lines), None
    rows = rows.reindex(columns=["code", "description", "system"]).fillna("").astype(str)
    rows = rows.apply(lambda cells: cells.str.replace(r"[\s\x00-\x1f\x7f]+", " ", regex=True).str.strip())
    is_whole = (rows.code != "") & (rows.description != "")
    if not is_whole.any():
        raise InputError(f"{shown} holds no code with a description. It was given as the {role}. {_FIX}")
    n_incomplete = (~is_whole).sum()
    warnings = []
    if n_incomplete:
        warnings.append(f"Left out of {shown}: {plural(n_incomplete, 'row', 'rows')} with no code or no description.")
    return DescriptionList(shown, rows[is_whole].reset_index(drop=True), system, warnings)


def _read_table(given: object, role: str, encoding: str) -> tuple[str, pd.DataFrame, str | None]:
    table = open_table(given, [Layout(_COLUMNS, names_by_place=_names_by_place)], role=role, encoding=encoding)
    if table.batches is None:
        raise InputError(
            f"{table.shown} is in Spark. Descriptions are read on the driver. Pass a file or a pandas table."
        )
    if any(map(table.has_column, USUAL_COLUMNS["patient_id"].names)):
        raise InputError(
            f"{table.shown} has a column of patients. It was given as the {role}, which go into the shareable tables "
            "and the model. Give a list of codes and their descriptions alone."
        )
    if table.names["code"] == table.names["description"]:
        raise InputError(f"{table.shown} has no column of codes beside its descriptions. Both are needed. {_FIX}")
    if not table.holds_text("code"):
        raise InputError(
            f"The codes of {table.shown} are stored as numbers. As numbers 0389 is 389, another code. Read or export "
            "that column as text."
        )
    skipped_lines: Counts = {}
    batches = [table.schema.empty_table()]
    for batch in table.batches(skipped_lines):
        batches.append(batch)
        if sum(map(len, batches)) > _MAX_ROWS:
            raise InputError(
                f"{table.shown} has over {_MAX_ROWS:,} rows. No code system has so many. Keep one system's."
            )
    rows = pa.concat_tables(batches).to_pandas()
    if "translation" in rows:
        translated = rows[rows.translation.fillna("") != ""]
        rows = pd.concat([rows, translated.assign(description=translated.translation)])
    return table.shown, rows, stated_system(table) or system_named(table.names["description"].replace("_", ""))


def _lines_of_cms_file(given: object, role: str, encoding: str) -> list[str] | None:
    """The lines of a file in which spaces part a code from its description. None for any other source."""
    file = existing(str(given), role)
    if file.is_folder() or not file.exists() or format_of(file) not in ("text", "other"):
        return None
    with open_bytes(file) as stream:
        content = stream.read()
    # CMS writes the é of ICD-9's Ménière in Windows' encoding, whatever that of the notes is.
    is_windows_text = encoding == "utf-8" and "\ufffd" in content.decode(errors="replace") and b"\0" not in content
    text = decode(content, "cp1252" if is_windows_text else encoding, str(file))
    lines = [line.rstrip() for line in text.replace("\u00a0", " ").splitlines() if line.strip()]
    first_lines = lines[:_LINES_TO_TELL_BY]
    n_in_form = sum(bool(_CODE_LINE.fullmatch(line)) for line in first_lines)
    return lines if 2 * n_in_form > len(first_lines) else None


def _read_lines(lines: list[str]) -> pd.DataFrame:
    first_lines = lines[:_LINES_TO_TELL_BY]
    is_order_file = 2 * sum(bool(_ORDER_LINE.fullmatch(line)) for line in first_lines) > len(first_lines)
    form = _ORDER_LINE if is_order_file else _CODE_LINE
    return pd.Series(lines).str.extract(f"^{form.pattern}$")


def _names_by_place(cells: list[str]) -> list[str] | None:
    """Our names for a first row of a code and its description, and perhaps that in a second language."""
    if len(cells) not in (2, 3) or not re.fullmatch(_CODE, cells[0].strip()):
        return None
    if not all(re.search(r"[^\W\d]{3}", cell) for cell in cells[1:]):
        return None
    return ["code", "description", "translation"][: len(cells)]
