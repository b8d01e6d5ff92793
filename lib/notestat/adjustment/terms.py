"""Covariates as the terms of a model of the groups, with a message for whatever stands in the way.

A covariate's values are floats for a number or a date, and text for a category, with null where one is missing.
--min-patients decides only what the messages say, so it changes no weight.
"""

from dataclasses import dataclass, field

import pandas as pd

from notestat.disclosure import MinCellSize, is_short_label
from notestat.errors import InputError
from notestat.groups import Groups
from notestat.prediction.covariates import MISSING, RARE, CovariateEncoding
from notestat.prediction.logistic import find_redundant, is_constant

# A level that some group lacks is pooled with others if it has fewer patients than this, and refused otherwise.
_MIN_PATIENTS_OF_A_COMMON_LEVEL = 11
_MAX_SHARE_IN_RARE_LEVELS = 0.5
# In the smallest group.
_MIN_PATIENTS_A_TERM = 3
_ADVISED_PATIENTS_A_TERM = 10
# These bound the driver's memory and time, for a million patients.
_MAX_TERMS = 100
_MAX_COEFFICIENTS = 1000


@dataclass(frozen=True)
class Design:
    matrix: pd.DataFrame  # a row a patient. Its columns are (covariate, term), none of them constant or redundant
    covariates: list[str]  # those that vary, even if all their terms follow from others
    warnings: list[str]


def is_category(values: pd.Series) -> bool:
    return not pd.api.types.is_float_dtype(values)


def flags_as_categories(values: pd.DataFrame) -> pd.DataFrame:
    """`values` with each number that has two values, such as 0 and 1, as the category that it is."""
    flags = [name for name in values if not is_category(values[name]) and _has_two_values(values[name])]
    return values.assign(**{name: values[name].map("{:.15g}".format, na_action="ignore") for name in flags})


def _has_two_values(numbers: pd.Series) -> bool:
    """A flag can also be written as 1 or blank."""
    return 2 in (numbers.nunique(), numbers.nunique(dropna=False))


def build_design(values: pd.DataFrame, group: pd.Series, groups: Groups, min_cell_size: MinCellSize) -> Design:
    """The terms for the covariates in `values`, which has the same rows as the patients' `group`."""
    encoder = _Encoder(group, groups, min_cell_size)
    encodings = [encoder.encoding(values[name]) for name in values]
    varying = [encoding for encoding in encodings if encoding]
    if not varying:
        return Design(pd.DataFrame(index=values.index), [], encoder.warnings)
    _check_size(varying, groups)

    terms = {encoding.name: pd.DataFrame(encoding.terms(values[encoding.name])) for encoding in varying}
    matrix = pd.concat(terms, axis=1)
    _check_enough_patients(len(matrix.columns), group, groups)
    matrix, warnings = _without_redundant(matrix)
    warnings += _few_patients_warnings(len(matrix.columns), group, groups)
    return Design(matrix, list(terms), encoder.warnings + warnings)


@dataclass(frozen=True)
class _Encoder:
    group: pd.Series
    groups: Groups
    min_cell_size: MinCellSize
    warnings: list[str] = field(default_factory=list)

    def encoding(self, values: pd.Series) -> CovariateEncoding | None:
        """How the covariate becomes terms. None for one that has none."""
        name = str(values.name)
        self._check_each_group_has_a_value(values)
        if self._is_constant(values):
            self.warnings.append(
                f"The covariate {name!r} is constant: all the patients have the same value. There is "
                "nothing to adjust for, so it was left out."
            )
            return None
        return self._of_category(name, values) if is_category(values) else self._of_number(name, values)

    def _is_constant(self, values: pd.Series) -> bool:
        # A column that is blank but for a mark such as `x` is a category of two levels.
        return values.nunique(dropna=False) == 1 if is_category(values) else is_constant(values.dropna())

    def _of_number(self, name: str, values: pd.Series) -> CovariateEncoding:
        is_missing = values.isna()
        n_missing = self._count_by_group(is_missing)
        has_term = bool((n_missing > 0).all())
        if not has_term and n_missing.sum() >= _MIN_PATIENTS_OF_A_COMMON_LEVEL:
            raise self._not_in_every_group(name, MISSING, n_missing)
        if is_missing.any():
            term = ", and a term for being missing" if has_term else ""
            self._warn_of_missing(name, is_missing, f"They got the mean of the others{term}")
        return CovariateEncoding(name=name, kind="number", fill=values.mean(), levels=[MISSING] if has_term else [])

    def _of_category(self, name: str, values: pd.Series) -> CovariateEncoding | None:
        counts = count_levels(values, self.group)
        n_patients = counts.sum(axis=1)
        is_everywhere = (counts > 0).all(axis=1)
        is_rare = ~is_everywhere & (n_patients < _MIN_PATIENTS_OF_A_COMMON_LEVEL)
        if n_patients[is_rare].sum() > _MAX_SHARE_IN_RARE_LEVELS * len(values):
            raise InputError(
                f"The covariate {name!r} has {len(counts):,} levels, and most patients are in a rare one that some "
                "group lacks, as with ids or free text. Such levels cannot be balanced. Merge them into a few, or "
                "take it out of --adjust."
            )
        lacking = counts[~is_everywhere & ~is_rare]
        if len(lacking):
            level = lacking.sum(axis=1).idxmax()
            raise self._not_in_every_group(name, level, lacking.loc[level])

        reference = n_patients[is_everywhere].idxmax()
        levels = [level for level in counts.index[is_everywhere] if level != reference]
        if is_everywhere.get(MISSING, False):
            self._warn_of_missing(name, values.isna(), "They count as a level of their own")
        if is_rare.any():
            is_pool_everywhere = bool((counts[is_rare].sum() > 0).all())
            self._warn_of_rare_levels(name, n_patients[is_rare].sum(), is_pool_everywhere, has_levels=bool(levels))
            if is_pool_everywhere:
                levels.append(RARE)
        return CovariateEncoding(name=name, kind="category", reference=reference, levels=levels) if levels else None

    def _count_by_group(self, mask: pd.Series) -> pd.Series:
        return mask.groupby(self.group).sum()

    def _check_each_group_has_a_value(self, values: pd.Series) -> None:
        n_present = self._count_by_group(values.notna())
        if n_present.all():
            return
        whose = f" of the {self.groups.names[n_present.idxmin()]} group" if n_present.any() else ""
        raise InputError(
            f"The covariate {values.name!r} is missing for every patient{whose}. Groups cannot be made alike in what "
            "is not known. Fill it in, or take it out of --adjust."
        )

    def _not_in_every_group(self, name: str, level: str, n_patients: pd.Series) -> InputError:
        """`n_patients` counts the level's patients by group."""
        if level == MISSING:
            subject = f"A missing value of the covariate {name!r}"
        elif self.min_cell_size.allows(n_patients.sum()) and is_short_label(level):
            subject = f"The level {level!r} of the covariate {name!r}"
        else:
            subject = f"A level of the covariate {name!r}"
        if (n_patients > 0).sum() == 1:
            where = f"occurs in one group only, the {self.groups.names[n_patients.idxmax()]} group"
        else:
            where = f"does not occur in the {self.groups.names[n_patients.idxmin()]} group"
        fix = "Fill it in" if level == MISSING else "Merge it with another level"
        return InputError(
            f"{subject} {where}. Its patients have no counterparts, so no weights can balance it. {fix}, remove "
            f"those patients from the cohort, or take {name!r} out of --adjust."
        )

    def _warn_of_missing(self, name: str, is_missing: pd.Series, treatment: str) -> None:
        self.warnings.append(
            f"The covariate {name!r} is missing for {self.min_cell_size.patients_in_words(is_missing.sum())}. "
            f"{treatment}, so the groups may still differ in their true values."
        )

    def _warn_of_rare_levels(self, name: str, n_patients: int, have_a_term: bool, *, has_levels: bool) -> None:
        where = "occurs in one group only" if len(self.groups) == 2 else "is not in every group"
        if have_a_term:
            treatment = "Those patients count together as one level."
        elif has_levels:
            treatment = "Those patients count as its commonest level."
        else:
            treatment = "The covariate is constant but for them, and was left out."
        self.warnings.append(
            f"For {self.min_cell_size.patients_in_words(n_patients)}, the covariate {name!r} has a rare level, or a "
            f"blank, that {where} and so cannot be balanced. {treatment}"
        )


def count_levels(values: pd.Series, group: pd.Series) -> pd.DataFrame:
    """The patients in each level of a category (a row) and each group (a column). A gap is the level `MISSING`."""
    return group.groupby([values.fillna(MISSING), group]).size().unstack(fill_value=0)


def _check_size(encodings: list[CovariateEncoding], groups: Groups) -> None:
    n_terms = {encoding.name: len(encoding.levels) + (encoding.kind == "number") for encoding in encodings}
    max_terms = min(_MAX_TERMS, _MAX_COEFFICIENTS // (len(groups) - 1))
    if sum(n_terms.values()) > max_terms:
        largest = max(n_terms, key=n_terms.__getitem__)
        raise InputError(
            f"--adjust gives {sum(n_terms.values()):,} terms, {n_terms[largest]:,} of them from {largest!r}. For "
            f"{len(groups)} groups at most {max_terms} can be fitted. Merge levels, or adjust for fewer columns."
        )


def _check_enough_patients(n_terms: int, group: pd.Series, groups: Groups) -> None:
    if group.value_counts().min() < _MIN_PATIENTS_A_TERM * n_terms:
        raise InputError(
            f"{_too_few_patients(n_terms, group, groups)} Weights need at least {_MIN_PATIENTS_A_TERM} patients a "
            "term in each group. Adjust for fewer columns, merge levels, or add patients."
        )


def _few_patients_warnings(n_terms: int, group: pd.Series, groups: Groups) -> list[str]:
    if group.value_counts().min() >= _ADVISED_PATIENTS_A_TERM * n_terms:
        return []
    return [
        f"{_too_few_patients(n_terms, group, groups)} With under {_ADVISED_PATIENTS_A_TERM} patients a term, the "
        "weights follow chance differences, which costs power. Consider adjusting for fewer columns."
    ]


def _too_few_patients(n_terms: int, group: pd.Series, groups: Groups) -> str:
    smallest = group.value_counts().sort_index().idxmin()
    terms = "the one term" if n_terms == 1 else f"the {n_terms} terms"
    return f"The {groups.names[smallest]} group has too few patients for {terms} of --adjust."


def _without_redundant(matrix: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """`matrix` without the terms that follow from earlier ones, and a warning for each covariate that has such."""
    standardised = (matrix - matrix.mean()) / matrix.std(ddof=0)
    covariate_of = {str(place): covariate for place, (covariate, _) in enumerate(matrix.columns)}
    redundant = find_redundant(standardised.set_axis(list(covariate_of), axis=1))
    kept = [term for term in covariate_of if term not in redundant]

    sources: dict[str, list[str]] = {}
    for term, earlier in redundant.items():
        sources.setdefault(covariate_of[term], []).extend(covariate_of[other] for other in earlier)
    warnings = []
    for name, earlier in sources.items():
        others = " and ".join(repr(other) for other in dict.fromkeys(earlier) if other != name)
        extent = "partly " if name in map(covariate_of.get, kept) else ""
        warnings.append(
            f"The covariate {name!r} is {extent}redundant: it {extent}follows from {others}. What is said twice is "
            "adjusted for once."
        )
    return matrix.iloc[:, [int(term) for term in kept]], warnings
