"""What a coder makes of some records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from notestat.schema import Bools, Ints, Singles


@dataclass(frozen=True)
class Scores:
    """Each record's log odds of every learnt code, and then of its own few candidates among the other codes.

    Codes are numbered with the learnt ones first. A record with fewer candidates has log odds of minus infinity.
    """

    log_odds: Singles  # (records, learnt codes + candidates)
    candidates: Ints  # (records, candidates): their numbers

    @classmethod
    def of_learnt(cls, log_odds: Singles) -> Self:
        return cls(log_odds, np.empty((len(log_odds), 0), np.int64))

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        return cls(np.vstack([part.log_odds for part in parts]), np.vstack([part.candidates for part in parts]))

    def __len__(self) -> int:
        return len(self.log_odds)

    def __getitem__(self, records: Bools | Ints) -> Self:
        return type(self)(self.log_odds[records], self.candidates[records])

    @property
    def n_learnt(self) -> int:
        return self.log_odds.shape[1] - self.candidates.shape[1]

    @property
    def learnt(self) -> Singles:
        return self.log_odds[:, : self.n_learnt]

    def codes_at(self, records: Ints, columns: Ints) -> Ints:
        """The number of the code in each of these cells of `log_odds`."""
        codes = columns.copy()
        is_candidate = columns >= self.n_learnt
        codes[is_candidate] = self.candidates[records[is_candidate], columns[is_candidate] - self.n_learnt]
        return codes

    def assigned(self, threshold: float, n_codes: int) -> sparse.csr_array:
        """Which codes each record gets, as (records, n_codes)."""
        records, columns = np.nonzero(self.log_odds >= threshold)
        places = (records, self.codes_at(records, columns))
        return sparse.csr_array((np.ones(len(records), bool), places), shape=(len(self), n_codes))

    def true_cells(self, truth: sparse.csr_array) -> Bools:
        """Which cells of `log_odds` are of a code that the record has. `truth` is (records, codes)."""
        records, codes = truth.nonzero()
        n_codes = truth.shape[1]
        candidate_cells = np.arange(len(self))[:, None] * n_codes + self.candidates
        is_true_candidate = np.isin(candidate_cells, records.astype(np.int64) * n_codes + codes)
        is_true = np.hstack([truth[:, : self.n_learnt].toarray(), is_true_candidate])
        return is_true & (self.log_odds > -np.inf)
