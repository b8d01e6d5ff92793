"""The paper's equation 14: a note's score is its words' mean weight, and a patient's is the mean over their notes."""

import numpy as np
from scipy import sparse

from notestat.schema import BREAK, Floats, Ints
from notestat.text.tokens import RaggedArray


def of_folds(folds: Ints, n_sets: int) -> Ints:
    """The set of weights for each of `folds`: its own, unless a single set serves all."""
    return folds if n_sets > 1 else np.zeros_like(folds)


def score_patients(notes: RaggedArray, first_notes: Ints, weights: Floats, sets: Ints) -> Floats:
    """The scores, as (patients, scores). `weights` is (sets, words, scores).

    Patient k has the notes `first_notes[k]:first_notes[k + 1]`, and uses `weights[sets[k]]`. A note with no word is
    left out of the mean. A patient with no other note gets NaN.
    """
    notes = notes.keep(notes.values != BREAK)
    n_patients = len(sets)
    patient_of_note = np.repeat(np.arange(n_patients), np.diff(first_notes))
    total_weights = _total_weights(notes, weights, sets[patient_of_note])

    lengths = np.diff(notes.offsets)
    has_words = lengths > 0
    note_scores = total_weights[has_words] / lengths[has_words, np.newaxis]
    return _mean_by_patient(note_scores, patient_of_note[has_words], n_patients)


def word_shares(notes: RaggedArray, first_notes: Ints, n_words: int) -> sparse.csr_array:
    """Each word's mean share of a patient's notes, as (patients, words). Times the weights, it gives the scores."""
    notes = notes.keep(notes.values != BREAK)
    lengths = notes.lengths()
    n_patients = len(first_notes) - 1
    patient_of_note = np.repeat(np.arange(n_patients), np.diff(first_notes))
    n_notes_with_words = np.bincount(patient_of_note[lengths > 0], minlength=n_patients)
    divisors = np.repeat(lengths * n_notes_with_words[patient_of_note], lengths)
    places = (np.repeat(patient_of_note, lengths), notes.values)
    return sparse.csr_array((1 / divisors, places), shape=(n_patients, n_words))


def _total_weights(notes: RaggedArray, weights: Floats, set_of_note: Ints) -> Floats:
    """The sum of each note's weights, as (notes, scores). The sets are stacked, so that one product serves them all."""
    n_sets, n_words, n_scores = weights.shape
    lengths = np.diff(notes.offsets)
    columns = notes.values + np.repeat(set_of_note.astype(np.int64) * n_words, lengths)
    ones = np.ones(len(columns))
    word_counts = sparse.csr_array((ones, columns, notes.offsets), shape=(len(lengths), n_sets * n_words))
    return word_counts @ weights.reshape(-1, n_scores)


def _mean_by_patient(note_scores: Floats, patient_of_note: Ints, n_patients: int) -> Floats:
    sums = []
    for values in note_scores.T:
        # Notes arrive in any order. Added up from the least, they give the same sum to the last digit.
        order = np.argsort(values)
        sums.append(np.bincount(patient_of_note[order], values[order], n_patients))
    n_notes = np.bincount(patient_of_note, minlength=n_patients)
    divisors = np.where(n_notes > 0, n_notes, np.nan)
    return np.column_stack(sums) / divisors[:, np.newaxis]
