"""Leaving out the sentences that a patient's record repeats, and templates. docs/copies.md gives the reasons."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from notestat.schema import Bools, Ints
from notestat.text.sentence_hashes import Hashes, hash_sentences, letters_of
from notestat.text.sentences import Sentences, split_sentences
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import Tokens

# "No acute distress" is in many records because it is true of many patients.
MIN_TEMPLATE_LETTERS = 50


@dataclass(frozen=True, eq=False)
class SentenceChoice:
    """Which sentences count."""

    once: bool = False  # only where each first occurs in its patient's record
    templates: Hashes | None = None  # those to leave out, in ascending order

    @property
    def keeps_all(self) -> bool:
        return not self.once and self.templates is None


@dataclass(frozen=True)
class ChosenSentences:
    """A batch of notes with only the sentences that count."""

    tokens: Tokens  # by note, with a break wherever words were taken out
    sentences: Sentences  # all of them
    is_kept: Bools
    n_copied: Ints  # each note's tokens in copies, other than of templates
    n_template: Ints

    def texts(self) -> pa.Array:
        """What is left of each note's text."""
        return self.sentences.joined(self.is_kept)


class SentenceFilter:
    """Applies a `SentenceChoice` to batch after batch.

    To count once, a patient's notes must come in the order in which they were written, and only a batch's last patient
    may go on in the next. Of that record it remembers 8 bytes for each distinct sentence, and no text.
    """

    def __init__(self, choice: SentenceChoice) -> None:
        self._choice = choice
        self._last_patient: object = None
        self._seen: Hashes = np.empty(0, np.int64)  # in the last patient's record so far, in ascending order

    def apply(self, tokenizer: Tokenizer, texts: pa.Array, patient_ids: pa.Array) -> ChosenSentences:
        """The sentences of `texts` that count. The texts are plain, and there is at least one."""
        sentences = split_sentences(texts)
        hashed = hash_sentences(tokenizer, sentences)
        is_template = np.zeros(len(sentences), bool)
        if self._choice.templates is not None:
            is_template = is_long(letters_of(sentences).counts) & is_among(hashed.hashes, self._choice.templates)
        is_copy = np.zeros(len(sentences), bool)
        if self._choice.once:
            is_copy = self._find_copies(hashed.hashes, sentences.notes(), patient_ids) & ~is_template
        is_kept = ~is_copy & ~is_template

        codes = hashed.tokens.codes
        lengths = codes.lengths()
        has_break = np.full(len(sentences), tokenizer.rules.within_sentences) | (~is_kept & (lengths > 0))
        kept_codes = codes.keep(np.repeat(is_kept, lengths)).joined(sentences.first_sentences, has_break)
        return ChosenSentences(
            tokens=replace(hashed.tokens, codes=kept_codes).compact(),
            sentences=sentences,
            is_kept=is_kept,
            n_copied=np.add.reduceat(np.where(is_copy, lengths, 0), sentences.first_sentences[:-1]),
            n_template=np.add.reduceat(np.where(is_template, lengths, 0), sentences.first_sentences[:-1]),
        )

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
    return SentenceFilter(SentenceChoice(once=True)).apply(Tokenizer(rules), texts, patient_ids).tokens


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
