"""What a `similarity` run found, for its summary, its report and a study's. From shareable files alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from notestat.store.run_folder import Record

_MAX_MAPS = 5
_N_MOVED = 10
SWEPT = {
    "fit_start": "the window's start",
    "fit_size": "the window's length",
    "neighbors": "neighbours",
    "dim": "dimension",
    "reg": "regularisation",
    "whiten_power": "whitening power",
    "window": "context window",
    "epochs": "epochs",
    "negative": "negative samples",
    "subsample": "subsampling",
}


def source_of(name: str, sets: Record) -> str | None:
    """The set that this one was re-embedded from, if it is among `sets`."""
    return next((other for other in sets if other != name and sets[other]["digest"] == sets[name]["source"]), None)


def before_and_after(sets: Record) -> list[tuple[str, ...]]:
    """The sets to map: each source with its first MLLE, or other re-embedding. With none, the first two sets."""
    made = [name for name in sets if source_of(name, sets)]
    after: dict[str, str] = {}
    for name in sorted(made, key=lambda name: sets[name]["recipe"]["method"] != "mlle"):
        after.setdefault(source_of(name, sets) or "", name)
    shown: list[tuple[str, ...]] = [*after.items()]
    return shown[:_MAX_MAPS] or [tuple(sets)[:2]]


@dataclass(frozen=True, eq=False)
class Similarities:
    record: Record
    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    cosines: pd.DataFrame
    tsne: pd.DataFrame

    @property
    def sets(self) -> Record:
        return self.record["sets"]

    @property
    def datasets(self) -> Record:
        return self.record["datasets"]

    def metric(self, dataset: str, name: str, metric: str = "spearman") -> Record:
        return self._metrics[dataset, name, metric]

    def baseline(self, name: str) -> str | None:
        """What a set is shown against: its source, or else the first set that has no source here."""
        first = next((other for other in self.sets if not source_of(other, self.sets)), None)
        return source_of(name, self.sets) or (None if name == first else first)

    def change(self, dataset: str, name: str) -> Record | None:
        """Its Spearman correlation less its baseline's, with a `verdict`."""
        if (baseline := self.baseline(name)) is None:
            return None
        if (row := self._differences.get((dataset, name, baseline))) is None:
            back = self._differences[dataset, baseline, name]
            row = {"difference": -back["difference"], "ci_low": -back["ci_high"], "ci_high": -back["ci_low"]}
        return row | {"verdict": "better" if row["ci_low"] > 0 else "worse" if row["ci_high"] < 0 else "unclear"}

    def mlle_verdicts(self) -> list[str]:
        """One for each file of pairs and each MLLE whose source is here."""
        names = [n for n in self.sets if source_of(n, self.sets) and self.sets[n]["recipe"]["method"] == "mlle"]
        return [row["verdict"] for dataset in self.datasets for name in names if (row := self.change(dataset, name))]

    def mapped_pairs(self) -> list[tuple[str, str]]:
        """The highest-scored pairs of the first file, both of whose terms are on the maps."""
        own = self.cosines[(self.cosines.dataset == next(iter(self.datasets)))].query("term_1 != term_2")
        own = own[own.vectors == own.vectors.iloc[0]] if len(own) else own
        terms, pairs = set(self.tsne.term), []
        for row in own.sort_values("score", ascending=False, kind="stable").itertuples():
            if not {row.term_1, row.term_2} <= terms:
                break
            pairs.append((row.term_1, row.term_2))
        return pairs

    def moved_most(self, before: str, after: str) -> pd.DataFrame:
        """By percentile within their file, since two sets' cosines are on different scales."""
        old, new = (self.cosines[self.cosines.vectors == name].reset_index(drop=True) for name in (before, after))
        values = pd.DataFrame({"people": old.score, "before": old.cosine, "after": new.cosine})
        ranks = 100 * values.groupby(old.dataset).rank(pct=True)
        rows = old[["dataset", "term_1", "term_2"]].join(ranks)
        rows = rows.assign(is_closer=(rows.after - rows.people).abs() < (rows.before - rows.people).abs())
        moves = (rows.after - rows.before).abs()
        largest = moves[moves > 0].sort_values(ascending=False, kind="stable").index
        return rows.loc[largest].drop_duplicates(["term_1", "term_2"]).head(_N_MOVED)

    @cached_property
    def _metrics(self) -> dict[tuple[str, str, str], Record]:
        return self.metrics.set_index(["dataset", "vectors", "metric"]).to_dict("index")

    @cached_property
    def _differences(self) -> dict[tuple[str, str, str], Record]:
        rows = self.comparisons[self.comparisons.metric == "spearman"]
        return rows.set_index(["dataset", "vectors", "reference"]).to_dict("index")


def headline(runs: list[Similarities]) -> str:
    if verdicts := [verdict for run in runs for verdict in run.mlle_verdicts()]:
        if len(verdicts) == 1:
            said = {"better": "helped", "worse": "hurt", "unclear": "made no clear difference"}
            return f"MLLE {said[verdicts[0]]}."
        better, worse, unclear = map(verdicts.count, ("better", "worse", "unclear"))
        return (
            f"Of {len(verdicts):,} comparisons, MLLE helped in {better:,}, hurt in {worse:,} and made no clear "
            f"difference in {unclear:,}."
        )
    dataset = next(iter(runs[0].datasets))
    rows = pd.concat(run.metrics for run in runs).query("metric == 'spearman'")
    rows = rows[rows.dataset == dataset].reset_index()
    best = rows.loc[rows.value.idxmax()]
    highest = f", the highest of {len(rows):,} sets" if len(rows) > 1 else ""
    return f"On {dataset}, {best.vectors} has a Spearman correlation of {best.value:.3f}{highest}."


def sweeps(runs: list[Similarities]) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each setting that was swept, the Spearman rows along it. A `line` holds every other setting fixed."""
    by_digest = {about["digest"]: (run, name) for run in runs for name, about in run.sets.items()}
    for setting in SWEPT:
        lines: dict[tuple[Any, ...], dict[float, tuple[Similarities, str]]] = {}
        for run, name in by_digest.values():
            if setting in (recipe := run.sets[name]["recipe"] or {}):
                source = run.sets[name]["source"]
                made_from = by_digest[source][1] if source in by_digest else source
                fixed = (("", made_from), *((key, value) for key, value in recipe.items() if key != setting))
                lines.setdefault(fixed, {})[recipe[setting]] = (run, name)
        lines = {fixed: points for fixed, points in lines.items() if len(points) > 1}
        rows = [
            {"line": _label(fixed, list(lines)), "x": x, "dataset": dataset, **run.metric(dataset, name)}
            | {"source": run.metric(dataset, source)["value"] if (source := source_of(name, run.sets)) else None}
            for fixed, points in lines.items()
            for x, (run, name) in sorted(points.items())
            for dataset in run.datasets
        ]
        if rows:
            yield setting, pd.DataFrame(rows)


def _label(fixed: tuple[Any, ...], lines: list[tuple[Any, ...]]) -> str:
    """The method, and what sets this line apart from the others."""
    own = [(key, value) for key, value in fixed if key == "method" or any((key, value) not in line for line in lines)]
    return ", ".join(
        str(value) if key in ("", "method") else f"{key} {value}" for key, value in own if value is not None
    )
