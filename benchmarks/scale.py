"""`pmi` on harder shapes of data, each against the paper's size, in one run.

usage: scale.py NOTES.parquet [--large NOTES.parquet] [--also SCRIPT] [--rounds N] [--only PATTERN]
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from measuring import DIRECT_SPARK, NOTESTAT, TUNED_SPARK, Cost, measure


def with_patients(notes: str, ids: np.ndarray, path: str) -> str:
    ids, first = pa.array(ids).cast(pa.string()), 0
    with pq.ParquetWriter(path, pa.schema({"patient_id": pa.string(), "text": pa.string()})) as writer:
        for batch in pq.ParquetFile(notes).iter_batches(20_000, columns=["text"]):
            writer.write_table(pa.table([ids[first : first + len(batch)], batch["text"]], schema=writer.schema))
            first += len(batch)
    return path


def dealt_out(notes: str, n_patients: int, folder: str) -> str:
    ids = np.random.default_rng(0).permutation(pq.read_metadata(notes).num_rows) % n_patients
    return with_patients(notes, ids, f"{folder}/{n_patients}.parquet")


def half_to_one(notes: str, folder: str) -> str:
    ids = pq.read_table(notes, columns=["patient_id"])["patient_id"].to_numpy()
    ids[np.random.default_rng(0).random(len(ids)) < 0.5] = "busy"
    return with_patients(notes, ids, f"{folder}/half.parquet")


def run_pmi(name: str, arguments: list[str], prefix: Sequence[str] = ()) -> tuple[Cost, str]:
    """Also, from Spark's event log, the GB that it shuffled."""
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryDirectory() as logs:
        settings = ["enabled=true", f"dir={logs}", "compress=false", "rolling.enabled=false"]
        submit = " ".join(f"--conf spark.eventLog.{setting}" for setting in settings) + " pyspark-shell"
        cost = measure(name, [*prefix, *NOTESTAT, "pmi", *arguments, "--out", out], PYSPARK_SUBMIT_ARGS=submit)
        events = [json.loads(line) for line in next(Path(logs).glob("local-*")).read_text().splitlines()]
    writes = [event["Task Metrics"]["Shuffle Write Metrics"] for event in events if "Task Metrics" in event]
    return cost, f"{sum(write['Shuffle Bytes Written'] for write in writes) / 1e9:.2f}"


def rows_to_time(arguments: argparse.Namespace, folder: str) -> dict[str, Callable[[str], tuple[Cost, str]]]:
    """By name, a function of that name that makes the row's input and times it."""
    notes, large = arguments.notes, arguments.large
    rows = {
        "the paper's size": lambda name: run_pmi(name, [notes]),
        "one core": lambda name: run_pmi(name, [notes], ["taskset", "-c", "0"]),
        "the whole vocabulary": lambda name: run_pmi(name, [notes, "--vocab-size", "0"]),
        "the same notes among 100,000 patients": lambda name: run_pmi(name, [dealt_out(notes, 100_000, folder)]),
        "one patient who has half of the notes": lambda name: run_pmi(name, [half_to_one(notes, folder)]),
    }
    if large:
        direct = [*DIRECT_SPARK, large, "--cache-on-disk"]
        rows |= {
            "10 times the notes and patients": lambda name: run_pmi(name, [large]),
            "those notes among 1,000,000 patients": lambda name: run_pmi(name, [dealt_out(large, 10**6, folder)]),
            "10 times the notes, direct Spark": lambda name: (measure(name, direct), ""),
            "10 times the notes, tuned Spark": lambda name: (measure(name, [*TUNED_SPARK, large]), ""),
        }
    if large and arguments.also:
        other = [sys.executable, arguments.also, large]
        rows["10 times the notes, the other baseline"] = lambda name: (measure(name, other), "")
    return {name: row for name, row in rows.items() if re.search(arguments.only, name)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", help="Parquet with patient_id and text")
    parser.add_argument("--large", help="likewise, with 10 times the notes and patients")
    parser.add_argument("--also", help="another baseline for --large: a script that takes the notes as its argument")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="time only the rows whose name has this regular expression")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        rows = rows_to_time(arguments, folder)
        run_pmi("compiling", [arguments.notes])
        rounds = [{name: row(name) for name, row in rows.items()} for _ in range(arguments.rounds)]
    medians = {name: sorted(results[name] for results in rounds)[len(rounds) // 2] for name in rows}

    first = next(iter(medians.values()))[0].seconds
    print("| `pmi` with | seconds | times the first row | peak GB | GB shuffled |\n| --- | --- | --- | --- | --- |")
    for name, (cost, shuffled) in medians.items():
        print(f"| {name} | {cost.seconds:.1f} | {cost.seconds / first:.2f} | {cost.peak_gb:.1f} | {shuffled} |")


if __name__ == "__main__":
    main()
