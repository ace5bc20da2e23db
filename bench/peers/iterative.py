"""GPyTorch's preconditioned conjugate gradients, in float64, with a scaled RBF kernel."""

from collections.abc import Iterator

import gpytorch
import numpy as np
import torch
from gpytorch import kernels, settings
from numpy.typing import ArrayLike

from job import Job, Way


def predict(job: Job) -> Iterator[Way]:
    """Answers with the means at "at", and then the latent variances at the first few.

    One solve serves y and those few together, which is quicker than a model's own two.
    """
    x, y, at, lengths = (torch.as_tensor(job.arrays[name]) for name in ("x", "y", "at", "lengths"))
    rbf = kernels.RBFKernel(ard_num_dims=x.shape[1])
    kernel = kernels.ScaleKernel(rbf).double()
    rbf.lengthscale, kernel.outputscale = lengths.ravel(), x.new_tensor(job.numbers["variance"])

    def run() -> ArrayLike:
        with (
            torch.no_grad(),
            settings.max_preconditioner_size(int(job.numbers["rank"])),
            settings.cg_tolerance(job.numbers["tolerance"]),
            settings.max_cg_iterations(5000),
        ):
            covariance = gpytorch.add_diagonal(
                kernel(x).evaluate_kernel(), x.new_tensor(job.numbers["noise"])
            )
            cross = kernel(at, x).to_dense()
            few = cross[: int(job.numbers["few"])].T
            solved = covariance.solve(torch.cat([y, few], 1))
            return np.concatenate([cross @ solved[:, 0], kernel.outputscale - (few * solved[:, 1:]).sum(0)])

    yield Way(run)
