"""Evaluating coders on test records: those that were just fitted, or a saved one."""

import pandas as pd

from notestat.coding.evaluation import EvaluationSet, counts_every_label, evaluate
from notestat.coding.labels import SPLITS, LabelledRecords, evaluation_set
from notestat.coding.model import CodeModel
from notestat.coding.scores import Scores
from notestat.coding.tables import by_code, by_record, shareable_training_counts, with_descriptions
from notestat.commands.code.task import Task
from notestat.commands.code.validating import FitResult, Validated
from notestat.diagnoses import procedures
from notestat.disclosure import MinCellSize
from notestat.inputs.table import Table
from notestat.metrics import resampled
from notestat.metrics.epochs import Epoch
from notestat.pipeline.scores import dataset_name
from notestat.pipeline.supervised import PREDICTIONS, evaluation_tables
from notestat.report.supervised.records import CodingRecord, CodingTask, Described, SplitSize, TestLabels
from notestat.runs.run import Run
from notestat.schema import METRIC_COLUMNS

Tables = dict[str, pd.DataFrame | None]


def task_record(
    task: Task, validated: Validated, history: list[Epoch], model: CodeModel, min_cell_size: MinCellSize
) -> CodingTask:
    """run.json's `task`."""
    labelled = task.labelled
    test_labels = labelled.labels[labelled.labels.split == "test"]
    test_set = [*labelled.records_of("test").index, *model.codes, *test_labels.record_id, *test_labels.label]
    truth = labelled.truth_of("test")
    sizes = {}
    for split in SPLITS:
        sizes[split] = SplitSize(records=len(labelled.records_of(split)), patients=labelled.n_patients_in(split))
    is_rare = ~min_cell_size.allows(labelled.codes.n_patients)
    return CodingTask(
        method=model.name,
        baseline="linear",
        network=model.network,
        shares=model.settings.get("shares"),
        test_digest=resampled.digest_of(test_set),
        split=sizes,
        split_source=task.split_source,
        categories=task.labelling.categories,
        unit=model.unit,
        words=len(model.words),
        codes=len(model.codes),
        procedures=sum(code.startswith(procedures.PREFIX) for code in model.codes),
        rare_codes=int(is_rare.sum()),
        band_edges=model.band_edges,
        described=described_record(model),
        codes_in_test=int(truth.any(axis=0).sum()),
        test_labels=TestLabels(judged=int(truth.sum()), not_learnt=labelled.n_test_labels_unknown),
        validation={fit.coder.name: fit.validation_f1 for fit in validated.fits},
        denied_words=validated.denials_record,
        history=history,
    )


def described_record(model: CodeModel) -> Described | None:
    if model.names is None:
        return None
    n_learnt = len(model.codes)
    n_named = int((model.names.iloc[:n_learnt] != "").sum())
    return Described(learnt=n_named, others=len(model.all_codes) - n_learnt, is_evidence=model.evidence is not None)


def evaluate_training(
    run: Run, record: CodingRecord, labelled: LabelledRecords, fits: list[FitResult], model: CodeModel, notes: Table
) -> tuple[Tables, pd.DataFrame]:
    """The result's tables, and the predictions, which are written too. The last of `fits` is the saved one."""
    min_cell_size = run.settings.min_cell_size
    ids = labelled.records_of("test").index.to_frame(index=False)
    test = evaluation_set(ids, labelled.labels, model.all_codes, len(model.codes), model.bands)
    with run.progress.step("Evaluating"):
        metrics = {fit.coder.name: evaluate(test, fit.test_scores, fit.coder.threshold, min_cell_size) for fit in fits}
        tables = _with_sizes(evaluation_tables(record, metrics, notes), test)
        assigned = {fit.coder.name: fit.test_scores.learnt >= fit.coder.threshold for fit in fits}
        codes = by_code(test, assigned, shareable_training_counts(labelled, min_cell_size), min_cell_size)
        predictions = by_record(ids, test.codes, fits[-1].test_scores, model.threshold, test.truth)
        predictions = with_descriptions(predictions, model.names)
    run.writer.write_table(PREDICTIONS, predictions)
    return tables | {
        "codes": with_descriptions(codes, model.names),
        "split": labelled.records.reset_index(),
    }, predictions


def evaluate_saved(run: Run, test: EvaluationSet, scores: Scores, model: CodeModel, notes: Table) -> Tables:
    """The result's tables for a saved model, with its own threshold."""
    min_cell_size = run.settings.min_cell_size
    with run.progress.step("Evaluating"):
        resamples = resampled.as_rows(model.name, evaluate(test, scores, model.threshold, min_cell_size), len(scores))
        metrics = resampled.with_intervals(resamples)
        metrics = metrics.assign(split="test", vectors="", variant="", seed=None, dataset=dataset_name(notes))
        codes = by_code(test, {model.name: scores.learnt >= model.threshold}, None, min_cell_size)
    tables = {
        "metrics": metrics[METRIC_COLUMNS],
        "comparisons": resampled.differences(resamples),
        "resamples": resamples,
    }
    return _with_sizes(tables, test) | {"codes": with_descriptions(codes, model.names)}


def _with_sizes(tables: dict[str, pd.DataFrame], test: EvaluationSet) -> Tables:
    """`tables` in which a metric of the learnt codes has, as its `n`, only the records that have such a code."""
    sized: Tables = {}
    for name, table in tables.items():
        is_of_learnt = ~table.metric.map(counts_every_label).astype(bool) & (table.get("split", "test") == "test")
        sized[name] = table.assign(n=table.n.mask(is_of_learnt, test.has_learnt_code.sum()))
    return sized
