"""`notestat score`."""

from dataclasses import dataclass, replace
from typing import Annotated, cast

import pandas as pd
from pydantic import Field

from notestat.errors import InputError
from notestat.inputs.table import Table
from notestat.pipeline import choices, reasons, scores, tokens
from notestat.pipeline.cohort import Sample, open_sample
from notestat.pipeline.covariates import read_covariates, warn_of_unused_formats
from notestat.pipeline.notes import Notes, load_notes, open_notes_of
from notestat.prediction import evaluation, saved
from notestat.prediction.model import Method, Model
from notestat.prediction.split import MIN_GROUP_SIZE
from notestat.report.contents import Report
from notestat.report.prediction.page import validation_report
from notestat.report.prediction.records import AppliedModel, ScoreRecord, period_record
from notestat.report.prediction.summary import score_summary
from notestat.runs.command import Topic, command
from notestat.runs.options import ModelGiven, TableGiven
from notestat.runs.result import Stored
from notestat.runs.run import Run, start_run
from notestat.runs.settings import NotesOptions, SampleOptions, TextOptions
from notestat.schema import AFFIRMED
from notestat.store.location import Location
from notestat.store.model_folder import find_model
from notestat.store.run_folder import REPORT

_OR_WITHOUT_COVARIATES = "or choose a model of the notes alone with --method."


class ScoreSettings(reasons.ExplainOptions, SampleOptions, TextOptions, NotesOptions):
    model: ModelGiven = Field(description="The run folder of a predict.")
    cohort: TableGiven = Field(
        None, description="A table of the patients to score: with labels, to validate the model; with its covariates."
    )
    method: Method | None = Field(None, description="The model that gives the probabilities. By default the saved one.")


@dataclass(frozen=True, repr=False, eq=False)
class ScoreResult(reasons.PatientsResult):
    """`metrics` and `comparisons` are None without labels. `scores`, `flags` and `predictions` hold ids."""

    record: ScoreRecord
    metrics: Annotated[pd.DataFrame | None, Stored("metrics.csv")] = None
    comparisons: Annotated[pd.DataFrame | None, Stored("comparisons.csv")] = None
    scores: Annotated[pd.DataFrame | None, Stored("private/scores.parquet")] = None
    predictions: Annotated[pd.DataFrame | None, Stored("private/predictions.parquet")] = None

    _other_files = (REPORT, *reasons.FILES)

    def summary(self) -> str:
        return score_summary(self.record, self.folder, self.metrics, self.comparisons)

    def _report(self) -> Report | None:
        return None if self.metrics is None else validation_report(self.record, self._tables())


def open_inputs(settings: ScoreSettings) -> tuple[saved.LoadedModel, Table, Table | None]:
    """The model as the options would have it, the notes, and any cohort."""
    loaded = _open_model(settings)
    model = loaded.model
    selection = model.extractor.selection
    needed = model.regressions[model.method].covariates
    if settings.cohort is None:
        if needed:
            raise InputError(
                f"The model {model.method} uses the covariates {', '.join(needed)}, and none were given. It cannot "
                f"score without them. Give them in --cohort, which needs no labels, {_OR_WITHOUT_COVARIATES}"
            )
        return loaded, open_notes_of(settings, training=selection), None

    notes, cohort = open_sample(
        settings,
        [encoding.name for encoding in model.terms.encodings],
        f"The model {model.method} uses it. Add it, {_OR_WITHOUT_COVARIATES}",
        needed=needed,
        needs_label=bool(settings.changed("label_col", "case_label")),
        training=selection,
    )
    return loaded, notes, cohort


@command(ScoreSettings, Topic.PAIRS, check=open_inputs)
def score(settings: ScoreSettings) -> ScoreResult:
    """Apply a saved model to new notes, with no refit. With labels, this is an external validation."""
    loaded, table, cohort = open_inputs(settings)
    model = loaded.model
    has_labels = cohort is not None and "label" in cohort.names

    with start_run(settings, ScoreResult) as run:
        notes = load_notes(
            run, settings, table, cohort, training=model.extractor.selection, with_note_ids=settings.explain
        )
        run.warn(*_forgotten_selection_warnings(loaded, notes))
        run.warn(*_population_warnings(model, cohort))
        run.warn(*notes.counts.warnings())
        if cohort:
            sample = Sample.of(run, notes).before_index_dates(run, settings.date_order)
            covariate_values = read_covariates(run, settings, sample, model.terms.encodings)
            notes = sample.notes_of(run, sample.patients)
        else:
            sample = None
            covariate_values = pd.DataFrame()
            warn_of_unused_formats(run, [], table)

        part = _score_notes(run, settings, model, notes)
        labels = sample.patients.label if sample and has_labels else pd.Series(dtype="Int64")
        patients = part.features.assign(label=labels, split="all", threshold=model.threshold)
        scored = scores.with_score(patients)
        log_odds = part.log_odds(covariate_values)
        run.warn(*scores.denial_warnings(model, patients, log_odds))

        tables = scores.patient_tables(model.method, patients, log_odds)
        if has_labels:
            tables |= _validate(settings, model, table, scored.label, log_odds)
            run.warn(*scores.size_warnings(scored.label, "cohort", model.min_cell_size))
        reasons.explain(run, settings, "score", model, [part], covariate_values, tables["flags"])
        record = _record(run, model, notes, covariate_values.reindex(scored.index), log_odds)
        record["counts"] = scores.scoring_attrition([part.corpus], sample, part.features)
        if has_labels:
            record["split"] = {"all": scores.group_sizes(scored.label)}
        return run.finish(ScoreResult, record, tables)


def _score_notes(run: Run, settings: ScoreSettings, model: Model, notes: Notes) -> scores.Scored:
    extractor = model.extractor
    corpus = tokens.tokenize_corpus(
        run, notes, extractor.rules, extractor.anchor, counts_affirmed=model.counts_affirmed
    )
    corpus = replace(corpus, min_cell_size=model.min_cell_size)
    part = scores.score_corpus(run, corpus, model, with_shares=settings.explain)
    run.warn(*scores.coverage_warnings(model, corpus, part.features))
    return part


def _open_model(settings: ScoreSettings) -> saved.LoadedModel:
    folder = find_model(Location.parse(settings.model), saved.KIND)
    loaded = saved.load_model(folder)
    method = settings.method or loaded.model.method
    if method not in loaded.model.regressions:
        reason = "An earlier release saved it" if method == AFFIRMED else "It was fitted with no covariates"
        raise InputError(f"{folder} has no model {method}. {reason}. Choose another, or run predict again.")
    model = replace(loaded.model, method=method).at_prevalence(settings.prevalence)
    return replace(loaded, model=model)


def _forgotten_selection_warnings(loaded: saved.LoadedModel, notes: Notes) -> list[str]:
    """How the notes that count differ from those of a format 1 model's training, where its run.json tells."""
    if loaded.selection_in_run_record is None:
        return []
    differences = choices.differences(notes.selection, loaded.selection_in_run_record)
    reason = "A model of format 1 does not keep that choice, so give it again: its run.json has it."
    return [f"{difference} {reason}" for difference in differences]


def _population_warnings(model: Model, cohort: Table | None) -> list[str]:
    """Warnings where the patients who are scored may not be those whom the user means."""
    warnings = []
    if model.settings.subgroup:
        warnings.append(
            f"The model was trained with --subgroup {model.settings.subgroup}. Here every patient who is given is "
            "scored, in that subgroup or not. To keep to it, give a --cohort of its patients alone."
        )
    if cohort and cohort.has_column("split"):
        warnings.append(
            "The cohort's column split was not used, so any training patients in it are scored too. They would "
            "flatter a validation. For that, give a cohort of patients whom the model has not seen."
        )
    return warnings


def _validate(
    settings: ScoreSettings, model: Model, notes: Table, labels: pd.Series, log_odds: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The tables `metrics` and `comparisons`."""
    sizes = scores.group_sizes(labels)
    if min(sizes["case"], sizes["control"]) < MIN_GROUP_SIZE["test"]:
        raise InputError(
            f"Of the cohort's patients who have a score, {sizes['case']:,} are cases and {sizes['control']:,} are "
            "controls. A validation needs two or more of each. Add patients, or remove the labels to score alone."
        )
    is_case = labels.to_numpy(bool)
    metrics = evaluation.evaluate(model, log_odds, is_case, settings.prevalence)
    return {
        "metrics": scores.as_metrics({"all": metrics}, notes, settings.seed),
        "comparisons": evaluation.compare(log_odds, is_case),
    }


def _record(
    run: Run, model: Model, notes: Notes, covariate_values: pd.DataFrame, log_odds: pd.DataFrame
) -> ScoreRecord:
    """The record as it is without labels, and but for its `counts`."""
    is_called = log_odds[model.method] >= model.threshold
    record = cast(ScoreRecord, run.base_record("score"))
    record["model"] = AppliedModel(
        method=model.method,
        anchor=list(model.extractor.anchor.terms),
        prevalence=model.prevalence,
        min_patients=model.settings.min_patients,
    )
    record["above_threshold"] = int(is_called.sum()) if model.min_cell_size.allows(len(is_called)) else None
    record["covariates"] = model.terms.describe_covariates(covariate_values)
    record["split"] = None
    record["period"] = period_record(notes.selection)
    record["selection"] = notes.selection.as_recorded()
    return record
