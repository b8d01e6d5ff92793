"""The cohorts, term lists and further columns that speed.py adds to a corpus."""

import random
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.text.stop_words import default_stop_words

N_COMMONEST_SKIPPED = 300  # these are mostly stop words
N_CONCEPTS = 100
N_AUTHORS = 200
TERMS_A_CONCEPT = 3
NOTES_FOR_THE_TERMS = 10_000
MIN_SHARE_OF_NOTES = 0.0005
ROW_GROUP_SIZE = 20_000


def write_cohort(notes: str, path: str) -> None:
    """Every other patient is a case, and cases are five years older."""
    cohort = pd.DataFrame({"patient_id": pq.read_table(notes, columns=["patient_id"])["patient_id"].unique().sort()})
    random = np.random.default_rng(0)
    cohort["label"] = cohort.index % 2
    cohort["age"] = random.normal(60 + 5 * cohort.label, 10).round()
    cohort["sex"] = random.choice(["female", "male"], len(cohort))
    cohort.to_csv(path, index=False)


def write_lists(notes: str, folder: str) -> None:
    """Lists that are made of the notes' own words and phrases, so that nearly every term has mentions."""
    texts = next(pq.ParquetFile(notes).iter_batches(10_000, columns=["text"]))["text"].to_pylist()
    words = re.findall("[a-z]+", " ".join(texts).lower())
    ranked = [word for word, _ in Counter(words).most_common()][N_COMMONEST_SKIPPED:]
    draw = random.Random(0)

    frequent = ranked[:5000]
    terms = draw.sample(frequent, min(1000, len(frequent)))
    concepts = [f"concept {place // 10}" for place in range(len(terms))]
    pd.DataFrame({"concept": concepts, "term": terms}).to_csv(f"{folder}/1000.csv", index=False)

    # A vocabulary such as SNOMED's is mostly long phrases that no note has.
    phrases = [" ".join(draw.sample(ranked, draw.randint(2, 5))) for _ in range(100_000 - len(terms))]
    pd.DataFrame({"term": terms + phrases}).to_csv(f"{folder}/100000.csv", index=False)


def write_study_of_rates(source: str, folder: str) -> None:
    """The notes get 200 authors, a type and a continuous score, so that hardly two rows are alike.

    The cohort has three groups and three covariates. The concepts' words go from the commonest to the rare.
    """
    rng = np.random.default_rng(0)
    notes = _write_signed_notes(source, folder, rng)
    _write_groups(notes, folder, rng)
    _write_concepts(notes, folder, rng)


def _write_signed_notes(source: str, folder: str, rng: np.random.Generator) -> pa.Table:
    notes = pq.read_table(source, columns=["patient_id", "text"])
    n_notes = len(notes)
    columns = {
        "note_id": pa.array(np.arange(n_notes)).cast(pa.string()),
        "date": pa.array(np.datetime64("2019-01-01") + rng.integers(5 * 365, size=n_notes)),
        "author_id": pa.array(rng.integers(N_AUTHORS, size=n_notes)).cast(pa.string()),
        "note_type": pa.array(rng.choice(["progress", "nursing", "consult", "discharge", "telephone"], n_notes)),
        "score": pa.array(rng.normal(size=n_notes)),
    }
    for name, column in columns.items():
        notes = notes.append_column(name, column)
    pq.write_table(notes, f"{folder}/all.parquet", row_group_size=ROW_GROUP_SIZE)
    pq.write_table(
        notes.take(np.arange(0, n_notes, 10)), f"{folder}/tenth.parquet", row_group_size=ROW_GROUP_SIZE // 10
    )
    return notes


def _write_groups(notes: pa.Table, folder: str, rng: np.random.Generator) -> None:
    cohort = pd.DataFrame({"patient_id": notes["patient_id"].unique().sort()})
    cohort["group"] = rng.choice(["A", "B", "C"], len(cohort), p=[0.5, 0.3, 0.2])
    cohort["age"] = rng.normal(60, 12, len(cohort)).round()
    cohort["sex"] = rng.choice(["female", "male"], len(cohort))
    cohort["insurance"] = rng.choice(["private", "medicare", "medicaid", "other"], len(cohort))
    cohort.to_csv(f"{folder}/groups.csv", index=False)


def _write_concepts(notes: pa.Table, folder: str, rng: np.random.Generator) -> None:
    texts = notes["text"].take(rng.integers(len(notes), size=NOTES_FOR_THE_TERMS)).to_pylist()
    n_notes = Counter(word for text in texts for word in sorted(set(re.findall(r"[a-z]{4,}", text.lower()))))
    stop_words = default_stop_words("english")
    words = [
        word for word, n in n_notes.most_common() if n >= MIN_SHARE_OF_NOTES * len(texts) and word not in stop_words
    ]
    ranks = np.linspace(0, len(words) - 1, N_CONCEPTS * TERMS_A_CONCEPT).astype(int)
    concepts = [f"concept {place // TERMS_A_CONCEPT + 1}" for place in range(len(ranks))]
    pd.DataFrame({"concept": concepts, "term": np.take(words, ranks)}).to_csv(f"{folder}/terms.csv", index=False)
