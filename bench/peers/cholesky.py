"""The Cholesky factorisation in LAPACK."""

from collections.abc import Iterator

from job import Job, Way
from lapack import Size, last_row, way


def factorize(job: Job) -> Iterator[Way]:
    a = job.arrays["a"].T  # symmetric, so this is a in Fortran order
    work = a.copy(order="F")
    n = len(a)
    for triangle in "LU":
        answer = last_row(work, triangle)
        factor = ("dpotrf", triangle, Size(n), work, n, 0)
        yield way(answer, ("dlacpy", triangle, Size(n), Size(n), a, n, work, n), factor)
        if n <= 512:  # in cache, one long copy can beat a short one for each column
            yield way(answer, ("dcopy", Size(n * n), a, 1, work, 1), factor)
