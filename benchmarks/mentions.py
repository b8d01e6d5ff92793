"""`mentions` beside `pmi`: whole commands, from start to exit, taking turns in one run.

usage: mentions.py NOTES.parquet [--rounds N] [--only PATTERN]
"""

import argparse
import random
import re
import tempfile
from collections import Counter

import pandas as pd
import pyarrow.parquet as pq
from measuring import NOTESTAT, measure, print_table

N_COMMONEST_SKIPPED = 300  # these are mostly stop words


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", help="Parquet with patient_id and text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="time only the rows whose name has this regular expression")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        write_lists(arguments.notes, folder)
        common = [arguments.notes, "--out", f"{folder}/run", "--overwrite"]
        commands = {
            "`pmi`": [*NOTESTAT, "pmi", *common],
            "`mentions`, 1,000 terms": [*NOTESTAT, "mentions", *common, "--terms", f"{folder}/1000.csv"],
            "`mentions`, 100,000 terms": [*NOTESTAT, "mentions", *common, "--terms", f"{folder}/100000.csv"],
        }
        chosen = {name: command for name, command in commands.items() if re.search(arguments.only, name)}
        rounds = [{name: measure(name, command) for name, command in chosen.items()} for _ in range(arguments.rounds)]
    print_table(rounds)


if __name__ == "__main__":
    main()
