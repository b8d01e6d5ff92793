"""`notestat predict`."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from notestat.commands.predict.settings import PredictSettings
from notestat.commands.predict.training import FitResult, learn
from notestat.inputs.columns import Column
from notestat.inputs.table import Table
from notestat.inputs.tables.cohort import read_split
from notestat.inputs.tables.covariates import kind_of
from notestat.inputs.tables.note_counts import spread_of
from notestat.pipeline import notes as intake
from notestat.pipeline import scores as scoring
from notestat.pipeline import tokens as steps
from notestat.pipeline.cohort import Sample, open_sample
from notestat.pipeline.pairs import PAIR_TABLES
from notestat.prediction import evaluation, saved
from notestat.prediction.covariates import Kind
from notestat.prediction.split import check_split, draw_folds, draw_split
from notestat.report.prediction.page import predict_page
from notestat.report.prediction.summary import predict_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Result
from notestat.runs.run import Run, start_run_old
from notestat.store import model_folder
from notestat.store.location import Location
from notestat.store.run_folder import REPORT, Record, read_table
from notestat.text.anchors import Anchor

_FILES = {
    **scoring.SCORING_FILES,
    "coefficients": "coefficients.csv",
    "score_means": "score_means.csv",
    **{name: f"{name}.parquet" for name in PAIR_TABLES},
}
_SHAPES_THE_MODEL = {"vocab_size", "window", "min_patients", "average", "cross_fit", "folds", "seed", "subgroup"}


@dataclass(frozen=True, repr=False, eq=False)
class PredictResult(Result):
    """The run folder's tables. Those of words and pairs are of the training patients.

    `scores` and `predictions` hold ids. They are None for a folder that was passed on without `private/`.
    """

    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    coefficients: pd.DataFrame
    score_means: pd.DataFrame
    scores: pd.DataFrame | None
    predictions: pd.DataFrame | None
    vocabulary: pd.DataFrame
    pmi: pd.DataFrame
    contrast: pd.DataFrame
    word_contrast: pd.DataFrame
    anchor: pd.DataFrame

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        return cls(str(folder), record, **{name: read_table(folder, record, file) for name, file in _FILES.items()})

    def summary(self) -> str:
        return predict_summary(self.record, self.folder, self.metrics, self.comparisons)


def open_inputs(settings: PredictSettings) -> tuple[Table, Table]:
    split_col = settings.split_col
    more = {"split": Column((split_col or "split",), "Name it with --split-col.", required=bool(split_col))}
    if settings.subgroup:
        more["subgroup"] = Column((settings.subgroup.partition("=")[0],), "Name one of them in --subgroup.")
    notes, cohort = open_sample(settings, settings.covariates, "It was named in --covariates. Correct it.", more)
    return notes, cohort


@command(PredictSettings, Topic.PAIRS, check=open_inputs)
def predict(settings: PredictSettings) -> PredictResult:
    """Predict a diagnosis from notes, with the paper's patient scores and the baselines that they have to beat."""
    (table, cohort), rules = open_inputs(settings), steps.token_rules(settings)
    anchor = Anchor.parse(settings.anchor, rules)
    period = settings.model_dump(include={"gap_days", "lookback_days"}) if "index_date" in cohort.names else None

    with start_run_old(
        settings, [REPORT, model_folder.FOLDER, *_FILES.values()], intake.locations(table, cohort)
    ) as run:
        sample = _split_sample(run, settings, intake.load_notes(run, settings, table, cohort), period)
        training, test = (sample.patients[sample.patients.split == split] for split in ("train", "test"))
        training = training.assign(fold=draw_folds(training, n_folds=settings.folds, seed=settings.seed))
        kinds, covariates = _read_covariates(settings, sample)

        notes = sample.notes_of(run, training)
        learnt = learn(run, settings, notes, training, covariates.loc[training.index], kinds, rules, anchor, period)
        model = learnt.model
        saved.save_model(model, run.writer, settings.model_dump(include=_SHAPES_THE_MODEL))
        corpus = steps.tokenize_corpus(run, sample.notes_of(run, test), model.reading.rules, anchor, whose="test ")
        test_measures = scoring.measure(run, corpus, model)

        patients = sample.patients[["label", "split"]].join(pd.concat([learnt.measures, test_measures]))
        scored = patients[patients.n_tokens > 0]
        check_split(scored, "words of the vocabulary")
        log_odds = model.log_odds(scored, covariates.loc[scored.index])
        tables = _judge(settings, learnt, table, scored, log_odds) | scoring.patient_tables(model, patients, log_odds)
        record = run.record(
            "predict",
            counts=scoring.sample_counts(sample, [learnt.corpus, corpus], patients)
            | learnt.pairs.attrition(settings.min_cell_size, learnt.n_unused_words),
            **_about_training(learnt, training, scored, covariates),
            split_from="cohort" if "split" in cohort.names else "seed",
            period=period,
            warnings=sample.notes.counts.warnings()
            + scoring.coverage_warnings(model, corpus, test_measures)
            + scoring.size_warnings(scored.label[scored.split == "test"], "test set"),
        )
        for name, file in _FILES.items():
            run.writer.write_table(file, tables[name])
        run.writer.write_text(REPORT, predict_page(record, tables, scored, log_odds))
        return PredictResult(str(run.writer.folder), run.writer.finish(record), **tables)


def _split_sample(run: Run, settings: PredictSettings, notes: intake.Notes, period: Record | None) -> Sample:
    """The split comes before the dates, so that another gap or look-back leaves each patient on the same side."""
    sample = Sample.of(run, notes)
    if settings.subgroup:
        sample = sample.in_subgroup(settings.subgroup.partition("=")[2] or None)
    patients = sample.patients
    if "split" in patients:
        split = read_split(patients.split, sample.cohort)
    else:
        split = draw_split(patients, test_share=settings.test_share, seed=settings.seed)
    sample = replace(sample, patients=patients.assign(split=split))
    check_split(sample.patients, "notes")
    if period:
        sample = sample.before_index_dates(run, settings.date_order)
        check_split(sample.patients, "notes before their index date")
    return sample


def _read_covariates(settings: PredictSettings, sample: Sample) -> tuple[dict[str, Kind], pd.DataFrame]:
    cells, is_training = sample.covariates(settings.covariates), sample.patients.split == "train"
    kinds: dict[str, Kind] = {
        name: "category" if name in settings.categorical else kind_of(cells[name][is_training]) for name in cells
    }
    return kinds, sample.read_covariates(settings, kinds)


def _judge(
    settings: PredictSettings, learnt: FitResult, notes: Table, scored: pd.DataFrame, log_odds: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    parts = {
        s: (log_odds[scored.split == s], scored.label[scored.split == s].to_numpy(bool)) for s in ("train", "test")
    }
    judged = {split: evaluation.evaluate(learnt.model, *part, settings.prevalence) for split, part in parts.items()}
    return learnt.pairs.tables | {
        "metrics": scoring.as_metrics(judged, notes, settings.seed),
        "comparisons": evaluation.compare(*parts["test"]),
        "coefficients": learnt.trained.coefficients,
        "score_means": evaluation.summarise_scores(scored),
    }


def _about_training(
    learnt: FitResult, training: pd.DataFrame, scored: pd.DataFrame, covariates: pd.DataFrame
) -> Record:
    groups = {"case": 1, "control": 0}
    notes_each = {name: training.n_notes[training.label == label] for name, label in groups.items()}
    sizes = scored.groupby(["split", "label"]).size()
    return {
        "groups": learnt.pairs.group_records([spread_of(n.value_counts().sort_index()) for n in notes_each.values()]),
        "anchor": learnt.pairs.anchor,
        "split": {s: {name: int(sizes[s, label]) for name, label in groups.items()} for s in ("train", "test")},
        "floors": learnt.model.terms.floors,
        "covariates": [coding.describe(covariates[coding.name][scored.index]) for coding in learnt.model.terms.codings],
        "fitting": learnt.trained.notes,
    }
