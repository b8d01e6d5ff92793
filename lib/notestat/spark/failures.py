"""Spark's and Arrow's errors quote the value that they failed on. Our messages give only their kinds."""

import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from notestat.errors import InputError, RunError
from notestat.spark.connectors import missing_connector
from notestat.spark.quiet_loggers import spark_loggers_silenced

FULL_DISK = (
    "A disk is full. Free some space and run the same command again, or move the work with --work-dir and Spark's "
    "scratch files with SPARK_LOCAL_DIRS."
)
_ROWS_OUT_OF_ORDER = (
    "Spark gave rows out of the order that was asked for. Counts by patient would be wrong, so the run has stopped. "
    "Run it on a standard Apache Spark, without extensions that change sorting or shuffling."
)
_KNOWN_CAUSES = {
    "No space left on device|Disk quota exceeded": FULL_DISK,
    "OutOfMemoryError|MemoryError": "It ran out of memory. Give Spark more, or lower --vocab-size or --window.",
    "ModuleNotFoundError": "A worker's Python lacks notestat or a package that it needs. Install notestat there, "
    "and point PYSPARK_PYTHON at that Python.",
    r"sun\.misc\.Unsafe or java\.nio\.DirectByteBuffer": "Its Arrow cannot run on this Java. Spark 3.5 needs "
    "Java 17, on the driver and on every worker. Set JAVA_HOME to one.",
    "PYTHON_VERSION_MISMATCH": "The workers run another Python version than the driver. Set PYSPARK_PYTHON.",
}
_UNREADABLE = "FAILED_READ_FILE|CANNOT_READ_FILE_FOOTER|ParquetDecodingException|cannot be converted in file"


class RowOrderError(RunError):
    """Rows did not come in the order, or the groups, that a stage relies on."""

    def __init__(self, message: str = _ROWS_OUT_OF_ORDER) -> None:
        super().__init__(message)


class WorkerError(RuntimeError):
    """Stands in for a kernel's exception, whose text Spark would write to its log."""


@contextmanager
def in_worker(*, is_debugging: bool = False) -> Iterator[None]:
    """Turn a kernel's exception into a WorkerError with its kind and its stack, and its text only if debugging."""
    try:
        yield
    except Exception as error:
        headline = f"<{describe(error)}> {_harmless_reason(error)}"
        stack = "".join(traceback.format_exception(error)) if is_debugging else _stack_without_text(error)
        raise WorkerError(f"{headline}\n{stack}") from None


@contextmanager
def on_driver() -> Iterator[None]:
    """Turn Spark's errors into ours. Spark's stays as `__context__` for the error log, but no traceback prints it."""
    try:
        with spark_loggers_silenced():
            yield
    except (PySparkException, Py4JError) as error:
        if _was_interrupted(error):
            raise KeyboardInterrupt from None
        raise _explain(error) from None


def describe(error: BaseException) -> str:
    """An exception's kind and the last place in notestat that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    our_frames = [frame for frame in frames if "notestat" in Path(frame.filename).parts]
    last = (our_frames or frames)[-1]
    return f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"


def _harmless_reason(error: Exception) -> str:
    """Words about `error` that cannot come from the data, if there are any."""
    if isinstance(error, RowOrderError):
        return _ROWS_OUT_OF_ORDER
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    return ""


def _stack_without_text(error: BaseException) -> str:
    """The frames and kinds of `error` and of those that led to it, the earliest first, in Python's form."""
    lines = []
    for link in reversed(_chain_of(error)):
        for frame in traceback.extract_tb(link.__traceback__):
            lines.append(f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}')
        lines.append(type(link).__name__)
    return "\n".join(lines)


def _chain_of(error: BaseException) -> list[BaseException]:
    """`error`, then what led to it, and so on."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return chain


def _was_interrupted(error: BaseException | None) -> bool:
    """Whether Ctrl-C led to `error`. pyspark then cancels its jobs, and what reaches us can be a failure of that."""
    if error is None:
        return False
    return isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__)


def _explain(error: Exception) -> Exception:
    """Our own error for one of Spark's."""
    text = str(error)
    if f"WorkerError: <{RowOrderError.__name__}" in text:
        return RowOrderError()
    if missing := missing_connector(text):
        return missing
    for sign, cause in _KNOWN_CAUSES.items():
        if re.search(sign, text):
            return RunError(f"Spark failed. {cause}")
    if re.search(_UNREADABLE, text):
        return InputError(
            "Spark could not read a Parquet file. It is damaged, or the parts of a folder differ in their types. "
            "Write the file again."
        )
    if "WorkerError: <UnicodeDecodeError" in text:
        return InputError(
            "Some notes are not valid UTF-8. They were stored as text without being decoded. "
            "Read their source again with its right encoding."
        )
    kinds = ", ".join(dict.fromkeys(_kinds_of(error)))
    return RunError(
        f"Spark failed ({kinds}). Its own message is withheld, since it can quote a note. "
        "If you passed a DataFrame, check that Spark can evaluate it alone."
    )


def _kinds_of(error: Exception) -> list[str]:
    """The kinds of error that Spark's text names: a kernel's if one failed, or else Spark's own and Java's."""
    text = str(error)
    kernel_errors = re.findall(r"WorkerError: <(\w+ at [\w.]+:\d+)>", text)
    if kernel_errors:
        return kernel_errors
    error_classes = re.findall(r"^\[([A-Z_.]+)\]", text)
    java_errors = re.findall(r"\b(?:java|org)\.[a-z.]+\.([A-Z]\w+(?:Error|Exception))\b", text)
    return [type(error).__name__, *error_classes, *java_errors]
