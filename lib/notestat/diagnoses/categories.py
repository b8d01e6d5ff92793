"""The labels that `code` learns: diagnosis codes grouped to their category, or a user's own words."""

import re

import pandas as pd

from notestat.diagnoses.codes import EITHER_ICD, ICD9, ICD10, OMOP, systems_by_form, written_codes
from notestat.diagnoses.matching import CONCEPTS, Entry, read_entries
from notestat.errors import InputError

_PREFIXES = {ICD9: "icd9:", ICD10: "icd10:"}
_NO_VALUE = {"", "na", "n/a", "nan", "null", "\\n"}


def read_labels(distinct: pd.DataFrame, stated: str | None, version: str | None, *, whole: bool) -> pd.DataFrame:
    """`label` and `is_code`, with the `row` of `distinct` that has it. The arguments are those of `read_entries`."""
    pieces = distinct.assign(code=distinct.code.map(split_cell)).explode("code").fillna("")
    is_words = (pieces.code != "") & ~pieces.code.map(_is_code).astype(bool)
    pieces.loc[(pieces.code != "") & ~is_words, CONCEPTS] = ""  # a concept stands in only for a missing code
    coded = pieces.assign(code=pieces.code.mask(is_words, ""), source_concept="")
    entries = read_entries(coded, stated, version)
    labels = pd.DataFrame(
        [(coded.index[entry.row], _label(entry, whole), _version(entry)) for entry in entries],
        columns=["row", "label", "version"],
    )
    # V58 is aftercare in ICD-9, and a crash of a van in ICD-10.
    is_of_both = labels.groupby("label").version.transform("nunique") > 1
    labels["label"] = labels.label.mask(is_of_both, labels.version.map(_PREFIXES).fillna("") + labels.label)
    words = pieces[is_words & pieces.concept.isin(["", "0"])]
    own = pd.DataFrame({"row": words.index, "label": words.code.to_numpy(), "is_code": False})
    return pd.concat([labels[["row", "label"]].assign(is_code=True), own]).drop_duplicates(ignore_index=True)


def split_cell(cell: str) -> list[str]:
    """`E11.9;I10`, `E11.9 I10`, `['E11.9', 'I10']`, `E11.9 Type 2 diabetes` or `Surgery, Urology`."""
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        cell = re.sub(r"['\"]\s+['\"]", ",", cell[1:-1]).replace("'", "").replace('"', "")
    if re.fullmatch(r"\d{3},\d\d?", cell):  # a spreadsheet's decimal comma
        return [cell]
    found = []
    for piece in (pieces := re.split(r"[;|\n]", cell)):
        words = re.findall(r"[^,\s]+", piece)
        if all(map(_is_code, words)):
            found += words
        elif len(words[0]) >= 3 and _is_code(words[0]):
            found += [part.split()[0] for part in piece.split(",") if re.match(r"\s*\S{3}", part) and _is_code(part)]
        else:
            found += [" ".join(part.split()) for part in ([piece] if len(pieces) > 1 else piece.split(","))]
    return [label for label in found if label.lower() not in _NO_VALUE]


def _is_code(text: str) -> bool:
    return any(system or systems_by_form(code) - {OMOP} for code, system in written_codes(text)[:1])


def _version(entry: Entry) -> str | None:
    return min(entry.systems) if len(entry.systems) == 1 and entry.systems <= EITHER_ICD else None


def _label(entry: Entry, whole: bool) -> str:
    code = entry.code.replace(".", "")
    if entry.systems == {OMOP}:
        return f"omop:{code}"
    if not entry.systems & EITHER_ICD:
        return entry.code
    if whole or len(code) <= 3:
        return code
    if code.startswith("E") and entry.systems >= EITHER_ICD:
        raise InputError(
            "Some E codes could be of ICD-9 or of ICD-10. Their category has four characters in the one, and three "
            "in the other. Say which with --icd-version 9 or --icd-version 10."
        )
    return code[: 4 if code.startswith("E") and ICD9 in entry.systems else 3]
