"""The log likelihood of a sorted series in celerite2, for a sum of Matérn terms and damped cosines."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from job import Job, Way


def in_celerite2(job: Job) -> Iterator[Way]:
    from celerite2 import GaussianProcess, terms

    x, y = job.arrays["x"].ravel(), job.arrays["y"].ravel()
    parts = []
    term = r"([\d.]+)\*matern(\d+)\(([\d.]+)\)(?:\*cosine\(period=([\d.]+)\))?"
    for variance, order, length, period in re.findall(term, job.text["kernel"]):
        if period:
            rate, frequency = 1 / float(length), 2 * np.pi / float(period)
            parts.append(terms.ComplexTerm(a=float(variance), b=0.0, c=rate, d=frequency))
        elif order == "12":
            parts.append(terms.RealTerm(a=float(variance), c=1 / float(length)))
        else:  # Its Matérn 3/2 is a limit as eps falls. The default, 0.01, is too coarse to agree.
            parts.append(terms.Matern32Term(sigma=float(variance) ** 0.5, rho=float(length), eps=1e-5))
    model = GaussianProcess(sum(parts[1:], parts[0]))
    noise = np.full(len(x), job.numbers["noise"])

    def log_likelihood() -> ArrayLike:
        model.compute(x, diag=noise, check_sorted=False)
        return float(model.log_likelihood(y))

    yield Way(log_likelihood)
