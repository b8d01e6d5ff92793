"""Ctrl-C, or a scheduler's SIGTERM: stop at once, and take along the Spark that this command started."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

_SECONDS_TO_STOP = 10


@contextmanager
def stopping_spark() -> Iterator[None]:
    """The JVM ignores Ctrl-C. Left alone it would go on writing, while the same command may be running again."""
    others = set(psutil.Process().children())
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        ours = set(psutil.Process().children()) - others
        family = [member for child in ours for member in (child, *child.children(recursive=True))]
        for stop in (psutil.Process.terminate, psutil.Process.kill):
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    stop(process)
            family = psutil.wait_procs(family, _SECONDS_TO_STOP)[1]
        raise
    finally:
        signal.signal(signal.SIGTERM, before)
