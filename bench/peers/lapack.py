"""Calls the environment's BLAS and LAPACK through ctypes, with no wrapper and no checks."""

import ctypes
from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_info

from job import Array, Way

# The library itself, libopenblas or libmkl_rt, whose version the report names.
(_path,) = (pool["filepath"] for pool in threadpool_info() if pool["user_api"] == "blas")
_library = ctypes.CDLL(_path)

Argument = str | int | float | Array
Call = tuple[Argument, ...]  # a routine's name, then its arguments


class Size(int):
    """A dimension, as opposed to a stride. It is 0 in the idle calls."""


def _reference(argument: Argument, idle: bool) -> object:
    if isinstance(argument, np.ndarray):
        return argument.ctypes.data_as(ctypes.c_void_p)  # keeps the array alive
    if isinstance(argument, str):
        return argument.encode()
    if isinstance(argument, float):
        return ctypes.byref(ctypes.c_double(argument))
    return ctypes.byref(ctypes.c_int(0 if idle and isinstance(argument, Size) else argument))


def bind(answer: Array, *calls: Call, idle: bool = False) -> Callable[[], Array]:
    """Returns a function that makes the calls, on arguments converted ahead, and returns answer."""
    steps = []
    for name, *arguments in calls:
        lengths = [ctypes.c_size_t(1) for a in arguments if isinstance(a, str)]  # Fortran's hidden ones
        steps.append(partial(_library[f"{name}_"], *(_reference(a, idle) for a in arguments), *lengths))

    def run() -> Array:
        for step in steps:
            step()
        return answer

    return run


def way(answer: Array, *calls: Call) -> Way:
    """Makes a way of the calls. answer is a view of the memory that they write."""
    return Way(bind(answer, *calls), bind(answer, *calls, idle=True))


def last_row(a: Array, triangle: str) -> Array:
    """Returns the last row of the lower triangle, or the last column of the upper."""
    row: Array = a[-1] if triangle == "L" else a[:, -1]
    return row
