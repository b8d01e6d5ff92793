"""A lock that the system lifts when its process ends, however it ends. Object stores have none."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from notestat.store import permissions
from notestat.store.location import Kind
from notestat.store.ownership import GuardedFolder


@contextmanager
def held(folder: GuardedFolder, name: str, *, wait: bool) -> Iterator[None]:
    """Hold a lock, which is an empty file while it is held. Without `wait`, raise BlockingIOError if another has it."""
    file = folder.root / name
    if not file.is_local:
        yield
        return
    if folder.kind(name) not in (Kind.NOTHING, Kind.FILE):
        raise folder.in_the_way(name)
    descriptor = _acquire(file.path, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    try:
        yield
    finally:
        if file.size() == 0:  # a user's file of this name serves as a lock too, and stays
            folder.remove([name])
        os.close(descriptor)


def _acquire(path: str, mode: int) -> int:
    """The descriptor of the locked file."""
    while True:
        permissions.make_private_folder(os.path.dirname(path))
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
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
