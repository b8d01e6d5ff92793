"""A coder's results, by code and by record."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from notestat.coding.labels import LabelledRecords
from notestat.coding.linear import count_words
from notestat.disclosure import MinCellSize
from notestat.metrics.multilabel import TOP_KS, ranked
from notestat.schema import Bools, Ints, Singles

_WORDS_PER_CODE = 10
_CODE_COLUMNS = ["model", "code", "n_patients_train", "n_patients_test", "precision", "recall", "f1"]


def by_code(labelled: LabelledRecords, assigned: dict[str, Bools], min_cell_size: MinCellSize) -> pd.DataFrame:
    """codes.parquet: each model's test results for each code, blank where they are not shareable.

    `assigned` is by model, as (test records, codes).
    """
    truth = labelled.truth_of("test")
    counts = _shareable_counts(labelled, min_cell_size)
    # A recall is a fraction whose denominator is the count, so it goes where the count goes.
    has_test_count = counts.n_patients_test.notna()
    tables = []
    for model, decisions in assigned.items():
        rates = _precision_and_recall(truth, decisions).set_axis(counts.index)
        table = counts.join(rates[has_test_count])
        tables.append(table.assign(model=model).reset_index(names="code"))
    return pd.concat(tables, ignore_index=True)[_CODE_COLUMNS]


def by_record(
    ids: pd.DataFrame, codes: list[str], log_odds: Singles, threshold: float, truth: Bools | None = None
) -> pd.DataFrame:
    """The predictions: for each record of `ids`, a row for each code that is assigned, among its likeliest, or true."""
    ranks = ranked(log_odds).argsort(axis=1) + 1
    is_assigned = log_odds >= threshold
    is_listed = is_assigned | (ranks <= max(TOP_KS))
    if truth is not None:
        is_listed |= truth
    rows, columns = np.nonzero(is_listed)
    table = ids.iloc[rows].assign(
        code=np.array(codes, object)[columns],
        rank=ranks[rows, columns],
        probability=expit(log_odds[rows, columns].astype(float)),
        is_assigned=is_assigned[rows, columns],
    )
    if truth is not None:
        table["is_true"] = truth[rows, columns]
    by_record_then_rank = np.lexsort((ranks[rows, columns], rows))
    return table.iloc[by_record_then_rank].reset_index(drop=True)


def attended_words(
    labelled: LabelledRecords,
    training_tokens: list[Ints],
    attention: dict[int, Singles],
    words: list[str],
    min_cell_size: MinCellSize,
) -> pd.DataFrame:
    """attention.parquet: each code's heaviest words, of those in the notes of enough training patients with it."""
    records = labelled.records_of("train")
    patients_of_code = _patients_have(records, labelled.truth_of("train")).T.tocsr()
    words_of_patient = _patients_have(records, count_words(training_tokens, len(words))).astype(np.int32)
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


def _shareable_counts(labelled: LabelledRecords, min_cell_size: MinCellSize) -> pd.DataFrame:
    """Each code's patients in training and in test, blank where small or where a small count would follow."""
    n_train = labelled.codes.n_patients.astype("Int64")
    has_code = _patients_have(labelled.records_of("test"), labelled.truth_of("test"))
    n_test = pd.Series(has_code.sum(axis=0), n_train.index, "Int64")

    # run.json has the total of the test labels. Training's total is known only where each patient has one code.
    shows_test = min_cell_size.allows_beside_total(n_test)
    if n_train.sum() == labelled.n_patients_in("train"):
        shows_train = min_cell_size.allows_beside_total(n_train)
    else:
        shows_train = min_cell_size.allows(n_train)
    return pd.DataFrame({"n_patients_train": n_train.where(shows_train), "n_patients_test": n_test.where(shows_test)})


def _precision_and_recall(truth: Bools, is_assigned: Bools) -> pd.DataFrame:
    """Each code's `precision`, `recall` and `f1`, which are NaN where their denominator is 0."""
    n_hits = pd.Series((is_assigned & truth).sum(axis=0))
    n_assigned = is_assigned.sum(axis=0)
    n_true = truth.sum(axis=0)
    return pd.DataFrame(
        {"precision": n_hits / n_assigned, "recall": n_hits / n_true, "f1": 2 * n_hits / (n_assigned + n_true)}
    )


def _patients_have(records: pd.DataFrame, cells: Bools | sparse.csr_array) -> sparse.csr_array:
    """Whether any of a patient's records has each column of `cells`, as (patients, columns)."""
    n_records = len(records)
    places = (patient_numbers(records), np.arange(n_records))
    records_of_patient = sparse.csr_array((np.ones(n_records, np.int32), places))
    return records_of_patient @ sparse.csr_array(cells) > 0
