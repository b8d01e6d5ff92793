"""A synthetic patient's notes, with sections copied forward and a long tail of made-up words.

A seed must keep giving the same notes, so the number and the order of the random draws must not change.
"""

import random
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from notestat.simulation import phrases
from notestat.simulation.conditions import COMORBIDITIES, Condition
from notestat.simulation.patients import Patient

_FIRST_DAY = date(2015, 1, 1)
_N_DAYS = 3650
_N_DOCTORS = 40
_MAX_COPY_RATE = 0.98
_SHARE_OF_CONDITIONS_IN_HISTORY = 0.85
_SHARE_OF_SENTENCES_ON_OWN_CONDITIONS = 0.85
_SHARE_OF_PLANS_WITH_SCREENING = 0.2
# Word r of the tail is about as frequent as (r + offset) ** -(1 + exponent), and the tail has no end.
_TAIL_OFFSET = 30
_TAIL_EXPONENT = 0.35
# Each patient has a few rare words that keep coming back.
_N_RECURRING_WORDS = 8
_SHARE_OF_RECURRING_WORDS = 0.3
_TELEPHONE_HEADINGS = ["SUBJECTIVE", "PLAN"]


class Note(NamedTuple):
    patient_id: str
    note_id: str
    date: date
    note_type: str
    text: str


class _Section(NamedTuple):
    write: Callable[[], list[str]]
    copy_factor: float  # times the patient's copy rate: histories are copied more than complaints


def write_notes(patient: Patient) -> Iterator[Note]:
    """The patient's notes, in the order of their dates."""
    rng = random.Random(f"{patient.seed}/notes")
    author = _Author(patient, rng)
    sections = author.sections()
    latest_texts: dict[str, str] = {}
    day = rng.uniform(0, _N_DAYS / 2)
    for number in range(1, patient.n_notes + 1):
        note_type = rng.choice(phrases.NOTE_TYPES)
        headings = _TELEPHONE_HEADINGS if note_type == "telephone" else list(sections)
        lines = [author.opening()]
        for heading in headings:
            section = sections[heading]
            copy_rate = min(_MAX_COPY_RATE, section.copy_factor * patient.copy_rate)
            is_copied = heading in latest_texts and rng.random() < copy_rate
            if not is_copied:
                latest_texts[heading] = " ".join(section.write())
            lines.append(f"{heading}: {latest_texts[heading]}")
        yield Note(
            patient_id=patient.patient_id,
            note_id=f"{patient.patient_id}-{number}",
            date=_FIRST_DAY + timedelta(int(day)),
            note_type=note_type,
            text="\n".join(lines),
        )
        day += rng.uniform(0, _N_DAYS / patient.n_notes)


def made_up_word(rank: int) -> str:
    """A word that sounds medical, and that no other rank gives. Its syllables are the rank's digits."""
    rank, ending = divmod(rank, len(phrases.ENDINGS))
    word = phrases.ENDINGS[ending]
    while True:
        rank, syllable = divmod(rank, len(phrases.SYLLABLES))
        word = phrases.SYLLABLES[syllable] + word
        if not rank:
            return word


def _made_up_name(rng: random.Random, n_syllables: int) -> str:
    return "".join(rng.choices(phrases.SYLLABLES, k=n_syllables)).title()


class _Author:
    """Writes the sentences of one patient's notes."""

    def __init__(self, patient: Patient, rng: random.Random) -> None:
        self._patient = patient
        self._rng = rng
        self._surname = _made_up_name(rng, 4)
        doctor_number = rng.randrange(_N_DOCTORS)
        self._doctor = _made_up_name(random.Random(doctor_number), 3)
        self._recurring_words = [self._tail_word() for _ in range(_N_RECURRING_WORDS)]
        self._topic = COMORBIDITIES[0]  # of the sentence being written

    def sections(self) -> dict[str, _Section]:
        return {
            "SUBJECTIVE": _Section(self._complaints, 0.3),
            "PAST HISTORY": _Section(self._history, 1.3),
            "FAMILY AND SOCIAL HISTORY": _Section(self._family, 1.3),
            "MEDICATIONS": _Section(self._medications, 1.2),
            "EXAMINATION": _Section(self._examination, 0.7),
            "PLAN": _Section(self._plan, 0.6),
        }

    def opening(self) -> str:
        if self._patient.sex == "female":
            return f"Ms. {self._surname} is a {self._patient.age}-year-old woman."
        return f"Mr. {self._surname} is a {self._patient.age}-year-old man."

    def __getitem__(self, slot: str) -> str:
        """The words for a template's slot. `str.format_map` calls this."""
        rng = self._rng
        match slot:
            case "name":
                return rng.choice(self._topic.names)
            case "drug":
                return rng.choice(self._topic.drugs)
            case "symptom":
                return rng.choice(self._topic.symptoms)
            case "test":
                return rng.choice(self._topic.tests)
            case "rare":
                is_recurring = rng.random() < _SHARE_OF_RECURRING_WORDS
                return rng.choice(self._recurring_words) if is_recurring else self._tail_word()
            case "number":
                return str(rng.randint(2, 40))
            case "doctor":
                return self._doctor
        return rng.choice(phrases.SLOTS[slot])

    def _complaints(self) -> list[str]:
        return self._sentences(phrases.COMPLAINT, 1, 5)

    def _history(self) -> list[str]:
        sentences = []
        for condition in self._patient.conditions:
            if self._rng.random() < _SHARE_OF_CONDITIONS_IN_HISTORY:
                sentences.append(self._sentence(phrases.HISTORY, condition))
        if self._patient.diabetes_denied:
            sentences.append(self._sentence(phrases.DIABETES_DENIED))
        return sentences or ["None."]

    def _family(self) -> list[str]:
        relatives_condition = self._rng.choice(COMORBIDITIES)
        sentences = [self._sentence(phrases.FAMILY, relatives_condition)]
        if self._patient.diabetes_in_family:
            sentences.append(self._sentence(phrases.DIABETES_IN_FAMILY))
        sentences.append(self._sentence(phrases.SOCIAL))
        return sentences

    def _medications(self) -> list[str]:
        sentences = [self._sentence(phrases.MEDICATION, condition) for condition in self._patient.conditions]
        return sentences or ["None."]

    def _examination(self) -> list[str]:
        return self._sentences(phrases.EXAMINATION, 2, 6)

    def _plan(self) -> list[str]:
        has_screening = self._patient.diabetes_screened and self._rng.random() < _SHARE_OF_PLANS_WITH_SCREENING
        sentences = self._sentences(phrases.PLAN, 1, 4)
        if has_screening:
            sentences.append(self._sentence(phrases.DIABETES_SCREENING))
        return sentences

    def _sentences(self, templates: list[str], min_sentences: int, max_sentences: int) -> list[str]:
        n_sentences = self._rng.randint(min_sentences, max_sentences)
        return [self._sentence(templates) for _ in range(n_sentences)]

    def _sentence(self, templates: list[str], topic: Condition | None = None) -> str:
        self._topic = topic or self._draw_topic()
        sentence = self._rng.choice(templates).format_map(self)
        return sentence[0].upper() + sentence[1:]

    def _draw_topic(self) -> Condition:
        conditions = self._patient.conditions
        if conditions and self._rng.random() < _SHARE_OF_SENTENCES_ON_OWN_CONDITIONS:
            return self._rng.choice(conditions)
        return self._rng.choice(COMORBIDITIES)

    def _tail_word(self) -> str:
        rank = int(_TAIL_OFFSET * (self._rng.paretovariate(_TAIL_EXPONENT) - 1))
        return made_up_word(rank)
