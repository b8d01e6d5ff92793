"""What `embed`, `reembed`, `nearest` and `similarity` print."""

import pandas as pd

from notestat.metrics.correlation import N_RESAMPLES
from notestat.report.text import (
    REASONS,
    WHO,
    count_lines,
    file_lines,
    interval,
    number,
    paragraphs,
    table,
    warning_lines,
    with_interval,
)
from notestat.report.vectors.findings import Similarities, headline
from notestat.store.run_folder import Record


def describe(recipe: Record | None) -> str:
    """How a set of vectors was made, in a few words."""
    if recipe is None:
        return "from a file"
    if (method := recipe["method"]) == "pretrained":
        return "a pretrained encoder's mean last layer"
    if "fit_start" not in recipe:
        kind = f"{method} ({recipe['architecture']})" if "architecture" in recipe else method
        epochs = f", {recipe['epochs']} epochs" if "epochs" in recipe else ""
        return f"{kind}, window {recipe['window']}{epochs}{', centred' * recipe['center']}"
    window = f"fitted on words {recipe['fit_start'] + 1:,} to {recipe['fit_start'] + recipe['fit_size']:,}"
    if method != "mlle":
        return (
            f"centred, {window}"
            if method == "center"
            else f"whitened to the power {recipe['whiten_power']:g}, {window}"
        )
    neighbours = f"{recipe['neighbors']:,}{' geodesic' * (recipe['distance'] == 'geodesic')} neighbours"
    return f"MLLE with {neighbours}{' and multiple weights' * (recipe['placement'] == 'multiple')}, {window}"


def embed_summary(record: Record, folder: str) -> str:
    lines = [_made(record), *count_lines(record["counts"])]
    if sets := record["counts"].get("sets"):
        shared = sum(own["patients"]["used"] for own in sets) - record["counts"]["patients"]["used"]
        lines.append(
            f"  Sets      {len(sets)}; ids that repeat an earlier set's, and so are the same patient: {shared:,}"
        )
    if losses := record.get("losses"):
        lines.append(f"  Loss      {losses[0]:.4f} in the first epoch, {losses[-1]:.4f} in the last")
    if (threads := record["vectors"]["recipe"].get("threads", 1)) > 1:
        lines.append(f"  With {threads} threads, the seed does not repeat these vectors.")
    return paragraphs(lines, warning_lines(record), file_lines(record, folder))


def reembed_summary(record: Record, folder: str) -> str:
    lines, recipe = [_made(record), *count_lines(record["counts"])], record["vectors"]["recipe"]
    if recipe["method"] == "mlle" and (n_copies := recipe["fit_size"] - record["distinct_in_window"]):
        lines.append(f"  Words of the window that share an earlier one's vector, which counts once: {n_copies:,}")
    lines.append("  To see whether it helped, give both sets of vectors to notestat similarity.")
    return paragraphs(lines, warning_lines(record), file_lines(record, folder))


def nearest_summary(record: Record, source: str, neighbors: pd.DataFrame) -> str:
    read_as = " + ".join(record["read_as"])
    word = record["word"] if read_as == record["word"] else f"{record['word']} ({read_as})"
    if "cosine" in neighbors:
        rows = [[row.word, number(row.cosine, ".3f")] for row in neighbors.itertuples()]
        blocks = [[f"Nearest to {word} in {source}", *table([["word", "cosine"], *rows], n_left=1)]]
        return paragraphs(*blocks, warning_lines(record))
    blocks = [[f"No other word is beside {word} in enough patients to show."]] * neighbors.empty
    for group, own in neighbors.groupby("group"):
        rows = [[r.word, f"{r.n_patients:,}", number(r.pmi), interval(r.ci_low, r.ci_high)] for r in own.itertuples()]
        listed = table([["word", "patients", "PMI", "95% interval"], *rows], n_left=1)
        blocks.append([f"The largest PMIs with {word} in {WHO[group]}", *listed])
    return paragraphs(*blocks, warning_lines(record))


def similarity_summary(found: Similarities, folder: str) -> str:
    method = (
        f"Intervals are 95%, from {N_RESAMPLES:,} resamples of the pairs"
        f"{'; those of differences are paired' * (len(found.sets) > 1)}."
    )
    repeats = [
        f"{name}: {n:,} rows left out for repeating a word"
        for name, about in found.sets.items()
        if (n := about["counts"]["left_out"]["repeated_word"])
    ]
    return paragraphs(
        [headline([found])],
        *(_dataset_lines(found, dataset) for dataset in found.datasets),
        [method, *repeats],
        warning_lines(found.record),
        file_lines(found.record, folder),
    )


def study_similarities(runs: dict[str, Similarities]) -> list[str]:
    datasets = list(dict.fromkeys(dataset for run in runs.values() for dataset in run.datasets))
    rows = [
        [
            step,
            name,
            *(number(run.metric(own, name)["value"], ".3f") if own in run.datasets else "" for own in datasets),
        ]
        for step, run in runs.items()
        for name in run.sets
    ]
    title = f"Spearman correlations. {headline(list(runs.values()))}"
    return [title, *table([["step", "vectors", *datasets], *rows], n_left=2)]


def coverage(about: Record) -> str:
    flow = about["pairs"]
    reasons = ", ".join(f"{n:,} {REASONS[reason]}" for reason, n in flow["left_out"].items() if n)
    return f"{flow['read']:,} pairs read, {flow['used']:,} used{f'; left out: {reasons}' if reasons else ''}"


def _made(record: Record) -> str:
    made = record["vectors"]
    return f"{made['words']:,} vectors of {made['dim']:,} dimensions: {describe(made['recipe'])}"


def _dataset_lines(found: Similarities, dataset: str) -> list[str]:
    about = found.datasets[dataset]
    rows = [["vectors", "covers", "Spearman", "Pearson", "against", "Spearman's difference", ""]]
    for name in found.sets:
        own = [with_interval(found.metric(dataset, name, metric)) for metric in ("spearman", "pearson")]
        change, compared = found.change(dataset, name), ["", "", ""]
        if change:
            compared = [found.baseline(name) or "", with_interval(change, "+.3f", "difference"), change["verdict"]]
        rows.append([name, f"{about['covered_by'][name]:,}", *own, *compared])
    shown = table([row if len(found.sets) > 1 else row[:4] for row in rows], n_left=1)
    return [f"{dataset}: {coverage(about)}", *count_lines({"skipped_lines": {"pairs": about["skipped_lines"]}}), *shown]
