"""The labels that `code` learns: diagnosis codes cut to their category, procedures, or a user's own words."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from notestat.diagnoses import procedures
from notestat.diagnoses.codes import CATEGORY_LENGTH, EITHER_ICD, ICD9, ICD10, OMOP, systems_by_form, written_codes
from notestat.diagnoses.matching import CONCEPTS, Entry, read_entries
from notestat.errors import InputError

_PREFIXES = {ICD9: "icd9:", ICD10: "icd10:"}
_NO_VALUE = {"", "na", "n/a", "nan", "null", "\\n"}


@dataclass(frozen=True)
class Labels:
    table: pd.DataFrame  # `label`, `is_code` and any sure ICD `version`, with the `row` of the cell that has it
    n_icd_codes: int  # the distinct codes that were read as ICD diagnoses
    n_categories: int  # the distinct labels that those became
    is_any_cut: bool


def read_labels(cells: pd.DataFrame, stated: str | None, version: str | None, *, whole: bool) -> Labels:
    """The labels in each of the distinct `cells`. The arguments are those of `read_entries`."""
    is_of_procedures = cells.system.map(procedures.names_procedures).astype(bool)
    pieces = cells[~is_of_procedures]
    pieces = pieces.assign(code=pieces.code.map(split_cell)).explode("code").fillna("")
    has_prefix = pieces.code.map(_has_procedure_prefix).astype(bool)
    of_procedures = _procedure_labels(pd.concat([cells.code[is_of_procedures], pieces.code[has_prefix]]))
    pieces = pieces[~has_prefix].copy()
    is_code = pieces.code.map(_is_code).astype(bool)
    is_words = (pieces.code != "") & ~is_code
    pieces.loc[is_code, CONCEPTS] = ""  # a concept stands in only for a missing code

    coded = _code_labels(pieces.assign(code=pieces.code.mask(is_words, ""), source_concept=""), stated, version, whole)
    words = pieces[is_words & pieces.concept.isin(["", "0"])]
    worded = pd.DataFrame({"row": words.index, "label": words.code.to_numpy(), "is_code": False})
    table = pd.concat([coded[["row", "label", "is_code", "version"]], worded, of_procedures])
    table = table.drop_duplicates(["row", "label"], ignore_index=True)

    icd = coded[coded.is_icd]
    return Labels(
        table,
        n_icd_codes=len(icd.drop_duplicates(["label", "whole_code"])),
        n_categories=icd.label.nunique(),
        is_any_cut=bool(icd.is_cut.any()),
    )


def as_in_model(labels: pd.DataFrame, codes: Collection[str], versions: Mapping[str, str]) -> pd.Series:
    """The `label`s of other data, as a model with these `codes` spells them. `versions` has those of its E and V codes.

    A label gets its ICD version in front only where one set of data has it in both, which other data may not.
    """
    bare = labels.label.str.replace(r"^icd(9|10):", "", regex=True)
    prefixed = labels.version.map(_PREFIXES).fillna("") + bare
    in_model = bare.map(versions)
    is_of_other_version = labels.version.notna() & in_model.notna() & (labels.version != in_model)
    spelled = labels.label.mask(bare.isin(codes), bare)
    return spelled.mask(prefixed.isin(codes) | is_of_other_version, prefixed)


def versions_of(labels: pd.DataFrame) -> dict[str, str]:
    """The ICD version of each of the `label`s that has a sure one, though its form is of both."""
    sure = labels.dropna(subset="version").drop_duplicates("label").set_index("label").version.sort_index()
    return {label: version for label, version in sure.items() if systems_by_form(label) >= EITHER_ICD}


def label_of_listed(code: str, system: str | None, *, whole: bool) -> tuple[str, str | None]:
    """The label and the ICD version of one entry in a list of codes. `system` decides where the code's form cannot."""
    if _has_procedure_prefix(code):
        return procedures.procedure_label(code)[0], None
    if not _is_code(code) or " " in code:
        return " ".join(code.split()), None
    written, system_in_cell = written_codes(code)[0]
    systems = systems_by_form(written) - {OMOP}
    if system_in_cell or system in systems:
        systems = frozenset({system_in_cell or str(system)})
    entry = Entry(0, written, systems)
    return _label(entry, whole), _icd_version(entry)


def split_cell(cell: str) -> list[str]:
    """The codes or other labels in a cell.

    It may read `E11.9;I10`, `E11.9 I10`, `['E11.9', 'I10']`, `E11.9 Type 2 diabetes` or `Surgery, Urology`.
    """
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        with_commas = re.sub(r"['\"]\s+['\"]", ",", cell[1:-1])  # NumPy writes a list without them
        cell = with_commas.replace("'", "").replace('"', "")
    if re.fullmatch(r"\d{3},\d\d?", cell):  # a spreadsheet's decimal comma
        return [cell]
    pieces = re.split(r"[;|\n]", cell)
    labels = []
    for piece in pieces:
        labels += _split_piece(piece, commas_separate=len(pieces) == 1)
    return [label for label in labels if label.lower() not in _NO_VALUE]


def _split_piece(piece: str, *, commas_separate: bool) -> list[str]:
    """The labels between two of a cell's separators. Where it has those, a comma can be part of a label's words."""
    words = re.findall(r"[^,\s]+", piece)
    if all(map(_is_code, words)):
        return words
    if _begins_with_code(words[0]):  # then descriptions follow the codes
        return [part.split()[0] for part in piece.split(",") if _begins_with_code(part)]
    parts = piece.split(",") if commas_separate else [piece]
    return [" ".join(part.split()) for part in parts]


def _begins_with_code(text: str) -> bool:
    words = text.split()
    return bool(words) and len(words[0]) >= CATEGORY_LENGTH and _is_code(text)


def _is_code(text: str) -> bool:
    """Whether the first word has a system written before it, or has the form of an ICD or SNOMED code."""
    if _has_procedure_prefix(text):
        return True
    codes = written_codes(text)
    if not codes:
        return False
    code, system = codes[0]
    return bool(system or systems_by_form(code) - {OMOP})


def _has_procedure_prefix(text: str) -> bool:
    return text.strip().lower().startswith(procedures.PREFIX)


def _procedure_labels(cells: pd.Series) -> pd.DataFrame:
    rows = []
    for row, cell in cells.items():
        listed = [text for text in procedures.split_procedures(cell) if text.lower() not in _NO_VALUE]
        rows += [(row, *procedures.procedure_label(text)) for text in listed]
    return pd.DataFrame(rows, columns=["row", "label", "is_code"]).astype({"row": int, "is_code": bool})


def _code_labels(pieces: pd.DataFrame, stated: str | None, version: str | None, whole: bool) -> pd.DataFrame:
    """A row for each code or concept in `pieces`, with its `label` and how that came about."""
    rows = []
    for entry in read_entries(pieces, stated, version):
        label = _label(entry, whole)
        whole_code = entry.code.replace(".", "")
        rows.append(
            {
                "row": pieces.index[entry.row],
                "label": label,
                "version": _icd_version(entry),
                "whole_code": whole_code,
                # Any word can follow `icd10:`, a name included.
                "is_code": bool(systems_by_form(entry.code)),
                "is_icd": bool(entry.systems & EITHER_ICD),
                "is_cut": len(label) < len(whole_code),
            }
        )
    flags = ["is_code", "is_icd", "is_cut"]
    labels = pd.DataFrame(rows, columns=["row", "label", "version", "whole_code", *flags])
    labels = labels.astype(dict.fromkeys(flags, bool))

    # V58 is aftercare in ICD-9, and a crash of a van in ICD-10.
    is_of_both = labels.groupby("label").version.transform("nunique") > 1
    with_prefix = labels.version.map(_PREFIXES).fillna("") + labels.label
    return labels.assign(label=labels.label.mask(is_of_both, with_prefix))


def _icd_version(entry: Entry) -> str | None:
    if entry.systems in ({ICD9}, {ICD10}):
        return min(entry.systems)
    return None


def _label(entry: Entry, whole: bool) -> str:
    code = entry.code.replace(".", "")
    if entry.systems == {OMOP}:
        return f"omop:{code}"
    if not entry.systems & EITHER_ICD:
        return entry.code
    if whole or len(code) <= CATEGORY_LENGTH:
        return code
    if code.startswith("E") and entry.systems >= EITHER_ICD:
        raise InputError(
            "Some E codes could be of ICD-9 or of ICD-10. Their category has four characters in the one, and three "
            "in the other. Say which with --icd-version 9 or --icd-version 10."
        )
    if code.startswith("E") and ICD9 in entry.systems:
        return code[: CATEGORY_LENGTH + 1]
    return code[:CATEGORY_LENGTH]
