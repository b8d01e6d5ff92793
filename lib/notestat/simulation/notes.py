"""A synthetic patient's notes, with sections copied forward and a long tail of made-up words."""

import random
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from notestat.simulation import phrases
from notestat.simulation.patients import Patient
from notestat.simulation.phrases import Condition

_FIRST_DAY, _N_DAYS = date(2015, 1, 1), 3650
_N_DOCTORS = 40
# Word r of the tail is about as frequent as (r + offset) ** -(1 + exponent), and the tail has no end.
_TAIL_OFFSET, _TAIL_EXPONENT = 30, 0.35
_OWN_RARE_WORDS, _SHARE_OF_OWN_WORDS = 8, 0.3


class Note(NamedTuple):
    patient_id: str
    note_id: str
    date: date
    note_type: str
    text: str


def write_notes(patient: Patient) -> Iterator[Note]:
    rng = random.Random(f"{patient.seed}/notes")
    author = _Author(patient, rng)
    # A section, and how much of the patient's habit of copying it gets: histories are copied more than complaints.
    sections: dict[str, tuple[Callable[[], list[str]], float]] = {
        "SUBJECTIVE": (author.complaints, 0.3),
        "PAST HISTORY": (author.history, 1.3),
        "FAMILY AND SOCIAL HISTORY": (author.family, 1.3),
        "MEDICATIONS": (author.medications, 1.2),
        "EXAMINATION": (author.examination, 0.7),
        "PLAN": (author.plan, 0.6),
    }
    latest: dict[str, str] = {}
    day = rng.uniform(0, _N_DAYS / 2)
    for number in range(1, patient.n_notes + 1):
        note_type = rng.choice(phrases.NOTE_TYPES)
        headings = ["SUBJECTIVE", "PLAN"] if note_type == "telephone" else list(sections)
        for heading in headings:
            write, copying = sections[heading]
            if heading not in latest or rng.random() >= min(0.98, copying * patient.copy_rate):
                latest[heading] = " ".join(write())
        text = "\n".join([author.opening(), *(f"{heading}: {latest[heading]}" for heading in headings)])
        yield Note(
            patient.patient_id, f"{patient.patient_id}-{number}", _FIRST_DAY + timedelta(int(day)), note_type, text
        )
        day += rng.uniform(0, _N_DAYS / patient.n_notes)


def made_up_word(rank: int) -> str:
    rank, ending = divmod(rank, len(phrases.ENDINGS))
    word = phrases.ENDINGS[ending]
    while True:
        rank, syllable = divmod(rank, len(phrases.SYLLABLES))
        word = phrases.SYLLABLES[syllable] + word
        if not rank:
            return word


class _Author:
    def __init__(self, patient: Patient, rng: random.Random) -> None:
        self._patient, self._rng = patient, rng
        self._surname = "".join(rng.choices(phrases.SYLLABLES, k=4)).title()
        self._doctor = "".join(random.Random(rng.randrange(_N_DOCTORS)).choices(phrases.SYLLABLES, k=3)).title()
        self._own_words = [self._tail_word() for _ in range(_OWN_RARE_WORDS)]
        self._topic = phrases.CONDITIONS[0]

    def opening(self) -> str:
        title, noun = ("Ms.", "woman") if self._patient.sex == "female" else ("Mr.", "man")
        return f"{title} {self._surname} is a {self._patient.age}-year-old {noun}."

    def complaints(self) -> list[str]:
        return self._some(phrases.COMPLAINT, 1, 5)

    def history(self) -> list[str]:
        known = [self._say(phrases.HISTORY, c) for c in self._patient.conditions if self._rng.random() < 0.85]
        return (known + self._when(self._patient.diabetes_denied, phrases.DIABETES_DENIED)) or ["None."]

    def family(self) -> list[str]:
        # The last of the conditions is prediabetes, which would name diabetes for a case that never does.
        other = self._say(phrases.FAMILY, self._rng.choice(phrases.CONDITIONS[:-1]))
        diabetes = self._when(self._patient.diabetes_in_family, phrases.DIABETES_IN_FAMILY)
        return [other, *diabetes, self._say(phrases.SOCIAL)]

    def medications(self) -> list[str]:
        return [self._say(phrases.MEDICATION, condition) for condition in self._patient.conditions] or ["None."]

    def examination(self) -> list[str]:
        return self._some(phrases.EXAMINATION, 2, 6)

    def plan(self) -> list[str]:
        screens = self._patient.diabetes_screened and self._rng.random() < 0.2
        return self._some(phrases.PLAN, 1, 4) + self._when(screens, phrases.DIABETES_SCREENING)

    def _some(self, templates: list[str], fewest: int, most: int) -> list[str]:
        return [self._say(templates) for _ in range(self._rng.randint(fewest, most))]

    def _when(self, applies: bool, templates: list[str]) -> list[str]:
        return [self._say(templates)] if applies else []

    def _say(self, templates: list[str], topic: Condition | None = None) -> str:
        own = self._patient.conditions
        self._topic = topic or self._rng.choice(own if own and self._rng.random() < 0.85 else phrases.CONDITIONS[:-1])
        sentence = self._rng.choice(templates).format_map(self)
        return sentence[0].upper() + sentence[1:]

    def __getitem__(self, slot: str) -> str:
        """A template's slot, filled."""
        rng = self._rng
        match slot:
            case "name" | "drug" | "symptom" | "test":
                return rng.choice(getattr(self._topic, f"{slot}s"))
            case "rare":
                return rng.choice(self._own_words) if rng.random() < _SHARE_OF_OWN_WORDS else self._tail_word()
            case "number":
                return str(rng.randint(2, 40))
            case "doctor":
                return self._doctor
        return rng.choice(phrases.SLOTS[slot])

    def _tail_word(self) -> str:
        return made_up_word(int(_TAIL_OFFSET * (self._rng.paretovariate(_TAIL_EXPONENT) - 1)))
