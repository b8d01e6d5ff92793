"""Synthetic notes whose every word's section and mark is known, because they are written from those."""

import random
from typing import NamedTuple

import pandas as pd

HEADINGS = {"present_illness": "HPI", "family_history": "FAMILY HISTORY", "assessment": "ASSESSMENT"}
FINDINGS = ["gout", "rash", "cough", "edema", "asthma", "reflux"]  # each is its own stem
# A sentence's pattern: each word with its mark, and a finding in the place of each *. Stop words have None.
PATTERNS = [
    [("Has", None), ("*", ""), ("and", None), ("*", "")],
    [("No", ""), ("*", "no:"), ("or", None), ("*", "no:")],
    [("No", ""), ("*", "no:"), ("but", None), ("*", "")],
    [("Mother", ""), ("has", None), ("*", "family:")],
    [("Suspect", ""), ("*", "uncertain:")],
    [("Call", ""), ("if", None), ("*", "hypothetical:")],
]
# Rules of the tests' own, so that a change in notestat's cues changes nothing here.
CUES = """[replace]
[negated: forward]
no
[uncertain: forward]
suspect
[hypothetical: forward]
if
[family: forward]
mother
[all: end]
but
[section: present_illness]
hpi
[section: family_history, family]
family history
[section: assessment]
assessment | impression
[section: allergies]
allergies
"""
_HEADING_STEMS = {"present_illness": ["hpi"], "family_history": ["famili", "histori"], "assessment": ["assess"]}


class Sentence(NamedTuple):
    text: str
    section: str
    tokens: list[tuple[str, str]]  # each one's mark and stem


def draw_note(rng: random.Random) -> list[Sentence]:
    sentences = []
    for section in ["none", *rng.sample(list(HEADINGS), rng.randint(0, 3))]:
        if section != "none":
            sentences.append(Sentence(f"{HEADINGS[section]}:\n", section, [("", s) for s in _HEADING_STEMS[section]]))
        for _ in range(rng.randint(section != "none", 3)):
            pattern = rng.choice(PATTERNS)
            if section == "family_history":
                pattern = rng.choice([[("Has", None), ("*", "family:")], [("If", None), ("*", "family:")]])
            words = [(rng.choice(FINDINGS) if word == "*" else word, mark) for word, mark in pattern]
            tokens = [(mark, word.lower()) for word, mark in words if mark is not None]
            sentences.append(Sentence(" ".join(word for word, _ in words) + ".\n", section, tokens))
    return sentences


def draw_notes(seed: int, n_patients: int = 4, n_notes: int = 5) -> pd.DataFrame:
    rng = random.Random(seed)
    rows = [(f"p{p:02}", f"{p:02}-{n}", draw_note(rng)) for p in range(n_patients) for n in range(n_notes)]
    notes = pd.DataFrame(rows, columns=["patient_id", "note_id", "sentences"])
    return notes.assign(text=["".join(sentence.text for sentence in note) for note in notes.sentences])


def choose(notes, *, assertions="ignore", sections=None, once=False, within_sentences=False):
    """Each note's runs of tokens between breaks, and how many tokens were left out for each reason."""
    seen = set()
    left_out = dict.fromkeys(["other_section", "copied", "not_affirmed"], 0)
    chosen = []
    for patient, sentences in zip(notes.patient_id, notes.sentences, strict=True):
        words = []
        for sentence in sentences:
            marked = tuple(stem if assertions == "ignore" else mark + stem for mark, stem in sentence.tokens)
            words += ["|"] * within_sentences
            if sections is not None and sentence.section not in sections:
                reasons = ["other_section"] * len(marked)
            elif once and (patient, marked) in seen:
                reasons = ["copied"] * len(marked)
            else:
                seen.add((patient, marked))
                reasons = ["not_affirmed" if assertions == "affirmed" and ":" in word else None for word in marked]
            for word, reason in zip(marked, reasons, strict=True):
                words.append("|" if reason else word)
                if reason:
                    left_out[reason] += 1
        chosen.append([run.split() for run in " ".join(words).split("|") if run.strip()])
    return chosen, {reason: n for reason, n in left_out.items() if n}
