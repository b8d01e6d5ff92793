"""Signs that codes are of procedures. Many have a diagnosis code's form, so a sign is no proof either way."""

import re
from collections.abc import Iterable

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
