"""`pmi`, `mentions` and `predict` beside plain Spark: whole commands, from start to exit, taking turns in one run.

usage: speed.py NOTES.parquet [--rounds N] [--also SCRIPT] [--earlier CHECKOUT] [--only PATTERN] [--compiled]
"""

import argparse
import re
import sys
import tempfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from measuring import DIRECT_SPARK, NOTESTAT, TUNED_SPARK, measure, print_table

WITH_COHORT = "`pmi --cohort --anchor`"
MENTIONS = "`mentions`, 1,000 terms"
FROM_CSV = "`pmi`, from one gzipped CSV"


def write_cohort(notes: str, path: str) -> None:
    """Every other patient is a case, and cases are five years older."""
    cohort = pd.DataFrame({"patient_id": pq.read_table(notes, columns=["patient_id"])["patient_id"].unique().sort()})
    random = np.random.default_rng(0)
    cohort["label"] = cohort.index % 2
    cohort["age"] = random.normal(60 + 5 * cohort.label, 10).round()
    cohort["sex"] = random.choice(["female", "male"], len(cohort))
    cohort.to_csv(path, index=False)


def commands_to_time(arguments: argparse.Namespace, folder: str) -> dict[str, list[str]]:
    notes = arguments.notes
    out = ["--out", f"{folder}/run", "--overwrite"]
    cohort = ["--cohort", f"{folder}/cohort.csv", "--anchor", "diabetes"]
    commands = {"direct Spark": [*DIRECT_SPARK, notes], "tuned Spark": [*TUNED_SPARK, notes]}
    if arguments.also:
        commands["the other baseline"] = [sys.executable, arguments.also, notes]
    commands |= {
        "`pmi`": [*NOTESTAT, "pmi", notes, *out],
        "`pmi --tokenizer paper`": [*NOTESTAT, "pmi", notes, *out, "--tokenizer", "paper"],
        FROM_CSV: [*NOTESTAT, "pmi", f"{folder}/notes.csv.gz", *out],
        "`pmi --copies once`": [*NOTESTAT, "pmi", notes, *out, "--copies", "once"],
        "`pmi --assertions mark`": [*NOTESTAT, "pmi", notes, *out, "--assertions", "mark"],
        WITH_COHORT: [*NOTESTAT, "pmi", notes, *out, *cohort],
        "`pmi --cohort --anchor --adjust`": [*NOTESTAT, "pmi", notes, *out, *cohort, "--adjust", "age,sex"],
        MENTIONS: [*NOTESTAT, "mentions", notes, *out, "--terms", f"{folder}/1000.csv"],
        "`predict`": [*NOTESTAT, "predict", notes, *out, *cohort],
    }
    if arguments.earlier:
        for name in ("`pmi`", WITH_COHORT, "`predict`"):
            commands[f"{name}, earlier"] = ["env", f"PYTHONPATH={arguments.earlier}/lib", *commands[name]]
    return {name: command for name, command in commands.items() if re.search(arguments.only, name)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", help="Parquet with patient_id and text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--also", help="another baseline: a script that takes the notes as its one argument")
    parser.add_argument("--earlier", help="a checkout of an earlier notestat, whose pmi and predict are timed too")
    parser.add_argument("--only", default="", help="time only the rows whose name has this regular expression")
    parser.add_argument("--compiled", action="store_true", help="use the kernels that earlier runs compiled")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        commands = commands_to_time(arguments, folder)
        write_cohort(arguments.notes, f"{folder}/cohort.csv")
        if MENTIONS in commands:
            write_lists(arguments.notes, folder)
        if FROM_CSV in commands:
            with pa.output_stream(f"{folder}/notes.csv.gz") as file:
                pyarrow.csv.write_csv(pq.read_table(arguments.notes), file)
        # With an empty cache the first round compiles, as after an install.
        cache = {} if arguments.compiled else {"NUMBA_CACHE_DIR": f"{folder}/numba"}
        rounds = [
            {name: measure(name, command, **cache) for name, command in commands.items()}
            for _ in range(arguments.rounds)
        ]
    print_table(rounds)


if __name__ == "__main__":
    main()
