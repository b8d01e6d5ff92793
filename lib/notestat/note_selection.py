"""Which notes count. `pipeline/selection.py` applies it, and a saved model keeps it."""

from datetime import date

from pydantic import BaseModel


class Period(BaseModel, frozen=True, extra="forbid"):
    """The days before a patient's index date whose notes count."""

    gap_days: int = 0
    lookback_days: int | None = None


class NoteSelection(BaseModel, frozen=True, extra="forbid"):
    types: tuple[str, ...] = ()  # empty for all
    since: date | None = None
    until: date | None = None
    drop_duplicates: bool = False
    period: Period | None = None  # None where no index dates are used
    ignores_index_dates: bool = False  # by the user's choice, and not for want of any


def type_key(note_type: str) -> str:
    """The spelling by which note types are compared, in which letter case and spacing do not matter."""
    return " ".join(note_type.casefold().split())
