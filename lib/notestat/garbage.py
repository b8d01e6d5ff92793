"""Keeping Python's garbage collector off the imported modules, which it would otherwise go through again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def sparing_garbage_collection() -> Iterator[None]:
    """Nothing that exists by the end of the block is ever collected. That suits only a process of our own."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
