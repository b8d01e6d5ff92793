"""A coder's results, by code and by record."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from notestat.coding.labels import Labelled
from notestat.coding.linear import count_words
from notestat.metrics.multilabel import TOP_KS, ranked
from notestat.schema import Bools, Ints, Singles

_WORDS_A_CODE = 10


def by_code(labelled: Labelled, assigned: dict[str, Bools], min_patients: int) -> pd.DataFrame:
    """Each model's test results for each code. What rests on fewer than `min_patients` patients is blank."""
    truth, is_test = labelled.truth_of("test"), (labelled.records.split == "test").to_numpy()
    n_test = (_by_patient(labelled.records[is_test], sparse.csr_array(truth)) > 0).sum(axis=0)
    counts = pd.DataFrame({"n_patients_train": labelled.codes.n_patients, "n_patients_test": n_test}, dtype="Int64")
    tables = []
    for model, own in assigned.items():
        hits, claimed, real = (pd.Series(cells.sum(axis=0), counts.index) for cells in (own & truth, own, truth))
        shares = pd.DataFrame({"precision": hits / claimed, "recall": hits / real, "f1": 2 * hits / (claimed + real)})
        shown = counts.where(counts >= min_patients).join(shares[n_test >= min_patients])
        tables.append(shown.assign(model=model).reset_index(names="code"))
    return pd.concat(tables, ignore_index=True)[["model", "code", *counts, *shares]]


def by_record(
    records: pd.DataFrame, codes: list[str], log_odds: Singles, threshold: float, truth: Bools | None = None
) -> pd.DataFrame:
    """A row for each code that is assigned, among a record's likeliest, or true. `records` are their ids."""
    ranks, assigned = ranked(log_odds).argsort(axis=1) + 1, log_odds >= threshold
    row, code = np.nonzero(assigned | (ranks <= max(TOP_KS)) | (False if truth is None else truth))
    cells = {
        "code": np.array(codes, object)[code],
        "rank": ranks[row, code],
        "probability": expit(log_odds[row, code].astype(float)),
        "is_assigned": assigned[row, code],
        **({} if truth is None else {"is_true": truth[row, code]}),
    }
    return records.iloc[row].assign(**cells).iloc[np.lexsort((cells["rank"], row))].reset_index(drop=True)


def attended_words(
    labelled: Labelled, training: list[Ints], attention: dict[int, Singles], words: list[str], min_patients: int
) -> pd.DataFrame:
    """Each code's heaviest words, of those that `min_patients` training patients with that code wrote."""
    records = labelled.records[labelled.records.split == "train"]
    has_code = (_by_patient(records, sparse.csr_array(labelled.truth_of("train"))) > 0).T.tocsr()
    wrote = (_by_patient(records, count_words(training, len(words))) > 0).astype(np.int32)
    rows = []
    for code, weights in attention.items():
        shown = np.where((has_code[[code]] @ wrote).toarray()[0] >= min_patients, weights, 0)
        heaviest = np.argsort(-shown, kind="stable")[:_WORDS_A_CODE]
        rows += [(labelled.codes.index[code], words[at], shown[at]) for at in heaviest if shown[at] > 0]
    return pd.DataFrame(rows, columns=["code", "word", "weight"]).astype({"weight": float})


def patient_numbers(records: pd.DataFrame) -> Ints:
    return pd.factorize(records.index.get_level_values("patient_id"))[0]


def _by_patient(records: pd.DataFrame, cells: sparse.csr_array) -> sparse.csr_array:
    places = patient_numbers(records), np.arange(len(records))
    return sparse.csr_array((np.ones(len(records), np.int32), places)) @ cells
