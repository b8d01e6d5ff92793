"""Linear algebra on thousands of small matrices: a thread for each, since BLAS's own threads gain nothing at this size.

SciPy's Python wrappers of BLAS hold the interpreter's lock. Its Cython interface, called through ctypes, does not.
"""

import ctypes
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
from numba.extending import get_cython_function_address
from threadpoolctl import ThreadpoolController

from notestat.schema import Floats

T = TypeVar("T")
R = TypeVar("R")


def n_threads() -> int:
    """As many as BLAS may use, so that OMP_NUM_THREADS and threadpoolctl are obeyed."""
    return min((pool["num_threads"] for pool in _blas().info()), default=1)


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(n_threads()) as pool, _blas().limit(limits=1):
        return list(pool.map(work, items))


def lower_products(rows: Floats, out: Floats) -> None:
    """The lower triangle of `rows @ rows.T`. Both are in C order, which Fortran reads as their transposes."""
    n, width = rows.shape
    _call("blas", "dsyrk", b"U", b"T", n, width, 1.0, rows, width, 0.0, out, n)


def orthonormalised(columns: Floats, worst_condition: float) -> Floats | None:
    """G R^-1, where G'G = R'R. None if G'G is conditioned worse than that."""
    result, (k, d) = np.array(columns, order="C"), columns.shape
    factor, failed, inverse_condition = np.empty((d, d)), np.zeros(1, np.intc), np.zeros(1)
    _call("blas", "dsyrk", b"L", b"N", d, k, 1.0, result, d, 0.0, factor, d)
    size = float(np.trace(factor))  # at least the largest eigenvalue
    _call("lapack", "dpotrf", b"L", d, factor, d, failed)
    if failed[0]:
        return None
    _call(
        "lapack", "dpocon", b"L", d, factor, d, size, inverse_condition, np.empty(3 * d), np.empty(d, np.intc), failed
    )
    if inverse_condition[0] * worst_condition < 1:
        return None
    _call("blas", "dtrsm", b"L", b"L", b"N", b"N", d, k, 1.0, factor, d, result, d)
    return result


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _call(library: str, name: str, *arguments: object) -> None:
    _routine(library, name, len(arguments))(*map(_by_reference, arguments))


@cache
def _routine(library: str, name: str, n_arguments: int) -> Callable[..., None]:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)


def _by_reference(argument: object) -> object:
    match argument:
        case np.ndarray() if argument.flags.c_contiguous:
            return argument.ctypes.data
        case int():
            return ctypes.byref(ctypes.c_int(argument))
        case float():
            return ctypes.byref(ctypes.c_double(argument))
        case bytes():
            return argument
    raise TypeError("BLAS takes flags, numbers and contiguous arrays")
