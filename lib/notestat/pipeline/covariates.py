"""The values of a sample's covariates, read alike in training and in scoring."""

from collections.abc import Sequence

import pandas as pd

from notestat.inputs.table import Table
from notestat.inputs.tables.covariates import missing_mark_warnings, read_covariate
from notestat.pipeline.cohort import Sample
from notestat.prediction.covariates import Covariate
from notestat.runs.run import Run
from notestat.runs.settings import CovariateOptions


def read_covariates(
    run: Run, settings: CovariateOptions, sample: Sample, covariates: Sequence[Covariate]
) -> pd.DataFrame:
    """A row for each of the sample's patients, and a column for each of `covariates` that the cohort has.

    `covariates` are in the order in which `open_sample` was given their names.
    """
    cells = sample.covariates([covariate.name for covariate in covariates])
    given = [covariate for covariate in covariates if covariate.name in cells]
    warn_of_unused_formats(run, given, sample.notes.table)

    columns = {}
    for covariate in given:
        column = cells[covariate.name]
        values = read_covariate(
            column, covariate, sample.cohort.shown, decimal=settings.decimal, date_order=settings.date_order
        )
        run.warn(*missing_mark_warnings(column, values, covariate))
        columns[covariate.name] = values
    return pd.DataFrame(columns, index=cells.index)


def warn_of_unused_formats(run: Run, covariates: Sequence[Covariate], notes: Table) -> None:
    """Says so if --decimal or --date-order was given, and the run reads no cell of that kind."""
    kinds = {covariate.kind for covariate in covariates}
    if "number" not in kinds:
        run.warn_unused("decimal", because="no covariate is read as a number")
    if "date" not in kinds and "date" not in notes.names:
        run.warn_unused("date_order", because="this run reads no dates")
