"""Starting a local Spark in the background, while the command line imports its packages and reads a CSV."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyspark.sql import DataFrame, SparkSession

from notestat.spark.session.class_archive import ClassArchive
from notestat.spark.session.java import find_java
from notestat.spark.session.launch import ALL_CORES, launch

_starting: list[threading.Thread] = []


@contextmanager
def starting_early() -> Iterator[None]:
    """Start Spark on all of this machine's cores. If that fails, it fails again, and is reported, once it is needed."""
    thread = threading.Thread(target=_try_to_launch, daemon=True)  # so that an interrupt need not wait for it
    _starting.append(thread)
    thread.start()
    try:
        yield
    except Exception:
        wait_for_early_start()  # or it would leave its temporary files behind
        raise


def is_starting_early() -> bool:
    """Whether a session that no one has yet asked for is starting or waiting."""
    return bool(_starting)


def wait_for_early_start() -> None:
    while _starting:
        _starting.pop().join()


def start_workers(spark: SparkSession) -> None:
    """Have Spark start its Python workers in the background, while the first real job is planned."""
    one_row = spark.range(1, numPartitions=1)
    job = one_row.mapInArrow(lambda batches: batches, one_row.schema)
    threading.Thread(target=_try_to_run, args=[job], daemon=True).start()


def _try_to_run(job: DataFrame) -> None:
    with suppress(Exception):
        job.collect()


def _try_to_launch() -> None:
    with suppress(Exception):
        # A run that is refused at once would leave an archive with few classes.
        if not ClassArchive(find_java()).option_to_write():
            launch(ALL_CORES)
