"""Finding the sentences that a patient's record repeats, and templates. docs/explanation/copies.md says why."""

import numpy as np
import pandas as pd
import pyarrow as pa

from notestat.schema import Bools, Ints
from notestat.text.reading import ReadNotes, TextChoice, WholeNotes
from notestat.text.sentence_hashes import Hashes, hash_sentences, letters_of
from notestat.text.sentences import split_sentences
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import Tokens

# "No acute distress" is in many records because it is true of many patients.
MIN_TEMPLATE_LETTERS = 50


class NoteReader:
    """Reads batch after batch by a `TextChoice`. With `finds_copies` it tells the copies even where they count.

    To find copies, a patient's notes must come in the order in which they were written, and only a batch's last patient
    may go on in the next. Of that record it remembers 8 bytes for each distinct sentence, and no text.
    """

    def __init__(self, tokenizer: Tokenizer, choice: TextChoice, *, finds_copies: bool = False) -> None:
        self._tokenizer = tokenizer
        self._choice = choice
        self._finds_copies = finds_copies or choice.once
        self._last_patient: object = None
        self._seen: Hashes = np.empty(0, np.int64)  # in the last patient's record so far, in ascending order

    def read(self, texts: pa.Array, patient_ids: pa.Array) -> ReadNotes:
        """What counts in `texts`. They are plain, and there is at least one."""
        whole = WholeNotes(texts, self._tokenizer, self._choice, self._tokenizer.rules.assertions)
        is_template = None
        if self._choice.templates is not None:
            is_candidate = is_long(letters_of(whole.sentences).counts)
            is_template = is_candidate & is_among(whole.sentence_hashes, self._choice.templates)
        if not self._finds_copies:
            return ReadNotes(whole, templates=is_template)
        is_copy = self._find_copies(whole.copy_hashes(), whole.sentences.notes(), patient_ids)
        return ReadNotes(whole, is_copy if is_template is None else is_copy & ~is_template, is_template)

    def _find_copies(self, hashes: Hashes, notes: Ints, patient_ids: pa.Array) -> Bools:
        """For each sentence, whether its patient's record had it before, in this batch or an earlier one."""
        patients = patient_ids.dictionary_encode().indices.to_numpy()[notes]
        is_copy = is_repeated(patients, hashes)
        if patient_ids[0].as_py() == self._last_patient:
            goes_on = patients == patients[0]
            is_copy[goes_on] |= is_among(hashes[goes_on], self._seen)

        if patient_ids[-1].as_py() != self._last_patient:
            self._last_patient = patient_ids[-1].as_py()
            self._seen = np.empty(0, np.int64)
        new_hashes = np.sort(hashes[(patients == patients[-1]) & ~is_copy])
        self._seen = np.insert(self._seen, np.searchsorted(self._seen, new_hashes), new_hashes)
        return is_copy


def count_once(texts: pa.Array, patient_ids: pa.Array, rules: TokenRules) -> Tokens:
    """The tokens of `texts` as `--copies once` gives them, with no Spark. Each patient's earlier notes come first."""
    return NoteReader(Tokenizer(rules), TextChoice(once=True)).read(texts, patient_ids).tokens


def template_candidates(tokenizer: Tokenizer, texts: pa.Array) -> tuple[Ints, Hashes]:
    """The note and the hash of each sentence of `texts` that is long enough to be a template."""
    sentences = split_sentences(texts)
    is_candidate = is_long(letters_of(sentences).counts)
    return sentences.notes()[is_candidate], hash_sentences(tokenizer, sentences, is_candidate).hashes


def is_long(n_letters: Ints) -> Bools:
    """Whether sentences of so many letters can be templates."""
    return n_letters >= MIN_TEMPLATE_LETTERS


def is_repeated(patients: Ints, hashes: Hashes) -> Bools:
    """For each sentence, whether one before it has the same patient and hash."""
    return pd.DataFrame({"patient": patients, "hash": hashes}).duplicated().to_numpy(copy=True)


def is_among(hashes: Hashes, ascending: Hashes) -> Bools:
    """As `np.isin`, which would sort the long list anew for every batch."""
    return np.searchsorted(ascending, hashes, side="right") > np.searchsorted(ascending, hashes)
