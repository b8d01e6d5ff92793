"""The report of `predict`, and of a `score` with labels. Patients' own numbers reach it only as figures."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit

from notestat.disclosure import DEFAULT_MIN_PATIENTS, MinCellSize
from notestat.prediction.distributions import calibration_bins
from notestat.prediction.evaluation import for_sample
from notestat.report.contents import Plot, Report
from notestat.report.evaluation import MetricTables
from notestat.report.pmi.findings import Tables
from notestat.report.pmi.page import about_words
from notestat.report.prediction import figures
from notestat.report.prediction.findings import MODEL_NAMES, Evaluation
from notestat.report.prediction.records import PredictRecord, ScoreRecord
from notestat.report.tables import attrition_table
from notestat.schema import SCORES

_N_CALIBRATION_CURVES = 2
_N_WORDS_DRAWN = 12  # each way


def predict_report(record: PredictRecord, tables: Tables) -> Report:
    evaluation = Evaluation.of_predict(
        record, MetricTables(tables["metrics"], tables["comparisons"]), tables.get("top_words")
    )
    min_cell_size = MinCellSize(record["settings"]["min_patients"])
    facts = {
        "record": record,
        "means": tables["score_means"].set_index(["score", "split", "group"]).to_dict("index"),
        "coefficients": tables["coefficients"],
    }
    plots = _top_words(evaluation) | _histograms(record, tables, min_cell_size)
    main_tables = {"attrition": attrition_table(record["counts"]), "scores": _score_table(tables)}
    report = Report("predict.html", facts, plots, main_tables)
    return report.including(_about_models(evaluation, tables, min_cell_size)).including(about_words(record, tables))


def validation_report(record: ScoreRecord, tables: Tables) -> Report:
    evaluation = Evaluation.of_score(record, MetricTables(tables["metrics"], tables["comparisons"]))
    min_cell_size = MinCellSize(record["model"].get("min_patients", DEFAULT_MIN_PATIENTS))
    report = Report("validation.html", {"record": record}, tables={"attrition": attrition_table(record["counts"])})
    return report.including(_about_models(evaluation, tables, min_cell_size))


def _about_models(evaluation: Evaluation, tables: Tables, min_cell_size: MinCellSize) -> Report:
    facts = {
        "evaluation": evaluation,
        "min_patients": min_cell_size.min_patients,
        "MODELS": MODEL_NAMES,
        "SCORES": SCORES,
    }
    metrics = tables["metrics"]
    performance = metrics.loc[metrics.split == evaluation.split, ["model", "metric", "value", "ci_low", "ci_high", "n"]]
    return Report("models.html", facts, _curves(evaluation, tables, min_cell_size), {"performance": performance})


def _score_table(tables: Tables) -> pd.DataFrame:
    """The paper's Table 1: each score's mean and SD in both groups, and its AUC, in training and in the test."""
    means = tables["score_means"].pivot(index=["score", "split"], columns="group", values=["mean", "sd"])
    means.columns = [f"{statistic}_{group}" for statistic, group in means.columns]
    aucs = tables["metrics"].query("metric == 'auc'").rename(columns={"model": "score", "value": "auc"})
    return means.reset_index().merge(aucs[["score", "split", "auc", "ci_low", "ci_high"]])


def _top_words(evaluation: Evaluation) -> dict[str, Plot]:
    """None for a model that uses no words."""
    raising = evaluation.words(raising=True).head(_N_WORDS_DRAWN)
    lowering = evaluation.words(raising=False).head(_N_WORDS_DRAWN)
    if raising.empty and lowering.empty:
        return {}
    description = "Bars of what the model's top words add to the log odds, for a case and against."
    return {"top_words": Plot(description, partial(figures.top_words, raising, lowering))}


def _histograms(record: PredictRecord, tables: Tables, min_cell_size: MinCellSize) -> dict[str, Plot]:
    """None without the private scores, or where neither group has enough patients."""
    if "scores" not in tables:
        return {}
    patients = tables["scores"].dropna(subset="probability")
    if not min_cell_size.allows(patients.label.value_counts()).any():
        return {}
    draw = partial(figures.score_histograms, patients, tables["score_means"], record["floors"], min_cell_size)
    return {"scores": Plot("Histograms of the four patient scores in cases and in controls, a panel a score.", draw)}


def _curves(evaluation: Evaluation, tables: Tables, min_cell_size: MinCellSize) -> dict[str, Plot]:
    """None without the private predictions, or where a group is so small that they would place each of its patients."""
    if "scores" not in tables or "predictions" not in tables:
        return {}
    scored = tables["scores"].dropna(subset="probability")
    labels = scored[scored.split == evaluation.split].set_index("patient_id").label
    if not min_cell_size.allows(labels.value_counts()).all():
        return {}
    is_case = labels.to_numpy(bool)
    models = list(dict.fromkeys([evaluation.method, "anchor", *evaluation.baselines]))
    probabilities = tables["predictions"].set_index("patient_id").loc[labels.index, models]

    folds = np.zeros(len(labels), int)
    if evaluation.n_folds:
        folds = tables["flags"].set_index("patient_id").fold[labels.index].to_numpy()

    by_label = {}
    for name in models:
        auc = evaluation.metric(name, "auc")["value"]
        by_label[f"{name}, {auc:.3f}"] = probabilities[name].to_numpy()
    bins = {}
    for name in models[:_N_CALIBRATION_CURVES]:
        log_odds = for_sample(logit(probabilities[name].to_numpy()), is_case, evaluation.prevalence)
        bins[name] = calibration_bins(is_case, log_odds, min_cell_size)
    of_roc = f"ROC curves of these models, each with its AUC: {'; '.join(by_label)}."
    of_calibration = f"Calibration of {' and '.join(bins)}: the share of cases against the predicted probability."
    return {
        "roc": Plot(of_roc, partial(figures.roc, is_case, by_label, folds)),
        "calibration": Plot(of_calibration, partial(figures.calibration, bins)),
    }
