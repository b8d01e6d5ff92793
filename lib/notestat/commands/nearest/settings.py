"""The settings of `nearest`."""

from typing import Annotated

from pydantic import Field

from notestat.runs.options import FolderGiven, Metavar, Several, TableGiven
from notestat.runs.settings import NoteTextOptions

_Text = Annotated[str, Field(min_length=1)]


class NearestSettings(NoteTextOptions):
    by_position = ("vectors", "word")
    not_offered = ("seed", "encounter_col")

    vectors: FolderGiven = Field(description="A file of vectors, or the folder of an embed, reembed or pmi run.")
    word: Annotated[list[_Text], Several] = Field(
        min_length=1, description="A word, or a term of several in quotes; or several terms for one concept."
    )
    top: int = Field(10, ge=1, description="How many neighbours to show.")
    notes: TableGiven = Field(
        None, description="Propose a list of the ways in which these notes write the concept, and write it to --out."
    )
    concept: Annotated[_Text, Metavar("NAME")] | None = Field(
        None, description="The concept's name in that list. By default the first term."
    )
