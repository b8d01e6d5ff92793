"""Synthetic texts with a rule planted in them."""

import numpy as np
import pandas as pd

from notestat.commands.embed.command import EmbedResult
from notestat.pipeline.vectors import write_vector_set
from notestat.runs.run import start_run
from notestat.runs.settings import RunOptions

SIGNS = {"E11": "metformin", "I10": "lisinopril", "J45": "albuterol"}
FILLERS = [
    first + second for first in ("ba", "ko", "mu", "ri", "zo") for second in ("lan", "pek", "tus", "vim", "dor", "nax")
]


def coded_notes(n_patients=150, seed=0):
    """Two notes a patient. A note has a code exactly where it has that code's sign."""
    random, rows = np.random.default_rng(seed), []
    for number in range(2 * n_patients):
        codes = list(random.choice(list(SIGNS), random.integers(1, 3), replace=False))
        words = random.permutation([*random.choice(FILLERS, random.integers(4, 14)), *map(SIGNS.get, codes)])
        rows.append((f"SECRET{number // 2}", f"n{number}", " ".join(words), ";".join(f"{code}.9" for code in codes)))
    return pd.DataFrame(rows, columns=["patient_id", "note_id", "text", "codes"])


def scored_pairs(n_pairs, seed):
    """A pair's score is how many of their five words the sentences share."""
    random, rows = np.random.default_rng(seed), []
    for score in random.integers(6, size=n_pairs):
        words = random.permutation(FILLERS)
        rows.append((" ".join(words[:5]), " ".join(random.permutation(words[5 - score : 10 - score])), float(score)))
    return pd.DataFrame(rows, columns=["sentence_1", "sentence_2", "score"])


def write_vectors(path):
    words = [*FILLERS, *SIGNS.values()]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(len(words), 16)), words)
    table.to_csv(path, sep=" ", header=False)
    return path


def write_run(folder, vectors):
    """A folder with `vectors`, as `embed` would leave them."""
    reading = {"tokenizer": "clinical", "stem": False, "language": "english", "default_stop_words": True}
    recipe = {"method": "fasttext", "window": 3, "center": False}
    with start_run(RunOptions(out=folder, quiet=True), EmbedResult) as run:
        about = {"hyperparameters": recipe, "tokenizer": reading, "source_digest": None, "warnings": []}
        run.finish(EmbedResult, run.base_record("embed") | {"vectors": write_vector_set(run, vectors, **about)})
    return folder
