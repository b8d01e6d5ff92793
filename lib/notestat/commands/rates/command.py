"""`notestat rates`: the steps, and what they give."""

from dataclasses import dataclass
from typing import Annotated, cast

import pandas as pd

from notestat.attrition import Exclusion
from notestat.commands.rates import checks
from notestat.commands.rates.model_rows import ROWS_FILE, write_model_rows
from notestat.commands.rates.notes import load_study_notes
from notestat.commands.rates.settings import RatesSettings
from notestat.commands.rates.sources import open_inputs
from notestat.commands.rates.study import Study, prepare_study
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.cohort import Sample
from notestat.pipeline.mention_counts import MentionCounts, count_mentions
from notestat.pipeline.mentions import MENTIONS_FILE, write_mentions
from notestat.pipeline.review import PPV, REVIEW_FILES, review_mentions
from notestat.rate_models.contrasts import Status
from notestat.rate_models.estimates import Model
from notestat.rate_models.small_cells import SmallCells
from notestat.rate_models.tables import Names, RateTables, build_tables
from notestat.report.contents import Report
from notestat.report.mentions.findings import affirmed
from notestat.report.rates.page import rates_report
from notestat.report.rates.record import ANY_CONCEPT, ModelRecord, RatesRecord
from notestat.report.rates.summary import rates_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Result, Stored
from notestat.runs.run import Run, start_run
from notestat.runs.staging import spark_stage
from notestat.spark.stages.rate_fits import FitPlan, collect_estimates, fit_concepts
from notestat.store.location import Location
from notestat.store.run_folder import REPORT, locate, read_table
from notestat.text.terms.tallies import COUNTS

_TERM_COUNTS_FILE = "private/term_counts.parquet"


@dataclass(frozen=True, repr=False, eq=False)
class RatesResult(Result):
    """The shareable tables, in which small cells are null. `ppv` is None without `reviewed`.

    The `exact_` tables have every cell, and `rows` has the rows that were fitted. They are private, and are None for
    a folder that was shared without `private/`.
    """

    record: RatesRecord
    rates: Annotated[pd.DataFrame, Stored("rates.parquet")]
    ratios: Annotated[pd.DataFrame, Stored("ratios.parquet")]
    differences: Annotated[pd.DataFrame, Stored("differences.parquet")]
    table1: Annotated[pd.DataFrame, Stored("table1.parquet")]
    terms: Annotated[pd.DataFrame, Stored("terms.parquet")]
    unmatched: Annotated[pd.DataFrame, Stored("unmatched.parquet")]
    ppv: Annotated[pd.DataFrame | None, Stored(PPV)]
    exact_rates: Annotated[pd.DataFrame | None, Stored("private/rates.parquet")]
    exact_ratios: Annotated[pd.DataFrame | None, Stored("private/ratios.parquet")]
    exact_differences: Annotated[pd.DataFrame | None, Stored("private/differences.parquet")]
    _rows: Annotated[Location | None, Stored(ROWS_FILE, read=locate)]

    _other_files = (REPORT, MENTIONS_FILE, _TERM_COUNTS_FILE, *REVIEW_FILES)

    @property
    def rows(self) -> pd.DataFrame | None:
        """It grows with the notes, so it is read only when it is asked for."""
        return read_table(Location.parse(self.folder), dict(self.record), ROWS_FILE)

    def summary(self) -> str:
        return rates_summary(self.record, self.folder, self._tables())

    def _report(self) -> Report:
        return rates_report(self.record, self._tables())


@command(RatesSettings, Topic.TERMS, check=open_inputs)
def rates(settings: RatesSettings) -> RatesResult:
    """Compare how often notes use listed terms between groups and over time, with errors clustered by patient."""
    inputs = open_inputs(settings)
    with start_run(settings, RatesResult) as run:
        notes, sample = load_study_notes(run, settings, inputs)
        study = prepare_study(run, settings, inputs, notes)
        checks.check_model(run, settings, study)
        checks.warn_of_study(run, settings, inputs, study)
        review = review_mentions(run, inputs.review, study.used, hides_small_groups=True)

        exact = _fit(run, settings, study)
        checks.warn_of_ratios(run, exact.ratios)
        counts = count_mentions(run, study.used)
        write_mentions(run, study.used)
        run.writer.write_table(_TERM_COUNTS_FILE, counts.by_term)
        with run.progress.step("Writing the rows"):
            write_model_rows(run, settings, study)

        record = _record(run, settings, study, sample, counts, exact)
        if review.record:
            record["review"] = review.record
        tables = _tables(settings, exact, counts) | {"table1": study.table_one, "ppv": review.ppv}
        return run.finish(RatesResult, record, tables)


def _fit(run: Run, settings: RatesSettings, study: Study) -> RateTables:
    are_categories = tuple(covariate.variable.levels is not None for covariate in study.covariates)
    model = Model(settings.unit, len(study.groups), study.groups.reference, are_categories, study.has_rates_by_period)
    plan = FitPlan(model, len(study.outcomes), study.description.n_notes, study.uses_authors)
    stage = spark_stage(
        run, "fits", "Fitting the models", [study.stage, plan], lambda: fit_concepts(study.blocks, plan)
    )
    names = Names(study.outcomes, study.groups.names, dict(enumerate(study.periods)))
    return build_tables(collect_estimates(stage, plan), model, names)


def _tables(settings: RatesSettings, exact: RateTables, counts: MentionCounts) -> dict[str, pd.DataFrame]:
    cells = SmallCells(exact, settings.unit, settings.min_cell_size, ANY_CONCEPT if settings.any_concept else None)
    # A concept's terms add up to its total over the groups.
    terms = affirmed(counts.tables["terms"])
    terms.loc[terms.concept.isin(cells.concepts_with_no_total()), list(COUNTS)] = None
    return {
        **cells.shareable()._asdict(),
        **{f"exact_{name}": table for name, table in exact._asdict().items()},
        "terms": terms,
        "unmatched": counts.tables["unmatched"],
    }


def _record(
    run: Run, settings: RatesSettings, study: Study, sample: Sample | None, counts: MentionCounts, exact: RateTables
) -> RatesRecord:
    description = study.description
    # The pass that finds the mentions has counted the notes with no words already, by their cause.
    notes_left_out = dict(description.notes_left_out)
    notes_left_out.pop(Exclusion.NO_WORDS, None)
    record = cast(RatesRecord, run.base_record("rates"))
    record["counts"] = study.used.attrition(sample.notes_left_out if sample else {}, notes_left_out)
    record["counts"] |= patient_attrition(
        study.used.notes, sample.patients_left_out if sample else {}, description.patients_left_out
    )
    record["mentions"] = counts.record
    # Here a patient can be in several groups.
    record["mentions"]["n_patients"] = dict(zip(study.groups.names, description.n_patients, strict=True))
    tested = exact.ratios[exact.ratios.status == Status.TESTED]
    record["model"] = ModelRecord(
        by=settings.grouped_by,
        groups=list(study.groups.names),
        reference=study.groups.names[study.groups.reference],
        group_varies=description.group_varies,
        covariates={covariate.source.name: covariate.kind for covariate in study.covariates},
        n_authors=description.n_authors if study.uses_authors else None,
        n_unsigned=description.n_unsigned if study.uses_authors else None,
        n_tests={"crude": int((~tested.adjusted).sum()), "adjusted": int(tested.adjusted.sum())},
    )
    if study.used.notes.selection.period:
        record["period"] = study.used.notes.selection.period.model_dump()
    return record
