"""A small job, before any note is read, that asks the workers whether they can do the work."""

import json
import os
import re
import uuid
from importlib.metadata import version

import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JError
from pyarrow import fs
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from notestat.errors import RunError
from notestat.spark.transfer import parquet
from notestat.store.location import Location
from notestat.store.work_folder import remove_stage

_PACKAGES = {
    "notestat": "notestat",
    "PyStemmer": "Stemmer",
    **{name: name for name in ("numba", "numpy", "pandas", "pyarrow", "regex", "scipy", "striprtf")},
}
_DECIDE_THE_TOKENS = ("notestat", "PyStemmer")
_PROBE = pa.table({"probe": [1]})
_INSTALL = (
    "Install notestat on every worker and point PYSPARK_PYTHON at that Python, or ship the archive from "
    "`make environment` with --archives."
)


def is_on_this_machine(spark: SparkSession) -> bool:
    """Whether the workers are this Python's. Spark Connect's never are, whatever its server's master."""
    is_connect = "connect" in type(spark).__module__
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    return (
        not is_connect
        and not is_submitted
        and bool(re.fullmatch(r"local(\[.*\])?", spark.conf.get("spark.master") or ""))
    )


def check_workers(spark: SparkSession, work: Location) -> None:
    """It reaches the workers that are up now, and not those that join later."""
    probe = work / f"probe-{uuid.uuid4().hex[:16]}"
    try:
        with (probe / "rows.parquet").create() as file:
            pq.write_table(_PROBE, file)
        is_local = isinstance(work.filesystem, fs.LocalFileSystem)
        answers = _ask(spark, probe.path if is_local else None)
        for answer in answers:
            _check_packages(answer)
        blind = [f"The worker on {answer['host']}" for answer in answers if not answer["can_write"]]
        if blind or not (is_local or _can_read(spark, probe)):
            raise RunError(
                f"{(blind or ['Spark'])[0]} cannot see the work folder {work}, or cannot write to it. Stages pass "
                "through it. Put --work-dir, or else --out, on a file system that the driver and all workers share."
            )
    finally:
        remove_stage(probe)


def _ask(spark: SparkSession, folder: str | None) -> list[dict[str, object]]:
    packages = dict(_PACKAGES)

    # Nested, so that it travels whole, and uses nothing that a worker might lack.
    def answer(_: int) -> str:
        import socket
        import sys
        from importlib import metadata, util

        def found(name: str) -> str | None:
            installed = next(iter(metadata.distributions(name=name)), None)
            return (installed.version if installed else "") if util.find_spec(packages[name]) else None

        can_write = folder is None or os.access(folder, os.W_OK)
        about = {"host": socket.gethostname(), "python": sys.executable, "can_write": can_write}
        return json.dumps(about | {"versions": {name: found(name) for name in packages}})

    try:
        ask = F.udf(answer, "string", useArrow=False)
        return [json.loads(row[0]) for row in sorted(set(spark.range(256).select(ask("id")).collect()))]
    except (PySparkException, Py4JError) as error:
        if found := re.search(r"No module named '?([\w.]+)|Cannot run program \"([^\"]+)\"", str(error)):
            raise RunError(f"A worker lacks {found[1] or found[2]}. It cannot do its part. {_INSTALL}") from None
        raise


def _check_packages(answer: dict[str, object]) -> None:
    versions, who = answer["versions"], f"The worker on {answer['host']} runs {answer['python']}"
    assert isinstance(versions, dict)
    if missing := [name for name, found in versions.items() if found is None]:
        raise RunError(f"{who}, which lacks {', '.join(missing)}. It cannot do its part. {_INSTALL}")
    for name in _DECIDE_THE_TOKENS:
        if versions[name] not in ("", version(name)):
            raise RunError(
                f"{who} with {name} {versions[name]}, and the driver has {version(name)}. They could read one note "
                f"as different words. {_INSTALL}"
            )


def _can_read(spark: SparkSession, probe: Location) -> bool:
    try:
        return parquet.read(spark, probe, _PROBE.schema).count() == 1
    except (PySparkException, Py4JError):
        return False
