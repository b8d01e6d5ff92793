"""Which Spark does the work: the caller's, or one that we start and keep until Python exits."""

import os

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from notestat.errors import InputError
from notestat.spark.session.early import is_starting_early, start_workers, wait_for_early_start
from notestat.spark.session.launch import ALL_CORES, launch

_VARIABLES_THAT_NAME_A_SPARK = ("SPARK_REMOTE", "NOTESTAT_MASTER", "PYSPARK_GATEWAY_PORT")
_CONNECT_SCHEME = "sc://"


def running_session() -> SparkSession | None:
    """This process's session, if it has one."""
    if is_starting_early():
        return None
    try:
        return SparkSession.active()
    except PySparkException:
        return None


def is_provided(master: str | None) -> bool:
    """Whether there is a Spark other than a local one that we would start."""
    has_variable = any(name in os.environ for name in _VARIABLES_THAT_NAME_A_SPARK)
    is_cluster = bool(master and not master.startswith("local"))
    return has_variable or is_cluster or running_session() is not None


def get_session(master: str | None = None, brought: SparkSession | None = None) -> SparkSession:
    """The session that the caller `brought` or has running, or else a new one on `master`."""
    started_early = is_starting_early()
    wait_for_early_start()
    session = brought or running_session()
    if session:
        _check_same_master(session, master)
        if started_early:
            start_workers(session)
        return session
    remote = master or os.environ.get("SPARK_REMOTE", "")
    if remote.startswith(_CONNECT_SCHEME):
        return _connect(remote)
    if is_submitted():
        builder = SparkSession.builder.appName("notestat")
        if master:
            builder = builder.master(master)
        return builder.getOrCreate()
    return launch(master or os.environ.get("NOTESTAT_MASTER") or ALL_CORES)


def is_submitted() -> bool:
    """Whether spark-submit has started the JVM, with the user's settings."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _check_same_master(session: SparkSession, master: str | None) -> None:
    if not master or master.startswith(_CONNECT_SCHEME):
        return
    if master != session.conf.get("spark.master", master):
        raise InputError(
            "A Spark session with another master is already running. A process can have only one, and yours is "
            "used as it is. Leave out --master, or stop that session."
        )


def _connect(url: str) -> SparkSession:
    try:
        return SparkSession.builder.remote(url).getOrCreate()
    except ImportError:
        raise InputError(
            "The Spark Connect client is not installed. An sc:// master needs it. "
            "Install it with: pip install 'pyspark[connect]'"
        ) from None
