"""What `code` and `match` found, in one run or across a study's runs. From shareable files alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from notestat.metrics import resampled
from notestat.store.run_folder import Record

HEADLINE_METRIC = {"code": "micro_f1", "match": "spearman"}
METRIC_NAMES = {"micro_f1": "micro F1", "macro_f1": "macro F1", "micro_auc": "micro AUC", "macro_auc": "macro AUC"}
METRIC_NAMES |= {"spearman": "Spearman", "pearson": "Pearson"}

# Runs that differ in these alone are the same model, started from other vectors or with another seed.
_NOT_THE_MODEL = {"vectors", "pretrained", "freeze", "seed", "split_seed", "device"}


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.replace("_", " "))


def uses_vectors(record: Record, model: str) -> bool:
    return bool(record["vectors"]) and model not in ("linear", "tfidf", "pretrained")


def verdict(change: Record, metric: str = "") -> str:
    up, down = ("worse", "better") if metric == "loss" else ("better", "worse")
    return up if change["ci_low"] > 0 else down if change["ci_high"] < 0 else "unclear"


@dataclass(frozen=True, eq=False)
class TaskEvaluation:
    record: Record
    metrics: pd.DataFrame
    comparisons: pd.DataFrame

    @property
    def models(self) -> list[str]:
        return list(self.metrics.model.unique())

    @property
    def metric_names(self) -> list[str]:
        return list(self.metrics.metric.unique())

    def metric(self, model: str, metric: str) -> Record:
        rows = self.metrics
        return rows[(rows.model == model) & (rows.metric == metric) & (rows.split == "test")].iloc[0].to_dict()

    def change(self, model: str, metric: str) -> Record | None:
        """Less the baseline's, with a `verdict`."""
        rows, baseline = self.comparisons, self.record["task"]["baseline"]
        rows = rows[(rows.model == model) & (rows.metric == metric) & (rows.reference == baseline)]
        return None if rows.empty else rows.iloc[0].to_dict() | {"verdict": verdict(rows.iloc[0], metric)}

    def headline(self) -> str:
        task, metric = self.record["task"], HEADLINE_METRIC[self.record["command"]]
        value, base = (self.metric(task[key], metric)["value"] for key in ("method", "baseline"))
        said = f"{task['method']} reaches a {metric_name(metric)} of {value:.3f} on the test set"
        if (change := self.change(task["method"], metric)) is None:
            return f"{said}."
        how = {"better": "above", "worse": "below", "unclear": "not clearly different from"}[change["verdict"]]
        return f"{said}, {how} the {base:.3f} of the {task['baseline']} baseline."


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """A study's runs on one test set. An arm is a model and its vectors, over its seeds."""

    command: str
    arms: pd.DataFrame  # by name: `n_seeds`, `against` and why (`kind`), the headline metric, and its `change`
    comparisons: pd.DataFrame

    def reembedding_verdicts(self) -> list[str]:
        return [change["verdict"] for change in self.arms.change[self.arms.kind == "re-embedded"]]


def contests(runs: dict[str, tuple[Record, pd.DataFrame]]) -> Iterator[ModelComparison]:
    """`runs` are by step, each with its record and resamples."""
    by_test: dict[tuple[str, str], dict[str, tuple[Record, pd.DataFrame]]] = {}
    for name, (record, draws) in runs.items():
        by_test.setdefault((record["command"], record["task"]["test_digest"]), {})[name] = record, draws
    for (command, _), own in by_test.items():
        yield _contest(command, own)


def study_headline(found: list[ModelComparison]) -> str:
    if verdicts := [own for contest in found for own in contest.reembedding_verdicts()]:
        better, worse, unclear = map(verdicts.count, ("better", "worse", "unclear"))
        return (
            f"Downstream, re-embedded vectors did better than their source in {better:,} of {len(verdicts):,} "
            f"comparisons, worse in {worse:,}, and made no clear difference in {unclear:,}."
        )
    best, metric = found[0].arms.value.idxmax(), metric_name(HEADLINE_METRIC[found[0].command])
    return f"{best} has the highest {metric}, {found[0].arms.value[best]:.3f}."


def _contest(command: str, runs: dict[str, tuple[Record, pd.DataFrame]]) -> ModelComparison:
    first, first_draws = next(iter(runs.values()))
    baseline = first["task"]["baseline"]
    arms = {_arm_name(step): record for step, (record, _) in runs.items()}
    baseline_name = f"{baseline} (baseline)"
    parts = [first_draws[first_draws.model == baseline].assign(model=baseline_name)]
    parts += [
        draws[draws.model == own["task"]["method"]].assign(model=_arm_name(s)) for s, (own, draws) in runs.items()
    ]
    rows = pd.concat(parts, ignore_index=True)
    means, metric = resampled.over_seeds(rows), HEADLINE_METRIC[command]
    comparisons = resampled.differences(means)

    table = resampled.with_intervals(means[means.metric == metric]).set_index("model")
    against = {name: _reference(name, arms) or (baseline_name, "baseline") for name in arms}
    by_pair = comparisons[comparisons.metric == metric].set_index(["model", "reference"]).to_dict("index")
    changes = {name: (row := by_pair[name, other]) | {"verdict": verdict(row)} for name, (other, _) in against.items()}
    table = table.assign(
        n_seeds=rows[rows.metric == metric].model.value_counts(),
        against=[against.get(name, ("", ""))[0] for name in table.index],
        kind=[against.get(name, ("", ""))[1] for name in table.index],
        change=[changes.get(name) for name in table.index],
    )
    return ModelComparison(command, table, comparisons)


def _arm_name(step: str) -> str:
    name, _, variant = step.partition("/")
    kept = [label for label in variant.split(",") if label and not re.fullmatch(r"seed=\d+", label)]
    return f"{name}/{','.join(kept)}" if kept else name


def _reference(name: str, arms: dict[str, Record]) -> tuple[str, str] | None:
    """The same model from the vectors that this one's were made from, or else from random ones."""

    def model_of(record: Record) -> Record:
        return {key: value for key, value in record["settings"].items() if key not in _NOT_THE_MODEL}

    own = arms[name]
    if not uses_vectors(own, own["task"]["method"]):
        return None
    alike = {other: record for other, record in arms.items() if other != name and model_of(record) == model_of(own)}
    for other, record in alike.items():
        is_source = record["vectors"] and record["vectors"]["digest"] == own["vectors"]["source"]
        if is_source and record["settings"].get("freeze") == own["settings"].get("freeze"):
            return other, "re-embedded"
    return next(((other, "random") for other, record in alike.items() if not record["vectors"]), None)
