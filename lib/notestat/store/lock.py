"""A lock that the system lifts when its process ends, however it ends. Object stores have none."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyarrow import fs

from notestat.store.location import Location


@contextmanager
def held(file: Location, *, wait: bool) -> Iterator[None]:
    """Without `wait`, raises BlockingIOError if another has it. The file is there only while it is held."""
    if not isinstance(file.filesystem, fs.LocalFileSystem):
        yield
        return
    descriptor = _acquire(file.path, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            os.remove(file.path)
        os.close(descriptor)


def _acquire(path: str, mode: int) -> int:
    while True:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, mode)
        except BlockingIOError:
            os.close(descriptor)
            raise
        except OSError:  # some network file systems have no locks
            return descriptor
        if os.fstat(descriptor).st_nlink:  # or else its holder has removed it meanwhile
            return descriptor
        os.close(descriptor)
