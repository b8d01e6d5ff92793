"""What a `similarity` run found, for its summary, its report and a study's. From shareable files alone."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from notestat.report.evaluation import Difference, Metric, MetricTables, Verdict
from notestat.report.vectors.records import DatasetRecord, SetRecord, SimilarityRecord

_MAX_MAPS = 5
_N_MOVED = 10
_EFFECTS = {Verdict.BETTER: "helped", Verdict.WORSE: "hurt", Verdict.UNCLEAR: "made no clear difference"}


def source_of(name: str, sets: Mapping[str, SetRecord]) -> str | None:
    """The name of the set that this one was re-embedded from, if it is among `sets`."""
    for other_name, other in sets.items():
        if other_name != name and other["digest"] == sets[name]["source"]:
            return other_name
    return None


def before_and_after(sets: Mapping[str, SetRecord]) -> list[tuple[str, ...]]:
    """The sets to map: each source with its first MLLE, or other re-embedding. With none, the first two sets."""
    mlle_first = sorted(sets, key=lambda name: not _is_mlle(sets[name]))
    reembedding_of: dict[str, str] = {}
    for name in mlle_first:
        source = source_of(name, sets)
        if source is not None:
            reembedding_of.setdefault(source, name)
    if not reembedding_of:
        return [tuple(sets)[:2]]
    sections: list[tuple[str, ...]] = list(reembedding_of.items())
    return sections[:_MAX_MAPS]


@dataclass(frozen=True, eq=False)
class Similarities:
    """A run's record and shareable tables. A `dataset` is a file of pairs, and a `name` is a set of vectors."""

    record: SimilarityRecord
    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    cosines: pd.DataFrame
    tsne: pd.DataFrame

    @property
    def sets(self) -> dict[str, SetRecord]:
        return self.record["sets"]

    @property
    def datasets(self) -> dict[str, DatasetRecord]:
        return self.record["datasets"]

    @property
    def first_dataset(self) -> str:
        """The one that the maps and the headline are of."""
        return next(iter(self.datasets))

    def metric(self, dataset: str, name: str, metric: str = "spearman") -> Metric:
        return self._tables.metric(name, metric, dataset=dataset)

    def baseline(self, name: str) -> str | None:
        """What a set is shown against: its source, or else the first set that has no source here."""
        source = source_of(name, self.sets)
        if source is not None:
            return source
        originals = [other for other in self.sets if source_of(other, self.sets) is None]
        return None if name == originals[0] else originals[0]

    def change(self, dataset: str, name: str) -> Difference | None:
        """A set's Spearman correlation minus its baseline's, or None if it has no baseline."""
        baseline = self.baseline(name)
        if baseline is None:
            return None
        return self._tables.difference(name, baseline, metric="spearman", dataset=dataset)

    def mlle_verdicts(self) -> list[Verdict]:
        """A verdict for each file of pairs and each MLLE whose source is here."""
        names = [name for name in self.sets if _is_mlle(self.sets[name]) and source_of(name, self.sets)]
        changes = [self.change(dataset, name) for dataset in self.datasets for name in names]
        return [change["verdict"] for change in changes if change]

    def mapped_pairs(self) -> list[tuple[str, str]]:
        """The highest-scored pairs of the first file, both of whose terms are on the maps."""
        first_set = next(iter(self.sets))
        pairs = self.cosines[(self.cosines.dataset == self.first_dataset) & (self.cosines.vectors == first_set)]
        pairs = pairs[pairs.term_1 != pairs.term_2].sort_values("score", ascending=False, kind="stable")
        mapped_terms = set(self.tsne.term)
        mapped = []
        for pair in zip(pairs.term_1, pairs.term_2, strict=True):
            if not mapped_terms.issuperset(pair):
                break
            mapped.append(pair)
        return mapped

    def moved_most(self, before: str, after: str) -> pd.DataFrame:
        """The pairs whose cosines differ most between two sets, with the percentiles `people`, `before` and `after`.

        Those are within each file of pairs, since two sets' cosines are on different scales.
        """
        old = self.cosines[self.cosines.vectors == before].reset_index(drop=True)
        new = self.cosines[self.cosines.vectors == after].reset_index(drop=True)
        values = pd.DataFrame({"people": old.score, "before": old.cosine, "after": new.cosine})
        percentiles = 100 * values.groupby(old.dataset).rank(pct=True)

        pairs = old[["dataset", "term_1", "term_2"]].join(percentiles)
        pairs["is_closer"] = (pairs.after - pairs.people).abs() < (pairs.before - pairs.people).abs()
        moves = (pairs.after - pairs.before).abs()
        largest_first = moves[moves > 0].sort_values(ascending=False, kind="stable").index
        return pairs.loc[largest_first].drop_duplicates(["term_1", "term_2"]).head(_N_MOVED)

    @cached_property
    def _tables(self) -> MetricTables:
        return MetricTables(self.metrics, self.comparisons, name_column="vectors")


def headline(runs: list[Similarities]) -> str:
    """One sentence: whether MLLE helped, or else which set did best on the first file of pairs."""
    verdicts = [verdict for run in runs for verdict in run.mlle_verdicts()]
    if not verdicts:
        return _best_set(runs)
    if len(verdicts) == 1:
        return f"MLLE {_EFFECTS[verdicts[0]]}."
    counts = Counter(verdicts)
    return (
        f"Of {len(verdicts):,} comparisons, MLLE helped in {counts[Verdict.BETTER]:,}, hurt in "
        f"{counts[Verdict.WORSE]:,} and made no clear difference in {counts[Verdict.UNCLEAR]:,}."
    )


def _best_set(runs: list[Similarities]) -> str:
    dataset = runs[0].first_dataset
    metrics = pd.concat([run.metrics for run in runs], ignore_index=True)
    rows = metrics[(metrics.metric == "spearman") & (metrics.dataset == dataset)]
    best = rows.loc[rows.value.idxmax()]
    among = f", the highest of {len(rows):,} sets" if len(rows) > 1 else ""
    return f"On {dataset}, {best.vectors} has a Spearman correlation of {best.value:.3f}{among}."


def _is_mlle(vector_set: SetRecord) -> bool:
    hyperparameters = vector_set["recipe"]
    return hyperparameters is not None and hyperparameters["method"] == "mlle"
