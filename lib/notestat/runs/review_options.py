"""The options of a review of mentions."""

from typing import Annotated

from pydantic import Field

from notestat.runs.options import InputFile, Metavar, Several
from notestat.runs.settings import RunOptions

MAX_REVIEWED = 20_000  # in all concepts together. A browser's storage holds about so many answers.


class ReviewOptions(RunOptions):
    review: Annotated[int | None, Metavar("N")] = Field(
        None,
        ge=1,
        le=MAX_REVIEWED,
        description="Draw this many mentions of each concept, with the text around them, for a person to check.",
    )
    reviewed: Annotated[list[InputFile], Several] = Field(
        [], description="A reviewer's saved answers, which give the PPV. Repeat the flag for each reviewer."
    )
