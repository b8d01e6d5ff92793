"""The options of `cohort`."""

from typing import Annotated, Literal

from pydantic import Field

from notestat.inputs.tables.code_lists import names_a_file
from notestat.runs.options import ColumnNames, InputPath, Names, TableGiven
from notestat.runs.settings import NotesOptions

Codes = Annotated[Names, InputPath(is_path=names_a_file)]


class CohortSettings(NotesOptions):
    by_position = ("diagnoses",)
    not_offered = ("drop_duplicates",)

    diagnoses: TableGiven = Field(description="The diagnoses: of MIMIC, OMOP or FHIR, or a patient, a code and a date.")
    codes: Codes = Field(
        min_length=1,
        description="The cases' codes, with commas between: ICD prefixes, patterns or ranges (E11, 250.x0, "
        "E10-E14), SNOMED or OMOP; or a file of them.",
    )
    exclude_codes: Codes = Field([], description="Patients with any of these codes are in neither group.")
    icd_version: Literal[9, 10] | None = Field(
        None, description="The version of E and V codes that could be of either."
    )
    min_dates: int = Field(1, ge=1, description="A case needs the code on this many separate dates.")
    notes: TableGiven = Field(None, description="The notes. Only patients who have some are kept.")
    undiagnosed_controls: bool = Field(True, description="Patients with notes and no diagnosis at all are controls.")
    admissions: TableGiven = Field(None, description="MIMIC's admissions, whose dates the diagnoses take.")
    control_ratio: float | None = Field(None, gt=0, lt=1e9, description="Draw this many controls for each case.")
    code_col: ColumnNames | None = Field(
        None, description="The diagnoses' column of codes, or several: dx1,dx2 or 'dx*'."
    )

    @property
    def all_codes(self) -> list[str]:
        return [*self.codes, *self.exclude_codes]
