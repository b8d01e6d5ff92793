"""Diagnosis codes as they are written, and which system each can be of."""

import re
from dataclasses import dataclass
from typing import Self

from notestat.errors import InputError

ICD9, ICD10, SNOMED, OMOP = "ICD-9", "ICD-10", "SNOMED", "OMOP concept"
EITHER_ICD = frozenset({ICD9, ICD10})

_NAMES = {
    ICD10: r"icd\W?10|^0?10(\.0)?$|113883\.6\.(90|3)$",
    ICD9: r"icd\W?9|^0?9(\.0)?$|113883\.6\.(103|42)$",
    SNOMED: r"snomed|^sct$|113883\.6\.96$",
    OMOP: r"^omop$",
}
# A whole code or its beginning. ICD-9's E codes run from E000 to E030 and from E800 to E999.
_FORMS = {
    ICD9: r"(\d\d\d|V\d\d|E(0[0-3]|[89]\d)\d)(\.?\d{0,2})|\d\d?|V\d?|E(0[0-3]?|[89]\d?)",
    ICD10: r"[A-Z]\d[\dA-Z](\.?[\dA-Z]{0,4})|[A-Z]\d?",
    SNOMED: r"[1-9]\d{5,17}",
    OMOP: r"[1-9]\d{0,17}",
}


def system_named(name: str) -> str | None:
    """From a version, a URI or a column's name."""
    return next((system for system, sign in _NAMES.items() if re.search(sign, name.strip().lower())), None)


def systems_by_form(code: str) -> frozenset[str]:
    return frozenset(system for system, form in _FORMS.items() if re.fullmatch(form, code))


def written_codes(cell: str) -> list[tuple[str, str | None]]:
    """The codes in a cell, each with any system that is written before it. Most cells hold one bare code."""
    cell = re.sub(r"^(\d{3}),(\d\d?)$", r"\1.\2", cell.strip().upper())  # a spreadsheet's decimal comma
    found = []
    for piece in re.split(r"[;,|]", cell):
        system, _, rest = piece.rpartition(":") if system_named(piece.partition(":")[0]) else ("", "", piece)
        if words := rest.split():  # a description may follow
            found.append((re.sub(r"(?<=\d{6})\.0$|[*†+!]$", "", words[0]), system_named(system)))
    return found


@dataclass(frozen=True)
class Wanted:
    """A code that the user typed. An ICD code stands for all that begin with it, and an x for any one character."""

    typed: str
    text: str  # with no dot
    systems: frozenset[str]

    @classmethod
    def parse(cls, typed: str) -> Self:
        prefix, _, code = typed.upper().replace(" ", "").rpartition(":")
        code = code[:1] + code[1:].rstrip("X*%.")
        systems = systems_by_form(code[:1] + code[1:].replace("X", "0"))
        systems &= {system_named(prefix)} if prefix else systems
        if not systems:
            raise InputError(
                f"{typed!r} is not a diagnosis code. Write an ICD code or its beginning (E11, 250.x0, 042), a SNOMED "
                "code or an OMOP concept id, after icd9:, icd10:, snomed: or omop: if need be. List a range's codes."
            )
        return cls(typed, code.replace(".", ""), systems)

    def matches(self, code: str, system: str) -> bool:
        if system not in EITHER_ICD:
            return code == self.text
        return bool(re.match(self.text[0] + self.text[1:].replace("X", "."), code.replace(".", "")))
