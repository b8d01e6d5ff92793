"""Spark's and Arrow's errors quote the value that they failed on. We pass on their kinds and none of their text."""

import logging
import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from notestat.errors import InputError, RunError

FULL_DISK = (
    "A disk is full. Free some space and run the same command again, or move the work with --work-dir and Spark's "
    "scratch files with SPARK_LOCAL_DIRS."
)
_KNOWN_CAUSES = {
    "No space left on device|Disk quota exceeded": FULL_DISK,
    "OutOfMemoryError|MemoryError": "It ran out of memory. Give Spark more, or lower --vocab-size or --window.",
    "ModuleNotFoundError": "A worker's Python lacks notestat or a package that it needs. Install notestat there, "
    "and point PYSPARK_PYTHON at that Python.",
    "PYTHON_VERSION_MISMATCH": "The workers run another Python version than the driver. Set PYSPARK_PYTHON.",
}
_UNREADABLE = "FAILED_READ_FILE|CANNOT_READ_FILE_FOOTER|ParquetDecodingException|cannot be converted in file"


class WorkerError(RuntimeError):
    """Stands in for a kernel's exception, which Spark would write to its log."""


@contextmanager
def in_worker() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        system_says = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else ""
        raise WorkerError(f"<{describe(error)}> {system_says}") from None


def describe(error: BaseException) -> str:
    """An exception's kind and the last place in notestat that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    last = next((frame for frame in reversed(frames) if "notestat" in Path(frame.filename).parts), frames[-1])
    return f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"


@contextmanager
def on_driver() -> Iterator[None]:
    # pyspark's query-context loggers print the failing value, even with log4j off, and are made only at that moment.
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        yield
    except (PySparkException, Py4JError) as error:
        raise KeyboardInterrupt() if _was_interrupted(error) else _explain(error) from None
    finally:
        logging.disable(before)


def _was_interrupted(error: BaseException | None) -> bool:
    """On Ctrl-C pyspark cancels its jobs, and what reaches us can be a failure of that."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__))


def _explain(error: Exception) -> Exception:
    text = str(error)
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
    kinds = re.findall(r"WorkerError: <(\w+ at [\w.]+:\d+)>", text) or [
        type(error).__name__,
        *re.findall(r"^\[([A-Z_.]+)\]", text),
        *re.findall(r"\b(?:java|org)\.[a-z.]+\.([A-Z]\w+(?:Error|Exception))\b", text),
    ]
    return RunError(
        f"Spark failed ({', '.join(dict.fromkeys(kinds))}). Its own message is withheld, since it can quote a note. "
        "If you passed a DataFrame, check that Spark can evaluate it alone."
    )
