"""The one way in which an inner loop is compiled."""

from collections.abc import Callable
from typing import TypeVar

from numba import njit

Loop = TypeVar("Loop", bound=Callable[..., object])


def compiled(loop: Loop) -> Loop:
    """`loop` as machine code, which numba makes at its first call."""
    try:
        return njit(loop, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # a cluster's worker may have no folder that numba can write its cache to
        return njit(loop, nogil=True, error_model="numpy")
