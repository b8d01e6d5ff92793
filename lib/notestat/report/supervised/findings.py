"""What one run of `code` or `match` found, from its shareable files alone."""

from collections.abc import Mapping
from typing import Any, cast

import pandas as pd

from notestat.coding.evaluation import BANDS
from notestat.errors import plural
from notestat.metrics.epochs import best_epoch
from notestat.report.evaluation import Difference, Metric, MetricTables, Verdict
from notestat.report.supervised.records import AppliedCoderRecord, Trained

HEADLINE_METRIC = {"code": "micro_f1", "match": "spearman"}

_METRIC_NAMES = {
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "micro_auc": "micro AUC",
    "macro_auc": "macro AUC",
    "micro_f1_all_labels": "micro F1, all labels",
    "macro_f1_all_labels": "macro F1, all labels",
    "mean_average_precision": "mean average precision",
    "r_precision": "R-precision",
    "mean_average_precision_learnt": "mean average precision, learnt codes",
    "r_precision_learnt": "R-precision, learnt codes",
    "spearman": "Spearman",
    "pearson": "Pearson",
}
_WITHOUT_WORD_VECTORS = ("linear", "tfidf", "pretrained")
_RELATIONS = {Verdict.BETTER: "above", Verdict.WORSE: "below", Verdict.UNCLEAR: "not clearly different from"}


def metric_name(metric: str) -> str:
    """A metric as a reader would write it."""
    return _METRIC_NAMES.get(metric, metric.replace("_", " "))


def vectors_name(record: Trained, model: str) -> str:
    """The name of the word vectors that one of the run's models uses, or "" if it uses none."""
    if not record["vectors"] or model in _WITHOUT_WORD_VECTORS:
        return ""
    return record["vectors"]["name"]


class TaskEvaluation:
    """A run's models on its test set."""

    def __init__(self, record: Trained | AppliedCoderRecord, metrics: pd.DataFrame, comparisons: pd.DataFrame) -> None:
        self._tables = MetricTables(metrics, comparisons)
        if "applied" in record:
            self.method = self.baseline = cast(AppliedCoderRecord, record)["applied"]["method"]
        else:
            self.method = record["task"]["method"]
            self.baseline = record["task"]["baseline"]
        self.headline_metric = HEADLINE_METRIC[record["command"]]
        self.models = self._tables.names
        self.metrics: list[str] = [metric for metric in metrics.metric.unique() if not metric.endswith(BANDS)]
        self.bands = [band for band in BANDS if metrics.metric.eq(f"micro_f1_{band}").any()]

    def metric(self, model: str, metric: str) -> Metric:
        return self._tables.metric(model, metric, split="test")

    def difference(self, model: str, metric: str) -> Difference | None:
        """`model` minus the baseline, or None for the baseline itself."""
        return self._tables.difference(model, self.baseline, metric=metric)

    def headline(self) -> str:
        metric = self.headline_metric
        value = self.metric(self.method, metric)["value"]
        result = f"{self.method} reaches a {metric_name(metric)} of {value:.3f} on the test set"
        difference = self.difference(self.method, metric)
        if difference is None:
            return f"{result}."
        baseline_value = self.metric(self.baseline, metric)["value"]
        relation = _RELATIONS[difference["verdict"]]
        return f"{result}, {relation} the {baseline_value:.3f} of the {self.baseline} baseline."


def matching_facts(record: Trained) -> list[str]:
    """The sentences that a reader of `match`'s results needs beside the counts."""
    return [split_fact(record, "pairs"), *training_facts(record), *subword_facts(record)]


def subword_facts(record: Mapping[str, Any]) -> list[str]:
    n_words = record.get("words_by_subwords")
    if n_words is None:
        return []
    return [
        f"{plural(n_words, 'word that the vectors lack was', 'words that the vectors lack were')} scored by subwords."
    ]


def split_fact(record: Trained, units: str) -> str:
    sizes = {split: size["records"] for split, size in record["task"]["split"].items()}
    return f"{sizes['train']:,} {units} to train on, {sizes['validation']:,} to validate and {sizes['test']:,} to test."


def training_facts(record: Trained) -> list[str]:
    facts = []
    vectors = record["vectors"]
    if vectors:
        facts.append(f"{vectors['name']} has a vector for {vectors['coverage']:.0%} of the training tokens.")
        if "phrases" in vectors:
            facts.append(f"The network reads {plural(vectors['phrases'], 'phrase', 'phrases')} of those vectors too.")
    history = record["task"]["history"]
    if history:
        best = best_epoch(history)
        fact = f"Of {plural(len(history), 'epoch', 'epochs')}, epoch {best} did best in validation."
        if best == record["settings"]["epochs"]:
            fact += " More --epochs may help."
        facts.append(fact)
    return facts
