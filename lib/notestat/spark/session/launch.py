"""Starting a Spark of our own: quiet, sized to the machine, and on loopback unless it joins a cluster."""

import os
import re
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from notestat.errors import InputError, RunError
from notestat.spark.session.class_archive import ClassArchive
from notestat.spark.session.java import find_java

ALL_CORES = "local[*]"

_LOOPBACK = "127.0.0.1"
_ON_LOOPBACK = {"spark.driver.bindAddress": _LOOPBACK, "spark.driver.host": _LOOPBACK, "spark.ui.enabled": "false"}
# Spark's log can quote a note. On a standalone cluster an executor starts before --files arrive, so it is given no
# file: log4j then takes neither the cluster's settings nor Spark's defaults, and this level.
EXECUTORS_LOG_OFF = "-Dlog4j2.configurationFile=none -Dlog4j2.level=OFF -Dlog4j2.statusLoggerLevel=OFF"
_JAVA_OPTIONS = [
    # A batch job: the whole heap from the start, and no pauses to grow it.
    "-XX:+UseParallelGC -XX:MetaspaceSize=256m -XX:InitialRAMPercentage=100 -XX:+UseTransparentHugePages",
    # Spark loads thousands of classes as it starts. They are its own, and need no verifying.
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote",
]
# The JVM only moves data. Its optimising compiler would take more time from the cores than it gives back.
QUICK_COMPILER = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:NewRatio=3 -XX:-UseAdaptiveSizePolicy"
# Otherwise glibc hands each batch's memory back to the system, and the next batch has to fault it in again.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(256 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}
# Spark draws "[Stage 3:====>    (5 + 2) / 8]": tasks done, running and in all.
_LAST_PROGRESS_BAR = re.compile(r"\r\[Stage \d+:[=> ]*\((?P<done>\d+) \+ \d+\) / (?P<total>\d+)\][^\r]*\r?$")


def launch(master: str) -> SparkSession:
    """A new session on `master`. Its JVM's output goes to a temporary file."""
    java = find_java()
    os.environ["JAVA_HOME"] = str(java.home)
    archive = ClassArchive(java)
    writes_archive = ""
    settings = quiet_settings()
    if master.startswith("local"):
        os.environ["SPARK_LOCAL_IP"] = _LOOPBACK
        os.environ.update(_KEEP_FREED_MEMORY | os.environ)  # pyspark gives the JVM no environment but ours
        os.environ["PYSPARK_PYTHON"] = sys.executable  # the workers need this environment's packages
        writes_archive = "" if SparkContext._gateway else archive.option_to_write()  # a JVM outlives its session
        settings |= local_settings(archive.option_to_read() or writes_archive)
    elif urlsplit(master).hostname in (_LOOPBACK, "localhost"):  # a cluster on this machine needs no outer address
        settings |= _ON_LOOPBACK
    conf = SparkConf().setAppName("notestat").setMaster(master).setAll(list(settings.items()))
    try:
        output = {"stdout": _jvm_output(), "stderr": _jvm_output()}
        gateway = SparkContext._gateway or launch_gateway(conf, output)  # type: ignore[no-untyped-call]
        SparkContext(conf=conf, gateway=gateway)
        spark = SparkSession.builder.getOrCreate()
    except (PySparkException, Py4JError) as error:
        raise _why_not_started(error) from None
    if writes_archive:
        archive.keep_at_exit(gateway.proc)
    return spark


def quiet_settings() -> dict[str, str]:
    """The settings that turn Spark's log off."""
    log_settings = Path(__file__).with_name("quiet.properties").as_uri()
    return {
        "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={log_settings}",
        "spark.executor.defaultJavaOptions": EXECUTORS_LOG_OFF,
        "spark.ui.showConsoleProgress": "true",  # into the captured output, where task_progress finds it
    }


def local_settings(java_option: str = "") -> dict[str, str]:
    """The settings of a Spark on this machine alone."""
    n_cores = count_cores()
    memory_mb = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 20
    # The JVM only moves data, so most of the memory is left to the Python workers.
    heap_mb = max(1024, min(1024 + 512 * n_cores, memory_mb // 3))
    return {
        **_ON_LOOPBACK,
        "spark.driver.memory": f"{heap_mb}m",
        "spark.driver.extraJavaOptions": " ".join([*_JAVA_OPTIONS, QUICK_COMPILER, java_option]),
        "spark.shuffle.checksum.enabled": "false",  # they only explain a corrupt transfer between machines
        "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",  # no stage is run twice here
        "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
        "spark.shuffle.sort.bypassMergeThreshold": "0",  # or each task's output is written twice
        "spark.sql.artifact.isolation.enabled": "false",  # or compiling a query asks for each class by a message
        "spark.sql.parquet.columnarReaderBatchSize": "256",  # so many notes stay in the processor's cache
        "spark.shuffle.compress": "false",  # most is narrow integers, and none crosses a network
        "spark.sql.execution.arrow.maxBytesPerBatch": "16m",  # larger buffers are mapped anew for every task
        "spark.buffer.size": str(1 << 20),  # between the JVM and a worker, for batches of megabytes
        "spark.python.daemon.module": "notestat.spark.session.daemon",
        "spark.executorEnv.JE_ARROW_MALLOC_CONF": "background_thread:false",  # that module imports Arrow, then forks
        # The default, 128 MB, cuts a few hundred thousand notes into too few tasks to keep the cores even.
        "spark.sql.files.maxPartitionBytes": "32m",
        "spark.sql.shuffle.partitions": str(max(64, 8 * n_cores)),
        "spark.sql.adaptive.advisoryPartitionSizeInBytes": "32m",
    }


def count_cores() -> int:
    """How many of this machine's cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def task_progress() -> str:
    """How far the running Spark stage is, if we started the Spark. The DataFrame API has no call for it."""
    bar = _LAST_PROGRESS_BAR.search(_latest_output(500))
    return f"{bar['done']} of {bar['total']} tasks" if bar else ""


@cache
def _jvm_output() -> IO[bytes]:
    return tempfile.TemporaryFile()


def _latest_output(n_bytes: int) -> str:
    file = _jvm_output().fileno()
    start = max(0, os.fstat(file).st_size - n_bytes)
    return os.pread(file, n_bytes, start).decode(errors="replace")


def _why_not_started(error: Exception) -> Exception:
    # No note has been read yet, so the JVM's own words are safe to show.
    output = _latest_output(4000).strip() or str(error)
    if re.search("Could not parse Master URL|Master must either be", f"{output} {error}"):
        return InputError(
            "Spark does not know this --master. It takes local[N], spark://HOST:PORT, yarn, k8s://... or sc://HOST. "
            "Give one of those, or leave it out to run on this machine."
        )
    reason = "\n".join(str(error).splitlines()[:2])
    return RunError(f"Spark did not start: {reason}\nJava's last output:\n{output}")
