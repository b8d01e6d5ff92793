"""What to say of ids that were taken for numbers on their way here. Messages give counts, and never an id."""

from collections.abc import Collection
from typing import Any

import pandas as pd
import pyarrow as pa

from notestat.errors import InputError, plural
from notestat.id_damage import SPREADSHEET_DIGITS, Difference, IdForm, describe_ids

_FIX = "Export the ids again as text, and save the file from no spreadsheet."
_FIX_OF_EXPONENTS = "Export the ids again as text: in R, set options(scipen = 999) first."
_DIFFERENCES = {
    Difference.EXPONENT: "but for scientific notation (an exponent)",
    Difference.ZEROS: "but for leading zeros",
    Difference.MARKS: "but for a decimal ending or a thousands mark",
    Difference.ROUNDING: f"but for the digits past the {SPREADSHEET_DIGITS}th, as if rounded",
}
# One id of 16 digits in ten ends in a zero by chance.
_MIN_ZERO_FILLED = 3


def id_rows(of_notes: Collection[str], of_other: Collection[str]) -> pd.DataFrame:
    """The rows that the checks take, for ids that are on the driver. Spark's are those of `count_notes`."""
    ids = pd.Index(list({*of_notes, *of_other}), dtype=object)
    is_read = ids.isin(of_notes)
    is_listed = ids.isin(of_other)
    damage = pa.table(describe_ids(pa.array(ids, pa.string()), is_read, is_listed))
    return damage.to_pandas().assign(is_read=is_read, is_listed=is_listed, patients=1)


def check_note_ids(rows: pd.DataFrame, notes: str) -> list[str]:
    """Warnings of what the notes' ids show by themselves. Raises InputError where patients are merged or split."""
    rows = rows[rows.is_read]
    warnings = _check_forms(rows, notes, "id")
    for difference, n_ids in _counted(rows, "twin_in_notes").items():
        fact = f"{plural(n_ids, 'id', 'ids')} of {notes} would equal another of its ids, {_DIFFERENCES[difference]}."
        if difference == Difference.EXPONENT:
            raise InputError(f"{fact} One patient would count as two. {_FIX_OF_EXPONENTS}")
        if difference != Difference.ROUNDING:  # long ids that run in sequence have such neighbours
            warnings.append(f"{fact} Ids are text, so each is a patient. If they are the same, write them one way.")
    return warnings


def check_joined_ids(rows: pd.DataFrame, other: str, noun: str = "id") -> list[str]:
    """Warnings of ids of the table `other` that miss the notes' for how they are written.

    Raises InputError where that is certain.
    """
    rows = rows[rows.is_listed]
    warnings = _check_forms(rows, other, noun)
    is_joined_long_id = rows.is_read & (rows.twin_across == Difference.ROUNDING)
    for difference, n_ids in _counted(rows[~is_joined_long_id], "twin_across").items():
        fact = (
            f"{plural(n_ids, noun, noun + 's')} of {other} would match one of the notes', {_DIFFERENCES[difference]}."
        )
        if difference == Difference.EXPONENT:
            raise InputError(f"{fact} Ids are matched as text, so their rows would not be joined. {_FIX_OF_EXPONENTS}")
        warnings.append(
            f"{fact} Ids are matched as text, so those are not joined, and any result is wrong if they are the "
            f"same. {_FIX}"
        )
    return warnings


def no_id_in_common(fact: str, causes: list[str]) -> InputError:
    """The error that starts with `fact`. `causes` are the warnings of `check_joined_ids`."""
    advice = "Ids are matched as text: 007 and 7.0 are not 7. Check that both hold the same ids, written the same way."
    return InputError(" ".join([fact, *(causes or [advice])]))


def _check_forms(rows: pd.DataFrame, table: str, noun: str) -> list[str]:
    n_ids = _counted(rows, "id_form")

    def some_ids(form: IdForm) -> str:
        return f"{table} has {plural(n_ids[form], noun, noun + 's')}"

    if IdForm.ROUNDED in n_ids:
        raise InputError(
            f"{some_ids(IdForm.ROUNDED)} rounded to scientific notation, as a spreadsheet saves a long number. The "
            f"last digits are gone, so several can have become one. {_FIX}"
        )
    warnings = []
    if IdForm.EXPONENT in n_ids:
        warnings.append(
            f"{some_ids(IdForm.EXPONENT)} in scientific notation, as R writes a round number. Ids are text, so these "
            f"will join no table that has them in full. {_FIX_OF_EXPONENTS}"
        )
    if n_ids.get(IdForm.ZERO_FILLED, 0) >= _MIN_ZERO_FILLED and IdForm.LONG not in n_ids:
        warnings.append(
            f"{some_ids(IdForm.ZERO_FILLED)} of over {SPREADSHEET_DIGITS} digits, and all end in zeros from there on. "
            f"A spreadsheet leaves them so rounded, and several can have become one. {_FIX}"
        )
    return warnings


def _counted(rows: pd.DataFrame, column: str) -> dict[Any, int]:
    """The number of ids for each value of `column` that occurs."""
    return {value: int(n_ids) for value, n_ids in rows.groupby(column).patients.sum().items()}
