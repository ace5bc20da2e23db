"""Exact regression with a scaled Matérn 5/2 kernel, a length a column, in three libraries.

The job's "work" is "condition", which answers with the log likelihood; "gradient",
with its gradient in the logs of the variance, lengths and noise; or "predict",
with the means and then the latent variances at "at".
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from job import Array, Job, Way


def _unpack(job: Job) -> tuple[Array, Array, Array, Array, float, float]:
    x, y, at, lengths = (job.arrays[name] for name in ("x", "y", "at", "lengths"))
    return x, y.ravel(), at, lengths.ravel(), job.numbers["variance"], job.numbers["noise"]


def in_scikit_learn(job: Job) -> Iterator[Way]:
    import sklearn
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern, WhiteKernel

    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    x, y, at, lengths, variance, noise = _unpack(job)
    kernel = variance * Matern(lengths, nu=2.5)
    if job.text["work"] == "gradient":  # only as a kernel does the noise get a gradient
        kernel, noise = kernel + WhiteKernel(noise), 0
    model = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None, copy_X_train=False).fit(x, y)
    theta = kernel.theta

    def condition() -> ArrayLike:
        return float(model.fit(x, y).log_marginal_likelihood_value_)

    def gradient() -> ArrayLike:
        return np.asarray(model.log_marginal_likelihood(theta, eval_gradient=True, clone_kernel=False)[1])

    def predict() -> ArrayLike:
        mean, deviation = model.predict(at, return_std=True)
        return [mean, deviation**2]

    yield Way({"condition": condition, "gradient": gradient, "predict": predict}[job.text["work"]])


def in_george(job: Job) -> Iterator[Way]:
    import george

    x, y, at, lengths, variance, noise = _unpack(job)
    kernel = variance * george.kernels.Matern52Kernel(lengths**2, ndim=len(lengths))
    model = george.GP(kernel, white_noise=np.log(noise), fit_white_noise=True)
    model.compute(x)

    def condition() -> ArrayLike:
        model.compute(x)
        return float(model.log_likelihood(y))

    def gradient() -> ArrayLike:
        model.compute(x)
        by_noise, by_variance, *by_squared_lengths = model.grad_log_likelihood(y)
        return [by_variance, *(2 * g for g in by_squared_lengths), by_noise]

    def predict() -> ArrayLike:
        return list(model.predict(y, at, return_var=True))

    yield Way({"condition": condition, "gradient": gradient, "predict": predict}[job.text["work"]])


def in_gpytorch(job: Job) -> Iterator[Way]:
    import gpytorch
    import torch
    from gpytorch import constraints, kernels, settings

    *arrays, variance, noise = _unpack(job)
    x, y, at, lengths = (torch.as_tensor(a) for a in arrays)
    by_log = partial(constraints.Positive, transform=torch.exp, inv_transform=torch.log)
    matern = kernels.MaternKernel(2.5, ard_num_dims=len(lengths), lengthscale_constraint=by_log())
    kernel = kernels.ScaleKernel(matern, outputscale_constraint=by_log())
    likelihood = gpytorch.likelihoods.GaussianLikelihood(noise_constraint=by_log())

    class Model(gpytorch.models.ExactGP):
        def forward(self, x: torch.Tensor) -> gpytorch.distributions.MultivariateNormal:
            return gpytorch.distributions.MultivariateNormal(x.new_zeros(len(x)), self.kernel(x))

    model = Model(x, y, likelihood)
    model.kernel = kernel
    model.double()
    matern.lengthscale = lengths
    kernel.outputscale, likelihood.noise = x.new_tensor(variance), x.new_tensor(noise)
    logs = [kernel.raw_outputscale, matern.raw_lengthscale, likelihood.raw_noise]

    def log_likelihood() -> torch.Tensor:
        with settings.max_cholesky_size(len(x)), settings.debug(False):
            return likelihood(model(x)).log_prob(y)

    def condition() -> ArrayLike:
        with torch.no_grad():
            return float(log_likelihood())

    def gradient() -> ArrayLike:
        return np.concatenate([g.numpy().ravel() for g in torch.autograd.grad(log_likelihood(), logs)])

    def predict(cached: bool) -> ArrayLike:
        exact = settings.max_cholesky_size(len(x))
        with torch.no_grad(), exact, settings.debug(False), settings.fast_pred_var(cached):
            posterior = model(at)
            return [posterior.mean.numpy(), posterior.variance.numpy()]

    if job.text["work"] == "predict":
        model.eval()
        for cached in (True, False):
            predict(cached)  # fills the caches
            yield Way(partial(predict, cached))
    else:
        yield Way({"condition": condition, "gradient": gradient}[job.text["work"]])
