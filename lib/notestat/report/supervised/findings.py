"""What one run of `code` or `match` found, from its shareable files alone."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from notestat.errors import plural
from notestat.metrics.epochs import best_epoch
from notestat.report.evaluation import Difference, Metric, MetricTables, Verdict
from notestat.report.supervised.records import CodingRecord, CodingTask, Trained

HEADLINE_METRIC = {"code": "micro_f1", "match": "spearman"}

_METRIC_NAMES = {
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "micro_auc": "micro AUC",
    "macro_auc": "macro AUC",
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

    def __init__(self, record: Trained, metrics: pd.DataFrame, comparisons: pd.DataFrame) -> None:
        self._tables = MetricTables(metrics, comparisons)
        self.method = record["task"]["method"]
        self.baseline = record["task"]["baseline"]
        self.headline_metric = HEADLINE_METRIC[record["command"]]
        self.models = self._tables.names
        self.metrics: list[str] = list(metrics.metric.unique())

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
    return [_split_fact(record, "pairs"), *_training_facts(record), *subword_facts(record)]


def subword_facts(record: Mapping[str, Any]) -> list[str]:
    n_words = record.get("words_by_subwords")
    if n_words is None:
        return []
    return [
        f"{plural(n_words, 'word that the vectors lack was', 'words that the vectors lack were')} scored by subwords."
    ]


def coding_facts(record: CodingRecord) -> list[str]:
    """The sentences that a reader of `code`'s results needs beside the counts."""
    task = record["task"]
    facts = [_split_fact(record, f"{task['unit']}s")]
    facts += _code_facts(task, record["settings"]["min_patients"])
    facts += truncation_facts(record["cut"])
    if record["wordless"]:
        wordless = plural(record["wordless"], "record has", "records have")
        facts.append(f"{wordless} no word of the vocabulary; they stay in.")
    return facts + _training_facts(record)


def truncation_facts(n_cut: int) -> list[str]:
    if not n_cut:
        return []
    return [f"{plural(n_cut, 'record was', 'records were')} cut to --max-tokens."]


def _split_fact(record: Trained, units: str) -> str:
    sizes = {split: size["records"] for split, size in record["task"]["split"].items()}
    return f"{sizes['train']:,} {units} to train on, {sizes['validation']:,} to validate and {sizes['test']:,} to test."


def _code_facts(task: CodingTask, min_patients: int) -> list[str]:
    facts = []
    cut = task.get("categories")
    if cut:
        facts.append(
            "The codes were read as ICD diagnosis codes, and cut to their categories: "
            f"{plural(cut['codes'], 'distinct code', 'distinct codes')} became "
            f"{plural(cut['categories'], 'category', 'categories')}. --whole-codes keeps them whole."
        )
    facts.append(
        f"{task['codes']:,} codes were learnt, from {task['words']:,} words; "
        f"{task['codes_in_test']:,} are in the test set."
    )
    if task.get("rare_codes"):
        facts.append(
            f"{plural(task['rare_codes'], 'code is', 'codes are')} of fewer than {min_patients:,} training patients. "
            "model/ and codes.parquet name every code, with no small count; --top-codes drops the rare ones."
        )
    n_not_learnt = task["test_labels"]["not_learnt"]
    if n_not_learnt:
        n_labels = n_not_learnt + task["test_labels"]["judged"]
        facts.append(
            f"{n_not_learnt:,} of the test set's {n_labels:,} labels are of codes that were not learnt, and are not "
            "evaluated."
        )
    return facts


def _training_facts(record: Trained) -> list[str]:
    facts = []
    vectors = record["vectors"]
    if vectors:
        facts.append(f"{vectors['name']} has a vector for {vectors['coverage']:.0%} of the training tokens.")
    history = record["task"]["history"]
    if history:
        best = best_epoch(history)
        fact = f"Of {plural(len(history), 'epoch', 'epochs')}, epoch {best} did best in validation."
        if best == record["settings"]["epochs"]:
            fact += " More --epochs may help."
        facts.append(fact)
    return facts
