"""`pmi` on harder shapes of data, each against the paper's size, in one run.

usage: scale.py NOTES.parquet [--large NOTES.parquet] [--also SCRIPT]
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from measuring import NOTESTAT, PLAIN_SPARK, Cost, measure

BASE, ONE_CORE, LARGE = "the paper's size", "one core", "10 times the notes and patients"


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


def run_pmi(name: str, arguments: list[str], prefix: Sequence[str] = ()) -> tuple[Cost, float, float]:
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
    parser.add_argument("--also", help="another baseline for --large: a script that takes the notes as its argument")
    arguments = parser.parse_args()
    notes, large = arguments.notes, arguments.large

    with tempfile.TemporaryDirectory() as folder:
        inputs = {
            "the whole vocabulary": [notes, "--vocab-size", "0"],
            "the same notes among 100,000 patients": [dealt_out(notes, 100_000, folder)],
            "one patient who has half of the notes": [half_to_one(notes, folder)],
        }
        if large:
            inputs[LARGE] = [large]
            inputs["10 times the notes among 1,000,000 patients"] = [dealt_out(large, 1_000_000, folder)]
        run_pmi("compiling", [notes])
        # Every ratio rests on these two, so each is the middle one of three.
        prefixes = {BASE: [], ONE_CORE: ["taskset", "-c", "0"]}
        rounds = [{name: run_pmi(name, [notes], prefix) for name, prefix in prefixes.items()} for _ in range(3)]
        rows = {name: sorted(results[name] for results in rounds)[1] for name in prefixes}
        rows |= {name: run_pmi(name, own) for name, own in inputs.items()}

    print("| `pmi` with | seconds | times the first row | peak GB | GB shuffled |\n| --- | --- | --- | --- | --- |")
    for name, (cost, _, shuffled) in rows.items():
        ratio = cost.seconds / rows[BASE][0].seconds
        print(f"| {name} | {cost.seconds:.1f} | {ratio:.2f} | {cost.peak_gb:.1f} | {shuffled:.2f} |")
    print(f"\nPast Spark's start, all cores are {rows[ONE_CORE][1] / rows[BASE][1]:.2f} times as fast as one.")
    if not large:
        return
    baselines = {"plain Spark": PLAIN_SPARK}
    if arguments.also:
        baselines["the other baseline"] = [sys.executable, arguments.also]
    for name, command in baselines.items():
        seconds = measure(name, [*command, large]).seconds
        ratio = seconds / rows[LARGE][0].seconds
        print(f"At 10 times the size {name} takes {seconds:.0f} s: pmi is {ratio:.2f} times as fast.")


if __name__ == "__main__":
    main()
