"""What may stand outside `private/` or on the terminal. Every such decision is made here.

Two kinds of thing are held back: what too few patients gave rise to, and text that could be a name or a note.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import pandas as pd

DEFAULT_MIN_PATIENTS = 11

# True while a command runs with --debug. Only then may an unexpected error's own text be shown or logged.
IS_DEBUGGING: ContextVar[bool] = ContextVar("is_debugging", default=False)

MAX_LABEL_LENGTH = 60
_MAX_SHAPE_LENGTH = 20
_MAX_CODES_SHOWN = 5
_MAX_VALUES_GIVEN_AWAY = 3  # how often each occurs follows from their number, their mean and their variance

# A cell made of these words alone says nothing about any patient.
_HEADER_WORDS = re.compile(
    "admission|age|author|body|category|chart|class|clinical|code|codes|comments?|contents?|created|csn|date|datetime|"
    "description|diagnosis|doc|document|dx|enc|encounter|free|full|gender|group|hadm|icd|icd9|icd10|id|identifier|"
    "index|key|keywords|label|line|medical|member|mrn|name|narrative|no|notes?|num|number|outcome|pat|patient|person|"
    "pid|progress|provider|pt|record|report|row|sample|score|sentence|seq|sex|source|specialty|split|status|subject|"
    "summary|text|time|title|transcription|txt|type|uid|value|version|visit"
)
_ALSO_PEOPLES_NAMES = {"pat", "key", "pat key"}
_ID_OR_TEXT_COLUMN = re.compile(r"(?i)[a-z]+_(id|text)")
# Up to five words and 60 characters, starting with a letter, and with no number longer than a year.
_SHORT_PHRASE = re.compile(r"(?=.{1,60}$)(?!.*\d{5})[^\W\d][\w.#/:()%?-]*( [\w.#/:()%?-]+){0,4}")
# visit_ward, visitWard or VISIT_WARD: as programs write names, and people do not.
_IDENTIFIER = re.compile(r"[a-z][a-zA-Z_]{0,39}|[A-Z]+(_[A-Z]+)+")
_ONE_WORD = re.compile(r"[^\W\d]+")


@dataclass(frozen=True)
class MinCellSize:
    """The rule for small cells: what rests on fewer than `min_patients` patients is not shareable."""

    min_patients: int = DEFAULT_MIN_PATIENTS

    def allows(self, n_patients: Any) -> Any:
        """Whether what so many patients gave rise to is shareable: a bool for a number, a mask for an array."""
        return n_patients >= self.min_patients

    def shareable_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of `table` that have enough `n_patients`."""
        return table[self.allows(table["n_patients"])]

    def blank(self, values: Any, n_patients: pd.Series) -> Any:
        """`values`, a Series or a DataFrame, with null in each row that has too few `n_patients`."""
        return values.where(self.allows(n_patients), axis=0)

    def allows_parts(self, counts: pd.DataFrame) -> pd.Series:
        """For each row of patient counts that add up to a shown total, whether they are shareable.

        It is all or none, since one hidden part would follow from the total and the others.
        """
        hides_nothing = self.min_patients == 1  # then a count of 0 stands for nobody's secret
        return self.allows(counts).all(axis=1) | hides_nothing

    def pool_neighbours(self, n_patients: Iterable[int]) -> list[int]:
        """The bounds at which to cut a row of cells, such as a histogram's bins, so that each part is shareable.

        Part k is the cells `bounds[k]:bounds[k + 1]`. Too few at the end join the part before them, since their count
        would follow from the total. Where all the cells together have too few, there is no part.
        """
        counts = list(n_patients)
        bounds = [0]
        n_in_part = 0
        for end, n_in_cell in enumerate(counts, start=1):
            n_in_part += n_in_cell
            if self.allows(n_in_part):
                bounds.append(end)
                n_in_part = 0
        if len(bounds) > 1:
            bounds[-1] = len(counts)
        return bounds

    def allows_beside_total(self, counts: pd.Series, totals: pd.Series | None = None) -> pd.Series:
        """A mask of the patient counts that are shareable, among many whose total is shown.

        The sum of the hidden ones follows from that total. So the next smallest are hidden too, until there are two
        or more, and they hold `min_patients` beyond one patient each: their sum can then be divided in many ways.
        Where there are several totals, `totals` numbers the one that each count is a part of.
        """
        cells = pd.DataFrame({"n": counts.to_numpy(), "total": 0 if totals is None else totals.to_numpy()})
        cells = cells.sort_values("n", kind="stable")
        is_filled = cells.n > 0  # counts of 0 stand for nobody's secret
        n_beyond_one = cells.n - is_filled
        has_small = (is_filled & ~self.allows(cells.n)).groupby(cells.total).transform("any")
        n_smaller = is_filled.groupby(cells.total).cumsum() - is_filled
        n_in_smaller = n_beyond_one.groupby(cells.total).cumsum() - n_beyond_one
        is_shown = self.allows(cells.n) & (~has_small | ((n_smaller > 1) & self.allows(n_in_smaller)))
        return is_shown.sort_index().set_axis(counts.index).astype(bool)

    def allows_or_none(self, n_patients: Any) -> Any:
        """As `allows`, but a count of 0 is shareable too: it stands for nobody's secret."""
        return self.allows(n_patients) | (n_patients == 0)

    def levels_to_pool(self, n_patients: pd.Series, already: pd.Series | None = None) -> pd.Series:
        """A mask of a category's levels whose shares of one group are shown only together. `n_patients` is by level.

        They are the small ones, those whose names are not shareable, and those that are pooled `already`. A small
        pool would follow from the other shares, so it takes in the next smallest level. If that leaves none, no share
        is shareable.
        """
        is_pooled = ~n_patients.index.to_series().map(is_short_label).astype(bool)
        if already is not None:
            is_pooled |= already
        if self.min_patients == 1:
            return is_pooled
        is_pooled |= ~self.allows(n_patients)
        if is_pooled.any() and not is_pooled.all() and not self.allows(n_patients[is_pooled].sum()):
            is_pooled[n_patients[~is_pooled].idxmin()] = True
        return is_pooled

    def allows_mean(self, values: pd.Series) -> bool:
        """Whether the mean and the variance of one group's `values` are shareable, a value a patient."""
        counts = values.value_counts()
        if not self.allows(counts.sum()):
            return False
        if len(counts) <= _MAX_VALUES_GIVEN_AWAY:
            return bool(self.allows(counts).all())
        # The mean minus a value that most patients share would be the sum of the others' values.
        n_different = counts.sum() - counts.max()
        return bool(n_different > counts.max() or self.allows(n_different))

    def patients_in_words(self, n_patients: int) -> str:
        """`25 patients`, or `under 11 patients`."""
        if not self.allows(n_patients):
            return f"under {self.min_patients} patients"
        return "1 patient" if n_patients == 1 else f"{n_patients:,} patients"

    def shareable_labels(self, labels: pd.Series, n_patients: pd.Series) -> pd.Series:
        """A mask of the `labels`, such as note types, that enough patients have and that are too short to be notes."""
        return self.allows(n_patients) & labels.map(is_short_label).astype(bool)


def is_short_label(label: str) -> bool:
    """Whether a label is one line that is too short to be a note."""
    return 1 <= len(label) <= MAX_LABEL_LENGTH and label.isprintable()


def shareable_header_cells(header: Sequence[str], matched: Collection[int], *, is_schema: bool = False) -> list[int]:
    """The places in `header` of the cells that may be shown as column names.

    In a file with no header the first row is a patient's id, name and note. So a cell is shown only if it was
    asked for (its place is in `matched`), or as far as the row proves to be a header.
    `is_schema` marks the columns of Parquet or a DataFrame, which pandas may still have taken from a row of data.
    """
    cells = [cell.strip() for cell in header]
    pattern = _pattern_of_column_names(cells, matched, is_schema)
    usual_names = {place for place, cell in enumerate(cells) if is_header_words(cell)}
    shareable = set(matched)
    # A lone `Clinical Note` among other cells is more likely one patient's note type.
    if pattern or 2 * len(usual_names) >= sum(map(bool, cells)):
        shareable.update(usual_names)
    if pattern:
        shareable.update(place for place, cell in enumerate(cells) if pattern.fullmatch(cell))
    return sorted(shareable)


def is_header_words(cell: str) -> bool:
    """Whether a cell is a usual name for a column, such as `Visit Date`, and so cannot be about a patient."""
    words = _words_of(cell)
    if not words or cell.casefold() in _ALSO_PEOPLES_NAMES:
        return False
    return all(map(_HEADER_WORDS.fullmatch, words)) or bool(_ID_OR_TEXT_COLUMN.fullmatch(cell))


def _pattern_of_column_names(cells: list[str], matched: Collection[int], is_schema: bool) -> re.Pattern[str] | None:
    """What the row's other cells must look like to be shown. The weaker the proof of a header, the stricter."""
    # One match proves little: `text` and `patient` occur in data too.
    matched_cells = {cells[place].casefold() for place in matched}
    proofs = [cell for cell in matched_cells if is_header_words(cell) or _ONE_WORD.fullmatch(cell)]
    if len(proofs) >= 2:
        return _SHORT_PHRASE

    usual_names = [cell for cell in cells if is_header_words(cell)]
    has_id_column = any(" ".join(_words_of(cell)).endswith(" id") for cell in usual_names)
    all_are_identifiers = all(cell in usual_names or _IDENTIFIER.fullmatch(cell) for cell in cells)
    if has_id_column or (is_schema and usual_names and all_are_identifiers):
        return _IDENTIFIER
    return None


def _words_of(cell: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell)
    return re.findall(r"[^\s._-]+", spaced.casefold())


def shape_of(cell: str) -> str:
    """The form of a cell that may be private, with `a` for each letter and `9` for each digit."""
    without_digits = re.sub(r"\d", "9", cell[:_MAX_SHAPE_LENGTH])
    return re.sub(r"[^\W\d]", "a", without_digits)


def is_single_letter(cell: str) -> bool:
    """Whether a cell is a name for a column such as `a`, which is too short to tell of anyone."""
    return len(cell) == 1 and cell.isalpha()


def small_numbers(cells: Iterable[str]) -> Sequence[str]:
    """The distinct `cells` in order, if they are a few numbers of one or two digits. Any others could be ids."""
    distinct = sorted(set(cells))
    are_small = all(re.fullmatch(r"-?\d\d?", cell) for cell in distinct)
    return distinct if are_small and len(distinct) <= _MAX_CODES_SHOWN else []
