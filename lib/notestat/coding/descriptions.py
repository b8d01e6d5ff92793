"""The codes' descriptions as sets of stems, and what each stem is worth in the training notes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from scipy.special import logit

from notestat.coding.words import stems_of
from notestat.disclosure import DEFAULT_MIN_PATIENTS, MinCellSize
from notestat.schema import Bools, Floats, Ints
from notestat.text.tokenizer import Tokenizer, TokenRules

# In ICD, words in round brackets may be there or not, and those in square ones are another name.
_OPTIONAL = r"\([^()]*\)|\[[^\[\]]*\]"
_CASES_OF_PRIOR = 3
_MIN_WEIGHT = 0.01


@dataclass(frozen=True)
class Descriptions:
    names: pd.Series  # by code: the learnt ones in their order, with "" for none, and then the others
    n_learnt: int
    stems: list[str]
    rows: sparse.csr_array  # (descriptions, stems)
    code_of: Ints  # each description's place in `names`

    @classmethod
    def of(cls, table: pd.DataFrame, names: pd.Series, n_learnt: int, rules: TokenRules) -> Self:
        """`table` has a `label` and a `description` in each row. The words that `rules` exclude are no evidence."""
        table = table[table.label.isin(names.index)]
        texts = table.description.str.replace(_OPTIONAL, " ", regex=True)
        tokens = Tokenizer(rules).read_notes(pa.array(texts, pa.string()))
        stems, places = np.unique(
            stems_of([word.spelling for word in tokens.words], rules.language), return_inverse=True
        )
        codes = tokens.codes.recode(places)
        codes = codes.keep(codes.values >= 0)
        rows = sparse.csr_array(
            (np.ones(len(codes.values), bool), codes.values, codes.offsets), (len(table), len(stems))
        )
        rows.sum_duplicates()
        return cls(names, n_learnt, stems.tolist(), rows, names.index.get_indexer(table.label))

    def is_parent(self) -> Bools:
        """For each code, whether the list has a longer one that starts with it. Coders assign the longest."""
        in_order = sorted(self.names.index)
        return self.names.index.isin([code for code, following in pairwise(in_order) if following.startswith(code)])

    def stem_weights(
        self, has_stem: sparse.csr_array, truth: sparse.csr_array, patients: Ints, min_cell_size: MinCellSize
    ) -> Floats:
        """Each stem's log odds ratio: of being in a record that has a code which it describes, against any record.

        So "unspecified" weighs nothing, in any language. `has_stem` is (training records, stems), and `truth` is
        (training records, learnt codes). What few patients show is not used: such stems all get the same rate.
        """
        n_records = len(patients)
        min_patients = max(min_cell_size.min_patients, DEFAULT_MIN_PATIENTS)
        records_of_patient = sparse.csr_array((np.ones(n_records), (patients, np.arange(n_records))))

        def is_well_known(cells: sparse.csr_array) -> Bools:
            return (records_of_patient @ cells > 0).sum(axis=0) >= min_patients

        is_expected = truth.astype(float) @ self._stems_of_learnt() > 0
        n_expected = is_expected.sum(axis=0)
        n_found = (is_expected * has_stem).sum(axis=0)
        is_known = is_well_known(is_expected)
        usual_rate = (n_found[~is_known].sum() + 1) / (n_expected[~is_known].sum() + 2)
        own_rate = (n_found + _CASES_OF_PRIOR * usual_rate) / (n_expected + _CASES_OF_PRIOR)
        with_code = np.where(is_known, own_rate, usual_rate)
        in_any = np.where(is_well_known(has_stem), has_stem.sum(axis=0), min_patients / 3) / (n_records + min_patients)
        return np.maximum(logit(with_code) - logit(in_any), _MIN_WEIGHT)

    def _stems_of_learnt(self) -> sparse.csr_array:
        """The stems of each learnt code's first description, as (learnt codes, stems)."""
        codes, firsts = np.unique(self.code_of, return_index=True)
        is_learnt = codes < self.n_learnt
        places = (codes[is_learnt], firsts[is_learnt])
        return sparse.csr_array((np.ones(is_learnt.sum()), places), (self.n_learnt, len(self.code_of))) @ self.rows
