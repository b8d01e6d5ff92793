"""`notestat pmi` beside plain Spark: whole commands, from start to exit, taking turns in one run.

usage: speed.py NOTES.parquet [--rounds N] [--also SCRIPT]
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

BASELINE = "plain Spark"


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak of all the processes' resident memory together, in GB."""
    start, peak = time.perf_counter(), 0
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, stdout=output, stderr=output, env=environment)
        family = []
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired):  # a worker may exit meanwhile
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(0.25)
        seconds = time.perf_counter() - start
        psutil.wait_procs(family, timeout=30)  # the JVM outlives Python for a moment
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read()}")
    return seconds, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", help="Parquet with patient_id and text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--also", help="another baseline: a script that takes the notes as its one argument")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as out:
        os.environ["NUMBA_CACHE_DIR"] = f"{out}/numba"  # so that the first round compiles, as after an install
        pmi = [sys.executable, "-m", "notestat", "pmi", arguments.notes, "--out", out, "--overwrite"]
        commands = {
            BASELINE: [sys.executable, str(Path(__file__).with_name("plain_spark.py")), arguments.notes],
            "pmi --tokenizer paper": [*pmi, "--tokenizer", "paper"],
            "pmi": pmi,
        }
        if arguments.also:
            commands["the other baseline"] = [sys.executable, arguments.also, arguments.notes]
        rounds = [{name: measure(command) for name, command in commands.items()} for _ in range(arguments.rounds)]

    seconds = {name: [results[name][0] for results in rounds] for name in commands}
    print("| command | seconds, median | each round | times as fast as plain Spark | peak GB |")
    print("| --- | --- | --- | --- | --- |")
    for name, each in seconds.items():
        median, peak = statistics.median(each), max(results[name][1] for results in rounds)
        ratio = statistics.median(seconds[BASELINE]) / median
        print(f"| {name} | {median:.1f} | {', '.join(f'{s:.1f}' for s in each)} | {ratio:.2f} | {peak:.1f} |")


if __name__ == "__main__":
    main()
