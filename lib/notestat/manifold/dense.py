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
    """The result of `work` for each item, in order. BLAS keeps to one thread meanwhile."""
    with ThreadPoolExecutor(n_threads()) as pool, _blas().limit(limits=1):
        return list(pool.map(work, items))


def lower_products(rows: Floats, out: Floats) -> None:
    """Write the lower triangle of `rows @ rows.T` to `out`. Both are in C order, which Fortran reads transposed."""
    n_rows, width = rows.shape
    _call("blas", "dsyrk", b"U", b"T", n_rows, width, 1.0, rows, width, 0.0, out, n_rows)


def orthonormalised(columns: Floats, max_condition: float) -> Floats | None:
    """G R^-1, where G is `columns`, (k, d), and G'G = R'R. None if G'G's condition number is above the limit."""
    k, d = columns.shape
    result = np.array(columns, order="C")
    factor = np.empty((d, d))
    _call("blas", "dsyrk", b"L", b"N", d, k, 1.0, result, d, 0.0, factor, d)  # G'G
    trace = float(np.trace(factor))  # at least the largest eigenvalue

    status = np.zeros(1, np.intc)
    _call("lapack", "dpotrf", b"L", d, factor, d, status)  # its Cholesky factor, in place
    if status[0] or _inverse_condition(factor, trace) * max_condition < 1:
        return None
    _call("blas", "dtrsm", b"L", b"L", b"N", b"N", d, k, 1.0, factor, d, result, d)  # G R^-1, in place
    return result


def _inverse_condition(factor: Floats, norm: float) -> float:
    """LAPACK's estimate of 1 over a matrix's condition number, from its Cholesky factor and its norm."""
    d = len(factor)
    estimate = np.zeros(1)
    float_workspace = np.empty(3 * d)
    int_workspace = np.empty(d, np.intc)
    status = np.zeros(1, np.intc)
    _call("lapack", "dpocon", b"L", d, factor, d, norm, estimate, float_workspace, int_workspace, status)
    return estimate[0]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _call(library: str, name: str, *arguments: object) -> None:
    routine = _routine(library, name, len(arguments))
    routine(*map(_by_reference, arguments))


@cache
def _routine(library: str, name: str, n_arguments: int) -> Callable[..., None]:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    pointers = [ctypes.c_void_p] * n_arguments
    return ctypes.CFUNCTYPE(None, *pointers)(address)


def _by_reference(argument: object) -> object:
    """A pointer to the argument, which is how Fortran takes them all."""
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
