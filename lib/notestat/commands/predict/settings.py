"""The settings of `notestat predict`."""

from typing import Self

from pydantic import Field, model_validator

from notestat.cooccurrence.weights import Average
from notestat.errors import InputError
from notestat.inputs.tables.covariates import check_names
from notestat.pipeline.reasons import ExplainOptions
from notestat.prediction.logistic import INTERCEPT
from notestat.prediction.model import Method
from notestat.runs.options import AnchorTerms, ColumnName, Names, TableGiven
from notestat.runs.settings import PairOptions, PeriodOptions, SampleOptions
from notestat.schema import BASELINES, SCORES


class PredictSettings(ExplainOptions, SampleOptions, PeriodOptions, PairOptions):
    cohort: TableGiven = Field(
        description="A table of patient ids and labels, and if wanted a split, index dates and covariates."
    )
    anchor: AnchorTerms = Field(min_length=1, description="The word or phrase for the diagnosis. Several are synonyms.")
    covariates: Names = Field([], description="Columns of the cohort to add to the models, separated by commas.")
    categorical: Names = Field([], description="Those of the covariates whose numbers are codes, not amounts.")
    method: Method = Field("combined", description="The model that gives the probabilities, here and in score.")
    test_share: float = Field(0.4, gt=0, lt=1, description="The share of each group that is kept for the test.")
    cross_validate: bool = Field(
        False, description="In place of one split, test on each of --folds in turn, and save a model of all patients."
    )
    split_col: ColumnName | None = Field(
        None, description="The cohort's column of train and test. By default split, if it has one."
    )
    subgroup: str | None = Field(
        None, description="Use only the patients with this value in the cohort: COLUMN=VALUE, or COLUMN for 1 or yes."
    )
    average: Average = Field("ratio", description="What a score is the mean of: exp(PMI), or the PMI itself.")
    cross_fit: bool = Field(True, description="Score training patients by weights that they did not help to make.")
    folds: int = Field(5, ge=2, le=100, description="The folds of the training patients, and of --cross-validate.")

    @property
    def subgroup_column(self) -> str | None:
        return self.subgroup.partition("=")[0] if self.subgroup else None

    @property
    def subgroup_value(self) -> str | None:
        """What follows the `=`, or None for a bare column, which stands for its 1 or yes."""
        _, _, value = (self.subgroup or "").partition("=")
        return value or None

    @model_validator(mode="after")
    def _covariates_agree(self) -> Self:
        check_names(self.covariates, self.categorical, reserved=[INTERCEPT, *SCORES, *BASELINES])
        if self.method.startswith("covariates") and not self.covariates:
            raise InputError(f"--method {self.method} has no covariates. That model needs some. Add --covariates.")
        return self

    @model_validator(mode="after")
    def _has_one_way_to_test(self) -> Self:
        if self.cross_validate and self.split_col:
            raise InputError(
                "--cross-validate and --split-col were both given. Cross-validation takes the place of a split. "
                "Leave out one of them."
            )
        return self
