"""The options of `rates`."""

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from notestat.errors import InputError
from notestat.inputs.columns import same_name
from notestat.rate_models.rows import Unit
from notestat.runs.group_options import check_adjusted_once
from notestat.runs.options import Accepts, Cell, ColumnName, Metavar, Names, TableGiven
from notestat.runs.review_options import ReviewOptions
from notestat.runs.settings import CovariateOptions, PeriodOptions
from notestat.runs.term_options import TermOptions

# The columns that --period and --event add.
PERIOD = "period"
EVENT = "event"
BEFORE, AFTER = "before", "after"

_LOOKS_LIKE_A_DAY = re.compile(r"\d+[-/.]\d+([-/.]\d+)?")


def _day_as_text(given: object) -> object:
    return given.isoformat()[:10] if isinstance(given, date) else given


_DayOrColumn = Annotated[str, Field(min_length=1), BeforeValidator(_day_as_text), Accepts(str | date)]


class RatesSettings(TermOptions, ReviewOptions, CovariateOptions, PeriodOptions):
    not_offered = ("label_col", "case_label")

    by: ColumnName | None = Field(
        None, description="The column whose levels are compared: the cohort's or the notes', or period or event."
    )
    cohort: TableGiven = Field(None, description="A table of the patients to study, with their groups and covariates.")
    reference: Annotated[Cell | None, Metavar("LEVEL")] = Field(
        None, description="The level of --by that each other one is compared with. By default that with most patients."
    )
    adjust: Names = Field(
        [],
        description="Columns of the cohort or the notes to adjust for. record_length, period and event are built in.",
    )
    categorical: Names = Field([], description="Those columns of --adjust and --by whose numbers are codes.")
    author_col: ColumnName | None = Field(
        None, description="The notes' column of authors, to cluster the errors by. By default that of the layout."
    )
    authors: bool = Field(True, description="Cluster by author too, where MIMIC, OMOP, Epic or FHIR gives one.")
    unit: Unit = Field("note", description="Count the notes or the patients that have a mention, or mentions a word.")
    period: Literal["year", "quarter", "month"] | None = Field(
        None, description="Add rates for each such period, and a column period for --by and --adjust."
    )
    event: Annotated[_DayOrColumn | None, Metavar("DAY|COLUMN")] = Field(
        None,
        description="A day, written as 2021-03-25, or a column of dates. It adds a column event: before, or from "
        "that day on, after. Without --by, those two are compared.",
    )
    any_concept: bool = Field(False, description="Add an outcome: a mention of any concept.")
    index_dates: bool = Field(False, description="Use only the notes before each patient's index date in the cohort.")

    @property
    def grouped_by(self) -> str:
        return self.by or EVENT

    @property
    def event_day(self) -> date | None:
        """None where --event names a column, or is not given."""
        if self.event is None or not _LOOKS_LIKE_A_DAY.fullmatch(self.event):
            return None
        try:
            return date.fromisoformat(self.event)
        except ValueError:
            raise InputError(
                f"--event {self.event} is not a day in the order of year, month and day. Any other order could be "
                "misread. Write it as 2021-03-25."
            ) from None

    def is_categorical(self, column: str) -> bool:
        return any(same_name(column, name) for name in self.categorical)

    @model_validator(mode="after")
    def _has_groups(self) -> Self:
        if not self.by and self.event is None:
            raise InputError(
                "--by is missing. Rates are compared between groups. Name their column with --by, or compare the "
                "notes before and after a day with --event. To count mentions alone, use notestat mentions."
            )
        if self.author_col and not self.authors:
            raise InputError("--author-col and --no-authors were both given. Each undoes the other. Keep one.")
        return self

    @model_validator(mode="after")
    def _covariates_can_be_used(self) -> Self:
        check_adjusted_once(self.adjust, self.grouped_by)
        for name in self.categorical:
            if not any(same_name(name, column) for column in [*self.adjust, self.grouped_by]):
                raise InputError(
                    f"{name!r} is in --categorical, but neither --adjust nor --by names it. It would have no effect. "
                    "Add it there too, or take it out."
                )
        return self
