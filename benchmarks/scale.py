"""`pmi` on harder shapes of data, each against the paper's size, in one run.

usage: scale.py NOTES.parquet [--large NOTES.parquet]
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import NOTESTAT, PLAIN_SPARK, Cost, measure

BASE, ONE_CORE, LARGE = "the paper's size", "one core", "10 times the notes and patients"


def regrouped(notes: str, folder: str) -> dict[str, str]:
    table, random = pd.read_parquet(notes), np.random.default_rng(0)
    ids = {
        "the same notes among 100,000 patients": (random.permutation(len(table)) % 100_000).astype(str),
        "one patient who has half of the notes": table.patient_id.where(random.random(len(table)) < 0.5, "busy"),
    }
    paths = {name: f"{folder}/{place}.parquet" for place, name in enumerate(ids)}
    for name, path in paths.items():
        table.assign(patient_id=ids[name]).to_parquet(path, index=False, row_group_size=20_000)
    return paths


def run_pmi(name: str, arguments: list[str], prefix: list[str]) -> tuple[Cost, float, float]:
    """Also, from Spark's event log, the seconds from its first job on and the GB that it shuffled."""
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryDirectory() as logs:
        settings = ["enabled=true", f"dir={logs}", "compress=false", "rolling.enabled=false"]
        submit = " ".join(f"--conf spark.eventLog.{setting}" for setting in settings) + " pyspark-shell"
        cost = measure(name, [*prefix, *NOTESTAT, "pmi", *arguments, "--out", out], PYSPARK_SUBMIT_ARGS=submit)
        events = [json.loads(line) for line in next(Path(logs).glob("local-*")).read_text().splitlines()]
    first_job = min(event["Submission Time"] for event in events if event["Event"] == "SparkListenerJobStart")
    writes = [event["Task Metrics"]["Shuffle Write Metrics"] for event in events if "Task Metrics" in event]
    return cost, cost.ended - first_job / 1000, sum(write["Shuffle Bytes Written"] for write in writes) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", help="Parquet with patient_id and text")
    parser.add_argument("--large", help="likewise, with 10 times the notes and patients")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        inputs = {
            BASE: [arguments.notes],
            ONE_CORE: [arguments.notes],
            "the whole vocabulary": [arguments.notes, "--vocab-size", "0"],
            **{name: [path] for name, path in regrouped(arguments.notes, folder).items()},
            **({LARGE: [arguments.large]} if arguments.large else {}),
        }
        run_pmi("compiling", inputs[BASE], [])
        rows = {name: run_pmi(name, own, ["taskset", "-c", "0"] * (name == ONE_CORE)) for name, own in inputs.items()}

    print("| `pmi` with | seconds | times the first row | peak GB | GB shuffled |\n| --- | --- | --- | --- | --- |")
    for name, (cost, _, shuffled) in rows.items():
        ratio = cost.seconds / rows[BASE][0].seconds
        print(f"| {name} | {cost.seconds:.1f} | {ratio:.2f} | {cost.peak_gb:.1f} | {shuffled:.2f} |")
    print(f"\nPast Spark's start, all cores are {rows[ONE_CORE][1] / rows[BASE][1]:.2f} times as fast as one.")
    if arguments.large:
        plain = measure("plain Spark", [*PLAIN_SPARK, arguments.large])
        ratio = plain.seconds / rows[LARGE][0].seconds
        print(f"At 10 times the size plain Spark takes {plain.seconds:.0f} s: pmi is {ratio:.2f} times as fast.")


if __name__ == "__main__":
    main()
