"""The true codes that a saved model is evaluated on."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from notestat.attrition import Exclusion, attrition
from notestat.coding.evaluation import EvaluationSet
from notestat.coding.labels import RECORD_KEYS, evaluation_set
from notestat.coding.model import CodeModel
from notestat.coding.scores import Scores
from notestat.commands.code.labelling import Labelling, find_labels
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.commands.code.splitting import check_has_records, fixed_split
from notestat.diagnoses.categories import as_in_model
from notestat.errors import InputError
from notestat.pipeline.notes import Notes
from notestat.report.supervised.records import Evaluated, TestLabels
from notestat.runs.run import Run
from notestat.schema import Ints
from notestat.spark.transfer import driver
from notestat.store.location import Location

SPLIT_FILE = "private/split.parquet"

_MAX_CELLS = 300_000_000  # of records by codes, for each of which evaluating takes about 40 bytes


@dataclass(frozen=True)
class Answers:
    """The records to evaluate on, and their scores as those come in."""

    test: EvaluationSet
    labelling: Labelling
    record: Evaluated
    _rows: list[Ints] = field(default_factory=list)
    _scores: list[Scores] = field(default_factory=list)

    def rows_of(self, ids: pd.DataFrame) -> Ints:
        """Each record's row of `test`, or -1."""
        return self._index.get_indexer(pd.MultiIndex.from_frame(ids))

    def keep(self, rows: Ints, scores: Scores) -> None:
        self._rows.append(rows[rows >= 0])
        self._scores.append(scores[rows >= 0])

    def scores(self) -> Scores:
        """In the order of `test`."""
        return Scores.stacked(self._scores)[np.argsort(np.concatenate(self._rows))]

    @cached_property
    def _index(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.test.ids)


def find_answers(run: Run, settings: CodeSettings, sources: Sources, notes: Notes, model: CodeModel) -> Answers:
    """The records that have a code, read as the model's training read its own. Of a fixed split, the test part."""
    rules = model.rules_of_labels
    labelling = find_labels(
        run, sources, notes, rules.model_copy(update={"icd_version": settings.icd_version or rules.icd_version})
    )
    labels = labelling.labels.assign(label=as_in_model(labelling.labels, model.codes, rules.versions))
    labels = labels.drop_duplicates([*RECORD_KEYS, "label"])
    left_out = {Exclusion.NO_CODE: len(labelling.n_notes) - _count_records(labels)}

    splits = fixed_split(run, settings, sources, labelling)
    if splits is not None:
        labels = labels.join(splits.rename("split"), on=RECORD_KEYS)
        check_has_records(labels.split, "test")
        left_out[Exclusion.NOT_IN_TEST] = _count_records(labels[labels.split != "test"])
        labels = labels[labels.split == "test"]
    is_learnt = labels.label.isin(model.codes)
    if not is_learnt.any():
        raise InputError(
            f"None of the given codes is among the model's {len(model.codes):,}. There is nothing to evaluate it on. "
            "Check that they are of the code system that it learnt."
        )
    if rules.is_closed:
        left_out[Exclusion.NO_LEARNT_CODE] = _count_records(labels) - _count_records(labels[is_learnt])
        labels = labels[is_learnt]

    ids = labels[RECORD_KEYS].drop_duplicates(ignore_index=True)
    driver.check_size(
        len(ids) * len(model.codes), "decisions to evaluate", "Evaluate on a sample, with --test-ids.", _MAX_CELLS
    )
    _warn_of_training_patients(run, Location.parse(str(settings.model)), ids.patient_id)
    test = evaluation_set(ids, labels, model.all_codes, len(model.codes), model.bands)
    record = Evaluated(
        records=attrition(len(labelling.n_notes), left_out),
        patients=ids.patient_id.nunique(),
        codes=len(model.codes),
        codes_in_test=int(test.learnt_truth.any(axis=0).sum()),
        test_labels=TestLabels(judged=int(is_learnt.sum()), not_learnt=int((~is_learnt).sum())),
        is_closed=rules.is_closed,
        band_edges=model.band_edges,
    )
    return Answers(test, labelling, record)


def _count_records(labels: pd.DataFrame) -> int:
    return len(labels[RECORD_KEYS].drop_duplicates())


def _warn_of_training_patients(run: Run, folder: Location, patient_ids: pd.Series) -> None:
    """Only a run folder that still has its private/ tells whom the model learnt from."""
    file = folder / SPLIT_FILE
    if not file.exists():
        return
    split = pq.read_table(file.path, filesystem=file.filesystem).to_pandas()
    n_seen = patient_ids[patient_ids.isin(split.patient_id[split.split != "test"])].nunique()
    if n_seen:
        run.warn(
            f"The model's training or validation had the ids of {run.settings.min_cell_size.patients_in_words(n_seen)} "
            "among these. If they are the same people, the results flatter the model. Choose others with --test-ids."
        )
