"""`notestat similarity`."""

from dataclasses import dataclass
from itertools import compress
from typing import Annotated

import numpy as np
import pandas as pd

from notestat.attrition import Exclusion, attrition
from notestat.commands.similarity import tables
from notestat.commands.similarity.measuring import MeasuredSet, measure_sets
from notestat.commands.similarity.names import by_short_name
from notestat.commands.similarity.settings import SimilaritySettings
from notestat.inputs.formats import workbook
from notestat.inputs.tables.word_pairs import TERMS, WordPairs, read_word_pairs
from notestat.neural.extras import check_extras
from notestat.report.contents import Report
from notestat.report.vectors.findings import Similarities
from notestat.report.vectors.page import similarity_report
from notestat.report.vectors.records import DatasetRecord, SimilarityRecord, SubwordUse
from notestat.report.vectors.summary import similarity_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Result, Stored
from notestat.runs.run import Run, start_run
from notestat.schema import Bools
from notestat.store.location import Location
from notestat.store.run_folder import REPORT
from notestat.vectors.evaluation import check_enough


@dataclass(frozen=True, repr=False, eq=False)
class SimilarityResult(Result):
    """The run folder's tables. The last two are None for a folder that was shared without `private/`."""

    record: SimilarityRecord
    metrics: Annotated[pd.DataFrame, Stored("metrics.csv")]
    comparisons: Annotated[pd.DataFrame, Stored("comparisons.csv")]
    cosines: Annotated[pd.DataFrame, Stored("cosines.parquet")]
    tsne: Annotated[pd.DataFrame, Stored("tsne.parquet")]
    # A user may have taken the terms from the notes, and these are the rare ones.
    not_covered: Annotated[pd.DataFrame | None, Stored("private/not_covered.csv")]
    subword_cosines: Annotated[pd.DataFrame | None, Stored("private/subword_cosines.parquet")] = None

    _other_files = (REPORT,)

    def summary(self) -> str:
        return similarity_summary(self._findings(), self.folder)

    def _report(self) -> Report:
        return similarity_report(self.record, {"": self._findings()})

    def _findings(self) -> Similarities:
        return Similarities(self.record, self.metrics, self.comparisons, self.cosines, self.tsne)


def open_pairs(settings: SimilaritySettings) -> dict[str, WordPairs]:
    """The files of pairs, by their short names."""
    check_extras(network=None, is_pretrained=bool(settings.pretrained), device="cpu")
    datasets = {}
    for name, path in by_short_name(settings.pairs, "pairs").items():
        datasets[name] = read_word_pairs(
            Location.parse(path),
            term_cols=settings.term_cols,
            score_col=settings.score_col,
            decimal=settings.decimal,
            encoding=settings.encoding,
        )
    return datasets


@command(SimilaritySettings, Topic.VECTORS, check=open_pairs)
def similarity(settings: SimilaritySettings) -> SimilarityResult:
    """Correlate the cosines of pairs of terms with people's scores, and compare sets of vectors by that."""
    datasets = open_pairs(settings)
    vector_paths = by_short_name(settings.vectors, "vectors")
    pairs = _all_pairs(datasets)
    with start_run(settings, SimilarityResult) as run:
        _warn_of_unused_encoding(run, settings)
        for dataset in datasets.values():
            run.warn(*dataset.warnings)
        measured = measure_sets(run, settings, vector_paths, pairs)
        if not any(vector_set.has_subwords for vector_set in measured.values()):
            run.warn_unused("subwords", because="none of the vectors has any")
        cosines = pd.DataFrame({name: vector_set.cosines for name, vector_set in measured.items()})
        for name in datasets:
            check_enough(name, pairs.score, cosines[pairs.dataset == name])

        with run.progress.step("Correlating"):
            metrics, comparisons = tables.correlations(pairs, cosines, settings.seed)
        # A pair that only subwords cover has a rare term too. It counts, and is named only under private/.
        is_rare = np.any([vector_set.is_by_subwords for vector_set in measured.values()], axis=0)
        shareable = {
            "metrics": metrics,
            "comparisons": comparisons,
            "cosines": tables.covered_cosines(pairs[~is_rare], cosines),
            "tsne": tables.tsne_maps(pairs, cosines[~is_rare].reindex(pairs.index), measured, settings.seed),
        }
        private = {
            "not_covered": tables.not_covered(pairs, cosines),
            "subword_cosines": tables.covered_cosines(pairs[is_rare], cosines) if is_rare.any() else None,
        }
        record = _record(run, measured, datasets, pairs, cosines)
        return run.finish(SimilarityResult, record, shareable | private)


def _all_pairs(datasets: dict[str, WordPairs]) -> pd.DataFrame:
    """The files' pairs end to end, each with its `dataset`."""
    each_file = [dataset.pairs.assign(dataset=name) for name, dataset in datasets.items()]
    return pd.concat(each_file, ignore_index=True)[["dataset", *TERMS, "score"]]


def _warn_of_unused_encoding(run: Run, settings: SimilaritySettings) -> None:
    all_are_runs = all(Location.parse(path).is_folder() for path in settings.vectors)
    all_are_workbooks = all(path.lower().endswith(workbook.SUFFIXES) for path in settings.pairs)
    if all_are_runs and all_are_workbooks:
        run.warn_unused("encoding", because="workbooks and run folders have their own")


def _record(
    run: Run,
    measured: dict[str, MeasuredSet],
    datasets: dict[str, WordPairs],
    pairs: pd.DataFrame,
    cosines: pd.DataFrame,
) -> SimilarityRecord:
    dataset_records = {}
    for name, dataset in datasets.items():
        is_own = (pairs.dataset == name).to_numpy()
        dataset_records[name] = _dataset_record(dataset, cosines[is_own])
        if by_subwords := _subword_use(measured, is_own):
            dataset_records[name]["by_subwords"] = by_subwords
    return SimilarityRecord(
        **run.base_record("similarity"),
        sets={name: vector_set.record for name, vector_set in measured.items()},
        datasets=dataset_records,
    )


def _subword_use(measured: dict[str, MeasuredSet], is_wanted: Bools) -> dict[str, SubwordUse]:
    """For each set that scored any of the wanted pairs by subwords."""
    uses = {}
    for name, vector_set in measured.items():
        unseen = [words for words in compress(vector_set.unseen, is_wanted) if words]
        if unseen:
            uses[name] = SubwordUse(pairs=len(unseen), words=len(set().union(*unseen)))
    return uses


def _dataset_record(dataset: WordPairs, cosines: pd.DataFrame) -> DatasetRecord:
    exclusions = {Exclusion.INCOMPLETE: dataset.n_incomplete, Exclusion.NOT_COVERED: cosines.isna().any(axis=1).sum()}
    return DatasetRecord(
        pairs=attrition(len(cosines) + dataset.n_incomplete, exclusions),
        covered_by={name: int(n) for name, n in cosines.count().items()},
        columns=dataset.columns,
        skipped_lines=dataset.skipped_lines,
    )
