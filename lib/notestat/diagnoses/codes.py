"""Diagnosis codes as they are written, and which system each can be of."""

import re
from dataclasses import dataclass
from typing import Self

from notestat.errors import InputError

ICD9 = "ICD-9"
ICD10 = "ICD-10"
SNOMED = "SNOMED"
OMOP = "OMOP concept"
EITHER_ICD = frozenset({ICD9, ICD10})

# How a system is named: in words, by its version alone, or by its HL7 OID.
_SYSTEM_NAMES = {
    ICD10: r"icd\W?10|^0?10(\.0)?$|113883\.6\.(90|3)$",
    ICD9: r"icd\W?9|^0?9(\.0)?$|113883\.6\.(103|42)$",
    SNOMED: r"snomed|^sct$|113883\.6\.96$",
    OMOP: r"^omop$",
}
# A whole code or its beginning. ICD-9's E codes run from E000 to E030 and from E800 to E999.
_CODE_FORMS = {
    ICD9: r"(\d\d\d|V\d\d|E(0[0-3]|[89]\d)\d)(\.?\d{0,2})|\d\d?|V\d?|E(0[0-3]?|[89]\d?)",
    ICD10: r"[A-Z]\d[\dA-Z](\.?[\dA-Z]{0,4})|[A-Z]\d?",
    SNOMED: r"[1-9]\d{5,17}",
    OMOP: r"[1-9]\d{0,17}",
}
_DECIMAL_COMMA = r"^(\d{3}),(\d\d?)$"  # a spreadsheet's 250,01
# The .0 that a spreadsheet adds to a SNOMED code, or the dagger and asterisk that follow some ICD-10 codes.
_TRAILING_MARK = r"(?<=\d{6})\.0$|[*†+!]$"


def system_named(name: str) -> str | None:
    """The system that a version, a URI or a column's name stands for, if any."""
    name = name.strip().lower()
    for system, pattern in _SYSTEM_NAMES.items():
        if re.search(pattern, name):
            return system
    return None


def systems_by_form(code: str) -> frozenset[str]:
    """The systems in which a code, or the beginning of one, could be written so."""
    return frozenset(system for system, form in _CODE_FORMS.items() if re.fullmatch(form, code))


def written_codes(cell: str) -> list[tuple[str, str | None]]:
    """The codes in a cell, each with any system that is written before it. Most cells hold one bare code."""
    cell = re.sub(_DECIMAL_COMMA, r"\1.\2", cell.strip().upper())
    codes = []
    for piece in re.split(r"[;,|]", cell):
        prefix = ""
        if system_named(piece.partition(":")[0]):
            prefix, _, piece = piece.rpartition(":")
        words = piece.split()
        if words:  # all but the first are the code's description
            code = re.sub(_TRAILING_MARK, "", words[0])
            codes.append((code, system_named(prefix)))
    return codes


@dataclass(frozen=True)
class WantedCode:
    """A code that the user typed. An ICD code stands for all that begin with it, and an x for any one character."""

    typed: str
    text: str  # with no dot
    systems: frozenset[str]  # that it could be of

    @classmethod
    def parse(cls, typed: str) -> Self:
        prefix, _, code = typed.upper().replace(" ", "").rpartition(":")
        # In the first place, X is a chapter of ICD-10 and no wildcard.
        first = code[:1]
        rest = code[1:].rstrip("X*%.")
        systems = systems_by_form(first + rest.replace("X", "0"))
        if prefix:
            systems &= {system_named(prefix)}
        if not systems:
            raise InputError(
                f"{typed!r} is not a diagnosis code. Write an ICD code or its beginning (E11, 250.x0, 042), a SNOMED "
                "code or an OMOP concept id, after icd9:, icd10:, snomed: or omop: if need be. List a range's codes."
            )
        return cls(typed, first + rest.replace(".", ""), systems)

    def matches(self, code: str, system: str) -> bool:
        """Whether this stands for a table's `code`, read as being of `system`."""
        if system not in EITHER_ICD:
            return code == self.text
        beginning = self.text[0] + self.text[1:].replace("X", ".")
        return bool(re.match(beginning, code.replace(".", "")))
