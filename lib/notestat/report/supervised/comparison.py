"""Comparing a study's runs of `code` or `match`. Those with one test set share its bootstrap draws, so they pair."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from notestat.metrics import resampled
from notestat.report.evaluation import Difference, Metric, MetricTables, Verdict
from notestat.report.supervised.findings import HEADLINE_METRIC, metric_name, vectors_name
from notestat.report.supervised.records import Trained

# Runs that differ in these alone are the same model, started from other vectors or with another seed.
_NOT_THE_MODEL = {"vectors", "pretrained", "freeze", "seed", "split_seed", "device"}

TrainedRuns = Mapping[str, tuple[Trained, pd.DataFrame]]  # by step: its run.json and its resamples


class Reference(NamedTuple):
    """The arm that another is set against."""

    name: str
    is_source: bool = False  # of the other's re-embedded vectors


@dataclass(frozen=True)
class Arm:
    """A model and its vectors, as the mean over its seeds."""

    name: str
    n_seeds: int
    metric: Metric  # the headline one
    reference: Reference | None  # None for the baseline
    difference: Difference | None  # from the reference


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """A study's runs on one test set."""

    command: str
    arms: list[Arm]  # the baseline first
    comparisons: pd.DataFrame  # every two arms, in every metric

    @property
    def metric_name(self) -> str:
        return metric_name(HEADLINE_METRIC[self.command])

    def reembedding_verdicts(self) -> list[Verdict]:
        verdicts = []
        for arm in self.arms:
            if arm.difference and arm.reference and arm.reference.is_source:
                verdicts.append(arm.difference["verdict"])
        return verdicts


def compare_models(runs: TrainedRuns) -> list[ModelComparison]:
    """A comparison for each test set among `runs`."""
    by_test_set: dict[tuple[str, str], dict[str, tuple[Trained, pd.DataFrame]]] = {}
    for step, (record, resamples) in runs.items():
        test_set = (record["command"], record["task"]["test_digest"])
        by_test_set.setdefault(test_set, {})[step] = (record, resamples)
    return [_compare(command, paired_runs) for (command, _), paired_runs in by_test_set.items()]


def study_headline(comparisons: list[ModelComparison]) -> str:
    """How re-embedded vectors did, or else which model did best."""
    verdicts = [verdict for comparison in comparisons for verdict in comparison.reembedding_verdicts()]
    if verdicts:
        return (
            f"Downstream, re-embedded vectors did better than their source in {verdicts.count(Verdict.BETTER):,} of "
            f"{len(verdicts):,} comparisons, worse in {verdicts.count(Verdict.WORSE):,}, and made no clear difference "
            f"in {verdicts.count(Verdict.UNCLEAR):,}."
        )
    first = comparisons[0]
    values = pd.Series({arm.name: arm.metric["value"] for arm in first.arms})
    return f"{values.idxmax()} has the highest {first.metric_name}, {values.max():.3f}."


def _compare(command: str, runs: TrainedRuns) -> ModelComparison:
    metric = HEADLINE_METRIC[command]
    resamples = _resamples_by_arm(runs)
    n_seeds = resamples[resamples.metric == metric].model.value_counts()
    means = resampled.over_seeds(resamples)
    comparisons = resampled.differences(means)
    tables = MetricTables(resampled.with_intervals(means), comparisons)

    baseline, *others = tables.names
    records = {_arm_name(step): record for step, (record, _) in runs.items()}
    arms = [Arm(baseline, n_seeds[baseline], tables.metric(baseline, metric), reference=None, difference=None)]
    for name in others:
        reference = _find_reference(name, records) or Reference(baseline)
        difference = tables.difference(name, reference.name, metric=metric)
        arms.append(Arm(name, n_seeds[name], tables.metric(name, metric), reference, difference))
    return ModelComparison(command, arms, comparisons)


def _resamples_by_arm(runs: TrainedRuns) -> pd.DataFrame:
    """The resamples of the first run's baseline and of each run's own method, with the arm's name as `model`."""
    first_record, first_resamples = next(iter(runs.values()))
    baseline = first_record["task"]["baseline"]
    parts = [first_resamples[first_resamples.model == baseline].assign(model=f"{baseline} (baseline)")]
    for step, (record, resamples) in runs.items():
        of_method = resamples[resamples.model == record["task"]["method"]]
        parts.append(of_method.assign(model=_arm_name(step)))
    return pd.concat(parts, ignore_index=True)


def _arm_name(step: str) -> str:
    """The step's name without its seed: `caml/dim=50,seed=1` is of the arm `caml/dim=50`."""
    name, _, grid_point = step.partition("/")
    labels = [label for label in grid_point.split(",") if label and not re.fullmatch(r"seed=\d+", label)]
    return f"{name}/{','.join(labels)}" if labels else name


def _find_reference(name: str, records: dict[str, Trained]) -> Reference | None:
    """The same model from the vectors that this one's were made from, or else from random ones."""
    record = records[name]
    if not vectors_name(record, record["task"]["method"]):
        return None
    model = _model_settings(record)
    same_model = [other for other in records if other != name and _model_settings(records[other]) == model]
    for other in same_model:
        if _is_source_of(records[other], record):
            return Reference(other, is_source=True)
    for other in same_model:
        if not records[other]["vectors"]:
            return Reference(other)
    return None


def _model_settings(record: Trained) -> dict[str, Any]:
    return {name: value for name, value in record["settings"].items() if name not in _NOT_THE_MODEL}


def _is_source_of(source: Trained, reembedded: Trained) -> bool:
    """Whether the one's vectors were re-embedded to give the other's, and both were frozen or both tuned."""
    if not source["vectors"] or not reembedded["vectors"]:
        return False
    is_frozen_alike = source["settings"].get("freeze") == reembedded["settings"].get("freeze")
    return is_frozen_alike and source["vectors"]["digest"] == reembedded["vectors"]["source"]
