"""report.html for `similarity`, and for a study that has such steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from notestat.metrics.correlation import N_RESAMPLES
from notestat.report.pages import render
from notestat.report.vectors import figures
from notestat.report.vectors.findings import Similarities, before_and_after, headline
from notestat.report.vectors.summary import coverage, describe
from notestat.report.vectors.sweeps import AXIS_LABELS, sweeps

_MAX_CHANGES = 6


@dataclass(frozen=True)
class _Change:
    """A section of the report: one set of vectors, or one before and after it was re-embedded."""

    names: tuple[str, ...]
    dataset: str
    maps: Markup | None
    moved: list[dict[str, Any]]  # the rows of `Similarities.moved_most`


def similarity_page(record: Mapping[str, Any], runs: dict[str, Similarities], downstream: str = "") -> str:
    """The page's HTML. `runs` are by their steps' names, or "" for no step. `downstream` is a further section."""
    findings = list(runs.values())
    sweep_figures = {}
    for swept, rows in sweeps(findings):
        sweep_figures[AXIS_LABELS[swept]] = figures.sweep(rows, AXIS_LABELS[swept])
    return render(
        "similarity.html",
        record=record,
        runs=runs,
        downstream=downstream,
        headline=headline(findings),
        sweeps=sweep_figures,
        changes=_changes(findings),
        n_resamples=N_RESAMPLES,
        coverage=coverage,
        describe=describe,
    )


def _changes(runs: list[Similarities]) -> list[_Change]:
    """A section for each set that was re-embedded. It is shown once, though several steps may have evaluated it."""
    by_source: dict[str, tuple[Similarities, tuple[str, ...]]] = {}
    for run in runs:
        for names in before_and_after(run.sets):
            source_digest = run.sets[names[0]]["digest"]
            by_source.setdefault(source_digest, (run, names))
    shown = list(by_source.values())[:_MAX_CHANGES]
    return [_change(run, names) for run, names in shown]


def _change(run: Similarities, names: tuple[str, ...]) -> _Change:
    maps = None
    if len(run.tsne):
        places = {name: run.tsne[run.tsne.vectors == name] for name in names}
        maps = figures.term_maps(places, run.mapped_pairs())
    moved = run.moved_most(*names).to_dict("records") if len(names) > 1 else []
    return _Change(names, run.first_dataset, maps, moved)
