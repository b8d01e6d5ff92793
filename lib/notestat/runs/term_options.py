"""The options that list the terms to look for."""

import os
from collections.abc import Mapping, Sequence
from typing import Annotated, Self

import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from notestat.errors import InputError
from notestat.inputs.tables.terms import as_term_table
from notestat.runs.options import Accepts, Metavar, TableGiven, Terms
from notestat.runs.settings import NoteTextOptions

_TermsGiven = Annotated[
    TableGiven,
    BeforeValidator(as_term_table),
    Accepts(str | os.PathLike[str] | pd.DataFrame | Sequence[str] | Mapping[str, str | Sequence[str]]),
]
_Typed = Annotated[Terms, Metavar("TERM")]


class TermOptions(NoteTextOptions):
    terms: _TermsGiven = Field(
        None,
        description="A table of concept and term, or a list with a term a line. From Python, also a list, a dict "
        "from concepts to terms, or a DataFrame.",
    )
    term: _Typed = Field(
        [], description="A word or phrase, as its own concept; agitat* has any ending. It may be given several times."
    )
    abbreviation: _Typed = Field([], description="As --term, but it matches only in the letter case that it has here.")
    exclude_term: _Typed = Field(
        [], description="A phrase within which no term counts, such as 'difficult airway' beside --term difficult."
    )

    @model_validator(mode="after")
    def _has_terms(self) -> Self:
        if self.terms is None and not self.term and not self.abbreviation:
            raise InputError("No terms were given. There is nothing to look for. Add --terms FILE, or --term TERM.")
        return self
