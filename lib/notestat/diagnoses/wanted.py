"""The codes that the user asks for: a code and all below it, a pattern, or a range."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from notestat.diagnoses.codes import CATEGORY_LENGTH, EITHER_ICD, ICD9, system_named, systems_by_form
from notestat.errors import InputError

_END = r"(?:[A-Z]\d[\dA-Z]|QA\d|\d{2,3})[\dA-Z.*%]{0,6}"
RANGE = re.compile(rf"({_END})(?:\s*[-\u2010-\u2015\u2212]\s*|\s+TO\s+)({_END})")
_SHORT_RANGE = re.compile(r"[A-Z]\d\d-\d\d")  # E10-14


@dataclass(frozen=True)
class WantedCode:
    """A code that the user typed. An ICD code stands for all that begin with it, and an x for any one character."""

    typed: str
    text: str  # with no dot
    systems: frozenset[str]  # that it could be of
    last: str | None = None  # of a range, whose first code is `text`

    @classmethod
    def parse(cls, typed: str) -> Self:
        prefix, _, code = typed.upper().rpartition(":")
        ends = RANGE.fullmatch(code.strip())
        if ends:
            text, last, systems = _read_range(ends[1], ends[2], typed)
        else:
            text, systems = _read_code(code.replace(" ", ""))
            last = None
        if prefix:
            systems &= {system_named(prefix.replace(" ", ""))}
        if not systems:
            raise InputError(
                f"{typed!r} is not a diagnosis code. Write an ICD code or its beginning (E11, 250.x0, 042), a range "
                "(E10-E14), a SNOMED code or an OMOP concept id, after icd9:, icd10:, snomed: or omop: if need be. "
                "A file of codes needs a name such as codes.csv or codes.txt."
            )
        return cls(typed, text, systems, last)

    @property
    def category(self) -> str | None:
        """The three characters with which every code that it stands for begins, if they are always the same."""
        category = self.text[:CATEGORY_LENGTH]
        is_fixed = len(category) == CATEGORY_LENGTH and "X" not in category[1:]
        return category if is_fixed and (self.last or category).startswith(category) else None

    def matches(self, code: str, system: str) -> bool:
        """Whether this stands for a table's `code`, read as being of `system`."""
        if system not in EITHER_ICD:
            return code == self.text
        code = code.replace(".", "")
        if self.last is None:
            return bool(self._beginning.match(code))
        # A code that is shorter than an end counts only if all below it lie in the range.
        lowest = code.ljust(len(self.text), "0")
        highest = code.ljust(len(self.last), "9")[: len(self.last)]
        return len(code) >= CATEGORY_LENGTH and self.text <= lowest and highest <= self.last

    @cached_property
    def _beginning(self) -> re.Pattern[str]:
        return re.compile(self.text[0] + self.text[1:].replace("X", "."))


def _read_code(code: str) -> tuple[str, frozenset[str]]:
    """The code with no dot and no wildcard at its end, and the systems that it could be of."""
    # In the first place, X is a chapter of ICD-10 and no wildcard. The WHO writes E11.- for all of E11.
    first = code[:1]
    rest = code[1:].removesuffix(".-").rstrip("X*%.")
    return first + rest.replace(".", ""), systems_by_form(first + rest.replace("X", "0"))


def _read_range(start: str, end: str, typed: str) -> tuple[str, str, frozenset[str]]:
    if _SHORT_RANGE.fullmatch(f"{start}-{end}"):
        end = start[0] + end
    first, systems_of_first = _read_code(start)
    last, systems_of_last = _read_code(end)
    systems = systems_of_first & systems_of_last & EITHER_ICD
    # ICD-9's numbers, V codes and E codes are three lists, and the alphabet would put the last two out of order.
    if first[0] != last[0] and not (first + last).isdigit():
        systems -= {ICD9}
    are_whole = all(len(code) >= CATEGORY_LENGTH and "X" not in code[1:] for code in (first, last))
    if not systems or not are_whole or first[: len(last)] > last:
        raise InputError(
            f"{typed!r} is not a range of diagnosis codes. Its ends must be ICD codes of one version, in full and with "
            "no x inside, the lower first. Write it as E10-E14 or 428.0-428.9."
        )
    return first, last, systems
