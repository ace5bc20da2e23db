"""Samples, input gradients and linear weights, from a model that is already conditioned."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from job import Job, Way

if TYPE_CHECKING:
    from botorch.models import SingleTaskGP
    from sklearn.gaussian_process import GaussianProcessRegressor


def _scikit_model(job: Job) -> "GaussianProcessRegressor":
    import sklearn
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern

    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    model = GaussianProcessRegressor(
        Matern(job.numbers["length"], nu=2.5), alpha=job.numbers["noise"], optimizer=None
    )
    return model.fit(job.arrays["x"], job.arrays["y"].ravel())


def sample_in_scikit_learn(job: Job) -> Iterator[Way]:
    """A Cholesky factor of its covariance is far quicker than sample_y, which takes an SVD."""
    model, random = _scikit_model(job), np.random.default_rng(0)

    def sample() -> ArrayLike:
        mean, covariance = model.predict(job.arrays["at"], return_cov=True)
        return random.multivariate_normal(mean, covariance, int(job.numbers["draws"]), method="cholesky")

    yield Way(sample)


def gradient_in_scikit_learn(job: Job) -> Iterator[Way]:
    """It has no gradients, but central differences of the fourth order take only one call."""
    model, point, step = _scikit_model(job), job.arrays["at"][0], 1e-3
    points = np.concatenate([point + k * step * np.eye(len(point)) for k in (-2, -1, 1, 2)])
    weights = np.array([1, -8, 8, -1]) / (12 * step)

    def gradient() -> ArrayLike:
        mean, deviation = model.predict(points, return_std=True)
        return [weights @ mean.reshape(4, -1), weights @ (deviation**2).reshape(4, -1)]

    yield Way(gradient)


def weights_in_scikit_learn(job: Job) -> Iterator[Way]:
    import sklearn
    from sklearn.linear_model import Ridge

    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    basis, y = np.insert(job.arrays["x"], 0, 1, axis=1), job.arrays["y"].ravel()
    yield Way(lambda: Ridge(job.numbers["noise"], fit_intercept=False).fit(basis, y).coef_)


def _torch_model(job: Job) -> "SingleTaskGP":
    import gpytorch
    import torch
    from botorch.models import SingleTaskGP
    from botorch.settings import validate_input_scaling

    x, y = torch.as_tensor(job.arrays["x"]), torch.as_tensor(job.arrays["y"])
    kernel, likelihood = (
        gpytorch.kernels.MaternKernel(2.5).double(),
        gpytorch.likelihoods.GaussianLikelihood().double(),
    )
    kernel.lengthscale, likelihood.noise = (
        x.new_tensor(job.numbers["length"]),
        x.new_tensor(job.numbers["noise"]),
    )
    zero = gpytorch.means.ZeroMean()
    with validate_input_scaling(False):
        model = SingleTaskGP(
            x, y, likelihood=likelihood, covar_module=kernel, mean_module=zero, outcome_transform=None
        )
    return model.requires_grad_(False).eval()


def _exact(cached: bool) -> ExitStack:
    from gpytorch import settings

    stack = ExitStack()
    for setting in (settings.max_cholesky_size(10**6), settings.debug(False), settings.fast_pred_var(cached)):
        stack.enter_context(setting)
    return stack


def sample_in_gpytorch(job: Job) -> Iterator[Way]:
    import torch

    model, at = _torch_model(job), torch.as_tensor(job.arrays["at"])

    def sample(cached: bool) -> ArrayLike:
        with torch.no_grad(), _exact(cached):
            return np.asarray(model(at).rsample(torch.Size([int(job.numbers["draws"])])))

    for cached in (True, False):
        sample(cached)  # fills the caches
        yield Way(partial(sample, cached))


def path_in_botorch(job: Job) -> Iterator[Way]:
    """BoTorch takes all the points in one call, and its default of 1024 features."""
    import torch
    from botorch.sampling.pathwise import draw_matheron_paths

    model, at = _torch_model(job), torch.as_tensor(job.arrays["at"])

    def path() -> ArrayLike:
        with torch.no_grad(), _exact(True):
            return np.asarray(draw_matheron_paths(model, torch.Size([1]))(at))

    yield Way(path)


def gradient_in_gpytorch(job: Job) -> Iterator[Way]:
    import torch

    model, at = _torch_model(job), torch.tensor(job.arrays["at"][:1], requires_grad=True)

    def gradient(cached: bool) -> ArrayLike:
        with _exact(cached):
            posterior = model(at)
            moments = (posterior.mean, posterior.variance)
            return [torch.autograd.grad(m.sum(), at, retain_graph=True)[0].numpy() for m in moments]

    for cached in (True, False):
        gradient(cached)
        yield Way(partial(gradient, cached))
