"""The design of `y ~ 0 + group + covariates`, which all concepts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from notestat.rate_models.kernels import TOLERANCE, add_information, solve_in_place
from notestat.rate_models.rows import Rows, covariate_column
from notestat.schema import Bools, Floats, Ints

_ESTIMABLE_WITHIN = 1e-6


@dataclass(frozen=True)
class Design:
    """Every level has a column, so that a concept can drop any of them. A row has one entry for each term.

    The first term is the group. A covariate's commonest level comes last, so it is the one that is found redundant.
    """

    columns: Ints  # rows x terms
    values: Floats  # likewise
    term: Ints  # of each column
    is_level: Bools  # of each column

    @classmethod
    def of(cls, rows: Rows, n_groups: int, are_categories: Sequence[bool]) -> Self:
        columns = np.empty((len(rows), 1 + len(are_categories)), np.uint32)
        values = np.ones(columns.shape)
        columns[:, 0] = rows.column("group")
        terms = [0] * n_groups
        is_level = [True] * n_groups
        for term, is_category in enumerate(are_categories, start=1):
            cells = rows.frame[covariate_column(term - 1)].to_numpy(float)
            # A number with two values gives the same fit as a category, whose levels can be dropped.
            has_levels = is_category or bool(np.isin(cells, [cells.min(), cells.max()]).all())
            if has_levels:
                columns[:, term] = len(terms) + _rarest_first(cells, rows.column("n_notes"))
            else:
                columns[:, term] = len(terms)
                values[:, term] = (cells - cells.mean()) / cells.std()
            n_new = int(columns[:, term].max()) + 1 - len(terms)
            terms += [term] * n_new
            is_level += [has_levels] * n_new
        return cls(columns, values, np.array(terms), np.array(is_level))

    @property
    def n_columns(self) -> int:
        return len(self.term)

    def as_matrix(self) -> sparse.csr_array:
        """It shares this design's memory."""
        first_entries = np.arange(0, self.columns.size + 1, self.columns.shape[1], dtype=np.int32)
        shape = (len(self.columns), self.n_columns)
        entries = (self.values.ravel(), self.columns.view(np.int32).ravel(), first_entries)
        return sparse.csr_array(entries, shape=shape)

    def information(self, weights: Floats) -> Floats:
        """The sum of w x x'."""
        lower = np.zeros((self.n_columns, self.n_columns))
        add_information(lower, self.columns, self.values, weights, np.arange(len(weights), dtype=np.uint32), 1.0)
        return lower + np.tril(lower, -1).T


def _rarest_first(cells: Floats, n_notes: Ints) -> Ints:
    _, level = np.unique(cells, return_inverse=True)
    by_size = np.argsort(np.bincount(level, n_notes), kind="stable")
    return np.argsort(by_size)[level]


def independent_columns(information: Floats) -> Bools:
    """A mask of the columns that do not follow from earlier ones."""
    factor = information.copy()
    solve_in_place(factor, np.zeros(len(factor)), len(factor), TOLERANCE * np.diag(information))
    return np.diag(factor) > 0


def generalised_inverse(information: Floats, is_used: Bools) -> Floats:
    """The inverse among the columns that are used, and 0 elsewhere."""
    used = np.ix_(is_used, is_used)
    inverse = np.zeros_like(information)
    inverse[used] = np.linalg.inv(information[used])
    return inverse


def are_estimable(contrasts: Floats, information: Floats, inverse: Floats) -> Bools:
    """For each column of `contrasts`, whether it is the same whichever of the redundant columns are left out."""
    remainder = contrasts - information @ (inverse @ contrasts)
    return np.abs(remainder).max(axis=0) <= _ESTIMABLE_WITHIN * np.abs(contrasts).max(axis=0)


@dataclass(frozen=True)
class Redundancy:
    """What is wrong with the covariates, whatever the concept. Each is named by its place."""

    confounded: int | None  # with it and the earlier ones, some group cannot be compared with the others
    constant: list[int]
    redundant: list[int]  # follow from the earlier ones, wholly or in part


def find_redundancy(design: Design) -> Redundancy:
    information = design.information(np.ones(len(design.columns)))
    is_used = independent_columns(information)
    of_group = np.eye(design.n_columns)[:, design.term == 0]
    ratios = of_group[:, 1:] - of_group[:, :1]
    constant: list[int] = []
    redundant: list[int] = []
    for term in range(1, design.columns.shape[1]):
        so_far = design.term <= term
        part = information[np.ix_(so_far, so_far)]
        if not are_estimable(ratios[so_far], part, generalised_inverse(part, is_used[so_far])).all():
            return Redundancy(term - 1, constant, redundant)
        is_own = design.term == term
        n_free = is_own.sum() - design.is_level[is_own].any()
        if not n_free:
            constant.append(term - 1)
        elif is_used[is_own].sum() < n_free:
            redundant.append(term - 1)
    return Redundancy(None, constant, redundant)
