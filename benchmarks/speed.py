"""`pmi` and `predict` beside plain Spark: whole commands, from start to exit, taking turns in one run.

usage: speed.py NOTES.parquet [--rounds N] [--also SCRIPT]
"""

import argparse
import statistics
import sys
import tempfile

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from measuring import NOTESTAT, PLAIN_SPARK, measure

BASELINE = "plain Spark"


def write_inputs(notes: str, folder: str) -> None:
    """The notes as one gzipped CSV, and a cohort in which every other patient is a case."""
    table = pq.read_table(notes)
    with pa.output_stream(f"{folder}/notes.csv.gz") as file:
        pyarrow.csv.write_csv(table, file)
    cohort = pd.DataFrame({"patient_id": table["patient_id"].unique().sort()})
    cohort.assign(label=cohort.index % 2).to_csv(f"{folder}/cohort.csv", index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", help="Parquet with patient_id and text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--also", help="another baseline: a script that takes the notes as its one argument")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        write_inputs(notes := arguments.notes, folder)
        out = ["--out", f"{folder}/run", "--overwrite"]
        cohort = ["--cohort", f"{folder}/cohort.csv", "--anchor", "diabetes"]
        commands = {
            BASELINE: [*PLAIN_SPARK, notes],
            **({"the other baseline": [sys.executable, arguments.also, notes]} if arguments.also else {}),
            "`pmi --tokenizer paper`": [*NOTESTAT, "pmi", notes, *out, "--tokenizer", "paper"],
            "`pmi`": [*NOTESTAT, "pmi", notes, *out],
            "`pmi`, from one gzipped CSV": [*NOTESTAT, "pmi", f"{folder}/notes.csv.gz", *out],
            "`pmi --cohort --anchor`": [*NOTESTAT, "pmi", notes, *out, *cohort],
            "`predict`": [*NOTESTAT, "predict", notes, *out, *cohort],
        }
        # With an empty cache the first round compiles, as after an install.
        rounds = [
            {name: measure(name, command, NUMBA_CACHE_DIR=f"{folder}/numba") for name, command in commands.items()}
            for _ in range(arguments.rounds)
        ]

    seconds = {name: [results[name].seconds for results in rounds] for name in commands}
    print("| command | seconds, median | each round | times as fast as plain Spark | peak GB |")
    print("| --- | --- | --- | --- | --- |")
    for name, each in seconds.items():
        median, peak = statistics.median(each), max(results[name].peak_gb for results in rounds)
        ratio = statistics.median(seconds[BASELINE]) / median
        print(f"| {name} | {median:.1f} | {', '.join(f'{s:.1f}' for s in each)} | {ratio:.2f} | {peak:.1f} |")


if __name__ == "__main__":
    main()
