"""What `embed`, `reembed`, `nearest` and `similarity` print."""

import pandas as pd

from notestat.attrition import Exclusion
from notestat.errors import plural
from notestat.report.text import (
    WHO,
    count_lines,
    exclusions_in_words,
    file_lines,
    interval,
    number,
    paragraphs,
    table,
    warning_lines,
    with_interval,
)
from notestat.report.vectors.findings import Similarities, headline
from notestat.report.vectors.records import (
    DatasetRecord,
    EmbedRecord,
    Hyperparameters,
    NearestRecord,
    ReembedRecord,
    VectorsRecord,
)
from notestat.run_record import RunCounts


def embed_summary(record: EmbedRecord, folder: str) -> str:
    counts = record["counts"]
    lines = [_title(record["vectors"]), *count_lines(counts), *_subword_lines(record["vectors"])]
    if "phrases" in record:
        lines.append(f"  Phrases   {record['phrases']:,} of the entries, with their words joined by _")
    if "sets" in counts:
        lines += _set_lines(counts)
    if "losses" in record:
        losses = record["losses"]
        lines.append(f"  Loss      {losses[0]:.4f} in the first epoch, {losses[-1]:.4f} in the last")
    hyperparameters = record["vectors"]["recipe"] or {}
    if hyperparameters.get("threads", 1) > 1:
        lines.append(f"  With {hyperparameters['threads']} threads, the seed does not repeat these vectors.")
    return paragraphs(lines, warning_lines(record), file_lines(record, folder))


def reembed_summary(record: ReembedRecord, folder: str) -> str:
    lines = [_title(record["vectors"]), *count_lines(record["counts"]), *_subword_lines(record["vectors"])]
    hyperparameters = record["vectors"]["recipe"] or {}
    n_copies = hyperparameters["fit_size"] - record["distinct_in_window"]
    if hyperparameters["method"] == "mlle" and n_copies:
        lines.append(f"  Words of the window that share an earlier one's vector, which counts once: {n_copies:,}")
    lines.append("  To see whether it helped, give both sets of vectors to notestat similarity.")
    return paragraphs(lines, warning_lines(record), file_lines(record, folder))


def nearest_summary(record: NearestRecord, source: str, neighbors: pd.DataFrame) -> str:
    word = record["word"]
    read_as = " + ".join(record["read_as"])
    if record["read_as"] != word.split(", "):
        word = f"{word} ({read_as})"

    if "cosine" in neighbors:
        blocks = [[f"Nearest to {word} in {source}", *_cosine_table(neighbors)]]
    elif neighbors.empty:
        blocks = [[f"No other word is beside {word} in enough patients to show."]]
    else:
        # The groups of --by keep their own names.
        names = WHO if set(neighbors.group) in ({"all"}, {"case"}, {"control"}, {"case", "control"}) else {}
        blocks = [
            [f"The largest PMIs with {word} in {names.get(group, group)}", *_pmi_table(rows)]
            for group, rows in neighbors.groupby("group")
        ]
    return paragraphs(*blocks, warning_lines(record))


def similarity_summary(findings: Similarities, folder: str) -> str:
    blocks = [_dataset_lines(findings, dataset) for dataset in findings.datasets]
    paired = "; those of differences are paired" if len(findings.sets) > 1 else ""
    remarks = [f"Intervals are 95%, and allow for pairs that share a term{paired}."]
    for name, vector_set in findings.sets.items():
        n_repeated = vector_set["counts"]["left_out"][Exclusion.REPEATED_WORD]
        if n_repeated:
            remarks.append(f"{name}: {n_repeated:,} rows left out for repeating a word")
    record = findings.record
    return paragraphs([headline([findings])], *blocks, remarks, warning_lines(record), file_lines(record, folder))


def study_similarities(runs: dict[str, Similarities]) -> list[str]:
    """The lines of a table of Spearman correlations: a row for each step and set, a column for each file of pairs."""
    datasets = list(dict.fromkeys(dataset for run in runs.values() for dataset in run.datasets))
    rows = [["step", "vectors", *datasets]]
    for step, run in runs.items():
        for name in run.sets:
            cells = {dataset: number(run.metric(dataset, name)["value"], ".3f") for dataset in run.datasets}
            rows.append([step, name, *(cells.get(dataset, "") for dataset in datasets)])
    title = f"Spearman correlations. {headline(list(runs.values()))}"
    return [title, *table(rows, n_left=2)]


def describe(hyperparameters: Hyperparameters | None) -> str:
    """How a set of vectors was made, in a few words."""
    if hyperparameters is None:
        return "from a file"
    if hyperparameters["method"] == "pretrained":
        return "a pretrained encoder's mean last layer"
    if "fit_start" not in hyperparameters:
        return _describe_training(hyperparameters)
    start = hyperparameters["fit_start"]
    end = start + hyperparameters["fit_size"]
    return f"{_describe_reembedding(hyperparameters)}, fitted on words {start + 1:,} to {end:,}"


def coverage(dataset: DatasetRecord) -> str:
    """How many of a file's pairs were read and used, and why the others were left out."""
    pairs = dataset["pairs"]
    counted = f"{pairs['read']:,} pairs read, {pairs['used']:,} used"
    reasons = exclusions_in_words(pairs["left_out"])
    return f"{counted}; left out: {reasons}" if reasons else counted


def subword_facts(dataset: DatasetRecord) -> list[str]:
    facts = []
    for name, use in dataset.get("by_subwords", {}).items():
        words = plural(use["words"], "word", "words")
        facts.append(f"{name} scored {words} by subwords, in {plural(use['pairs'], 'pair', 'pairs')}.")
    return facts


def _subword_lines(vectors: VectorsRecord) -> list[str]:
    if "subwords" not in vectors:
        return []
    return [f"  Subwords  {vectors['subwords']:,} are kept under private/, so that an unseen word has a vector"]


def _title(vectors: VectorsRecord) -> str:
    return f"{vectors['words']:,} vectors of {vectors['dim']:,} dimensions: {describe(vectors['recipe'])}"


def _set_lines(counts: RunCounts) -> list[str]:
    """For several sets of notes: how many patients they share, and those whom each one lost."""
    sets = counts["sets"]
    n_ids = sum(set_counts["patients"]["used"] for set_counts in sets)
    n_repeated = n_ids - counts["patients"]["used"]
    lines = [f"  Sets      {len(sets)}; ids that repeat an earlier set's, and so are the same patient: {n_repeated:,}"]
    for set_number, set_counts in enumerate(sets, start=1):
        reasons = exclusions_in_words(set_counts["patients"]["left_out"])
        if reasons:
            lines.append(f"  Patients left out of set {set_number}: {reasons}")
    return lines


def _describe_training(hyperparameters: Hyperparameters) -> str:
    method = hyperparameters["method"]
    if "architecture" in hyperparameters:
        method = f"{method} ({hyperparameters['architecture']})"
    parts = [method, f"window {hyperparameters['window']}"]
    if "epochs" in hyperparameters:
        parts.append(f"{hyperparameters['epochs']} epochs")
    if "phrase_threshold" in hyperparameters:
        parts.append("with phrases")
    if hyperparameters["center"]:
        parts.append("centred")
    return ", ".join(parts)


def _describe_reembedding(hyperparameters: Hyperparameters) -> str:
    if hyperparameters["method"] == "center":
        return "centred"
    if hyperparameters["method"] == "whiten":
        return f"whitened to the power {hyperparameters['whiten_power']:g}"
    neighbours = "geodesic neighbours" if hyperparameters["distance"] == "geodesic" else "neighbours"
    weights = " and multiple weights" if hyperparameters["placement"] == "multiple" else ""
    return f"MLLE with {hyperparameters['neighbors']:,} {neighbours}{weights}"


def _cosine_table(neighbors: pd.DataFrame) -> list[str]:
    rows = [["word", "cosine"]]
    for row in neighbors.itertuples():
        rows.append([row.word, number(row.cosine, ".3f")])
    return table(rows, n_left=1)


def _pmi_table(neighbors: pd.DataFrame) -> list[str]:
    rows = [["word", "patients", "PMI", "95% interval"]]
    for row in neighbors.itertuples():
        rows.append([row.word, f"{row.n_patients:,}", number(row.pmi), interval(row.ci_low, row.ci_high)])
    return table(rows, n_left=1)


def _dataset_lines(findings: Similarities, dataset: str) -> list[str]:
    """A file's counts, and a table with a row for each set of vectors."""
    dataset_record = findings.datasets[dataset]
    is_compared = len(findings.sets) > 1
    header = ["vectors", "covers", "Spearman", "Pearson"]
    if is_compared:
        header += ["against", "Spearman's difference", ""]
    rows = [header]
    for name in findings.sets:
        row = [name, f"{dataset_record['covered_by'][name]:,}"]
        row.append(with_interval(findings.metric(dataset, name, "spearman")))
        row.append(with_interval(findings.metric(dataset, name, "pearson")))
        if is_compared:
            row += _comparison_cells(findings, dataset, name)
        rows.append(row)
    subwords = [f"  {fact}" for fact in subword_facts(dataset_record)]
    skipped = count_lines({"skipped_lines": {"pairs": dataset_record["skipped_lines"]}})
    return [f"{dataset}: {coverage(dataset_record)}", *skipped, *table(rows, n_left=1), *subwords]


def _comparison_cells(findings: Similarities, dataset: str, name: str) -> list[str]:
    baseline = findings.baseline(name)
    change = findings.change(dataset, name)
    if baseline is None or change is None:
        return ["", "", ""]
    return [baseline, with_interval(change, "+.3f", "difference"), change["verdict"]]
