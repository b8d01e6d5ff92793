"""The labelled sets for assertions and sections, each in a half for development and a half that is held out."""

import hashlib
from pathlib import Path

import pandas as pd

FLAGS = ["negated", "uncertain", "hypothetical", "historical", "family"]
NOT_AFFIRMED = ["negated", "uncertain", "hypothetical", "family"]
HALVES = ["development", "held-out"]


def half_of(document_id: str) -> str:
    """The half of a report or note. Both sets from MTSamples use it, so a note is in the same half of each."""
    return HALVES[hashlib.sha256(document_id.encode()).digest()[0] % 2]


def read_half(path: Path, id_column: str, half: str) -> pd.DataFrame:
    table = pd.read_csv(path, dtype={id_column: str}, keep_default_na=False)
    return table[table[id_column].map(half_of) == half].reset_index(drop=True)
