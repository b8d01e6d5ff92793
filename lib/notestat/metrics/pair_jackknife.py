"""Intervals for correlations over pairs of things, such as terms or sentences, that can each be in several pairs.

A term with a poor vector spoils every pair that has it, so pairs are not independent. The jackknife leaves out a
cluster at a time: all the pairs of one shared term, or one pair that shares none. A pair of two shared terms is in
two clusters, so, as with two-way clustering (Cameron, Gelbach and Miller 2011),

    variance = sum over clusters of (r without it - r)^2  -  the same sum over the pairs that are in two
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from notestat.metrics.correlation import correlations
from notestat.metrics.intervals import Estimate
from notestat.schema import Floats, Ints

N_DRAWS = 2000

_MAX_CLUSTERS = 2000  # more are joined, so that the time grows only with the pairs
_CELLS_PER_BATCH = 1 << 19
# Over n^2, an SD on Fisher's scale. Few pairs can be ranked perfectly, or alike by two predictors, with no spread left.
_COARSENESS = 10.0


@dataclass(frozen=True)
class PairJackknife:
    """The axes of the arrays start with (metrics, predictors)."""

    values: Floats
    without_cluster: Floats
    without_shared_pair: Floats  # each pair that is in two clusters
    n_pairs: int
    degrees_of_freedom: float
    fingerprints: list[int]  # of each predictor's values

    @classmethod
    def of(cls, truth: Floats, predictors: Floats, first: Sequence[str], second: Sequence[str]) -> Self:
        """`truth` is (n,) and `predictors` (p, n). `first` and `second` name each pair's two members."""
        members, pair_numbers = _numbered(first, second)
        clusters = _clusters(members, pair_numbers)
        is_in_two = clusters[0] != clusters[1]
        shared_pairs = np.full(len(truth), -1)
        shared_pairs[is_in_two] = _joined(pair_numbers[is_in_two])
        sizes = np.bincount(np.append(clusters[0], clusters[1, is_in_two])).astype(float)
        # Satterthwaite's number of equal clusters, were each cluster's pairs all alike.
        n_effective = (sizes**2).sum() ** 2 / (sizes**4).sum()
        return cls(
            values=correlations(truth, predictors, np.ones((1, len(truth))))[..., 0],
            without_cluster=_leaving_out(truth, predictors, clusters),
            without_shared_pair=_leaving_out(truth, predictors, shared_pairs[np.newaxis]),
            n_pairs=len(truth),
            degrees_of_freedom=max(n_effective - 1, 1),
            fingerprints=[zlib.crc32(values.tobytes()) for values in predictors],
        )

    def estimate(self, metric: int, predictor: int) -> Estimate:
        """A correlation, with Student's interval on Fisher's scale."""
        at = (metric, predictor)
        z = self._to_z(self.values[at])
        cluster_shifts = self._to_z(self.without_cluster[at]) - z
        pair_shifts = self._to_z(self.without_shared_pair[at]) - z
        margin = self._margin(cluster_shifts, pair_shifts, self._coarseness)
        return Estimate(self.values[at], self._from_z(z - margin).item(), self._from_z(z + margin).item())

    def difference(self, metric: int, predictor: int, reference: int) -> Estimate:
        """One predictor's correlation minus another's, with Student's interval."""

        def gap(values: Floats) -> Floats:
            return values[metric, predictor] - values[metric, reference]

        value = float(gap(self.values))
        are_the_same = self.fingerprints[predictor] == self.fingerprints[reference]
        coarseness = 0 if are_the_same else self._coarseness
        margin = self._margin(gap(self.without_cluster) - value, gap(self.without_shared_pair) - value, coarseness)
        return Estimate(value, max(value - margin, -2), min(value + margin, 2))

    def draws(self, seed: int) -> Floats:
        """(metrics, predictors, draws), whose percentiles are intervals. They pair with any others on these pairs.

        Each cluster's shift takes a normal weight. No weights can subtract the pairs that are in two clusters, so
        where there are many of those the intervals are wider than those of `estimate`.
        """
        random = np.random.default_rng(seed)
        student_scales = np.sqrt(self.degrees_of_freedom / random.chisquare(self.degrees_of_freedom, N_DRAWS))
        weights = random.normal(size=(self.without_cluster.shape[-1], N_DRAWS))
        own_noise = np.array([np.random.default_rng([seed, own]).normal(size=N_DRAWS) for own in self.fingerprints])
        z = self._to_z(self.values)[..., np.newaxis]
        errors = (self._to_z(self.without_cluster) - z) @ weights + self._coarseness * own_noise
        return self._from_z(z + student_scales * errors)

    @property
    def _coarseness(self) -> float:
        return _COARSENESS / self.n_pairs**2

    def _margin(self, cluster_shifts: Floats, pair_shifts: Floats, coarseness: float) -> float:
        over_clusters = cluster_shifts @ cluster_shifts
        # Sharing a term is not taken to make pairs less alike, so at most half is counted twice.
        counted_twice = min(pair_shifts @ pair_shifts, over_clusters / 2)
        se = np.sqrt(over_clusters - counted_twice + coarseness**2)
        return float(stdtrit(self.degrees_of_freedom, 0.975) * se)

    def _to_z(self, r: Floats) -> Floats:
        """Fisher's z, of a correlation that is shrunk a little so that 1 has one."""
        return np.arctanh(r * self.n_pairs / (self.n_pairs + 1))

    def _from_z(self, z: Floats) -> Floats:
        return np.clip(np.tanh(z) * (self.n_pairs + 1) / self.n_pairs, -1, 1)


def _numbered(first: Sequence[str], second: Sequence[str]) -> tuple[Ints, Ints]:
    """The members' numbers, (2, n), and the pairs', (n,). A pair that is repeated, in either order, has one number."""
    names = np.array([" ".join(name.casefold().split()) for name in [*first, *second]], object)
    members = np.unique(names, return_inverse=True)[1].reshape(2, len(first))
    return members, np.unique(np.sort(members, axis=0), axis=1, return_inverse=True)[1].ravel()


def _clusters(members: Ints, pair_numbers: Ints) -> Ints:
    """(2, n): the numbers of each pair's two clusters, or twice that of its one."""
    _, distinct_pairs = np.unique(pair_numbers, return_index=True)
    first, second = members[:, distinct_pairs]
    n_pairs_with = np.bincount(np.append(first, second[first != second]))
    # A term that most pairs have is what the file is about, and no sample of anything.
    is_shared = ((n_pairs_with > 1) & (n_pairs_with <= len(distinct_pairs) / 2))[members]
    own_cluster = len(n_pairs_with) + pair_numbers
    return _joined(np.where(is_shared, members, np.where(is_shared[::-1], members[::-1], own_cluster)))


def _joined(groups: Ints) -> Ints:
    """The groups numbered from 0, with some joined if there are too many."""
    return np.unique(groups, return_inverse=True)[1].reshape(groups.shape) % _MAX_CLUSTERS


def _leaving_out(truth: Floats, predictors: Floats, groups: Ints) -> Floats:
    """(metrics, predictors, groups): the correlations without each group. `groups` is (ways, n), with -1 for none."""
    n_groups = groups.max() + 1
    n_batches = 1 + n_groups * len(truth) // _CELLS_PER_BATCH
    values = []
    for batch in np.array_split(np.arange(n_groups), n_batches):
        is_kept = (groups[:, np.newaxis] != batch[:, np.newaxis]).all(axis=0)
        values.append(correlations(truth, predictors, is_kept.astype(float)))
    return np.nan_to_num(np.concatenate(values, axis=-1))  # what is left can be constant, and then shows no relation
