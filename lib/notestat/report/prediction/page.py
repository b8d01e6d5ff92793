"""report.html for `predict`, and for a `score` with labels. Patients' own numbers reach it only as figures."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from notestat.disclosure import MinCellSize
from notestat.prediction.distributions import calibration_bins
from notestat.prediction.evaluation import for_sample
from notestat.prediction.model import Model
from notestat.report.evaluation import MetricTables
from notestat.report.pages import render
from notestat.report.pmi.findings import Tables
from notestat.report.pmi.page import about_words
from notestat.report.prediction import figures
from notestat.report.prediction.findings import MODEL_NAMES, Evaluation
from notestat.report.prediction.records import PredictRecord, ScoreRecord
from notestat.schema import BASELINES, SCORES

_N_CALIBRATION_CURVES = 2


def predict_page(
    record: PredictRecord, tables: Tables, model: Model, patients: pd.DataFrame, log_odds: pd.DataFrame
) -> str:
    """The page's HTML. `patients` has `label`, `split` and the scores, and `log_odds` has the same rows."""
    evaluation = Evaluation.of_predict(record, MetricTables(tables["metrics"], tables["comparisons"]))
    in_test = patients.split == "test"
    means = tables["score_means"]
    return render(
        "predict.html",
        record=record,
        **_about_models(evaluation, patients.label[in_test], log_odds[in_test], model.min_cell_size),
        **about_words(record, tables),
        means=means.set_index(["score", "split", "group"]).to_dict("index"),
        coefficients=tables["coefficients"],
        covariates=[encoding for encoding in model.terms.encodings if not encoding.is_left_out],
        histograms=figures.score_histograms(patients, means, model.terms.floors, model.min_cell_size),
    )


def validation_page(
    record: ScoreRecord, tables: Tables, model: Model, patients: pd.DataFrame, log_odds: pd.DataFrame
) -> str:
    """The page's HTML. `patients` has `label`, and `log_odds` has the same rows."""
    evaluation = Evaluation.of_score(record, MetricTables(tables["metrics"], tables["comparisons"]))
    about_models = _about_models(evaluation, patients.label, log_odds, model.min_cell_size)
    return render("validation.html", record=record, **about_models)


def _about_models(
    evaluation: Evaluation, labels: pd.Series, log_odds: pd.DataFrame, min_cell_size: MinCellSize
) -> dict[str, Any]:
    """What models.html needs."""
    return {
        "evaluation": evaluation,
        "curves": _curves(evaluation, labels, log_odds, min_cell_size),
        "min_patients": min_cell_size.min_patients,
        "MODELS": MODEL_NAMES,
        "SCORES": SCORES,
    }


def _curves(
    evaluation: Evaluation, labels: pd.Series, log_odds: pd.DataFrame, min_cell_size: MinCellSize
) -> Markup | None:
    """The ROC and calibration curves, or None where a group is so small that they would place each of its patients."""
    if not min_cell_size.allows(labels.value_counts()).all():
        return None
    is_case = labels.to_numpy(bool)
    models = list(dict.fromkeys([evaluation.method, "anchor", *BASELINES]))

    roc_scores = {}
    for name in models:
        auc = evaluation.metric(name, "auc")["value"]
        roc_scores[f"{name}, {auc:.3f}"] = log_odds[name].to_numpy()
    bins = {}
    for name in models[:_N_CALIBRATION_CURVES]:
        sample_log_odds = for_sample(log_odds[name].to_numpy(), is_case, evaluation.prevalence)
        bins[name] = calibration_bins(is_case, sample_log_odds, min_cell_size)
    return figures.roc_and_calibration(is_case, roc_scores, bins)
