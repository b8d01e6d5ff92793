"""Sweeps: sets of vectors that differ in one hyperparameter alone, and their correlations along it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from notestat.report.vectors.findings import Similarities, source_of

# The hyperparameters that are numbers, each with the label of its axis.
AXIS_LABELS = {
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


class _Point(NamedTuple):
    """A set of vectors, and a run that evaluated it."""

    run: Similarities
    name: str


class _Line(NamedTuple):
    """All that the points of one line have in common."""

    source: str | None  # the name, or else the digest, of the set that they were re-embedded from
    fixed: tuple[tuple[str, Any], ...]  # the other hyperparameters, with their values


def sweeps(runs: list[Similarities]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each hyperparameter that was swept, with a row for each of its values `x`, each `line` and each `dataset`.

    A row has the Spearman correlation, its interval, and as `source` the correlation before re-embedding.
    """
    by_digest = {}
    for run in runs:
        for name, vector_set in run.sets.items():
            by_digest[vector_set["digest"]] = _Point(run, name)

    for swept in AXIS_LABELS:
        lines = _lines_along(swept, by_digest)
        rows: list[dict[str, Any]] = []
        for line, points in lines.items():
            label = _label(line, list(lines))
            for x in sorted(points):
                rows.extend(_rows_of(points[x], label, x))
        if rows:
            yield swept, pd.DataFrame(rows)


def _lines_along(swept: str, by_digest: dict[str, _Point]) -> dict[_Line, dict[float, _Point]]:
    """The lines of two or more points, with the points by their value of `swept`."""
    lines: dict[_Line, dict[float, _Point]] = {}
    for point in by_digest.values():
        vector_set = point.run.sets[point.name]
        hyperparameters = vector_set["recipe"] or {}
        if swept not in hyperparameters:
            continue
        source = vector_set["source"]
        if source in by_digest:
            source = by_digest[source].name
        fixed = tuple((name, value) for name, value in hyperparameters.items() if name != swept)
        lines.setdefault(_Line(source, fixed), {})[hyperparameters[swept]] = point
    return {line: points for line, points in lines.items() if len(points) > 1}


def _rows_of(point: _Point, label: str, x: float) -> Iterator[dict[str, Any]]:
    run, name = point
    source = source_of(name, run.sets)
    for dataset in run.datasets:
        before = run.metric(dataset, source)["value"] if source else None
        yield {"line": label, "x": x, "dataset": dataset, "source": before, **run.metric(dataset, name)}


def _label(line: _Line, lines: list[_Line]) -> str:
    """The method, and what sets this line apart from the others."""
    parts = []
    if line.source and any(other.source != line.source for other in lines):
        parts.append(line.source)
    for name, value in line.fixed:
        if name == "method":
            parts.append(value)
        elif any((name, value) not in other.fixed for other in lines):
            parts.append(f"{name} {value}")
    return ", ".join(parts)
