"""What the notes of a study are like, before any fit: who is left out, and whether the model can be fitted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pydantic import BaseModel

from notestat.attrition import Exclusion
from notestat.groups import Groups
from notestat.rate_models.design import Design, Redundancy, find_redundancy
from notestat.rate_models.rows import NO_AUTHOR, Rows, covariate_column
from notestat.rate_models.table_one import varies_within_patients

# Why a note is in no fit. It has the first that applies, and its `left_out` is that reason's place.
REASONS = (
    Exclusion.NO_WORDS,
    Exclusion.NO_DATE,
    Exclusion.NO_EVENT_DATE,
    Exclusion.NO_LEVEL,
    Exclusion.SMALL_GROUP,
    Exclusion.BLANK_COVARIATE,
    Exclusion.NO_AUTHOR,
)
USED = -1

_NOTABLE_RATIO_OF_NOTES = 1.2
_BEYOND_CHANCE = 2  # standard errors


class Description(BaseModel):
    notes_left_out: dict[Exclusion, int]
    patients_left_out: dict[Exclusion, int]
    n_notes: int  # that are used, as in all that follows
    n_patients: list[int]  # by group
    n_authors: int
    n_unsigned: int  # notes
    group_varies: bool  # within a patient
    varying_covariates: list[int]
    notes_a_patient_differ: bool
    redundancy: Redundancy | None  # None where a group has no note


def describe(rows: Rows, groups: Groups, are_categories: Sequence[bool]) -> Description:
    """`rows` are all the notes, each with its `left_out`."""
    used = rows.where(rows.column("left_out") == USED)
    notes = used.frame
    n_notes = notes.groupby(["group", "patient"]).size()
    n_patients = n_notes.groupby("group").size().reindex(range(len(groups)), fill_value=0)
    has_every_group = bool(n_patients.all())
    covariates = range(len(are_categories))
    return Description(
        notes_left_out=_count_reasons(rows.frame.left_out),
        patients_left_out=_patients_left_out(rows.frame),
        n_notes=len(notes),
        n_patients=n_patients.tolist(),
        n_authors=notes.author[notes.author != NO_AUTHOR].nunique(),
        n_unsigned=int((notes.author == NO_AUTHOR).sum()),
        group_varies=varies_within_patients(notes, "group"),
        varying_covariates=[place for place in covariates if varies_within_patients(notes, covariate_column(place))],
        notes_a_patient_differ=has_every_group and _differ(n_notes, groups.reference),
        redundancy=find_redundancy(Design.of(used, len(groups), are_categories)) if has_every_group else None,
    )


def _count_reasons(left_out: pd.Series) -> dict[Exclusion, int]:
    return {REASONS[place]: n for place, n in left_out[left_out != USED].value_counts().sort_index().items()}


def _patients_left_out(notes: pd.DataFrame) -> dict[Exclusion, int]:
    """Those with no note that is used, each under the last reason that any of their notes got as far as."""
    by_patient = notes.groupby("patient").left_out
    return _count_reasons(by_patient.max()[by_patient.min() != USED])


def _differ(n_notes: pd.Series, reference: int) -> bool:
    """Whether some group's typical patient has clearly more or fewer notes than the reference's."""
    logs = np.log(n_notes).groupby("group")
    differences = (logs.mean() - logs.mean()[reference]).abs()
    se = np.hypot(logs.sem(), logs.sem()[reference])
    return bool(((differences >= np.log(_NOTABLE_RATIO_OF_NOTES)) & (differences >= _BEYOND_CHANCE * se)).any())
