"""Synthetic notes in which hypertension is written in several ways, beside words that only look or are used like it."""

import numpy as np
import pandas as pd

from notestat.vectors.word_vectors import WordVectors

CARDIAC = ["chronic", "known", "treated", "stable", "history", "medication"]
SURGICAL = ["scalpel", "suture", "drape", "incision", "retractor", "gauze"]
KINDS = {
    "hypertension": "seed",
    "hypertensive": "variant",
    "hypertensoin": "misspelling",
    "HTN": "abbreviation",
    "hyperpiesia": "synonym",
    "high blood pressure": "synonym",
}
# By what is written: the words around it, and the number of notes.
_WRITTEN = {
    "hypertension": (CARDIAC, 60),
    "hypertension and hyperlipidemia": (CARDIAC, 20),
    "hypertension, also known as high blood pressure.": (CARDIAC, 1),
    "high blood pressure": (CARDIAC, 12),
    "hypertensive": (CARDIAC, 25),
    "hypertensoin": (CARDIAC, 2),
    "HTN": (CARDIAC, 38),
    "hyperpiesia": (CARDIAC, 12),
    "hypotension": (CARDIAC, 2),
    "hyperextension": (SURGICAL, 2),
    "HRT": (SURGICAL, 9),
    "htn": (SURGICAL, 4),
    "congestive heart failure": (CARDIAC, 20),
    "cardiac failure": (CARDIAC, 2),
    "heart falure": (CARDIAC, 1),
    "CHF": (CARDIAC, 8),
    "HF": (SURGICAL, 8),
    "wound": (SURGICAL, 200),
}


def notes():
    random = np.random.default_rng(0)
    texts = []
    for written, (around, n_notes) in _WRITTEN.items():
        for _ in range(n_notes):
            before, after = (" ".join(words) for words in random.choice(around, (2, 6)))
            texts.append(f"{before} with {written} and {after}")
    return pd.DataFrame({"patient_id": [f"SECRET{at % 170}" for at in range(len(texts))], "text": texts})


def vectors():
    """Two topics. hyperpiesia and hyperlipidemia are both very near to hypertension."""
    random = np.random.default_rng(0)
    cardiac, surgical = 3 * np.eye(2, 12)
    by_word = {word: cardiac + 0.4 * random.normal(size=12) for word in [*CARDIAC, "hypertension", "chf", "congestive"]}
    by_word |= {word: surgical + 0.4 * random.normal(size=12) for word in [*SURGICAL, "wound"]}
    by_word |= {
        word: by_word["hypertension"] + 0.05 * random.normal(size=12) for word in ("hyperpiesia", "hyperlipidemia")
    }
    return WordVectors(list(by_word), np.array(list(by_word.values()), np.float32))
