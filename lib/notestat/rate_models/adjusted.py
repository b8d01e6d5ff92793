"""Adjusted ratios and standardised rates, with CR3 errors: the one-step jackknife of clusters."""

from collections.abc import Sequence

import numpy as np

from notestat.rate_models.clusters import ClusterCells, OneWay, combine
from notestat.rate_models.contrasts import Family, Fit, Status, all_contrasts, as_fit, judge_rarity
from notestat.rate_models.design import Design, are_estimable
from notestat.rate_models.kernels import jackknife_residuals, sum_over_clusters
from notestat.rate_models.regression import Limits, Solution, find_limits, maximise_likelihood
from notestat.schema import Floats, Ints


class AdjustedModel:
    def __init__(self, design: Design, size: Floats, clusterings: Sequence[Ints], family: Family) -> None:
        self._design = design
        self._matrix = design.as_matrix()
        self._size = size
        self._family = family
        self._n_groups = int((design.term == 0).sum())
        self._patients = ClusterCells.of(clusterings[0], design.columns[:, 0], self._n_groups)
        self._clusterings = [_Clustering(of_row) for of_row in clusterings]

    def fit(self, outcome: Floats, reference: int) -> Fit:
        limits = find_limits(self._design, self._matrix, outcome, self._size, self._family)
        fitted = (outcome * limits.is_fitted, self._size * limits.is_fitted)
        status = judge_rarity(self._patients, *fitted, self._family, reference)
        rates = self._rates_at_a_limit(outcome)
        solution = None
        if limits.is_fitted.any():
            solution = maximise_likelihood(self._design, self._matrix, *fitted, self._family)
        if solution is None:
            status = [Status.NOT_CONVERGED if each == Status.TESTED else each for each in status]
            blank = np.full(3 * self._n_groups, np.nan)
            return as_fit(rates, blank[: self._n_groups], blank, blank, status, reference)

        standardised, gradients = self._standardise(solution, limits)
        of_group = np.eye(self._design.n_columns, self._n_groups)
        contrasts = all_contrasts(of_group, gradients, self._family.variance(standardised), reference)
        is_estimable = are_estimable(contrasts, solution.information, solution.inverse)
        has_rate, has_ratio, _ = np.split(is_estimable, 3)
        for group in np.flatnonzero(~has_ratio):
            if status[group] == Status.TESTED:
                status[group] = Status.NOT_ESTIMABLE
        rates = np.where(has_rate & np.isnan(rates), standardised, rates)

        se, df = np.full((2, len(is_estimable)), np.nan)
        is_needed = is_estimable & contrasts.any(axis=0)
        se[is_needed], df[is_needed] = self._errors(solution, contrasts[:, is_needed])
        return as_fit(rates, solution.coefficients[: self._n_groups], se, df, status, reference)

    def _rates_at_a_limit(self, outcome: Floats) -> Floats:
        """0 for a group with no mention, 1 for one in which every row has one, and NaN for the others."""
        outcomes = (outcome @ self._matrix)[: self._n_groups]
        sizes = (self._size @ self._matrix)[: self._n_groups]
        return np.select([outcomes == 0, self._family.is_full(outcomes, sizes)], [0.0, 1.0], np.nan)

    def _standardise(self, solution: Solution, limits: Limits) -> tuple[Floats, Floats]:
        """Each group's mean prediction over all rows, and the gradients of their links: columns x groups."""
        is_group = self._design.term == 0
        of_covariates = self._matrix @ np.where(is_group, 0, solution.coefficients)
        shares = self._size / self._size.sum()
        at_limits = shares @ np.nan_to_num(limits.prediction)
        shares *= np.isnan(limits.prediction)

        rates = np.empty(self._n_groups)
        gradients = np.empty((self._design.n_columns, self._n_groups))
        for group in range(self._n_groups):
            predictions = self._family.rate(of_covariates + solution.coefficients[group])
            rates[group] = at_limits + shares @ predictions
            slopes = shares * self._family.variance(predictions)
            gradients[:, group] = np.where(is_group, 0, slopes @ self._matrix)
            gradients[group, group] = slopes.sum()
        return rates, gradients / self._family.variance(rates)

    def _errors(self, solution: Solution, contrasts: Floats) -> tuple[Floats, Floats]:
        jackknifed = [clustering.jackknife(self._design, solution) for clustering in self._clusterings]
        sums = np.empty((len(jackknifed), 2, contrasts.shape[1]))
        for place, contrast in enumerate(contrasts.T):
            influence = self._matrix @ (solution.inverse @ contrast)
            for clustering, residuals, of_clustering in zip(self._clusterings, jackknifed, sums, strict=True):
                of_clustering[:, place] = sum_over_clusters(
                    influence, solution.weights, residuals, clustering.of_row, clustering.n_clusters
                )
        return combine([OneWay(*each) for each in sums])


class _Clustering:
    def __init__(self, of_row: Ints) -> None:
        self.of_row = of_row.astype(np.uint32)
        self._order = np.argsort(of_row, kind="stable").astype(np.uint32)
        self._bounds = np.append(0, np.cumsum(np.bincount(of_row)))
        self.n_clusters = len(self._bounds) - 1

    def jackknife(self, design: Design, fit: Solution) -> Floats:
        rows = (design.columns, design.values, fit.weights, fit.residuals)
        return jackknife_residuals(*rows, self._order, self._bounds, fit.information, fit.inverse)
