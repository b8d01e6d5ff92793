"""The report of `similarity`, and of a study that has such steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from notestat.report.contents import Plot, Report, names_for
from notestat.report.tables import difference_columns
from notestat.report.vectors import figures
from notestat.report.vectors.findings import Similarities, before_and_after, headline
from notestat.report.vectors.summary import coverage, describe, subword_facts
from notestat.report.vectors.sweeps import AXIS_LABELS, sweeps

_MAX_CHANGES = 6


@dataclass(frozen=True)
class _Change:
    """A section of the report: one set of vectors, or one before and after it was re-embedded."""

    run: Similarities
    names: tuple[str, ...]
    map: str  # the name of its figure, if it has one
    moved: list[dict[str, Any]]  # the rows of `Similarities.moved_most`

    @property
    def dataset(self) -> str:
        return self.run.first_dataset


def similarity_report(record: Mapping[str, Any], runs: dict[str, Similarities]) -> Report:
    """`runs` are by their steps' names, or "" for no step."""
    findings = list(runs.values())
    plots = {}
    swept_labels = {}
    for swept, rows in sweeps(findings):
        name = f"sweep_{swept}"
        swept_labels[name] = AXIS_LABELS[swept]
        description = f"The Spearman correlation with people's scores by {AXIS_LABELS[swept]}, a panel a file of pairs."
        plots[name] = Plot(description, partial(figures.sweep, rows, AXIS_LABELS[swept]))
    changes = _changes(findings)
    plots |= {change.map: _maps(change) for change in changes if len(change.run.tsne)}
    facts = {
        "record": record,
        "runs": runs,
        "headline": headline(findings),
        "sweeps": swept_labels,
        "changes": changes,
        "subword_facts": subword_facts,
        "has_subwords": any("by_subwords" in dataset for run in findings for dataset in run.datasets.values()),
        "coverage": coverage,
        "describe": describe,
    }
    return Report("similarity.html", facts, plots, {"correlations": _correlation_table(runs)})


def _changes(runs: list[Similarities]) -> list[_Change]:
    """A section for each set that was re-embedded. It is shown once, though several steps may have evaluated it."""
    by_source: dict[str, tuple[Similarities, tuple[str, ...]]] = {}
    for run in runs:
        for names in before_and_after(run.sets):
            source_digest = run.sets[names[0]]["digest"]
            by_source.setdefault(source_digest, (run, names))
    shown = list(by_source.values())[:_MAX_CHANGES]
    changes = []
    for (run, names), map_name in zip(shown, names_for("map", [names[0] for _, names in shown]), strict=True):
        moved = run.moved_most(*names).to_dict("records") if len(names) > 1 else []
        changes.append(_Change(run, names, map_name, moved))
    return changes


def _maps(change: _Change) -> Plot:
    tsne = change.run.tsne
    places = {name: tsne[tsne.vectors == name] for name in change.names}
    description = f"t-SNE of the terms in the highest-scored pairs of {change.dataset}, by {' and '.join(places)}."
    return Plot(description, partial(figures.term_maps, places, change.run.mapped_pairs()))


def _correlation_table(runs: dict[str, Similarities]) -> pd.DataFrame:
    """Each set's Spearman correlation on each file of pairs, and its difference from its reference's."""
    rows = []
    for step, run in runs.items():
        for dataset in run.datasets:
            for name in run.sets:
                about = {"step": step, "dataset": dataset, "vectors": name, "metric": "spearman"}
                change = {"reference": run.baseline(name), **difference_columns(run.change(dataset, name))}
                rows.append({**about, **run.metric(dataset, name), **change})
    table = pd.DataFrame(rows)
    return table if any(runs) else table.drop(columns="step")
