"""report.html for `similarity`, and for a study that has such steps."""

from collections.abc import Iterator

from notestat.metrics.correlation import N_RESAMPLES
from notestat.report.pages import render
from notestat.report.vectors import figures as vector_figures
from notestat.report.vectors.findings import SWEPT, Similarities, before_and_after, headline, sweeps
from notestat.report.vectors.summary import coverage, describe
from notestat.store.run_folder import Record

_MAX_CHANGES = 6


def similarity_page(record: Record, runs: dict[str, Similarities], downstream: str = "") -> str:
    """`runs` are by the names of their steps. One that is no step is named "". `downstream` is a further section."""
    found = list(runs.values())
    return render(
        "similarity.html",
        record=record,
        runs=runs,
        downstream=downstream,
        headline=headline(found),
        sweeps={SWEPT[setting]: vector_figures.sweep(rows, SWEPT[setting]) for setting, rows in sweeps(found)},
        changes=list(_changes(found)),
        n_resamples=N_RESAMPLES,
        coverage=coverage,
        describe=describe,
    )


def _changes(runs: list[Similarities]) -> Iterator[Record]:
    """Each set that was re-embedded is shown once, though several steps may have judged it."""
    first: dict[str, tuple[Similarities, tuple[str, ...]]] = {}
    for run in runs:
        for names in before_and_after(run.sets):
            first.setdefault(run.sets[names[0]]["digest"], (run, names))
    for run, names in list(first.values())[:_MAX_CHANGES]:
        maps = {name: run.tsne[run.tsne.vectors == name] for name in names}
        yield {
            "names": names,
            "dataset": next(iter(run.datasets)),
            "maps": vector_figures.term_maps(maps, run.mapped_pairs()) if len(run.tsne) else None,
            "moved": run.moved_most(*names).to_dict("records") if len(names) > 1 else [],
        }
