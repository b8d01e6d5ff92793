"""Which Spark does the work: the caller's, or one that we start and keep until Python exits."""

import os

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from notestat.errors import InputError
from notestat.spark.session.launch import launch


def running_session() -> SparkSession | None:
    try:
        return SparkSession.active()
    except PySparkException:
        return None


def is_provided(master: str | None) -> bool:
    """Whether there is a Spark other than a local one that we would start."""
    has_variable = any(name in os.environ for name in ("SPARK_REMOTE", "NOTESTAT_MASTER", "PYSPARK_GATEWAY_PORT"))
    return has_variable or not (master or "local").startswith("local") or running_session() is not None


def get_session(master: str | None = None, brought: SparkSession | None = None) -> SparkSession:
    if session := brought or running_session():
        if master and not master.startswith("sc://") and master != session.conf.get("spark.master", master):
            raise InputError(
                "A Spark session with another master is already running. A process can have only one, and yours is "
                "used as it is. Leave out --master, or stop that session."
            )
        return session
    remote = master or os.environ.get("SPARK_REMOTE", "")
    if remote.startswith("sc://"):
        return _connect(remote)
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has started the JVM, with the user's settings
        builder = SparkSession.builder.appName("notestat")
        return (builder.master(master) if master else builder).getOrCreate()
    return launch(master or os.environ.get("NOTESTAT_MASTER") or "local[*]")


def _connect(url: str) -> SparkSession:
    try:
        return SparkSession.builder.remote(url).getOrCreate()
    except ImportError:
        raise InputError(
            "The Spark Connect client is not installed. An sc:// master needs it. "
            "Install it with: pip install 'pyspark[connect]'"
        ) from None
