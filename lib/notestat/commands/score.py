"""`notestat score`."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
from pydantic import Field

from notestat.attrition import Exclusion
from notestat.errors import InputError
from notestat.inputs.table import Table
from notestat.note_selection import NoteSelection
from notestat.pipeline import accounts
from notestat.pipeline import notes as intake
from notestat.pipeline import scores as scoring
from notestat.pipeline import tokens as steps
from notestat.pipeline.cohort import Sample, open_sample
from notestat.prediction import evaluation, saved
from notestat.prediction.model import Method, Model
from notestat.report.prediction.page import validation_page
from notestat.report.prediction.summary import score_summary
from notestat.runs.command import Topic, command
from notestat.runs.options import ModelGiven, TableGiven
from notestat.runs.result import Result
from notestat.runs.run import Run, start_run_old
from notestat.runs.settings import NotesOptions, SampleOptions
from notestat.store.location import Location
from notestat.store.model_folder import find_model
from notestat.store.run_folder import REPORT, Record, read_table

_NO_GAP: Record = {"gap_days": 0, "lookback_days": None}


class ScoreSettings(SampleOptions, NotesOptions):
    model: ModelGiven = Field(description="The run folder of a predict.")
    cohort: TableGiven = Field(
        None, description="A table of the patients to score: with labels, to validate the model; with its covariates."
    )
    method: Method | None = Field(None, description="The model that gives the probabilities. By default the saved one.")


@dataclass(frozen=True, repr=False, eq=False)
class ScoreResult(Result):
    """`metrics` and `comparisons` are None without labels. `scores` and `predictions` hold ids."""

    metrics: pd.DataFrame | None = None
    comparisons: pd.DataFrame | None = None
    scores: pd.DataFrame | None = None
    predictions: pd.DataFrame | None = None

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        files = scoring.SCORING_FILES
        return cls(str(folder), record, **{name: read_table(folder, record, file) for name, file in files.items()})

    def summary(self) -> str:
        return score_summary(self.record, self.folder, self.metrics, self.comparisons)


def open_inputs(settings: ScoreSettings) -> tuple[Location, Model, Table, Table | None]:
    folder = find_model(Location.parse(settings.model), saved.KIND)
    model = saved.load_model(folder).at_prevalence(settings.prevalence)
    model = replace(model, method=settings.method or model.method)
    if model.method not in model.regressions:
        raise InputError(f"{folder} has no model {model.method}. It was fitted with no covariates. Choose another.")
    needed, fix = model.regressions[model.method].covariates, "or choose a model of the notes alone with --method."
    if settings.cohort is None:
        if needed:
            raise InputError(
                f"The model {model.method} uses the covariates {', '.join(needed)}, and none were given. It cannot "
                f"score without them. Give them in --cohort, which needs no labels, {fix}"
            )
        return folder, model, intake.open_notes_of(settings), None
    names = [coding.name for coding in model.terms.codings]
    needs_label = settings.label_col != "label" or settings.case_label is not None
    fix = f"The model {model.method} uses it. Add it, {fix}"
    return folder, model, *open_sample(settings, names, fix, needed=needed, needs_label=needs_label)


@command(ScoreSettings, Topic.PAIRS, check=open_inputs)
def score(settings: ScoreSettings) -> ScoreResult:
    """Apply a saved model to new notes, with no refit. With labels, this is an external validation."""
    folder, model, table, cohort = open_inputs(settings)
    reading, has_labels = model.reading, cohort is not None and "label" in cohort.names
    period = (reading.period or _NO_GAP) if cohort and "index_date" in cohort.names else None

    with start_run_old(
        settings, [REPORT, *scoring.SCORING_FILES.values()], [folder, *intake.locations(table, cohort)]
    ) as run:
        training = NoteSelection.model_validate({"period": reading.period})
        notes = intake.load_notes(run, settings, table, cohort, training=training)
        sample = _sample(run, settings, notes, period) if cohort else None
        kinds = {coding.name: coding.kind for coding in model.terms.codings}
        covariates = sample.read_covariates(settings, kinds) if sample else pd.DataFrame()
        notes = sample.notes_of(run, sample.patients) if sample else notes
        corpus = steps.tokenize_corpus(run, notes, reading.rules, reading.anchor)
        measures = scoring.measure(run, corpus, model)

        labels = sample.patients.label if sample and has_labels else pd.Series(dtype="Int64")
        patients = measures.assign(label=labels, split="all")
        scored = patients[patients.n_tokens > 0]
        covariates = covariates.reindex(scored.index)
        log_odds = model.log_odds(scored, covariates)
        tables = scoring.patient_tables(model, patients, log_odds)
        warnings = notes.counts.warnings() + scoring.coverage_warnings(model, corpus, measures)
        if has_labels:
            tables |= _validate(settings, model, table, scored, log_odds)
            warnings += scoring.size_warnings(scored.label, "cohort")
        record = run.record(
            "score",
            counts=scoring.sample_counts(sample, [corpus], measures) if sample else _counts(corpus, measures),
            **_about_model(model, covariates, log_odds),
            split={"all": {"case": int(scored.label.sum()), "control": int((scored.label == 0).sum())}}
            if has_labels
            else None,
            period=period,
            warnings=warnings,
        )
        for name, made in tables.items():
            run.writer.write_table(scoring.SCORING_FILES[name], made)
        if has_labels:
            run.writer.write_text(REPORT, validation_page(record, tables, scored, log_odds))
        return ScoreResult(str(run.writer.folder), run.writer.finish(record), **tables)


def _sample(run: Run, settings: ScoreSettings, notes: intake.Notes, period: Record | None) -> Sample:
    sample = Sample.of(run, notes)
    return sample.before_index_dates(run, settings.date_order)


def _validate(
    settings: ScoreSettings, model: Model, notes: Table, scored: pd.DataFrame, log_odds: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    is_case = scored.label.to_numpy(bool)
    if min(is_case.sum(), (~is_case).sum()) < 2:
        raise InputError(
            f"Of the cohort's patients who have a score, {is_case.sum():,} are cases and {(~is_case).sum():,} are "
            "controls. A validation needs two or more of each. Add patients, or remove the labels to score alone."
        )
    judged = evaluation.evaluate(model, log_odds, is_case, settings.prevalence)
    return {
        "metrics": scoring.as_metrics({"all": judged}, notes, settings.seed),
        "comparisons": evaluation.compare(log_odds, is_case),
    }


def _counts(corpus: steps.Corpus, measures: pd.DataFrame) -> Record:
    no_score = (measures.n_tokens == 0).sum()
    return steps.token_attrition([corpus], measures.n_tokens.sum()) | accounts.patient_attrition(
        corpus.notes, {Exclusion.NO_SCORE: no_score}
    )


def _about_model(model: Model, covariates: pd.DataFrame, log_odds: pd.DataFrame) -> Record:
    return {
        "model": {"method": model.method, "anchor": model.reading.anchor.terms, "prevalence": model.prevalence},
        "above_threshold": int((log_odds[model.method] >= model.regressions[model.method].threshold).sum()),
        "covariates": [c.describe(covariates[c.name]) for c in model.terms.codings if c.name in covariates],
    }
