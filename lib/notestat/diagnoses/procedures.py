"""Procedure codes. Many have a diagnosis code's form, so their labels have a prefix, and a form is no proof of one."""

import re
from collections.abc import Iterable

PREFIX = "proc:"

# ICD-9, with or without its dot; CPT and SNOMED; HCPCS; ICD-10-PCS or the beginning of such a code; OPCS-4.
_CODE = re.compile(r"\d\d\.?\d{0,2}|\d{4}[FTU]|\d{5,18}|[A-Z]\d{4}|(?=.*\d)[\dA-HJ-NP-Z]{3,7}|[A-Z]\d\d\.?\d?")
# Between letters these say nothing: "processed" is no sign.
_NAME = re.compile(r"procedur|hcpcs|icd\W?(9|10)\W?(proc|pcs|pr\b)|(?<![a-z])(procs?|cpt(events)?|o?pcs|px)(?![a-z])")
_FORMS = {
    # The visits, 992xx to 994xx, have a digit more than any diagnosis of those categories.
    "CPT codes": re.compile(r"99[234]\d\d|\d{4}[FTU]"),
    # No diagnosis code starts with a digit and holds a letter, or has Z as its seventh character.
    "ICD-10-PCS codes": re.compile(r"(?=.*[A-Z])\d[\dA-HJ-NP-Z]{6}|[BCDFGHX][\dA-HJ-NP-Z]{5}Z"),
    "ICD-9 procedure codes": re.compile(r"\d\d\.\d\d?"),
}
_FIVE_DIGITS = re.compile(r"\d{5}")
# ICD-9's diagnoses have three, four or five digits, so among this many some are shorter.
_MIN_CODES_OF_ONE_LENGTH = 10


def procedure_label(text: str) -> tuple[str, bool]:
    """The label of one procedure, and whether it is a code. A code is never cut: 38.93 becomes `proc:3893`."""
    text = " ".join(re.sub(f"(?i)^{PREFIX}", "", text.strip()).split())
    if _CODE.fullmatch(text.upper()):
        return PREFIX + text.upper().replace(".", ""), True
    return PREFIX + text, False


def split_procedures(cell: str) -> list[str]:
    """The procedures in a cell, which may read `3893;9604`, `3893 9604`, `38.93 Venous catheter` or `Biopsy`."""
    cell = re.sub(r"^(\d\d),(\d\d?)$", r"\1.\2", cell.strip())  # a spreadsheet's decimal comma
    procedures = []
    for piece in re.split(r"[;|\n]", cell):
        words = re.findall(r"""[^\s,\[\]'"=]+""", piece)
        are_codes = [procedure_label(word)[1] for word in words]
        if all(are_codes):
            procedures += words
        else:
            procedures.append(words[0] if are_codes[0] else piece.strip())
    return procedures


def names_procedures(name: str) -> bool:
    """Whether the name of a file, a column or a code system speaks of procedures."""
    return bool(_NAME.search(name.lower().replace("_", " ")))


def procedure_forms(cells: Iterable[str]) -> list[str]:
    """The kinds of procedure code whose form some code in `cells` has, in words."""
    codes = set()
    for cell in cells:
        codes.update(re.findall(r"[\w.]+", cell.upper()))
    kinds = [kind for kind, form in _FORMS.items() if any(map(form.fullmatch, codes))]
    all_have_five_digits = len(codes) >= _MIN_CODES_OF_ONE_LENGTH and all(map(_FIVE_DIGITS.fullmatch, codes))
    if all_have_five_digits and not kinds:
        return ["CPT codes"]
    return kinds
