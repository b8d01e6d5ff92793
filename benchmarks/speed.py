"""The commands beside plain Spark: each whole, from start to exit, taking turns in one run.

usage: speed.py NOTES.parquet [--rounds N] [--also SCRIPT] [--earlier CHECKOUT]... [--only PATTERN] [--compiled]
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from measuring import DIRECT_SPARK, NOTESTAT, TUNED_SPARK, measure, print_table
from speed_inputs import write_cohort, write_lists, write_study_of_rates

FROM_CSV = "`pmi`, from one gzipped CSV"


def commands_to_time(arguments: argparse.Namespace, folder: str) -> dict[str, list[str]]:
    notes = arguments.notes
    out = ["--out", f"{folder}/run", "--overwrite"]
    cohort = ["--cohort", f"{folder}/cohort.csv", "--anchor", "diabetes"]
    study = ["--terms", f"{folder}/terms.csv", "--cohort", f"{folder}/groups.csv", "--by", "group"]
    model = ["--adjust", "age,sex,insurance,note_type,score", "--author-col", "author_id", "--period", "year"]
    commands = {"direct Spark": [*DIRECT_SPARK, notes], "tuned Spark": [*TUNED_SPARK, notes]}
    if arguments.also:
        commands["the other baseline"] = [sys.executable, arguments.also, notes]
    commands |= {
        "`pmi`": [*NOTESTAT, "pmi", notes, *out],
        "`pmi --tokenizer paper`": [*NOTESTAT, "pmi", notes, *out, "--tokenizer", "paper"],
        FROM_CSV: [*NOTESTAT, "pmi", f"{folder}/notes.csv.gz", *out],
        "`pmi --copies once`": [*NOTESTAT, "pmi", notes, *out, "--copies", "once"],
        "`pmi --assertions mark`": [*NOTESTAT, "pmi", notes, *out, "--assertions", "mark"],
        "`pmi --cohort --anchor`": [*NOTESTAT, "pmi", notes, *out, *cohort],
        "`pmi --cohort --anchor --adjust`": [*NOTESTAT, "pmi", notes, *out, *cohort, "--adjust", "age,sex"],
        "`mentions`, 1,000 terms": [*NOTESTAT, "mentions", notes, *out, "--terms", f"{folder}/1000.csv"],
        "`mentions`, 100,000 terms": [*NOTESTAT, "mentions", notes, *out, "--terms", f"{folder}/100000.csv"],
        "`rates`": [*NOTESTAT, "rates", f"{folder}/all.parquet", *out, *study, *model],
        "`rates`, a tenth of the notes": [*NOTESTAT, "rates", f"{folder}/tenth.parquet", *out, *study, *model],
        "`predict`": [*NOTESTAT, "predict", notes, *out, *cohort],
        "`predict --explain`": [*NOTESTAT, "predict", notes, *out, *cohort, "--explain"],
        "`predict --cross-validate`": [*NOTESTAT, "predict", notes, *out, *cohort, "--cross-validate"],
    }
    for checkout in map(Path, arguments.earlier):
        # In a folder of its own, since an earlier release would not know this one's files.
        own_out = ["--out", f"{folder}/{checkout.name}", "--overwrite"]
        earlier = ["env", f"PYTHONPATH={checkout}/lib", *NOTESTAT]
        commands[f"`pmi` of {checkout.name}"] = [*earlier, "pmi", notes, *own_out]
        commands[f"`predict` of {checkout.name}"] = [*earlier, "predict", notes, *own_out, *cohort]
    return {name: command for name, command in commands.items() if re.search(arguments.only, name)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", help="Parquet with patient_id and text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--also", help="another baseline: a script that takes the notes as its one argument")
    parser.add_argument("--earlier", action="append", default=[], help="a checkout whose pmi and predict are timed too")
    parser.add_argument("--only", default="", help="time only the rows whose name has this regular expression")
    parser.add_argument("--compiled", action="store_true", help="use the kernels that earlier runs compiled")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        commands = commands_to_time(arguments, folder)
        write_cohort(arguments.notes, f"{folder}/cohort.csv")
        if any(name.startswith("`mentions`") for name in commands):
            write_lists(arguments.notes, folder)
        if any(name.startswith("`rates`") for name in commands):
            write_study_of_rates(arguments.notes, folder)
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
