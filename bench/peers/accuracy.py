"""Each peer learns from a raw table, and answers with the mean and variance of new observations."""

from collections.abc import Iterator

import numpy as np

from job import Array, Job, Way


def tuned_sklearn(job: Job) -> Iterator[Way]:
    """Standardised data, Matérn 5/2 with a length for each column, and learned noise."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels
    from sklearn.preprocessing import StandardScaler

    x, y, at = job.arrays["x"], job.arrays["y"].ravel(), job.arrays["at"]

    def run() -> Array:
        scaler = StandardScaler().fit(x)
        signal = kernels.ConstantKernel() * kernels.Matern(np.ones(x.shape[1]), nu=2.5)
        model = GaussianProcessRegressor(signal + kernels.WhiteKernel(0.1, (1e-8, 10)), normalize_y=True)
        model.fit(scaler.transform(x), y)
        mean, deviation = model.predict(scaler.transform(at), return_std=True)
        return np.concatenate([mean, deviation**2])

    yield Way(run)


def botorch(job: Job) -> Iterator[Way]:
    """SingleTaskGP with its default kernel and priors, on normalised columns and standardised y."""
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.models.transforms import Normalize, Standardize
    from gpytorch.mlls import ExactMarginalLogLikelihood

    x, y, at = (torch.from_numpy(job.arrays[name]) for name in ("x", "y", "at"))

    def run() -> Array:
        torch.manual_seed(0)
        model = SingleTaskGP(x, y, input_transform=Normalize(x.shape[1]), outcome_transform=Standardize(1))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        with torch.no_grad():
            posterior = model.posterior(at, observation_noise=True)
            return np.concatenate([posterior.mean.numpy().ravel(), posterior.variance.numpy().ravel()])

    yield Way(run)
