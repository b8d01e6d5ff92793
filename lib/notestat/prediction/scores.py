"""The paper's equation 14: a note's score is its words' mean weight, and a patient's is the mean over their notes."""

import numpy as np
from scipy import sparse

from notestat.schema import BREAK, Floats, Ints
from notestat.text.tokens import RaggedArray


def score_patients(notes: RaggedArray, first_notes: Ints, weights: Floats, sets: Ints) -> Floats:
    """(patients, scores). Patient k has the notes `first_notes[k]:first_notes[k + 1]`, and uses `weights[sets[k]]`.

    A note with no word is left out of the mean. A patient with no other note gets NaN.
    """
    notes = notes.keep(notes.values != BREAK)
    n_sets, n_words, n_scores = weights.shape
    lengths, n_patients = np.diff(notes.offsets), len(sets)
    patient = np.repeat(np.arange(n_patients), np.diff(first_notes))
    columns = notes.values + np.repeat(sets[patient].astype(np.int64) * n_words, lengths)
    words = sparse.csr_array((np.ones(len(columns)), columns, notes.offsets), shape=(len(lengths), n_sets * n_words))

    has_words = lengths > 0
    by_note, patient = (words @ weights.reshape(-1, n_scores))[has_words] / lengths[has_words, None], patient[has_words]
    # Notes arrive in any order. Added up from the least, they give the same sum to the last digit.
    order = np.argsort(by_note, axis=0)
    sums = [np.bincount(patient[rows], by_note[rows, i], n_patients) for i, rows in enumerate(order.T)]
    n_notes = np.bincount(patient, minlength=n_patients)
    return np.column_stack(sums) / np.where(n_notes > 0, n_notes, np.nan)[:, None]
