"""The log likelihood of a sorted series in celerite2, for a sum of scaled Matérn 1/2 and 3/2 terms."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from job import Job, Way


def in_celerite2(job: Job) -> Iterator[Way]:
    from celerite2 import GaussianProcess, terms

    x, y = job.arrays["x"].ravel(), job.arrays["y"].ravel()
    parts = []
    for variance, order, length in re.findall(r"([\d.]+)\*matern(\d+)\(([\d.]+)\)", job.text["kernel"]):
        if order == "12":
            parts.append(terms.RealTerm(a=float(variance), c=1 / float(length)))
        else:  # Its Matérn 3/2 is a limit as eps falls. The default, 0.01, is too coarse to agree.
            parts.append(terms.Matern32Term(sigma=float(variance) ** 0.5, rho=float(length), eps=1e-5))
    model = GaussianProcess(sum(parts[1:], parts[0]))
    noise = np.full(len(x), job.numbers["noise"])

    def log_likelihood() -> ArrayLike:
        model.compute(x, diag=noise, check_sorted=False)
        return float(model.log_likelihood(y))

    yield Way(log_likelihood)
