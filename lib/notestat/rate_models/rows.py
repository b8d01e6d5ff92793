"""Notes as rows of numbers, with their mentions beside them as sparse columns, and the ways of summing them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from notestat.schema import Bools, Floats, Ints

Unit = Literal["note", "patient", "word"]

NO_AUTHOR = -1
_SIZES = ["n_notes", "n_words"]


def covariate_column(place: int) -> str:
    """By number, since a user's name for it could be one of ours."""
    return f"covariate_{place}"


@dataclass(frozen=True)
class Rows:
    """Each row stands for one note, or for several of one patient.

    `frame` has `patient`, `author`, `group` and `period` as numbers from 0, a column for each covariate, `n_notes` and
    `n_words`. Authors are numbered in the order of their ids. The matrices are rows x concepts.
    """

    frame: pd.DataFrame
    mentions: sparse.csc_array
    notes_with: sparse.csc_array  # the notes that have a mention

    @classmethod
    def of_notes(cls, frame: pd.DataFrame, mentions: sparse.sparray) -> Self:
        counts = sparse.csc_array(mentions, dtype=float)
        return cls(frame.assign(n_notes=1), counts, counts.sign())

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, name: str) -> Ints:
        return self.frame[name].to_numpy()

    def where(self, is_kept: Bools) -> Self:
        kept = np.flatnonzero(is_kept)
        frame = self.frame.iloc[kept].reset_index(drop=True)
        return replace(self, frame=frame, mentions=self.mentions[kept], notes_with=self.notes_with[kept])

    def summed(self) -> Self:
        """One row for all that are alike in everything but their counts. That changes no estimate."""
        return self._summed_by([name for name in self.frame if name not in _SIZES])

    def by_patient(self, *within: str) -> Self:
        """A row a patient, or a patient and `within`, whose author has most of its notes.

        The group and the covariates must not vary within a patient.
        """
        keys = ["patient", *within]
        rows = self._summed_by(keys)
        signed = self.frame[self.frame.author != NO_AUTHOR]
        n_notes = signed.groupby([*keys, "author"], as_index=False).n_notes.sum()
        # The sort is stable, so of authors with as many notes the first stays first.
        main_authors = n_notes.sort_values("n_notes", ascending=False, kind="stable").drop_duplicates(keys)
        authors = rows.frame[keys].merge(main_authors, how="left").author
        return replace(rows, frame=rows.frame.assign(author=authors.fillna(NO_AUTHOR).to_numpy(int)))

    def sizes(self, unit: Unit) -> Floats:
        """What each row's outcome is out of: its notes, its words, or the one patient that it is."""
        if unit == "patient":
            return np.ones(len(self))
        return self.frame["n_words" if unit == "word" else "n_notes"].to_numpy(float)

    def outcome(self, concept: int, unit: Unit) -> Floats:
        counts = dense_column(self.notes_with if unit == "note" else self.mentions, concept)
        return np.sign(counts) if unit == "patient" else counts

    def _summed_by(self, keys: Sequence[str]) -> Self:
        new_row = self.frame.groupby(list(keys)).ngroup().to_numpy()
        _, first_rows = np.unique(new_row, return_index=True)
        adder = sparse.csc_array((np.ones(len(self)), new_row, np.arange(len(self) + 1)))
        sizes = {name: (adder @ self.column(name)).astype(int) for name in _SIZES}
        frame = self.frame.iloc[first_rows].reset_index(drop=True).assign(**sizes)
        return replace(self, frame=frame, mentions=adder @ self.mentions, notes_with=adder @ self.notes_with)


def dense_column(matrix: sparse.csc_array, place: int) -> Floats:
    entries = slice(matrix.indptr[place], matrix.indptr[place + 1])
    column = np.zeros(matrix.shape[0])
    column[matrix.indices[entries]] = matrix.data[entries]
    return column
