"""The patients' weights for a design, with what a user has to know about them."""

from dataclasses import dataclass

import pandas as pd

from notestat.adjustment import propensity
from notestat.errors import InputError
from notestat.groups import MIN_GROUP_SIZE, Groups

# Two equal groups overlap this far where their means lie about 1.85 standard deviations apart.
_MIN_OVERLAP = 0.5
_ADVISED_EFFECTIVE_SIZE = 10


@dataclass(frozen=True)
class Weights:
    of_patient: pd.Series  # with a mean of 1 in each group
    warnings: list[str]


def fit_weights(matrix: pd.DataFrame, group: pd.Series, groups: Groups) -> Weights:
    """The overlap weights for a `Design`'s matrix. Raises InputError where the covariates separate the groups."""
    members = group.to_numpy(int)
    log_e = propensity.fit_log_propensities(matrix.to_numpy(float), members)
    if log_e is None:
        raise _separation(matrix, group)
    weights = propensity.overlap_weights(log_e, members)
    sizes = propensity.effective_sizes(weights, members)
    smallest = groups.names[sizes.argmin()]
    if sizes.min() < MIN_GROUP_SIZE:
        raise InputError(
            f"The groups hardly overlap in the covariates of --adjust: nearly all the weight of the {smallest} group "
            "falls on one patient. That gives no standard errors. Adjust for fewer columns, or add patients."
        )

    warnings = []
    overlap = propensity.overlap(log_e, members)
    if overlap < _MIN_OVERLAP:
        warnings.append(
            f"The groups hardly overlap in the covariates of --adjust ({overlap:.0%}, where like groups have 100%). "
            "The adjusted results speak only of the patients who could be in any group, and have little power."
        )
    if sizes.min() < _ADVISED_EFFECTIVE_SIZE:
        warnings.append(
            f"With its weights, the {smallest} group has an effective size of under {_ADVISED_EFFECTIVE_SIZE} "
            "patients. Its adjusted estimates rest on those few."
        )
    return Weights(pd.Series(weights, group.index, name="weight"), warnings)


def _separation(matrix: pd.DataFrame, group: pd.Series) -> InputError:
    names = list(matrix.columns.unique(level=0))
    alone = (name for name in names if _separates(matrix[name], group))
    culprit = names[0] if len(names) == 1 else next(alone, None)
    if culprit is None:
        subject = f"Together, the covariates {', '.join(map(repr, names))} separate"
        fix = "Adjust for fewer of them"
    else:
        subject = f"The covariate {culprit!r} separates"
        fix = "Take it out of --adjust"
    return InputError(
        f"{subject} the groups: some patients' values give their group away. Where groups do not overlap, no weights "
        f"can make them alike. {fix}, or choose a cohort whose groups overlap."
    )


def _separates(terms: pd.DataFrame, group: pd.Series) -> bool:
    return propensity.fit_log_propensities(terms.to_numpy(float), group.to_numpy(int)) is None
