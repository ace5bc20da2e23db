"""Solves, inverses and products in LAPACK and BLAS."""

from collections.abc import Iterator

import numpy as np

from job import Array, Job, Way
from lapack import Size, bind, last_row, way


def _factors(a: Array) -> Iterator[tuple[str, Array]]:
    for triangle in "LU":
        factor = a.copy(order="F")
        yield triangle, bind(factor, ("dpotrf", triangle, len(a), factor, len(a), 0))()


def solve(job: Job) -> Iterator[Way]:
    b = np.asfortranarray(job.arrays["b"])
    x = b.copy(order="F")
    n, m = b.shape
    for triangle, factor in _factors(job.arrays["a"]):
        copy = ("dcopy", Size(n * m), b, 1, x, 1)
        yield way(x, copy, ("dpotrs", triangle, Size(n), Size(m), factor, n, x, n, 0))


def inverse(job: Job) -> Iterator[Way]:
    work = job.arrays["a"].copy(order="F")
    n = len(work)
    for triangle, factor in _factors(job.arrays["a"]):
        copy = ("dlacpy", triangle, Size(n), Size(n), factor, n, work, n)
        yield way(last_row(work, triangle), copy, ("dpotri", triangle, Size(n), work, n, 0))


def product(job: Job) -> Iterator[Way]:
    a, b = np.asfortranarray(job.arrays["a"]), np.asfortranarray(job.arrays["b"])
    c = a.copy(order="F")
    n = len(a)
    yield way(c, ("dgemm", "N", "N", Size(n), Size(n), Size(n), 1.0, a, n, b, n, 0.0, c, n))
