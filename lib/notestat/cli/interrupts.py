"""Ctrl-C, or a scheduler's SIGTERM: stop at once, and take along the Spark that this command started."""

import io
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress

import psutil

_SECONDS_TO_STOP, _SECONDS_TO_NOTICE = 10, 0.5


@contextmanager
def stopping_spark() -> Iterator[None]:
    """The JVM ignores Ctrl-C. Left alone it would go on writing, while the same command may be running again."""
    others = set(psutil.Process().children())
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        with redirect_stderr(io.StringIO()):  # a thread of pyspark's prints a trace when the JVM goes
            _end(set(psutil.Process().children()) - others)
            time.sleep(_SECONDS_TO_NOTICE)
        raise
    finally:
        signal.signal(signal.SIGTERM, before)


def _end(children: set[psutil.Process]) -> None:
    family = [member for child in children for member in (child, *child.children(recursive=True))]
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                stop(process)
        family = psutil.wait_procs(family, _SECONDS_TO_STOP)[1]
