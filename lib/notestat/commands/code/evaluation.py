"""Evaluating the fitted coders on the test records."""

import numpy as np
import pandas as pd

from notestat.coding.labels import SPLITS, LabelledRecords
from notestat.coding.model import CodeModel
from notestat.coding.tables import by_code, by_record, patient_numbers
from notestat.commands.code.coders import FitResult
from notestat.commands.code.labelling import Labelling
from notestat.disclosure import MinCellSize
from notestat.inputs.table import Table
from notestat.metrics import multilabel, resampled
from notestat.pipeline.supervised import PREDICTIONS, evaluation_tables
from notestat.report.supervised.records import CodingRecord, CodingTask, SplitSize, TestLabels
from notestat.runs.run import Run


def task_record(
    labelling: Labelling, fits: list[FitResult], model: CodeModel, min_cell_size: MinCellSize
) -> CodingTask:
    """run.json's `task`."""
    labelled = labelling.labelled
    truth = labelled.truth_of("test")
    test_set = [*labelled.records_of("test").index, *model.codes, np.flatnonzero(truth).tolist()]
    sizes = {}
    for split in SPLITS:
        sizes[split] = SplitSize(records=len(labelled.records_of(split)), patients=labelled.n_patients_in(split))
    is_rare = ~min_cell_size.allows(labelled.codes.n_patients)
    return CodingTask(
        method=model.method,
        baseline="linear",
        test_digest=resampled.digest_of(test_set),
        split=sizes,
        unit=model.unit,
        words=len(model.words),
        codes=len(model.codes),
        categories=labelling.categories,
        rare_codes=int(is_rare.sum()),
        codes_in_test=int(truth.any(axis=0).sum()),
        test_labels=TestLabels(judged=int(truth.sum()), not_learnt=labelled.n_test_labels_unknown),
        validation={fit.coder.method: fit.validation_f1 for fit in fits},
        history=fits[-1].history,
    )


def evaluate(
    run: Run, record: CodingRecord, labelled: LabelledRecords, fits: list[FitResult], notes: Table
) -> dict[str, pd.DataFrame | None]:
    """The result's tables, once the predictions are written. The last of `fits` is the saved one."""
    test = labelled.records_of("test")
    truth = labelled.truth_of("test")
    saved = fits[-1]
    with run.progress.step("Evaluating"):
        weights = multilabel.draw_weights(patient_numbers(test), resampled.DRAWS_SEED)
        metrics = {}
        assigned = {}
        for fit in fits:
            metrics[fit.coder.method] = multilabel.evaluate(truth, fit.test_log_odds, fit.coder.threshold, weights)
            assigned[fit.coder.method] = fit.test_log_odds >= fit.coder.threshold
        tables = evaluation_tables(record, metrics, notes)
        codes = by_code(labelled, assigned, run.settings.min_cell_size)
        ids = test.index.to_frame()
        predictions = by_record(ids, list(labelled.codes.index), saved.test_log_odds, saved.coder.threshold, truth)

    run.writer.write_table(PREDICTIONS, predictions)
    return tables | {"codes": codes, "attention": saved.attention, "split": labelled.records.reset_index()}
