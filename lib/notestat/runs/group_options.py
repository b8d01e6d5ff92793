"""The options that say which groups are compared, and what they are adjusted for."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from notestat.errors import InputError
from notestat.inputs.columns import same_name
from notestat.inputs.tables.levels import Grouping
from notestat.runs.options import Cell, ColumnName, Metavar, Names
from notestat.runs.settings import CovariateOptions
from notestat.schema import RECORD_LENGTH


class GroupOptions(CovariateOptions):
    by: ColumnName | None = Field(
        None, description="A column of the cohort whose levels are the groups, in place of cases and controls."
    )
    reference: Annotated[Cell | None, Metavar("LEVEL")] = Field(
        None, description="The level of --by that each other one is compared with. By default the largest."
    )
    adjust: Names = Field(
        [], description="Columns of the cohort to adjust for, separated by commas. record_length is built in."
    )
    categorical: Names = Field([], description="Those columns of --adjust and --by whose numbers are codes.")

    @property
    def grouping(self) -> Grouping | None:
        """None where the groups are cases and controls."""
        if self.by is None:
            return None
        return Grouping(self.reference, self.is_categorical(self.by), self.min_cell_size)

    @property
    def adjusted_columns(self) -> list[str]:
        """Those of --adjust that the cohort has to have."""
        return [name for name in self.adjust if not same_name(name, RECORD_LENGTH)]

    @property
    def adjusts_for_length(self) -> bool:
        return len(self.adjusted_columns) < len(self.adjust)

    def is_categorical(self, column: str) -> bool:
        return any(same_name(column, name) for name in self.categorical)

    @model_validator(mode="after")
    def _groups_are_named_once(self) -> Self:
        if self.by is not None and self.cohort is None:
            raise InputError(
                "--by has no --cohort. It names a column of that table, which has a row a patient. Add --cohort."
            )
        if self.by is not None and self.case_label is not None:
            raise InputError(
                "--by and --case-label do not go together. With --by there are no cases, only groups and their "
                "reference. Leave out --case-label, and name the level to compare with in --reference."
            )
        if self.by is None and self.reference is not None:
            raise InputError(
                "--reference has no --by. Without --by, cases are compared with controls. Name the column of the "
                "groups with --by, or the cases' label with --case-label."
            )
        return self

    @model_validator(mode="after")
    def _covariates_can_be_used(self) -> Self:
        if self.adjust and self.cohort is None:
            raise InputError("--adjust has no --cohort. It makes groups alike, and there is only one. Add --cohort.")
        check_adjusted_once(self.adjust, self.by or self.label_col)
        for name in self.categorical:
            if not any(same_name(name, column) for column in [*self.adjusted_columns, self.by or ""]):
                raise InputError(
                    f"{name!r} is in --categorical, but is no column of the cohort that --adjust or --by names. It "
                    "would have no effect. Add it there too, or take it out."
                )
        return self


def check_adjusted_once(adjust: list[str], grouped_by: str) -> None:
    for place, name in enumerate(adjust):
        if same_name(name, grouped_by):
            raise InputError(
                f"{name!r} is in --adjust, and also gives the groups. Groups cannot be made alike in what defines "
                "them. Take it out of --adjust."
            )
        if any(same_name(name, earlier) for earlier in adjust[:place]):
            raise InputError(f"{name!r} is listed twice in --adjust. Another column may be meant. List it once.")
