"""A coder's results, by code and by record."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from notestat.coding.evaluation import EvaluationSet
from notestat.coding.labels import LabelledRecords
from notestat.coding.linear import count_words
from notestat.coding.scores import Scores
from notestat.disclosure import MinCellSize
from notestat.metrics.multilabel import TOP_KS, ranked
from notestat.schema import Bools, Ints, Singles

_WORDS_PER_CODE = 10
_CODE_COLUMNS = ["model", "code", "n_patients_train", "n_patients_test", "precision", "recall", "f1"]


def by_code(
    test: EvaluationSet, assigned: dict[str, Bools], n_patients_train: pd.Series | None, min_cell_size: MinCellSize
) -> pd.DataFrame:
    """codes.parquet: each model's test results for each learnt code, blank where they are not shareable.

    `assigned` is by model, as (test records, learnt codes). `n_patients_train` is from `shareable_training_counts`.
    """
    has_code = _patients_have(test.patients, test.learnt_truth)
    n_test = pd.Series(has_code.sum(axis=0), test.codes[: test.n_learnt], "Int64")
    is_shown = min_cell_size.allows_beside_total(n_test)  # run.json has the total of the test labels
    counts = pd.DataFrame(
        {"n_patients_train": n_patients_train, "n_patients_test": n_test.where(is_shown)}, n_test.index
    )
    counts = counts.astype("Int64")
    rows = test.has_learnt_code
    tables = []
    for model, decisions in assigned.items():
        rates = _precision_and_recall(test.learnt_truth[rows], decisions[rows]).set_axis(counts.index)
        # A recall is a fraction whose denominator is the count, so it goes where the count goes.
        table = counts.join(rates[is_shown])
        tables.append(table.assign(model=model).reset_index(names="code"))
    return pd.concat(tables, ignore_index=True)[_CODE_COLUMNS]


def shareable_training_counts(labelled: LabelledRecords, min_cell_size: MinCellSize) -> pd.Series:
    """Each code's training patients, blank where they are few or where a small count would follow."""
    n_train = labelled.codes.n_patients.astype("Int64")
    if n_train.sum() == labelled.n_patients_in("train"):  # the total is known only where each patient has one code
        return n_train.where(min_cell_size.allows_beside_total(n_train))
    return n_train.where(min_cell_size.allows(n_train))


def by_record(
    ids: pd.DataFrame, codes: pd.Index, scores: Scores, threshold: float, truth: sparse.csr_array | None = None
) -> pd.DataFrame:
    """The predictions: for each record of `ids`, a row for each code that is assigned, among its likeliest, or true.

    A true code that the model gives no score has no row.
    """
    log_odds = scores.log_odds
    ranks = ranked(log_odds).argsort(axis=1) + 1
    is_assigned = log_odds >= threshold
    is_listed = is_assigned | ((ranks <= max(TOP_KS)) & (log_odds > -np.inf))
    is_true = None if truth is None else scores.true_cells(truth)
    if is_true is not None:
        is_listed |= is_true
    rows, columns = np.nonzero(is_listed)
    table = ids.iloc[rows].assign(
        code=codes.to_numpy(object)[scores.codes_at(rows, columns)],
        rank=ranks[rows, columns],
        probability=expit(log_odds[rows, columns].astype(float)),
        is_assigned=is_assigned[rows, columns],
    )
    if is_true is not None:
        table["is_true"] = is_true[rows, columns]
    by_record_then_rank = np.lexsort((ranks[rows, columns], rows))
    return table.iloc[by_record_then_rank].reset_index(drop=True)


def with_descriptions(table: pd.DataFrame, names: pd.Series | None) -> pd.DataFrame:
    """`table` with a `description` after its `code`, if the codes have `names`."""
    if names is None:
        return table
    named = table.copy()
    named.insert(table.columns.get_loc("code") + 1, "description", table.code.map(names).fillna("").astype(object))
    return named


def attended_words(
    labelled: LabelledRecords,
    training_tokens: list[Ints],
    attention: dict[int, Singles],
    words: list[str],
    min_cell_size: MinCellSize,
) -> pd.DataFrame:
    """attention.parquet: each code's heaviest words, of those in the notes of enough training patients with it."""
    patients = patient_numbers(labelled.records_of("train"))
    patients_of_code = _patients_have(patients, labelled.truth_of("train")).T.tocsr()
    words_of_patient = _patients_have(patients, count_words(training_tokens, len(words))).astype(np.int32)
    rows = []
    for code, weights in attention.items():
        n_patients = (patients_of_code[[code]] @ words_of_patient).toarray()[0]
        shareable_weights = np.where(min_cell_size.allows(n_patients), weights, 0)
        for word in np.argsort(-shareable_weights, kind="stable")[:_WORDS_PER_CODE]:
            if shareable_weights[word] > 0:
                rows.append((labelled.codes.index[code], words[word], shareable_weights[word]))
    return pd.DataFrame(rows, columns=["code", "word", "weight"]).astype({"weight": float})


def patient_numbers(records: pd.DataFrame) -> Ints:
    """Each record's patient, numbered from 0."""
    numbers, _ = pd.factorize(records.index.get_level_values("patient_id"))
    return numbers


def _precision_and_recall(truth: Bools, is_assigned: Bools) -> pd.DataFrame:
    """Each code's `precision`, `recall` and `f1`, which are NaN where their denominator is 0."""
    n_hits = pd.Series((is_assigned & truth).sum(axis=0))
    n_assigned = is_assigned.sum(axis=0)
    n_true = truth.sum(axis=0)
    return pd.DataFrame(
        {"precision": n_hits / n_assigned, "recall": n_hits / n_true, "f1": 2 * n_hits / (n_assigned + n_true)}
    )


def _patients_have(patients: Ints, cells: Bools | sparse.csr_array) -> sparse.csr_array:
    """Whether any of a patient's records has each column of `cells`, as (patients, columns)."""
    n_records = len(patients)
    places = (patients, np.arange(n_records))
    records_of_patient = sparse.csr_array((np.ones(n_records, np.int32), places))
    return records_of_patient @ sparse.csr_array(cells) > 0
