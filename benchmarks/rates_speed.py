"""`rates` beside `pmi`, and on a tenth of the notes beside all: whole commands, taking turns in one run.

The notes get 200 authors, a type and a continuous score, so that hardly two rows are alike. The cohort has three groups
and three covariates. The 100 concepts have three words each, from the commonest to those in one note of 2,000.

usage: rates_speed.py NOTES.parquet [--rounds N] [--concepts N] [--only PATTERN] [--compiled]
"""

import argparse
import re
import tempfile
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from measuring import NOTESTAT, measure
from speed import print_table

from notestat.text.stop_words import default_stop_words

N_AUTHORS = 200
TERMS_A_CONCEPT = 3
NOTES_FOR_THE_TERMS = 10_000
MIN_SHARE_OF_NOTES = 0.0005
ROW_GROUP_SIZE = 20_000


def write_notes(source: str, folder: str, rng: np.random.Generator) -> pa.Table:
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


def write_cohort(notes: pa.Table, folder: str, rng: np.random.Generator) -> None:
    cohort = pd.DataFrame({"patient_id": notes["patient_id"].unique().sort()})
    cohort["group"] = rng.choice(["A", "B", "C"], len(cohort), p=[0.5, 0.3, 0.2])
    cohort["age"] = rng.normal(60, 12, len(cohort)).round()
    cohort["sex"] = rng.choice(["female", "male"], len(cohort))
    cohort["insurance"] = rng.choice(["private", "medicare", "medicaid", "other"], len(cohort))
    cohort.to_csv(f"{folder}/cohort.csv", index=False)


def write_terms(notes: pa.Table, n_concepts: int, folder: str, rng: np.random.Generator) -> None:
    texts = notes["text"].take(rng.integers(len(notes), size=NOTES_FOR_THE_TERMS)).to_pylist()
    n_notes = Counter(word for text in texts for word in sorted(set(re.findall(r"[a-z]{4,}", text.lower()))))
    stop_words = default_stop_words("english")
    words = [
        word for word, n in n_notes.most_common() if n >= MIN_SHARE_OF_NOTES * len(texts) and word not in stop_words
    ]
    ranks = np.linspace(0, len(words) - 1, n_concepts * TERMS_A_CONCEPT).astype(int)
    concepts = [f"concept {place // TERMS_A_CONCEPT + 1}" for place in range(len(ranks))]
    pd.DataFrame({"concept": concepts, "term": np.take(words, ranks)}).to_csv(f"{folder}/terms.csv", index=False)


def commands_to_time(folder: str) -> dict[str, list[str]]:
    out = ["--out", f"{folder}/run", "--overwrite"]
    study = ["--terms", f"{folder}/terms.csv", "--cohort", f"{folder}/cohort.csv", "--by", "group"]
    model = ["--adjust", "age,sex,insurance,note_type,score", "--author-col", "author_id", "--period", "year"]
    return {
        "`pmi`": [*NOTESTAT, "pmi", f"{folder}/all.parquet", *out],
        "`rates`": [*NOTESTAT, "rates", f"{folder}/all.parquet", *out, *study, *model],
        "`rates`, a tenth of the notes": [*NOTESTAT, "rates", f"{folder}/tenth.parquet", *out, *study, *model],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", help="Parquet with patient_id and text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--concepts", type=int, default=100)
    parser.add_argument("--only", default="", help="time only the rows whose name has this regular expression")
    parser.add_argument("--compiled", action="store_true", help="use the kernels that earlier runs compiled")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        rng = np.random.default_rng(0)
        notes = write_notes(arguments.notes, folder, rng)
        write_cohort(notes, folder, rng)
        write_terms(notes, arguments.concepts, folder, rng)
        del notes
        commands = {name: line for name, line in commands_to_time(folder).items() if re.search(arguments.only, name)}
        # With an empty cache the first round compiles, as after an install.
        cache = {} if arguments.compiled else {"NUMBA_CACHE_DIR": f"{folder}/numba"}
        rounds = [
            {name: measure(name, line, **cache) for name, line in commands.items()} for _ in range(arguments.rounds)
        ]
    print_table(rounds)


if __name__ == "__main__":
    main()
