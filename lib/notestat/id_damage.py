"""What a spreadsheet, R or pandas does to ids that it takes for numbers. Ids are only described here, never mended."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum

import pyarrow as pa
import pyarrow.compute as pc

from notestat.schema import Bools

# These patterns are read by Python, Arrow and Spark alike. Without its point or plus, 12e345 is as likely a hash.
_EXPONENT_ID = r"[0-9](?:[.,][0-9]+[eE]\+?|[eE]\+)[0-9]{1,2}"
_GROUPED_ID = r"[1-9][0-9]{0,2}(?:,[0-9]{3})+"
NUMERIC_ID = rf"^(?:[0-9]{{1,100}}(?:[.,]00?)?|{_GROUPED_ID}|{_EXPONENT_ID})$"
SPREADSHEET_DIGITS = 15  # that Excel keeps, and R writes

_UNHARMED_ID = rf"^[1-9][0-9]{{0,{SPREADSHEET_DIGITS - 1}}}$"
_EXPONENT = re.compile(_EXPONENT_ID)
_DECIMALS = re.compile(r"[.,]00?$")
# R writes 100000 as 1e+05, which is exact. So many digits before the exponent are seldom those of a round number.
_DIGITS_OF_A_ROUNDED_ID = 5


class IdForm(StrEnum):
    """What an id shows by itself."""

    EXPONENT = "exponent"  # 1e+05
    ROUNDED = "rounded"  # 4.1002E+11
    LONG = "long"  # it has more digits than a spreadsheet keeps
    ZERO_FILLED = "zero_filled"  # likewise, and those are all zeros


class Difference(StrEnum):
    """How two ids differ that may be one."""

    EXPONENT = "exponent"
    ZEROS = "zeros"
    MARKS = "marks"  # 7.0 or 1,234
    ROUNDING = "rounding"


DAMAGE_COLUMNS = dict.fromkeys(["id_form", "twin_in_notes", "twin_across"], pa.string())


def describe_ids(ids: pa.Array, in_notes: Bools, in_other: Bools) -> dict[str, pa.Array]:
    """The `DAMAGE_COLUMNS` for distinct `ids`, each of which is in the notes, in another table, or in both.

    `id_form` is an IdForm or null. The others are a Difference or null: `twin_in_notes` from another id of the notes,
    and `twin_across`, for an id of the other table, from one of the notes, unless both tables have both.
    """
    columns: dict[str, list[str | None]] = {name: [None] * len(ids) for name in DAMAGE_COLUMNS}
    written = _ids_in_doubt(ids)
    values = {row: _digits_of(text) for row, text in written.items()}
    for row, text in written.items():
        columns["id_form"][row] = _form_of(text, values[row])
    for row, twin in _twins(values):
        difference = _difference(written[row], written[twin], is_same_number=values[row] == values[twin])
        if in_notes[row] and in_notes[twin]:
            columns["twin_in_notes"][row] = difference
        if in_other[row] and in_notes[twin] and not (in_notes[row] and in_other[twin]):
            columns["twin_across"][row] = difference
    return {name: pa.array(cells, pa.string()) for name, cells in columns.items()}


def _ids_in_doubt(ids: pa.Array) -> dict[int, str]:
    """By row, the ids that are numbers. There are none if all are plain and short, as in most tables."""
    is_numeric = pc.match_substring_regex(ids, NUMERIC_ID).fill_null(False)
    numeric = ids.filter(is_numeric)
    if pc.all(pc.match_substring_regex(numeric, _UNHARMED_ID), min_count=0).as_py():
        return {}
    return dict(zip(pc.indices_nonzero(is_numeric).to_pylist(), numeric.to_pylist(), strict=True))


def _digits_of(text: str) -> str:
    """The number that an id spells, in full and with no leading zeros."""
    if text.isdigit():
        return text.lstrip("0")
    if _EXPONENT.fullmatch(text):
        significant, exponent = _split_exponent(text)
        return significant.rstrip("0").ljust(exponent + 1, "0").lstrip("0")
    return _DECIMALS.sub("", text).replace(",", "").lstrip("0")


def _split_exponent(text: str) -> tuple[str, int]:
    mantissa, _, exponent = text.lower().partition("e")
    return re.sub("[.,]", "", mantissa), int(exponent)


def _form_of(text: str, digits: str) -> IdForm | None:
    if _EXPONENT.fullmatch(text):
        significant, _ = _split_exponent(text)
        lacks_digits = len(significant) < min(len(digits), SPREADSHEET_DIGITS)
        is_from_a_spreadsheet = "E+" in text
        is_too_fine_for_r = "e" in text and len(significant) >= _DIGITS_OF_A_ROUNDED_ID
        is_rounded = is_from_a_spreadsheet or is_too_fine_for_r or len(digits) > SPREADSHEET_DIGITS
        return IdForm.ROUNDED if lacks_digits and is_rounded else IdForm.EXPONENT
    if len(digits) <= SPREADSHEET_DIGITS:
        return None
    return IdForm.LONG if digits[SPREADSHEET_DIGITS:].strip("0") else IdForm.ZERO_FILLED


def _twins(values: dict[int, str]) -> Iterator[tuple[int, int]]:
    """Each pair of rows, both ways round, whose numbers are equal, or of which one is the other rounded."""
    rows_of = defaultdict(list)
    for row, digits in values.items():
        rows_of[digits].append(row)
    for row, digits in values.items():
        for twin in rows_of[digits]:
            if twin != row:
                yield row, twin
        for rounded in _roundings(digits):
            for twin in rows_of.get(rounded, ()):
                yield row, twin
                yield twin, row


def _roundings(digits: str) -> set[str]:
    """What a long number becomes in Excel, in R and as a float."""
    n_lost = len(digits) - SPREADSHEET_DIGITS
    if n_lost <= 0:
        return set()
    cut = digits[:SPREADSHEET_DIGITS] + "0" * n_lost
    return {cut, str(round(int(digits), -n_lost)), str(int(float(digits)))} - {digits}


def _difference(one: str, other: str, *, is_same_number: bool) -> Difference:
    if not is_same_number:
        return Difference.ROUNDING
    if _EXPONENT.fullmatch(one) or _EXPONENT.fullmatch(other):
        return Difference.EXPONENT
    if one.startswith("0") or other.startswith("0"):
        return Difference.ZEROS
    return Difference.MARKS
