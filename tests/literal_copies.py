"""Copies and templates a sentence at a time, for notes whose sentences are known because they were made from them."""

from collections import defaultdict

import numpy as np
import pandas as pd

# None is a stop word, and each is its own stem.
WORDS = [
    "cough",
    "fever",
    "rash",
    "gout",
    "pain",
    "no",
    "lung",
    "heart",
    "insulin",
    "warfarin",
    "abdomen",
    "lisinopril",
]


def draw_notes(seed, n_patients=8, n_notes=60, n_sentences=40):
    """Notes in the order in which they were written. Copies differ in their case, spacing, stop words and readings."""
    rng = np.random.default_rng(seed)
    pool = [tuple(rng.choice(WORDS, rng.integers(1, 14)).tolist()) for _ in range(n_sentences)]
    rows = []
    for note in range(n_notes):
        sentences = [pool[pick] for pick in rng.integers(len(pool), size=rng.integers(0, 6))]
        patient = f"p{rng.integers(n_patients)}"
        rows.append((patient, note, sentences, " ".join(_written(words, rng) for words in sentences)))
    return pd.DataFrame(rows, columns=["patient_id", "note_id", "sentences", "text"])


def _written(words, rng):
    text = rng.choice([" ", "  ", ", "]).join(["the", *words, str(rng.integers(100, 200))]) + "."
    return rng.choice([text.capitalize(), text, text.title()])


def is_long(words):
    return len("the" + "".join(words)) >= 50


def templates(notes, min_patients):
    patients = defaultdict(set)
    for note in notes.itertuples():
        for words in filter(is_long, note.sentences):
            patients[words].add(note.patient_id)
    return {words for words, sharing in patients.items() if len(sharing) >= min_patients}


def choose(notes, *, once, templates=(), within_sentences=False):
    """For each note, its `runs` of words that no window leaves, and its counts of `copied` and `template` words."""
    seen = set()
    rows = []
    for note in notes.itertuples():
        row = {"runs": [[]], "copied": 0, "template": 0}
        for words in note.sentences:
            if words in templates:
                row["template"] += len(words)
                row["runs"].append([])
            elif once and (note.patient_id, words) in seen:
                row["copied"] += len(words)
                row["runs"].append([])
            else:
                row["runs"][-1] += words
            if within_sentences:
                row["runs"].append([])
            seen.add((note.patient_id, words))
        rows.append(row | {"runs": [run for run in row["runs"] if run]})
    return pd.DataFrame(rows, index=notes.index)
