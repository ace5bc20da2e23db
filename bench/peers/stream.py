"""A Matérn 5/2 model of all rows but the last, which then changes or travels.

The job's "work" is "append", which adds the last row; "push", which also drops
the first; or "pickle". Each answers with the mean and latent variance at "at".
"""

import pickle
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from job import Array, Job, Way


def _later_rows(job: Job) -> tuple[Array, Array]:
    first = 1 if job.text["work"] == "push" else 0
    return job.arrays["x"][first:], job.arrays["y"].ravel()[first:]


def in_scikit_learn(job: Job) -> Iterator[Way]:
    """It can only fit again. Its pickle holds the factor."""
    import sklearn
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern

    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    x, y = _later_rows(job)
    kernel = job.numbers["variance"] * Matern(job.numbers["length"], nu=2.5)
    model = GaussianProcessRegressor(kernel, alpha=job.numbers["noise"], optimizer=None).fit(x[:-1], y[:-1])

    def run() -> ArrayLike:
        changed = pickle.loads(pickle.dumps(model, 5)) if job.text["work"] == "pickle" else model.fit(x, y)
        mean, deviation = changed.predict(job.arrays["at"], return_std=True)
        return [mean, deviation**2]

    yield Way(run)


def in_george(job: Job) -> Iterator[Way]:
    """It too can only fit again."""
    import george

    x, y = _later_rows(job)
    kernel = george.kernels.Matern52Kernel(job.numbers["length"] ** 2, ndim=x.shape[1])
    model = george.GP(job.numbers["variance"] * kernel, white_noise=np.log(job.numbers["noise"]))
    model.compute(x[:-1])

    def refit() -> ArrayLike:
        model.compute(x)
        return list(model.predict(y, job.arrays["at"], return_var=True))

    def travel() -> ArrayLike:
        return list(pickle.loads(pickle.dumps(model, 5)).predict(y[:-1], job.arrays["at"], return_var=True))

    yield Way(travel if job.text["work"] == "pickle" else refit)


def in_gpytorch(job: Job) -> Iterator[Way]:
    """It appends by get_fantasy_model, or takes all the rows afresh."""
    import gpytorch
    import torch
    from gpytorch import kernels, settings

    x, y, at = (torch.as_tensor(array) for array in (*_later_rows(job), job.arrays["at"]))

    class Model(gpytorch.models.ExactGP):
        def forward(self, x: torch.Tensor) -> gpytorch.distributions.MultivariateNormal:
            return gpytorch.distributions.MultivariateNormal(x.new_zeros(len(x)), self.kernel(x))

    def change(model: Model, cached: bool, afresh: bool) -> ArrayLike:
        with (
            torch.no_grad(),
            settings.max_cholesky_size(len(x)),
            settings.debug(False),
            settings.fast_pred_var(cached),
        ):
            if afresh:
                model.set_train_data(x, y, strict=False)
            elif model.prediction_strategy is None:
                model(at)  # fills the caches
            posterior = model(at) if afresh else model.get_fantasy_model(x[-1:], y[-1:])(at)
            return [posterior.mean.numpy(), posterior.variance.numpy()]

    ways = [(False, True)] if job.text["work"] == "push" else [(False, True), (True, False), (False, False)]
    for cached, afresh in ways:
        model = Model(x[:-1], y[:-1], gpytorch.likelihoods.GaussianLikelihood())
        model.kernel = kernels.ScaleKernel(kernels.MaternKernel(2.5))
        model.double().eval()
        model.kernel.base_kernel.lengthscale = x.new_tensor(job.numbers["length"])
        model.kernel.outputscale = x.new_tensor(job.numbers["variance"])
        model.likelihood.noise = x.new_tensor(job.numbers["noise"])
        change(model, cached, afresh)
        yield Way(partial(change, model, cached, afresh))
