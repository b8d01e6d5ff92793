"""The shares of text that are copied and that are template, from a sample whose size does not grow with the notes.

Copies show only in whole records, so some patients are drawn. If their records are long, each is thinned by the
letters of its sentences, which keeps a sentence together with its copies. Templates show only across patients, so for
those, notes are drawn from all of them. Every draw is a hash of the content, so row order changes nothing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from notestat.schema import Bools
from notestat.text.copies import is_among, is_long, is_repeated
from notestat.text.sentence_hashes import Hashes, hash_sentences, letters_of
from notestat.text.sentences import split_sentences
from notestat.text.tokenizer import Tokenizer

# For all groups together. Each takes about half a second of one core.
_BYTES_TO_SPLIT = 60e6
_BYTES_TO_TOKENIZE = 10e6
_MIN_PATIENTS_DRAWN = 100
# Or the estimate would turn on whether that one patient is drawn.
_MIN_TIMES_LARGEST_RECORD = 10


@dataclass(frozen=True)
class Rates:
    """How much of a group is drawn."""

    patients: float = 1.0
    text: float = 1.0  # in the end, both for copies and for templates

    @classmethod
    def for_group(cls, *, n_bytes: float, n_patients: int, largest_share: float, n_groups: int) -> Self:
        """`largest_share` is the share of the group's notes that its largest record has."""
        share_of_budget = 1 / (n_groups * max(n_bytes, 1))
        patients = max(
            _BYTES_TO_SPLIT * share_of_budget,
            _MIN_PATIENTS_DRAWN / n_patients,
            _MIN_TIMES_LARGEST_RECORD * largest_share,
        )
        return cls(patients=min(1.0, patients), text=min(1.0, _BYTES_TO_TOKENIZE * share_of_budget))


@dataclass(frozen=True)
class SentenceSample:
    # `patient` and `part`, which name a record; `day` and `place`, which order it; `group`, `note_type`;
    # `text_rate`; and `is_in_notes`, if the note was drawn for templates.
    notes: pd.DataFrame
    sentences: pd.DataFrame  # as `draw_sentences` gives them, with `note` a row of `notes`

    def tokens_by_note(self, *, min_patients: int, templates: Hashes | None) -> pd.DataFrame:
        """`notes` with weighted counts of tokens: `copied` of `in_records`, and `template` of `in_notes`.

        Without known `templates`, they are the sentences that `min_patients` share within the sample: a lower bound.
        """
        sentences = self.sentences
        note = sentences.note.to_numpy()
        is_in_records = sentences.is_in_records.to_numpy()
        is_in_notes = self.notes.is_in_notes.to_numpy()[note]
        if templates is None:
            templates = self._shared_by(min_patients)
        is_template = sentences.is_long.to_numpy() & is_among(sentences.hash.to_numpy(), templates)

        def count(wanted: Bools) -> pd.Series:
            return np.bincount(note, sentences.n_tokens * wanted, len(self.notes)) / self.notes.text_rate

        return self.notes.assign(
            in_records=count(is_in_records),
            copied=count(self._find_copies()),
            in_notes=count(is_in_notes),
            template=count(is_in_notes & is_template),
        )

    def _find_copies(self) -> Bools:
        """For each sentence, whether it was drawn for copies and repeats an earlier one that was."""
        in_order = self.notes.sort_values(["day", "place", "note_type"], na_position="last")
        rank = np.argsort(in_order.index)
        record = self.notes.groupby(["part", "patient"]).ngroup().to_numpy()
        note = self.sentences.note.to_numpy()

        drawn = np.flatnonzero(self.sentences.is_in_records)
        drawn = drawn[np.argsort(rank[note[drawn]], kind="stable")]
        is_copy = np.zeros(len(note), bool)
        is_copy[drawn] = is_repeated(record[note[drawn]], self.sentences.hash.to_numpy()[drawn])
        return is_copy

    def _shared_by(self, min_patients: int) -> Hashes:
        long = self.sentences[self.sentences.is_long]
        patients = self.notes.patient.to_numpy()[long.note]
        hashes = long.hash.to_numpy()
        distinct, n_patients = np.unique(hashes[~is_repeated(patients, hashes)], return_counts=True)
        return distinct[n_patients >= min_patients]


def draw_sentences(tokenizer: Tokenizer, texts: pa.Array, notes: pa.Table) -> pa.Table:
    """The sample's sentences among `texts`: `note`, `hash`, `n_tokens`, `is_long`, and whether each `is_in_records`.

    `notes` has each text's `patient`, a number; its `sentence_rate`, for copies; and whether it `is_in_notes`.
    """
    sentences = split_sentences(texts)
    note = sentences.notes()
    letters = letters_of(sentences)
    # Each patient has a draw of their own, or a sentence of everyone's would be in all the records or in none.
    draws = pd.util.hash_array(letters.hashes ^ notes["patient"].to_numpy()[note]) / 2.0**64
    sentence_rates = notes["sentence_rate"].to_numpy()[note]
    is_in_records = (draws <= sentence_rates) & (sentence_rates > 0)
    is_drawn = is_in_records | notes["is_in_notes"].to_numpy()[note]

    hashed = hash_sentences(tokenizer, sentences, is_drawn)
    n_tokens = hashed.tokens.codes.lengths()
    columns = {
        "note": note[is_drawn],
        "hash": hashed.hashes,
        "n_tokens": n_tokens,
        "is_long": is_long(letters.counts[is_drawn]),
        "is_in_records": is_in_records[is_drawn],
    }
    return pa.table(columns).filter(n_tokens > 0)
