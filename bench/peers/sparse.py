"""GPyTorch's variational sparse regression, in float64, with a scaled Matérn 5/2 kernel."""

from collections.abc import Iterator
from functools import partial

import gpytorch
import numpy as np
import torch
from gpytorch import constraints, kernels, settings
from numpy.typing import ArrayLike

from job import Job, Way


class Model(gpytorch.models.ExactGP):
    def __init__(self, x: torch.Tensor, y: torch.Tensor, points: torch.Tensor, by_log: bool) -> None:
        """With by_log, the raw parameters are the logs. Otherwise they are GPyTorch's defaults."""
        log = partial(constraints.Positive, transform=torch.exp, inv_transform=torch.log)
        noise, length, variance = (log() if by_log else None for _ in range(3))
        super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood(noise_constraint=noise))
        self.mean = gpytorch.means.ConstantMean()
        self.matern = kernels.MaternKernel(2.5, ard_num_dims=x.shape[1], lengthscale_constraint=length)
        self.scaled = kernels.ScaleKernel(self.matern, outputscale_constraint=variance)
        self.kernel = kernels.InducingPointKernel(self.scaled, points.clone(), self.likelihood)
        self.double()

    def forward(self, x: torch.Tensor) -> gpytorch.distributions.MultivariateNormal:
        return gpytorch.distributions.MultivariateNormal(self.mean(x), self.kernel(x))

    def bound_per_row(self) -> torch.Tensor:
        with settings.debug(False):
            objective = gpytorch.mlls.ExactMarginalLogLikelihood(self.likelihood, self)
            return objective(self(*self.train_inputs), self.train_targets)


def bound(job: Job) -> Iterator[Way]:
    """Answers with the bound, or with its gradient in the logs of the variance, lengths and noise."""
    x, y, points, lengths = (torch.as_tensor(job.arrays[name]) for name in ("x", "y", "points", "lengths"))
    model = Model(x, y.ravel(), points, by_log=True)
    model.kernel.inducing_points.requires_grad_(False)
    model.matern.lengthscale = lengths.ravel()
    model.scaled.outputscale = x.new_tensor(job.numbers["variance"])
    model.likelihood.noise = x.new_tensor(job.numbers["noise"])
    logs = [model.scaled.raw_outputscale, model.matern.raw_lengthscale, model.likelihood.raw_noise]

    def value() -> ArrayLike:
        with torch.no_grad():
            return float(model.bound_per_row()) * len(x)

    def gradient() -> ArrayLike:
        slopes = torch.autograd.grad(model.bound_per_row() * len(x), logs)
        return np.concatenate([slope.numpy().ravel() for slope in slopes])

    yield Way(value if job.text["work"] == "Bound" else gradient)


def learn(job: Job) -> Iterator[Way]:
    """Runs Adam at rate 0.1 on the parameters and the points, which start as random rows.

    Answers with the means at "at", and then the variances of new observations there.
    """
    x, y, at = (torch.as_tensor(job.arrays[name]) for name in ("x", "y", "at"))

    def run() -> ArrayLike:
        rows = np.random.default_rng(0).choice(len(x), int(job.numbers["points"]), replace=False)
        model = Model(x, y.ravel(), x[rows], by_log=False)
        adam = torch.optim.Adam(model.parameters(), lr=0.1)
        for _ in range(int(job.numbers["steps"])):
            adam.zero_grad()
            (-model.bound_per_row()).backward()
            adam.step()
        model.eval()
        # Without the correction, the posterior is the one whose bound was raised.
        with torch.no_grad(), settings.sgpr_diagonal_correction(False):
            posterior = model.likelihood(model(at))
            return [posterior.mean.numpy(), posterior.variance.numpy()]

    yield Way(run)
