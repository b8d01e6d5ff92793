"""Synthetic patients, drawn one at a time so that a cohort of any size fits in memory."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from notestat.simulation import phrases
from notestat.simulation.phrases import Condition

_SPREAD_OF_LOG_NOTES = 1.2
_MORE_NOTES_IN_CASES = 1.3
_CASES_NEVER_NAMED = 0.15
_CONTROLS_WITH_TYPE_1 = 0.02
_SHARE_WHO_DIED = 0.75


@dataclass(frozen=True)
class Patient:
    patient_id: str
    label: int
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
    """Exactly `n_notes` notes, at least one a patient, and the share of cases to the nearest patient."""
    weight_left = math.fsum(weight for _, weight in _labels_and_weights(n_patients, case_share, seed))
    notes_left, rng = n_notes - n_patients, np.random.default_rng(seed)
    for k, (label, weight) in enumerate(_labels_and_weights(n_patients, case_share, seed), start=1):
        # A multinomial draw, one patient at a time.
        extra = notes_left if k == n_patients else int(rng.binomial(notes_left, weight / max(weight_left, weight)))
        notes_left, weight_left = notes_left - extra, weight_left - weight
        yield _draw_patient(f"S{k:07d}", label, 1 + extra, f"{seed}/{k}")


def _labels_and_weights(n_patients: int, case_share: float, seed: int) -> Iterator[tuple[int, float]]:
    rng, cases_left = random.Random(seed), round(n_patients * case_share)
    for patients_left in range(n_patients, 0, -1):
        label = int(rng.random() * patients_left < cases_left)
        cases_left -= label
        yield label, rng.lognormvariate(0, _SPREAD_OF_LOG_NOTES) * _MORE_NOTES_IN_CASES**label


def _draw_patient(patient_id: str, label: int, n_notes: int, seed: str) -> Patient:
    rng = random.Random(seed)
    conditions = [c for c in phrases.CONDITIONS if rng.random() < (c.in_cases if label else c.in_controls)]
    never_named = bool(label) and rng.random() < _CASES_NEVER_NAMED
    has_type_1 = not label and rng.random() < _CONTROLS_WITH_TYPE_1
    if label or has_type_1:
        conditions.append(phrases.TYPE_1 if has_type_1 else phrases.UNNAMED_TYPE_2 if never_named else phrases.TYPE_2)
    rng.shuffle(conditions)
    is_free_of_diabetes = not label and not has_type_1
    return Patient(
        patient_id=patient_id,
        label=label,
        sex=rng.choice(["female", "male"]),
        age=round(min(95, max(18, rng.gauss(60 + 4 * label, 13)))),
        bmi=round(min(60, max(15, rng.lognormvariate(math.log(26.5 + 3.5 * label), 0.19))), 1),
        n_notes=n_notes,
        conditions=conditions,
        diabetes_in_family=not never_named and rng.random() < (0.45 if label else 0.25),
        diabetes_denied=is_free_of_diabetes and rng.random() < 0.25,
        diabetes_screened=is_free_of_diabetes and rng.random() < 0.25,
        copy_rate=rng.betavariate(5, 2),
        died=int(rng.random() < _SHARE_WHO_DIED),
        seed=seed,
    )
