"""A study's codes as a file: a table with a column of codes, or a code a line. Messages quote none of its cells."""

import re
from dataclasses import dataclass, replace

from notestat.attrition import Exclusion
from notestat.diagnoses.codes import ICD9, is_whole_code, system_named
from notestat.diagnoses.wanted import RANGE, WantedCode
from notestat.errors import InputError, plural
from notestat.inputs.columns import Column, Layout
from notestat.inputs.sources import open_table
from notestat.inputs.table import Table
from notestat.inputs.tables.code_columns import stated_system
from notestat.inputs.tables.diagnoses import USUAL_COLUMNS
from notestat.store.location import Location
from notestat.store.stages import Counts

MAX_CODES = 200_000  # ICD-10-CM has about 100,000, with its categories

_FILE_NAME = re.compile(r"[/\\]|\.(csv|tsv|psv|txt|xlsx|xlsm|xls|parquet|jsonl?|ndjson|gz)$", re.IGNORECASE)
_SEPARATORS = r"[,;|\t]"
_NAME_THE_COLUMN = "Give the column of codes the name code, in a first line."
_COLUMNS = {
    "code": Column(
        (*USUAL_COLUMNS["code"].names, "codes", "concept_id", "icd10cm", "icd9cm", "icd_10_code", "icd_9_code"),
        _NAME_THE_COLUMN,
    ),
    "system": Column((*USUAL_COLUMNS["system"].names, "coding_system", "vocabulary"), "", required=False),
    # It is not used, but it helps to find the header below a title.
    "term": Column(("term", "description", "name", "label", "concept_name"), "", required=False),
}


@dataclass(frozen=True)
class CodeSet:
    """One entry of --codes or --exclude-codes: a code, a range, or all those of a file."""

    typed: str
    shown: str  # without any password
    codes: list[WantedCode]
    warnings: list[str]
    is_file: bool = False


def names_a_file(entry: object) -> bool:
    """Whether an entry of --codes is a path. Its spelling alone decides, so that no stray file changes a cohort."""
    return isinstance(entry, str) and bool(_FILE_NAME.search(entry.strip()))


def read_code_set(entry: str, encoding: str) -> CodeSet:
    if not names_a_file(entry):
        return CodeSet(entry, entry, [WantedCode.parse(entry)], [])
    table = open_table(entry, [Layout(_COLUMNS, names_by_place=_names_by_place)], role="codes", encoding=encoding)
    skipped_lines: Counts = {}
    rows = _read_rows(table, skipped_lines)
    warnings = _check_what_is_unread(table, rows, skipped_lines.get(Exclusion.ABOVE_HEADER, 0))

    codes: dict[WantedCode, None] = {}
    n_blank = 0
    for number, row in enumerate(rows, start=1):
        cell = str(row["code"] or "").strip()
        n_blank += not cell
        if cell and not cell.startswith("#"):
            system = system_named(str(row.get("system") or "")) or stated_system(table)
            codes |= dict.fromkeys(_codes_of(cell, system, table, number))
    if not codes:
        raise InputError(f"{table.shown} holds no codes. It was given as a list of them. Check the path.")
    if n_blank:
        warnings.append(f"{plural(n_blank, 'row', 'rows')} of {table.shown} had no code.")
    return CodeSet(entry, str(Location.parse(entry)), list(codes), warnings, is_file=True)


def _read_rows(table: Table, skipped_lines: Counts) -> list[dict[str, object]]:
    assert table.batches
    rows: list[dict[str, object]] = []
    for batch in table.batches(skipped_lines):
        rows += batch.to_pylist()
        if len(rows) > MAX_CODES:
            raise InputError(f"{table.shown} has over {MAX_CODES:,} rows. No list of codes is so long. Check the path.")
    return rows


def _check_what_is_unread(table: Table, rows: list[dict[str, object]], n_lines_above: int) -> list[str]:
    warnings = []
    if n_lines_above and not table.has_header:
        has_columns = len(table.header) > 1 or any(re.search(_SEPARATORS, str(row["code"])) for row in rows)
        if has_columns:
            raise InputError(
                f"{table.shown} starts with a line that is no code, and names no column of codes. There is no telling "
                f"which column is meant. {_NAME_THE_COLUMN}"
            )
        warnings.append(f"{plural(n_lines_above, 'line', 'lines')} above the first code of {table.shown} had no code.")
    for name in table.unused_columns:
        if re.search("includ|exclu|descendant", name.lower()):
            warnings.append(f"The column {name!r} of {table.shown} is not read: every row's code counts, as written.")
        elif system_named(name.replace("_", "")) and not re.search("desc|term|name|title", name.lower()):
            warnings.append(f"The column {name!r} of {table.shown} is not read. Put all the codes in one column.")
    return warnings


def _codes_of(cell: str, system: str | None, table: Table, number: int) -> list[WantedCode]:
    codes = _parse_cell(cell)
    is_stripped = not table.holds_text("code") and system in (ICD9, None)
    if codes is None or (is_stripped and any(ICD9 in code.systems for code in codes)):
        raise InputError(
            f"Row {number:,} of the codes in {table.shown} is not a diagnosis code or a range, or is an ICD-9 code "
            "that was stored as a number and can have lost its zeros. Passing over it could make cases controls. "
            "Correct or remove that row, and keep the codes as text."
        )
    return [replace(code, systems=frozenset({system})) if system in code.systems else code for code in codes]


def _parse_cell(cell: str) -> list[WantedCode] | None:
    """The codes of a cell or a line: several, or one with perhaps a description. None if it starts with no code."""
    cell = re.sub(r"^(\d{3}),(\d\d?)$", r"\1.\2", cell)  # a spreadsheet's decimal comma
    pieces = [piece.strip() for piece in re.split(_SEPARATORS, cell) if piece.strip()]
    codes = [_parse_piece(piece) for piece in pieces]
    if not codes or not codes[0]:
        return None
    if not all(codes):
        codes = codes[:1]
    return [code for in_piece in codes for code in in_piece]


def _parse_piece(piece: str) -> list[WantedCode]:
    words = piece.split()
    a_range = RANGE.match(piece.upper())
    if a_range and not piece[a_range.end() :][:1].strip():
        words = [a_range[0]]
    elif not all(is_whole_code(word.upper()) for word in words):
        words = words[:1]
    # Typed, 42 stands for all from 420 to 429. In a file it is far more likely 042.
    if re.fullmatch(r"\d\d?|[A-Za-z]", words[0]):
        return []
    try:
        return [WantedCode.parse(word.rstrip(":†")) for word in words]
    except InputError:
        return []


def _names_by_place(cells: list[str]) -> list[str] | None:
    """Our names for a first row that is a code and perhaps its description."""
    if not cells or '"' in cells[0] or not _parse_cell(cells[0]):
        return None
    if any(is_whole_code(cell.strip().upper()) for cell in cells[1:]):
        return None  # either column could be meant
    return ["code", *[""] * (len(cells) - 1)]
