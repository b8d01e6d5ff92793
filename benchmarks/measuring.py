"""Timing a whole command, and the memory of all its processes."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

NOTESTAT = [sys.executable, "-m", "notestat"]
DIRECT_SPARK = [sys.executable, str(Path(__file__).with_name("direct_spark.py"))]
TUNED_SPARK = [sys.executable, str(Path(__file__).with_name("tuned_spark.py"))]


class Cost(NamedTuple):
    seconds: float
    peak_gb: float  # resident, of all the processes together
    ended: float  # by the clock


def measure(name: str, command: list[str], **variables: str) -> Cost:
    start, peak = time.perf_counter(), 0
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"} | variables
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, stdout=output, stderr=output, env=environment)
        family = []
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired):  # a worker may exit meanwhile
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(0.25)
        cost = Cost(time.perf_counter() - start, peak / 1e9, time.time())
        psutil.wait_procs(family, timeout=30)  # the JVM can outlive Python for a moment
        output.seek(0)
        printed = output.read()
    if process.returncode:
        sys.exit(f"{command} failed:\n{printed}")
    steps = "; ".join(line.replace(": done in", "") for line in printed.splitlines() if ": done in" in line)
    print(f"{name}: {cost.seconds:.1f} s, {cost.peak_gb:.1f} GB. {steps}", file=sys.stderr, flush=True)
    return cost


def print_table(rounds: list[dict[str, Cost]]) -> None:
    seconds = {name: [costs[name].seconds for costs in rounds] for name in rounds[0]}
    first = statistics.median(next(iter(seconds.values())))
    print("| command | seconds, median | each round | times the first row | peak GB |")
    print("| --- | --- | --- | --- | --- |")
    for name, each in seconds.items():
        median = statistics.median(each)
        listed = ", ".join(f"{time:.1f}" for time in each)
        peak = max(costs[name].peak_gb for costs in rounds)
        print(f"| {name} | {median:.1f} | {listed} | {median / first:.2f} | {peak:.1f} |")
