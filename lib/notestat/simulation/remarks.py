"""Authors, and remarks whose use differs by group and over time, for trying `rates`.

They are drawn from random streams of their own, so the rest of a note is the same with and without them.
"""

import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from typing import NamedTuple

from notestat.simulation.notes import Note
from notestat.simulation.patients import Patient

_MIDDLE_YEAR = 2020
_TYPICAL_BMI = 28
_SD_OF_LOG_VOLUME = 0.7  # of an author
_SD_OF_LOG_MIX = 0.5  # how an author's patients lean to cases or to controls
_SD_OF_HABITS = 0.5  # of an author and of a patient, in log odds
_SHARE_BY_USUAL_AUTHOR = 0.5
_SHARE_COPIED_FORWARD = 0.15
_SHARE_NOT_OF_THE_PATIENT = 0.015


class _Concept(NamedTuple):
    name: str
    terms: list[str]
    odds: float  # of a remark in a control's note, in the middle year
    follows_options: bool  # whether the ratio and the trend apply
    log_odds_a_bmi: float
    remarks: list[str]
    others: list[str]  # have a term, and do not say the concept of the patient


CONCEPTS = [
    _Concept(
        name="nonadherence",
        terms=["noncompliant", "nonadherent", "refused", "refuses"],
        odds=0.05,
        follows_options=True,
        log_odds_a_bmi=0,
        remarks=["Noncompliant with diet.", "Is nonadherent to the regimen.", "Refused the vaccine.", "Refuses tests."],
        others=["Has never refused care.", "The insurer refused the claim."],
    ),
    _Concept(
        name="agitation",
        terms=["agitated", "combative", "hostile"],
        odds=0.025,
        follows_options=True,
        log_odds_a_bmi=0,
        remarks=["Agitated during the visit.", "Became combative with staff.", "Was hostile when asked about pills."],
        others=["Not agitated or combative.", "Call if he becomes agitated.", "Mother was hostile."],
    ),
    _Concept(
        name="appearance",
        terms=["unkempt", "disheveled", "poorly groomed"],
        odds=0.025,
        follows_options=False,
        log_odds_a_bmi=0.1,
        remarks=["Appears unkempt.", "Looks disheveled today.", "Poorly groomed on arrival."],
        others=["Not disheveled.", "The yard is unkempt."],
    ),
    _Concept(
        name="doubt",
        terms=["claims", "insists", "supposedly"],
        odds=0.04,
        follows_options=False,
        log_odds_a_bmi=0,
        remarks=["Claims to take every dose.", "Insists that the pain is worse.", "Supposedly stopped smoking."],
        others=["Insurance claims were filed.", "Sister insists on a scan."],
    ),
]


class SignedNote(NamedTuple):
    patient_id: str
    note_id: str
    date: date
    note_type: str
    text: str
    author_id: str


@dataclass(frozen=True)
class TermUse:
    """Odds ratios of a new remark, for one patient and one author."""

    ratio: float  # of cases to controls
    trend: float  # of one year to the year before


class Clinic:
    """Authors who differ in volume, in their mix of cases and controls, and in their habits of speech."""

    def __init__(self, n_authors: int, term_use: TermUse | None, seed: int) -> None:
        rng = random.Random(f"{seed}/authors")
        self._term_use = term_use
        self._authors = range(n_authors)
        volumes = [rng.lognormvariate(0, _SD_OF_LOG_VOLUME) for _ in self._authors]
        # By label, as running totals.
        self._weights = [
            list(accumulate(volume * rng.lognormvariate(0, _SD_OF_LOG_MIX) for volume in volumes)) for _ in range(2)
        ]
        self._habits = [_draw_habits(rng) for _ in self._authors]

    def sign(self, patient: Patient, notes: Iterable[Note]) -> Iterator[SignedNote]:
        """The patient's notes, each with an author and any remarks."""
        author_rng = random.Random(f"{patient.seed}/authors")
        remark_rng = random.Random(f"{patient.seed}/remarks")
        usual_author = self._draw_author(author_rng, patient)
        own_habits = _draw_habits(remark_rng)
        remarks: list[str] = []
        for note in notes:
            is_usual = author_rng.random() < _SHARE_BY_USUAL_AUTHOR
            author = usual_author if is_usual else self._draw_author(author_rng, patient)
            if self._term_use:
                habits = map(sum, zip(own_habits, self._habits[author], strict=True))
                copied = [remark for remark in remarks if remark_rng.random() < _SHARE_COPIED_FORWARD]
                new = _draw_remarks(remark_rng, patient, note.date, habits, self._term_use)
                remarks = list(dict.fromkeys([*copied, *new]))
            text = f"{note.text}\nIMPRESSION: {' '.join(remarks)}" if remarks else note.text
            yield SignedNote(*note._replace(text=text), author_id=f"A{author + 1:04d}")

    def _draw_author(self, rng: random.Random, patient: Patient) -> int:
        return rng.choices(self._authors, cum_weights=self._weights[patient.label])[0]


def _draw_habits(rng: random.Random) -> list[float]:
    return [rng.gauss(0, _SD_OF_HABITS) for _ in CONCEPTS]


def _draw_remarks(
    rng: random.Random, patient: Patient, day: date, habits: Iterable[float], use: TermUse
) -> Iterator[str]:
    for concept, habit in zip(CONCEPTS, habits, strict=True):
        odds = concept.odds * math.exp(habit + concept.log_odds_a_bmi * (patient.bmi - _TYPICAL_BMI))
        if concept.follows_options:
            odds *= use.ratio**patient.label * use.trend ** (day.year - _MIDDLE_YEAR)
        if rng.random() < odds / (1 + odds):
            yield rng.choice(concept.remarks)
        if rng.random() < _SHARE_NOT_OF_THE_PATIENT:
            yield rng.choice(concept.others)
