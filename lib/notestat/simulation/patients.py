"""Synthetic patients, drawn one at a time so that a cohort of any size fits in memory.

A seed must keep giving the same cohort, so the number and the order of the random draws must not change.
"""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from notestat.simulation.conditions import COMORBIDITIES, PREDIABETES, TYPE_1, TYPE_2, UNNAMED_TYPE_2, Condition

_SD_OF_LOG_NOTES = 1.2
_CASES_NOTES_RATIO = 1.3
_SHARE_OF_CASES_NEVER_NAMED = 0.15
_SHARE_OF_CONTROLS_WITH_TYPE_1 = 0.02
_SHARE_WHO_DENY_DIABETES = 0.25
_SHARE_SCREENED = 0.25
_SHARE_WHO_DIED = 0.75
_SD_OF_AGE = 13
_SD_OF_LOG_BMI = 0.19


@dataclass(frozen=True)
class _Population:
    mean_age: int
    median_bmi: float
    share_with_diabetes_in_family: float


_CASES = _Population(mean_age=64, median_bmi=30.0, share_with_diabetes_in_family=0.45)
_CONTROLS = _Population(mean_age=60, median_bmi=26.5, share_with_diabetes_in_family=0.25)


@dataclass(frozen=True)
class Patient:
    patient_id: str
    label: int  # 1 for type 2 diabetes
    sex: str
    age: int
    bmi: float
    n_notes: int
    conditions: list[Condition]
    diabetes_in_family: bool
    diabetes_denied: bool
    diabetes_screened: bool
    copy_rate: float  # how often a section is carried over from the note before
    died: int
    seed: str


def draw_patients(*, n_patients: int, n_notes: int, case_share: float = 0.5, seed: int = 0) -> Iterator[Patient]:
    """Patients with exactly `n_notes` notes, at least one each, and `case_share` met to the nearest patient."""
    rng = np.random.default_rng(seed)
    weight_left = math.fsum(weight for _, weight in _labels_and_weights(n_patients, case_share, seed))
    extra_notes_left = n_notes - n_patients
    for number, (label, weight) in enumerate(_labels_and_weights(n_patients, case_share, seed), start=1):
        # The notes beyond each patient's first are a multinomial draw, made one patient at a time.
        if number == n_patients:
            n_extra_notes = extra_notes_left
        else:
            share = weight / max(weight_left, weight)
            n_extra_notes = int(rng.binomial(extra_notes_left, share))
        extra_notes_left -= n_extra_notes
        weight_left -= weight
        yield _draw_patient(f"S{number:07d}", label, 1 + n_extra_notes, f"{seed}/{number}")


def _labels_and_weights(n_patients: int, case_share: float, seed: int) -> Iterator[tuple[int, float]]:
    """Each patient's label, and their weight in the draw of notes."""
    rng = random.Random(seed)
    cases_left = round(n_patients * case_share)
    for patients_left in range(n_patients, 0, -1):
        label = int(rng.random() * patients_left < cases_left)
        cases_left -= label
        weight = rng.lognormvariate(0, _SD_OF_LOG_NOTES)
        if label:
            weight *= _CASES_NOTES_RATIO
        yield label, weight


def _draw_patient(patient_id: str, label: int, n_notes: int, seed: str) -> Patient:
    rng = random.Random(seed)
    population = _CASES if label else _CONTROLS
    conditions = _draw_other_conditions(rng, label)
    diabetes = _draw_diabetes(rng, label)
    if diabetes:
        conditions.append(diabetes)
    rng.shuffle(conditions)

    sex = rng.choice(["female", "male"])
    age = rng.gauss(population.mean_age, _SD_OF_AGE)
    bmi = rng.lognormvariate(math.log(population.median_bmi), _SD_OF_LOG_BMI)
    may_name_diabetes = diabetes is not UNNAMED_TYPE_2
    return Patient(
        patient_id=patient_id,
        label=label,
        sex=sex,
        age=round(_clipped(age, 18, 95)),
        bmi=round(_clipped(bmi, 15, 60), 1),
        n_notes=n_notes,
        conditions=conditions,
        diabetes_in_family=may_name_diabetes and rng.random() < population.share_with_diabetes_in_family,
        diabetes_denied=diabetes is None and rng.random() < _SHARE_WHO_DENY_DIABETES,
        diabetes_screened=diabetes is None and rng.random() < _SHARE_SCREENED,
        copy_rate=rng.betavariate(5, 2),
        died=int(rng.random() < _SHARE_WHO_DIED),
        seed=seed,
    )


def _draw_other_conditions(rng: random.Random, label: int) -> list[Condition]:
    conditions = []
    for condition in [*COMORBIDITIES, PREDIABETES]:
        prevalence = condition.in_cases if label else condition.in_controls
        if rng.random() < prevalence:
            conditions.append(condition)
    return conditions


def _draw_diabetes(rng: random.Random, label: int) -> Condition | None:
    if label:
        is_never_named = rng.random() < _SHARE_OF_CASES_NEVER_NAMED
        return UNNAMED_TYPE_2 if is_never_named else TYPE_2
    has_type_1 = rng.random() < _SHARE_OF_CONTROLS_WITH_TYPE_1
    return TYPE_1 if has_type_1 else None


def _clipped(value: float, low: float, high: float) -> float:
    return min(high, max(low, value))
