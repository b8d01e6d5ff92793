"""Which notes and sentences count. pipeline/selection.py and pipeline/copies.py apply it; a saved model keeps it."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

CopyRule = Literal["keep", "once"]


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
    copies: CopyRule = "keep"
    templates: int | None = None  # leave out the long sentences that this many patients share
    # Those sentences, once they are found: 16 hex digits for each.
    template_hashes: str | None = Field(default=None, repr=False, pattern="^([0-9a-f]{16})*$")
    sections: tuple[str, ...] = ()  # empty for all
    skip_sections: tuple[str, ...] = ()
    # The whole text of the rules for assertions and sections. None takes those that notestat comes with.
    cues: str | None = Field(default=None, repr=False)

    def as_recorded(self) -> dict[str, Any]:
        """The choices for run.json, without the long lists that only a model keeps."""
        return self.model_dump(mode="json", exclude={"template_hashes", "cues"})


def type_key(note_type: str) -> str:
    """The spelling by which note types are compared, in which letter case and spacing do not matter."""
    return " ".join(note_type.casefold().split())
