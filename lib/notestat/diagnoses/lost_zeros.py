"""ICD-9 codes that went through a spreadsheet as numbers: 042 is then 42, 008.45 is 8.45 and 250.00 is 250."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from notestat.diagnoses.codes import CATEGORY_LENGTH, ICD9, system_named
from notestat.diagnoses.wanted import WantedCode
from notestat.errors import InputError, plural

_NUMBER = r"\d{1,5}(\.\d\d?)?"
_TOO_SHORT = r"[1-9]\d?(\.\d\d?)?"  # for a diagnosis, though ICD-9's procedures are written so
_KEPT_ITS_ZEROS = r"0\d\d.*|\d+\.\d0"
_MAX_DIGITS = 5
_FIX = "Export that column again as text, and save the file from no spreadsheet."


@dataclass(frozen=True)
class NumericCodes:
    """The cells of a table that are numbers and could be ICD-9 codes."""

    n_rows: pd.Series  # by cell, with a point as the decimal mark

    @classmethod
    def of(cls, distinct: pd.DataFrame, stated: str | None) -> Self:
        """`distinct` has `code`, `system` and `n_rows`. `stated` is the system that the header gives."""
        cells = distinct.code.str.replace(",", ".")
        systems = [system_named(system) if system else stated or ICD9 for system in distinct.system]
        could_be_icd9 = pd.Series([system == ICD9 for system in systems], distinct.index, dtype=bool)
        is_numeric = cells.str.fullmatch(_NUMBER).astype(bool) & could_be_icd9
        return cls(distinct.n_rows[is_numeric].groupby(cells[is_numeric]).sum())

    @cached_property
    def n_too_short(self) -> int:
        return self._n_rows_like(_TOO_SHORT)

    @cached_property
    def keeps_zeros(self) -> bool:
        """Whether some code has a zero that a number would have lost."""
        return self._n_rows_like(_KEPT_ITS_ZEROS) > 0

    def warnings(self) -> list[str]:
        """For a command that uses every code."""
        has_whole_codes = self.n_too_short < self.n_rows.sum()
        if not self.n_too_short or self.keeps_zeros or not has_whole_codes:
            return []
        return [f"{self._sign()} If they are ICD-9 codes, some are now of another category. {_FIX}"]

    def check(self, wanted: WantedCode) -> list[str]:
        """Warnings that lost zeros may change what `wanted` matches. Raises InputError where they are surely lost."""
        if ICD9 not in wanted.systems or not wanted.text[0].isdigit():
            return []
        # Without dots, only a code that is too short gives the loss away.
        if not self.n_too_short and (self.keeps_zeros or not self._has_dots):
            return []
        in_doubt = [cell for cell in self.n_rows.index if self._depends_on_zeros(cell, wanted)]
        if not in_doubt:
            return []
        doubt = f"Whether {wanted.typed} matches {plural(self.n_rows[in_doubt].sum(), 'row', 'rows')} depends on zeros"
        if self.n_too_short and not self.keeps_zeros:
            raise InputError(f"{self._sign()} {doubt} that are gone. {_FIX}")
        return [
            f"{doubt} that a spreadsheet would drop, as 250.00 becomes 250 and 042 becomes 42. They were matched as "
            "written. If the codes were ever stored as numbers, export them again as text."
        ]

    @cached_property
    def _has_dots(self) -> bool:
        return self._n_rows_like(r"\d+\.(\d\d|[1-9])") > 0

    def _n_rows_like(self, pattern: str) -> int:
        return int(sum(n for cell, n in self.n_rows.items() if re.fullmatch(pattern, cell)))

    def _sign(self) -> str:
        return (
            f"The diagnoses seem to have been saved as numbers, and to have lost their zeros: in "
            f"{plural(self.n_too_short, 'row', 'rows')} the code is too short for ICD-9, as when 042 becomes 42."
        )

    def _depends_on_zeros(self, cell: str, wanted: WantedCode) -> bool:
        whole, _, decimals = cell.partition(".")
        if self.keeps_zeros and len(whole) >= CATEGORY_LENGTH:
            return False
        is_match = len(whole) >= CATEGORY_LENGTH and wanted.matches(cell, ICD9)
        if self._has_dots:
            originals = [whole.zfill(CATEGORY_LENGTH) + decimals.ljust(n, "0") for n in (0, 1, 2)]
        else:
            originals = [whole.zfill(n) for n in range(CATEGORY_LENGTH, _MAX_DIGITS + 1)]
        return any(wanted.matches(original, ICD9) != is_match for original in originals)
