"""report.html for `predict`, and for a `score` with labels. Patients' own numbers reach it only as figures."""

from typing import Any

import pandas as pd

from notestat.prediction.evaluation import calibration_bins, for_sample
from notestat.report.pages import render
from notestat.report.pmi.page import Tables, about_words
from notestat.report.prediction import figures
from notestat.report.prediction.findings import MODEL_NAMES, Evaluation
from notestat.schema import BASELINES, SCORES
from notestat.store.run_folder import Record


def predict_page(record: Record, tables: Tables, scores: pd.DataFrame, log_odds: pd.DataFrame) -> str:
    in_test = scores.split == "test"
    return render(
        "predict.html",
        **_about_models(record, tables, scores[in_test], log_odds[in_test]),
        **about_words(record, tables),
        means=tables["score_means"].set_index(["score", "split", "group"]).to_dict("index"),
        coefficients=tables["coefficients"],
        histograms=figures.score_histograms(scores, record["floors"]),
    )


def validation_page(record: Record, tables: Tables, scores: pd.DataFrame, log_odds: pd.DataFrame) -> str:
    return render("validation.html", **_about_models(record, tables, scores, log_odds))


def _about_models(record: Record, tables: Tables, scores: pd.DataFrame, log_odds: pd.DataFrame) -> dict[str, Any]:
    judged, is_case = Evaluation(record, tables["metrics"], tables["comparisons"]), scores.label.to_numpy(bool)
    drawn = list(dict.fromkeys([judged.method, "anchor", *BASELINES]))
    own = {name: log_odds[name].to_numpy() for name in drawn}
    prevalence = record["settings"]["prevalence"]
    curves = figures.roc_and_calibration(
        is_case,
        {f"{name}, {judged.metric(name, 'auc').value:.3f}": own[name] for name in drawn},
        {name: calibration_bins(is_case, for_sample(own[name], is_case, prevalence)) for name in drawn[:2]},
    )
    return {
        "record": record,
        "judged": judged,
        "curves": curves,
        "MODELS": MODEL_NAMES,
        "SCORES": SCORES,
        "BASELINES": BASELINES,
    }
