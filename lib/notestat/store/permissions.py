"""Closing the folders that hold notes and ids to the machine's other users."""

import os
import stat
from contextlib import suppress


def make_private_folder(path: str) -> None:
    """Make the folder, closed to other users. One that exists keeps its mode, and the parents get the usual one."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        os.mkdir(path, 0o770)  # the umask, or a default ACL, then decides whether the group may write
    except FileExistsError:
        return
    close_to_others(path)


def close_to_others(path: str) -> None:
    """Leave the folder to its owner, and to its group if that may write there, as a cluster's workers must."""
    mode = stat.S_IMODE(os.stat(path).st_mode)
    closed_mode = mode & ~stat.S_IRWXO
    if not mode & stat.S_IWGRP:
        closed_mode &= ~stat.S_IRWXG
    if closed_mode != mode:
        # A mounted share can have no modes, and only a folder's owner may change its mode.
        with suppress(OSError):
            os.chmod(path, closed_mode)
