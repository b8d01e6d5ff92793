"""Diagnosis codes as they are written, and which system each can be of."""

import re

ICD9 = "ICD-9"
ICD10 = "ICD-10"
SNOMED = "SNOMED"
OMOP = "OMOP concept"
EITHER_ICD = frozenset({ICD9, ICD10})
CATEGORY_LENGTH = 3

# How a system is named: in words, by its version alone, or by its HL7 OID.
_SYSTEM_NAMES = {
    ICD10: r"icd[\W_]?10|^0?10(\.0)?$|113883\.6\.(90|3)$",
    ICD9: r"icd[\W_]?9|^0?9(\.0)?$|113883\.6\.(103|42|2)$",
    SNOMED: r"snomed|^sct$|113883\.6\.96$",
    OMOP: r"^omop$",
}
# A whole code or its beginning. ICD-9's E codes run from E000 to E030 and from E800 to E999.
# QA0 is ICD-10-CM's one category with two letters. With any two, words would pass for codes.
_CODE_FORMS = {
    ICD9: r"(\d\d\d|V\d\d|E(0[0-3]|[89]\d)\d)(\.?\d{0,2})|\d\d?|V\d?|E(0[0-3]?|[89]\d?)",
    ICD10: r"([A-Z]\d[\dA-Z]|QA\d)(\.?[\dA-Z]{0,4})|[A-Z]\d?",
    SNOMED: r"[1-9]\d{5,17}",
    OMOP: r"[1-9]\d{0,17}",
}
_DECIMAL_COMMA = r"^(\d{3}),(\d\d?)$"  # a spreadsheet's 250,01
# The .0 that a spreadsheet adds to a SNOMED code, or the dagger and asterisk that follow some ICD-10 codes.
_TRAILING_MARK = r"(?<=\d{6})\.0$|[*†+!]$"
# What is left without the marks of a list, and those that keep a spreadsheet's cell text, as in ="042".
_BARE_WORD = re.compile(r"""[^\s/()\[\]{}'"=]+""")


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


def is_whole_code(text: str) -> bool:
    """Whether this has the form of an ICD or SNOMED code, and is not the mere beginning of one."""
    return len(text) >= CATEGORY_LENGTH and bool(systems_by_form(text) - {OMOP})


def written_codes(cell: str) -> list[tuple[str, str | None]]:
    """The codes in a cell, each with any system that is written before it. Most cells hold one bare code."""
    cell = re.sub(_DECIMAL_COMMA, r"\1.\2", cell.strip().upper())
    codes = []
    for piece in re.split(r"[;,|]", cell):
        prefix = ""
        if system_named(piece.partition(":")[0]):
            prefix, _, piece = piece.rpartition(":")
        codes += [(code, system_named(prefix)) for code in _codes_in(piece)]
    return codes


def _codes_in(piece: str) -> list[str]:
    """All the words if each is a code, as in `428.0/I50.9`. Otherwise the first, and the rest describe it."""
    words = [re.sub(_TRAILING_MARK, "", word) for word in _BARE_WORD.findall(piece)]
    if all(map(is_whole_code, words)):
        return words
    return [re.sub(_TRAILING_MARK, "", word) for word in piece.split()[:1]]
