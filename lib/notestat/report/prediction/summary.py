"""What `predict`, `score` and `run` print. It is made from the run folder's shareable files alone."""

import pandas as pd

from notestat.report.prediction.findings import Evaluation, what_is_predicted
from notestat.report.text import count_lines, file_lines, paragraphs, table, warning_lines, with_interval, wrapped
from notestat.store.run_folder import Record

_DECISIONS = {"sensitivity": "sensitivity", "specificity": "specificity", "ppv": "PPV", "npv": "NPV"}
_STUDY_MODELS = ["anchor", "four_scores", "keyword", "tfidf", "combined"]


def predict_summary(record: Record, folder: str, metrics: pd.DataFrame, comparisons: pd.DataFrame) -> str:
    judged, counts = Evaluation(record, metrics, comparisons), record["counts"]
    sizes = [
        f"  {name:<9} {record['split'][split]['case']:,} cases, {record['split'][split]['control']:,} controls"
        for split, name in (("train", "Training"), ("test", "Test"))
    ]
    return paragraphs(
        [judged.headline(), *wrapped(judged.findings(), "  ")],
        [*count_lines({key: flow for key, flow in counts.items() if key != "pairs"}), *sizes],
        *_performance(judged),
        wrapped([*record["covariates"], *record["fitting"]]),
        warning_lines(record),
        file_lines(record, folder),
    )


def score_summary(record: Record, folder: str, metrics: pd.DataFrame | None, comparisons: pd.DataFrame | None) -> str:
    model, n_scored = record["model"], record["counts"]["patients"]["used"]
    head = (
        f"Scored {n_scored:,} patients with the model {model['method']}, "
        f"for a prevalence of {model['prevalence']:.3g}: {record['above_threshold']:,} reach its threshold."
    )
    if metrics is None or comparisons is None:
        found = [wrapped(["No labels were given, so this is no validation.", what_is_predicted(record)])]
    else:
        judged = Evaluation(record, metrics, comparisons)
        found = [[judged.headline(), *wrapped(judged.findings(), "  ")], *_performance(judged)]
    return paragraphs(
        [head, *count_lines(record["counts"])],
        *found,
        wrapped(record["covariates"]),
        warning_lines(record),
        file_lines(record, folder),
    )


def study_summary(record: Record, folder: str, metrics: pd.DataFrame | None) -> str:
    steps = record["steps"]
    n_skipped = sum(step["skipped"] for step in steps.values())
    rows = [[name, step["command"], "skipped" if step["skipped"] else "run"] for name, step in steps.items()]
    listed = [f"A study of {len(steps):,} runs; {n_skipped:,} were already finished", *table(rows, n_left=3)]
    aucs = []
    if metrics is not None:
        held_out = metrics[(metrics.metric == "auc") & (metrics.split != "train")]
        by_run = held_out.pivot(index="variant", columns="model", values="value").reindex(held_out.variant.unique())
        shown = by_run.filter(_STUDY_MODELS).map("{:.3f}".format).reset_index()
        aucs = [
            "AUC in patients held out from training",
            *table([["", *shown.columns[1:]], *shown.to_numpy()], n_left=1),
        ]
    return paragraphs(
        listed, aucs, [f"In {folder}: {', '.join(['a folder for each run', *record['files']])}, run.json"]
    )


def _performance(judged: Evaluation) -> list[list[str]]:
    rows = [["model", "AUC (95% interval)", "less the keyword's"]]
    for name in judged.models:
        compared = judged.compared(name, "keyword")
        difference = "" if compared is None else with_interval(compared, "+.3f", "difference")
        rows.append([name, with_interval(judged.metric(name, "auc")), difference])
    method, prevalence = judged.method, judged.record["settings"]["prevalence"]
    where = "in this sample" if prevalence is None else f"at a prevalence of {prevalence:g}"
    return [
        table(rows, n_left=1),
        [
            f"{method} at {judged.metric(method, 'threshold').value:.3g}, the threshold chosen in training, {where}",
            *table([[name, with_interval(judged.metric(method, key))] for key, name in _DECISIONS.items()], n_left=1),
        ],
    ]
