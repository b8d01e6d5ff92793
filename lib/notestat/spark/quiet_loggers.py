"""Silencing the Python loggers of pyspark and py4j, which print the value that a query failed on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

_PYSPARK_LOGGERS = [
    # From pyspark 4. They have handlers of their own, and print even with log4j off.
    "DataFrameQueryContextLogger",
    "SQLQueryContextLogger",
    # Spark Connect's, in pyspark 4 and in 3.5
    "pyspark.sql.connect.logging",
    "pyspark.sql.connect.client.core",
]
_PY4J_LOGGERS = ["py4j.clientserver", "py4j.java_gateway"]


@contextmanager
def spark_loggers_silenced() -> Iterator[None]:
    """Drop Spark's log records, and no others. Each call has a filter of its own, so calls can nest or overlap."""

    def is_callers(record: logging.LogRecord) -> bool:
        return record.name == logging.root.name and "py4j" not in Path(record.pathname).parts

    # py4j also writes straight to the root logger. A filter there does not see other loggers' records.
    loggers = [logging.root, *_spark_loggers()]
    for logger in loggers:
        logger.addFilter(is_callers)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_callers)


@cache
def _spark_loggers() -> list[logging.Logger]:
    """The loggers, made now: pyspark makes some only as a query fails, and needs them to be of its own class."""
    try:
        from pyspark.logger import PySparkLogger
    except ImportError:  # pyspark 3.5
        return [logging.getLogger(name) for name in [*_PYSPARK_LOGGERS, *_PY4J_LOGGERS]]
    pyspark_loggers = [PySparkLogger.getLogger(name) for name in _PYSPARK_LOGGERS]
    py4j_loggers = [logging.getLogger(name) for name in _PY4J_LOGGERS]
    return [*pyspark_loggers, *py4j_loggers]
