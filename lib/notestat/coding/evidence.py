"""A code's own words, affirmed in a record, as evidence for it. That finds codes that training has seldom or never."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from notestat.coding.descriptions import Descriptions
from notestat.coding.matcher import Matcher, Matches
from notestat.coding.scores import Scores
from notestat.coding.stacking import fit_weights, sample_records
from notestat.schema import Bools, Floats, Ints, Singles
from notestat.store.model_folder import Arrays

# The terms of the regression, each with the centre of its prior. Those are rounded from a fit on CodiEsp's cases.
_PRIOR = {
    "is_learnt": -2.0,
    "log_odds": 0.8,  # the model's, for a learnt code
    "is_unseen": -8.0,
    "is_unseen_parent": -2.0,
    "is_rare": 0.0,
    "share": 2.0,
    "share_if_rare": 0.0,
    "share_in_record": 1.2,
    "weight": 1.0,
    "repeats": 0.8,
    "is_best": 0.8,
}
_IS_OF_WORDS = np.arange(len(_PRIOR)) >= list(_PRIOR).index("share")
_LOG_ODDS = list(_PRIOR).index("log_odds")
_N_CANDIDATES = 100  # a record, among the codes that were not learnt
_SHARE_WORTH_SHOWING = 0.1
_RECORDS_AT_A_TIME = 64


@dataclass(frozen=True)
class Evidence:
    stems: list[str]
    matcher: Matcher
    is_parent: Bools  # by code
    is_rare: Bools  # by learnt code
    coefficients: Floats  # of the terms in _PRIOR

    @classmethod
    def before_fit(cls, descriptions: Descriptions, stem_weights: Floats, is_rare: Bools) -> Self:
        matcher = Matcher(descriptions.rows, descriptions.code_of, stem_weights, len(descriptions.names))
        prior = np.array(list(_PRIOR.values()))
        return cls(descriptions.stems, matcher, descriptions.is_parent(), is_rare, prior)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        stems = arrays["stems"].tolist()
        cells = (
            np.ones(len(arrays["description_stems"]), bool),
            arrays["description_stems"],
            arrays["description_starts"],
        )
        rows = sparse.csr_array(cells, (len(arrays["description_codes"]), len(stems)))
        matcher = Matcher(rows, arrays["description_codes"], arrays["stem_weights"], len(arrays["is_parent"]))
        return cls(stems, matcher, arrays["is_parent"], arrays["is_rare"], arrays["coefficients"])

    def as_arrays(self) -> Arrays:
        return {
            "stems": np.array(self.stems, str),
            "stem_weights": self.matcher.weights,
            "description_starts": self.matcher.descriptions.indptr,
            "description_stems": self.matcher.descriptions.indices,
            "description_codes": self.matcher.code_of,
            "is_parent": self.is_parent,
            "is_rare": self.is_rare,
            "coefficients": self.coefficients,
        }

    @property
    def n_learnt(self) -> int:
        return len(self.is_rare)

    @cached_property
    def is_described(self) -> Bools:
        """By code. A learnt code with no description keeps the model's log odds."""
        has_stems = np.diff(self.matcher.descriptions.indptr) > 0
        return np.isin(np.arange(self.matcher.n_codes), self.matcher.code_of[has_stems])

    def fitted(self, log_odds: Singles, records: Sequence[Ints], truth: sparse.csr_array) -> Self:
        """With the coefficients that suit the validation records. `truth` is (records, codes)."""
        rows = sample_records(*log_odds.shape)
        candidates, features, is_weighed = self._features(log_odds[rows], records[rows])
        is_true = Scores(np.zeros(is_weighed.shape, np.float32), candidates).true_cells(truth[rows])
        is_positive = _IS_OF_WORDS.copy()
        is_positive[_LOG_ODDS] = True
        coefficients = fit_weights(features[is_weighed], is_true[is_weighed], self.coefficients, is_positive)
        return replace(self, coefficients=coefficients)

    def scores(self, log_odds: Singles, records: Sequence[Ints]) -> Scores:
        """The model's `log_odds` of the learnt codes, with the evidence in the `records`, which are their stems."""
        parts = []
        for start in range(0, len(records), _RECORDS_AT_A_TIME):
            rows = slice(start, start + _RECORDS_AT_A_TIME)
            candidates, features, is_weighed = self._features(log_odds[rows], records[rows])
            unweighed = np.hstack([log_odds[rows], np.full(candidates.shape, -np.inf)])
            weighed = np.where(is_weighed, features @ self.coefficients, unweighed)
            parts.append(Scores(weighed.astype(np.float32), candidates))
        return Scores.stacked(parts)

    def explain(self, stems: Ints, codes: Ints) -> tuple[Floats, Ints, Floats]:
        """For some codes of one record: what its description adds, in which sentence, and the model's factor."""
        candidates, matches = self._match([stems])
        columns = pd.Index(np.append(np.arange(self.n_learnt), candidates[0][candidates[0] >= 0])).get_indexer(codes)
        added = self._terms_of_words(matches)[0, columns] @ self.coefficients[_IS_OF_WORDS]
        factors = np.where(self.is_described[codes], self.coefficients[_LOG_ODDS], 1.0)
        return added * (columns >= 0), matches.sentence[0, columns].astype(np.int64), factors

    def own_stems(self, code: int, sentence: Ints) -> list[str]:
        """The stems of a code's descriptions that a sentence has, but for those that weigh next to nothing."""
        rows = self.matcher.descriptions[np.flatnonzero(self.matcher.code_of == code)]
        shared = np.intersect1d(rows.indices, sentence)
        weights = self.matcher.weights[shared]
        return [self.stems[stem] for stem in shared[weights >= _SHARE_WORTH_SHOWING * weights.max()]]

    def _match(self, records: Sequence[Ints]) -> tuple[Ints, Matches]:
        return self.matcher.match(records, self.n_learnt, min(_N_CANDIDATES, self.matcher.n_codes - self.n_learnt))

    def _features(self, log_odds: Singles, records: Sequence[Ints]) -> tuple[Ints, Floats, Bools]:
        """The candidates, the terms of each cell as (records, cells, terms), and the cells to which they apply."""
        candidates, matches = self._match(records)

        def cells(of_learnt: ArrayLike, of_candidates: ArrayLike) -> Floats:
            return np.hstack(
                [np.broadcast_to(of_learnt, log_odds.shape), np.broadcast_to(of_candidates, candidates.shape)]
            )

        of_codes = [
            cells(1, 0),
            cells(log_odds, 0),
            cells(0, 1),
            cells(0, self.is_parent[candidates]),
            cells(self.is_rare, 0),
        ]
        features = np.concatenate([np.stack(of_codes, axis=-1), self._terms_of_words(matches)], axis=-1)
        return candidates, features, cells(self.is_described[: self.n_learnt], candidates >= 0).astype(bool)

    def _terms_of_words(self, matches: Matches) -> Floats:
        """Shares are cubed, since half of a description is far less than half of the evidence."""
        share = matches.share**3
        is_rare = np.pad(self.is_rare, (0, share.shape[1] - self.n_learnt))
        repeats = np.log1p(matches.n_sentences) * matches.share
        terms = [share, share * is_rare, matches.share_in_record**3, np.log1p(matches.weight), repeats, matches.is_best]
        return np.stack(terms, axis=-1)
