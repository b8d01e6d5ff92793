"""A small job, before any note is read, that asks the workers whether they can do the work."""

import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from notestat.errors import RunError
from notestat.spark.connectors import missing_connector
from notestat.spark.session.current import is_submitted
from notestat.spark.transfer import parquet
from notestat.spark.transfer.batches import map_batches
from notestat.store.location import Location
from notestat.store.work_folder import remove_stage
from notestat.text import stemming
from notestat.versions import VERSION

_NEEDED = ("notestat", "numba", "numpy", "pandas", "pyarrow", "regex", "scipy", "striprtf")
_MODULE_OF_PACKAGE = {"PyStemmer": "Stemmer", **{name: name for name in ("snowballstemmer", *_NEEDED)}}
_PROBE = pa.table({"probe": [1]})
_INSTALL = (
    "Install notestat on every worker and point PYSPARK_PYTHON at that Python, or ship the archive from "
    "`make environment` with --archives."
)


@dataclass(frozen=True)
class _Worker:
    host: str
    python: str
    can_write: bool
    versions: dict[str, str | None]  # None for a package that is missing, and "" for one with no known version


def is_on_this_machine(spark: SparkSession) -> bool:
    """Whether the workers are this Python's. Spark Connect's never are, whatever its server's master."""
    is_connect = "connect" in type(spark).__module__
    if is_connect or is_submitted():
        return False
    master = spark.conf.get("spark.master") or ""
    return bool(re.fullmatch(r"local(\[.*\])?", master))


def check_workers(spark: SparkSession, work: Location) -> None:
    """Refuse workers that lack a package or cannot reach `work`. Those that join later are not asked."""
    with _probe_in(work) as probe:
        for worker in _ask_workers(spark, probe.path if work.is_local else None):
            _check_packages(worker)
            if not worker.can_write:
                raise _cannot_see(f"The worker on {worker.host}", work)
    # Spark 3.5 starts on Java 21, and fails only once it moves Arrow batches.
    map_batches(spark.range(1, numPartitions=1).toDF("probe"), lambda rows: [rows], _PROBE.schema).collect()


def check_store(spark: SparkSession, work: Location) -> None:
    """Refuse an object store or HDFS folder that Spark cannot read, before any note is copied there."""
    with _probe_in(work) as probe:
        try:
            n_rows = parquet.read(spark, probe, _PROBE.schema).count()
        except (PySparkException, Py4JError) as error:
            raise missing_connector(str(error)) or _cannot_see("Spark", work) from None
    if n_rows != len(_PROBE):
        raise _cannot_see("Spark", work)


@contextmanager
def _probe_in(work: Location) -> Iterator[Location]:
    probe = work / f"probe-{uuid.uuid4().hex[:16]}"
    try:
        with (probe / "rows.parquet").create() as file:
            pq.write_table(_PROBE, file)
        yield probe
    finally:
        remove_stage(probe)


def _ask_workers(spark: SparkSession, folder: str | None) -> list[_Worker]:
    """What each distinct worker says of itself, and of `folder` if there is one."""
    module_of_package = dict(_MODULE_OF_PACKAGE)

    # Nested, so that it travels whole, and uses nothing that a worker might lack.
    def describe_worker(_: int) -> str:
        import socket
        import sys
        from importlib import metadata, util

        def version_of(package: str) -> str | None:
            if not util.find_spec(module_of_package[package]):
                return None
            installed = next(iter(metadata.distributions(name=package)), None)
            return installed.version if installed else ""

        worker = {
            "host": socket.gethostname(),
            "python": sys.executable,
            "can_write": folder is None or os.access(folder, os.W_OK),
            "versions": {package: version_of(package) for package in module_of_package},
        }
        return json.dumps(worker)

    try:
        ask = F.udf(describe_worker, "string", useArrow=False)
        answers = {row[0] for row in spark.range(256).select(ask("id")).collect()}
    except (PySparkException, Py4JError) as error:
        missing = re.search(r"No module named '?([\w.]+)|Cannot run program \"([^\"]+)\"", str(error))
        if not missing:
            raise
        raise RunError(f"A worker lacks {missing[1] or missing[2]}. It cannot do its part. {_INSTALL}") from None
    return [_Worker(**json.loads(answer)) for answer in sorted(answers)]


def _check_packages(worker: _Worker) -> None:
    who = f"The worker on {worker.host} runs {worker.python}"
    missing = [package for package in _NEEDED if worker.versions[package] is None]
    if missing:
        raise RunError(f"{who}, which lacks {', '.join(missing)}. It cannot do its part. {_INSTALL}")
    if stemming.usable_package(worker.versions) is None:
        raise RunError(f"{who}, which has {stemming.NO_STEMMER}")
    on_worker = worker.versions["notestat"]
    if on_worker and on_worker != VERSION:
        raise RunError(
            f"{who} with notestat {on_worker}, and the driver has {VERSION}. They could read one note as different "
            f"words. {_INSTALL}"
        )


def _cannot_see(who: str, work: Location) -> RunError:
    return RunError(
        f"{who} cannot see the work folder {work}, or cannot write to it. Stages pass through it. "
        "Put --work-dir, or else --out, on a file system that the driver and all workers share."
    )
